package textfile_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"dsh.local/runtime/textfile"
)

func TestWriteKeepsExtendedAttributes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, textfile.Write(path, []byte("one"), 0o600))
	if err := unix.Setxattr(path, "user.tag", []byte("red"), 0); err != nil {
		t.Skip(err)
	}
	require.NoError(t, textfile.Write(path, []byte("two"), 0o600))
	value := make([]byte, 10)
	n, err := unix.Getxattr(path, "user.tag", value)
	require.NoError(t, err)
	require.Equal(t, "red", string(value[:n]))
}
