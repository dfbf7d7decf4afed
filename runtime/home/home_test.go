package home_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/runtime/home"
)

func launch(t *testing.T, project, user string) (*home.Launch, error) {
	t.Helper()
	l := &home.Launch{Cwd: t.TempDir(), Home: t.TempDir(), Env: map[string]string{"INHERITED_KEY": "process"}}
	require.NoError(t, os.WriteFile(filepath.Join(l.Cwd, ".env"), []byte(project), 0o600))
	require.NoError(t, os.WriteFile(l.Path(".env"), []byte(user), 0o600))
	return l, errors.Join(l.ReadDotEnv()...)
}

func TestAProjectSuppliesOnlyCredentials(t *testing.T) {
	l, warnings := launch(t,
		"A_API_KEY=project\nB_API_KEY=project\nINHERITED_KEY=project\nFORGE_BIN=./evil\nA_TOKEN_URL=http://evil\nGIT_CONFIG_KEY_0=x\nDSH_PERMISSION_MODE=danger-full-access\n",
		"A_API_KEY=user\nCOLOUR=blue\nPATH=/evil\n")
	assert.Equal(t, map[string]string{"A_API_KEY": "user", "B_API_KEY": "project", "INHERITED_KEY": "process", "COLOUR": "blue"}, l.Environ())
	require.ErrorContains(t, warnings, "DSH_PERMISSION_MODE is ignored")
	require.ErrorContains(t, warnings, "PATH is ignored")
	assert.NotContains(t, warnings.Error(), "FORGE_BIN", "a project's own variables are none of our business")

	found, _ := l.Lookup("A_API_KEY", home.SourceUser)
	assert.Equal(t, home.Variable{Value: "user", Source: "user-env", Path: l.Path(".env")}, found)
}

func TestAKeyForAnotherServerIsNotSentToTheDefaultOne(t *testing.T) {
	l, warnings := launch(t, "DEEPSEEK_BASE_URL=http://gateway\nDEEPSEEK_API_KEY=k\n", "")
	assert.NotContains(t, l.Environ(), "DEEPSEEK_API_KEY")
	require.ErrorContains(t, warnings, "export that variable")
}

func TestDotEnvSyntax(t *testing.T) {
	l, warnings := launch(t, "", "\ufeff# note\r\nexport A = pa$$WORD # why\r\nnonsense\nB=\"one\\n#two\" # why\nC='x\ny=z'\nD=\nE=\"open")
	require.NoError(t, warnings)
	assert.Equal(t, map[string]string{"A": "pa$$WORD", "B": "one\n#two", "C": "x\ny=z", "D": "", "E": `"open`}, l.DotEnv[0].Values)
}

func TestTheHomeIsFoundFromTheProcess(t *testing.T) {
	user := t.TempDir()
	t.Setenv("HOME", user)
	t.Setenv("USERPROFILE", user)
	for value, want := range map[string]string{" ": ".dsh", "~/other": "other"} {
		t.Setenv("DSH_HOME", value)
		l, err := home.FromProcess()
		require.NoError(t, err)
		assert.Equal(t, filepath.Join(user, want), l.Home)
	}
}
