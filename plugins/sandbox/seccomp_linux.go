package sandbox

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// freezeMetadata keeps the calling thread, and all that it starts, from changing
// the mode, owner, times or extended attributes of any file. Landlock has no
// rights for those. A filter cannot see paths, so this serves only where nothing
// at all may be written. It does nothing on other processors than amd64 and arm64.
func freezeMetadata() error {
	calls := []uint32{
		unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT, unix.SYS_TRUNCATE,
		unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT,
		unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_REMOVEXATTRAT,
	}
	var arch uint32
	switch runtime.GOARCH {
	case "amd64":
		arch, calls = unix.AUDIT_ARCH_X86_64, append(calls, 90, 92, 94, 132, 235, 261) // chmod, chown, lchown, utime, utimes, futimesat
	case "arm64":
		arch = unix.AUDIT_ARCH_AARCH64
	default:
		return nil
	}

	const (
		load, jumpIfEqual, answer = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K
		numberField, archField    = 0, 4 // offsets in struct seccomp_data
	)
	filter := []unix.SockFilter{
		{Code: load, K: archField},
		{Code: jumpIfEqual, K: arch, Jf: uint8(len(calls) + 1)}, // a 32-bit program numbers its calls differently
		{Code: load, K: numberField},
	}
	for i, call := range calls {
		filter = append(filter, unix.SockFilter{Code: jumpIfEqual, K: call, Jt: uint8(len(calls) - i)})
	}
	filter = append(filter,
		unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_ALLOW},
		unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)})

	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	// Before Linux 5.16, a filter without this flag also slows its process down.
	const flags = unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return fmt.Errorf("install a seccomp filter: %w", errno)
	}
	return nil
}
