//go:build unix

package shell_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/shell"
)

// outsideDir returns a folder that is in no temp folder that commands may write in.
func outsideDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/var/tmp", "dsh-test-") //nolint:usetesting // t.TempDir is writable
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func TestWritesStayInTheWorkspace(t *testing.T) {
	h, outside := newHost(t, sandbox.WorkspaceWrite), outsideDir(t)
	kept := filepath.Join(outside, "kept")
	require.NoError(t, os.WriteFile(kept, []byte("kept"), 0o644))
	h.Launch.Env["OUT"] = outside

	assert.Contains(t, h.bash("echo x >$OUT/new"), "[sandbox: file access denied under workspace-write mode]")
	for _, command := range []string{"rm $OUT/kept", "mv $OUT/kept .", "ln -s $OUT/kept soft && echo x >soft", "ln $OUT/kept hard && echo x >hard"} {
		assert.Contains(t, h.bash(command), "[exit code: ", command)
	}
	assert.NoFileExists(t, filepath.Join(outside, "new"))
	assert.Equal(t, "kept", h.bash("cat $OUT/kept"))
	require.NoError(t, os.WriteFile(kept, nil, 0o644), "the host itself is not confined")
}

func TestReadOnly(t *testing.T) {
	h := newHost(t, sandbox.ReadOnly)
	assert.Contains(t, h.bash("touch new"), "denied under read-only mode")
	assert.Equal(t, "fine\n", h.bash("ls / >/dev/null && echo fine"))

	path := filepath.Join(h.Launch.Cwd, "old")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	before, err := os.Stat(path)
	require.NoError(t, err)
	for _, command := range []string{"chmod 777 old", "touch -c -t 200001010000 old"} {
		assert.Contains(t, h.bash(command), "denied under read-only mode", command)
	}
	after, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, before.Mode(), after.Mode())
	assert.Equal(t, before.ModTime(), after.ModTime())
	require.NoError(t, os.Chmod(path, 0o644), "the host itself is not confined")
}

func TestTheHomeIsClosedWhereverItIs(t *testing.T) {
	for name, place := range map[string]func(host) string{
		"in the temp folder": func(h host) string { return h.Launch.Home },
		"in the workspace":   func(h host) string { return filepath.Join(h.Launch.Cwd, "deep", ".dsh") },
		"elsewhere":          func(host) string { return outsideDir(t) },
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, sandbox.WorkspaceWrite)
			h.Launch.Home = place(h)
			require.NoError(t, os.MkdirAll(h.Launch.Home, 0o700))
			require.NoError(t, os.Mkdir(filepath.Join(h.Launch.Cwd, "src"), 0o700))
			for file, text := range map[string]string{".credentials.yaml": "hunter2", ".env": "hunter2", "AGENTS.md": "open"} {
				require.NoError(t, os.WriteFile(h.Launch.Path(file), []byte(text), 0o600))
			}

			assert.NotContains(t, h.bash(`cd $DSH_HOME; cat .credentials.yaml .env; ln .env $OLDPWD/src/e; cat $OLDPWD/src/e`), "hunter2")
			h.bash(`cd $DSH_HOME; touch new; echo x >AGENTS.md; rm AGENTS.md; mv $PWD $PWD.moved`)
			assert.NoFileExists(t, h.Launch.Path("new"))
			assert.Equal(t, "open", h.bash(`cat $DSH_HOME/AGENTS.md`))
			assert.Equal(t, "ok\n", h.bash(`f=$(mktemp) && echo ok >$f && mv $f src/file && cat src/file`))
		})
	}
}

func TestTheHostsEnvironmentIsClosed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	h := newHost(t, sandbox.WorkspaceWrite)
	for range 20 { // a command may start before the thread that forked it has gone
		assert.Equal(t, "0\n", h.bash(`cat /proc/$PPID/environ /proc/$PPID/task/*/environ 2>/dev/null | wc -c`))
	}
}

func TestOrdinaryWork(t *testing.T) {
	h := newHost(t, sandbox.WorkspaceWrite)
	h.Launch.UserHome = outsideDir(t)
	for program, command := range map[string]string{
		"mv":      "mkdir -p a/b c && mv a/b c/ && touch a/f && ln a/f c/f && echo x >/dev/null && echo x >/dev/stderr",
		"git":     "git init -q repo && cd repo && touch f && git add f && git -c user.name=n -c user.email=n@example.com commit -qm m",
		"go":      `mkdir -p "$(go env GOCACHE)" && touch "$(go env GOCACHE)/f"`,
		"python3": `python3 -c 'import os, multiprocessing; os.write(os.openpty()[1], b"x"); multiprocessing.Lock()'`,
	} {
		if _, err := exec.LookPath(program); err == nil {
			assert.NotContains(t, h.bash(command), "[exit code: ", command)
		}
	}
	assert.Contains(t, h.bash("mkdir "+h.Launch.UserHome+"/.cache/go-build"), "[exit code: ", "the user's own cache is closed")
}

func TestAWorkspaceInTheUsersHomeLeavesOutTheirSettings(t *testing.T) {
	h := newHost(t, sandbox.WorkspaceWrite)
	dir := sandbox.Canonical(outsideDir(t))
	h.Launch.UserHome = dir
	for _, name := range []string{".ssh", ".opened", "app"} {
		require.NoError(t, os.Mkdir(filepath.Join(dir, name), 0o700))
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".bashrc"), nil, 0o600))
	service, _ := shell.Key.Lookup(h.Root)
	policy := sandbox.Policy{Mode: sandbox.WorkspaceWrite, WorkspaceRoot: dir, WritableRoots: []string{filepath.Join(dir, ".opened")}}
	for command, allowed := range map[string]bool{
		"echo x >>.bashrc": false, "rm .bashrc": false, "touch .zshrc": false, "touch .ssh/config": false,
		"touch app/.env": true, "touch .opened/f": true, `mkdir -p "$GOCACHE"`: true,
	} {
		result, err := service.Run(h.Context(), shell.Spec{Command: command, SandboxPolicy: &policy})
		require.NoError(t, err)
		assert.Equal(t, allowed, result.ExitCode == 0, command)
	}
}
