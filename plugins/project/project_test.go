package project_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/project"
	"dsh.local/runtime/textfile"
)

func TestTheRootIsTheNearestRepository(t *testing.T) {
	top := t.TempDir()
	require.NoError(t, textfile.Write(filepath.Join(top, "a", ".git"), nil, 0o600))
	assert.Equal(t, filepath.Join(top, "a"), project.Root(filepath.Join(top, "a", "b", "c")))
	assert.Equal(t, top, project.MarkedRoot(top, "no such marker"))
}

func TestLinksMayNotLeadAstray(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"docs/real.md", "docs/.env", "top.md"} {
		require.NoError(t, textfile.Write(filepath.Join(root, name), []byte("text"), 0o600))
	}
	for link, target := range map[string]string{
		"inner": "docs", "outer": t.TempDir(), "docs/twin.md": "real.md", "docs/up.md": "../top.md", "docs/env.md": ".env", "docs/lost.md": "../../lost.md",
	} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skip("no links here:", err)
		}
	}
	for _, path := range []string{"inner/twin.md", "new/new.md"} {
		require.NoError(t, project.Confine(root, filepath.Join(root, path)), path)
	}
	for path, cause := range map[string]string{
		"outer/new/a.md": "out of the project", "docs/up.md": "outside its folder", "docs/lost.md": "outside its folder", "docs/env.md": "not Markdown",
	} {
		require.ErrorContains(t, project.Confine(root, filepath.Join(root, path)), cause)
		require.NoError(t, project.Confine("", filepath.Join(root, path)), "the user's own may")
	}
	_, err := project.Read(filepath.Join(root, "docs"), 100)
	assert.ErrorContains(t, err, "not a regular file")
}
