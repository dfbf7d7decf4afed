package install

import "golang.org/x/sys/unix"

// swap exchanges two paths in one step.
func swap(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}

// inode tells apart the two things that were swapped. It is 0 for a missing path.
func inode(path string) uint64 {
	var stat unix.Stat_t
	_ = unix.Lstat(path, &stat)
	return stat.Ino
}
