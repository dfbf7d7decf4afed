//go:build linux || darwin

package textfile

import (
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// keepMetadata gives file the owner and the extended attributes of the one at
// path, as far as this user may. An edit by root would otherwise take a file away
// from its owner, and on Linux one that lost its ACL could be open to its whole group.
func keepMetadata(file *os.File, path string, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok && file.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = file.Chown(-1, int(stat.Gid)) // a member may still keep the group
	}
	names, _ := sized(func(into []byte) (int, error) { return unix.Llistxattr(path, into) })
	for name := range strings.FieldsFuncSeq(string(names), func(r rune) bool { return r == 0 }) {
		if strings.HasPrefix(name, "security.") && name != "security.selinux" { // capabilities and signatures are the old content's
			continue
		}
		if value, err := sized(func(into []byte) (int, error) { return unix.Lgetxattr(path, name, into) }); err == nil {
			_ = unix.Fsetxattr(int(file.Fd()), name, value, 0)
		}
	}
}

// sized calls get once for the size of its answer, and again for the answer.
func sized(get func(into []byte) (int, error)) ([]byte, error) {
	size, err := get(nil)
	if err != nil || size == 0 {
		return nil, err
	}
	answer := make([]byte, size)
	if size, err = get(answer); err != nil {
		return nil, err
	}
	return answer[:size], nil
}
