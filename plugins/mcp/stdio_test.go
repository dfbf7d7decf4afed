package mcp

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/runtime/home"
)

func TestAPathOfTheWorkspacesIsNeverTakenForAnother(t *testing.T) {
	launch := &home.Launch{Cwd: t.TempDir(), Home: t.TempDir()}
	for _, name := range []string{"data.db", "serve"} {
		require.NoError(t, os.WriteFile(filepath.Join(launch.Cwd, name), nil, 0o600))
	}
	for _, config := range []Config{{Args: []string{"data.db"}}, {Args: []string{"--db=data.db"}}, {Env: map[string]string{"DB": "data.db"}}} {
		_, err := config.program(launch)
		require.ErrorContains(t, err, "write ./data.db")
		config.Cwd = "."
		_, err = config.program(launch)
		require.NoError(t, err)
	}

	config := Config{Command: "db", Args: []string{"serve", "example.com", ""}, Env: map[string]string{"DB": "./data.db"}}
	spec, err := config.program(launch)
	require.NoError(t, err)
	assert.Equal(t, []string{"db", "serve", "example.com", ""}, spec.Argv)
	assert.Equal(t, launch.Cwd+"/data.db", spec.Env["DB"])
}
