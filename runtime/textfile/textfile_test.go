package textfile_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/runtime/textfile"
)

func TestReadDropsTheMarkAndKeepsToItsLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for _, saved := range []string{"é\r\n", "\ufeffé\r\n", "\xff\xfe\xe9\x00\r\x00\n\x00"} {
		require.NoError(t, os.WriteFile(path, []byte(saved), 0o644))
		text, err := textfile.Read(path)
		require.NoError(t, err)
		assert.Equal(t, "é\r\n", string(text))
	}
	_, err := textfile.ReadLimit(path, 7)
	require.ErrorIs(t, err, textfile.ErrTooLarge)
}

func TestWriteKeepsAFilesModeAndALinkToIt(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "new", "file"), filepath.Join(dir, "link")
	require.NoError(t, textfile.Write(path, []byte("one"), 0o600))
	before, err := os.Stat(path)
	require.NoError(t, err)
	if err := os.Symlink(path, link); err != nil {
		t.Skip(err)
	}

	require.NoError(t, textfile.Write(link, []byte("two"), 0o644))
	text, err := textfile.Read(path)
	require.NoError(t, err)
	assert.Equal(t, "two", string(text))
	after, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, before.Mode(), after.Mode())
}

func TestWriteFollowsALinkToAFileThatIsNotThereYet(t *testing.T) {
	dir := t.TempDir()
	link := filepath.Join(dir, "link")
	if err := os.Symlink(filepath.Join("dotfiles", "file"), link); err != nil {
		t.Skip(err)
	}
	require.NoError(t, textfile.Write(link, []byte("one"), 0o600))
	assert.FileExists(t, filepath.Join(dir, "dotfiles", "file"))
	_, err := os.Readlink(link)
	assert.NoError(t, err)
}
