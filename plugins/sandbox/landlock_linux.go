package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Landlock's rights, in the groups that are granted together. Listing folders
// and executing are left unrestricted; executing a file also needs reading it.
//
// So are the network, sockets and signals. Landlock's scopes hold within one
// ruleset, and each command has its own: one could not stop, or talk to, the
// server that an earlier one started.
const (
	accessRead  = unix.LANDLOCK_ACCESS_FS_READ_FILE
	accessWrite = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	accessTree  = unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO
	accessIoctl   = unix.LANDLOCK_ACCESS_FS_IOCTL_DEV                                      // a device that is open only for reading takes orders too
	accessDevices = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK // never granted
)

// ruleset is a Landlock ruleset under construction.
type ruleset struct {
	fence   *Fence
	fd      int
	handled uint64 // the rights that this kernel can withhold
}

func landlockABI() (int, error) {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0, unavailable("Landlock needs Linux 5.13 or later, with landlock among its security modules (%w)", errno)
	}
	fd, err := openPath("/")
	if err != nil { // an old container runtime may filter it out
		return 0, unavailable("openat2: %w", err)
	}
	return int(abi), unix.Close(fd)
}

// handledRights returns the rights that a kernel with this ABI knows. Without
// REFER, it refuses every rename or link from one folder to another.
func handledRights(abi int) uint64 {
	rights := uint64(accessRead | accessWrite | accessTree | accessIoctl | accessDevices)
	for right, since := range map[uint64]int{unix.LANDLOCK_ACCESS_FS_REFER: 2, unix.LANDLOCK_ACCESS_FS_TRUNCATE: 3, accessIoctl: 5} {
		if abi < since {
			rights &^= right
		}
	}
	return rights
}

func (f *Fence) rules(writable []string) (*ruleset, error) {
	abi, err := landlockABI()
	if err != nil {
		return nil, err
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: handledRights(abi)}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return nil, unavailable("create a Landlock ruleset: %w", errno)
	}
	r := &ruleset{fence: f, fd: int(fd), handled: attr.Handled_access_fs}

	err = r.allow("/", accessRead, f.hidden)
	for device := range strings.FieldsSeq("/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/ptmx /dev/pts") {
		err = errors.Join(err, r.allow(device, accessWrite|accessIoctl, nil))
	}
	if len(writable) > 0 { // POSIX semaphores and shared memory are files here
		err = errors.Join(err, r.allow("/dev/shm", accessWrite|accessTree, f.protected))
	}
	for i, root := range writable {
		except := f.protected
		if i == 0 {
			except = slices.Concat(except, f.userSettings())
		}
		err = errors.Join(err, r.allow(root, accessWrite|accessTree, except))
	}
	if err != nil {
		r.close()
		return nil, unavailable("%w", err)
	}
	return r, nil
}

// userSettings lists what [Fence.isUserSetting] matches now. One entry is there
// even if its file is not, which is what keeps new ones from being made.
func (f *Fence) userSettings() []string {
	if f.userHome == "" {
		return nil
	}
	paths := []string{filepath.Join(f.userHome, ".profile")}
	entries, _ := os.ReadDir(f.userHome) // what cannot be listed stays denied
	for _, entry := range entries {
		if path := filepath.Join(f.userHome, entry.Name()); f.isUserSetting(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// allow grants access to all under path but the exceptions. Landlock can only
// allow, so a folder that holds an exception is granted entry by entry.
func (r *ruleset) allow(path string, access uint64, except []string) error {
	if withinAny(except, path) {
		return nil
	}
	if !holdsAny(path, except) {
		return r.add(path, access)
	}
	entries, _ := os.ReadDir(path) // what cannot be listed stays denied
	for _, entry := range entries {
		if err := r.allow(filepath.Join(path, entry.Name()), access, except); err != nil {
			return err
		}
	}
	return nil
}

// add makes one rule. It follows no link: a link's target has rules of its own.
func (r *ruleset) add(path string, access uint64) error {
	fd, err := openPath(path)
	if err != nil {
		return nil // a link, gone or out of reach: it stays denied
	}
	defer unix.Close(fd)

	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return nil
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &^= accessTree
		if stat.Nlink > 1 && r.namesSecret(path) { // a rule on a file holds under all its names
			return nil
		}
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access & r.handled, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(r.fd), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 && errno != unix.EBADFD { // which is for objects that Landlock does not govern
		return &fs.PathError{Op: "add a Landlock rule for", Path: path, Err: errno}
	}
	return nil
}

func openPath(path string) (fd int, err error) {
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

func (r *ruleset) namesSecret(path string) bool {
	info, err := os.Lstat(path)
	return err != nil || r.fence.isHidden(info)
}

// enforce restricts the calling thread, and all that it starts, for good.
func (r *ruleset) enforce() error {
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(r.fd), 0, 0); errno != 0 {
		return fmt.Errorf("enforce the Landlock rules: %w", errno)
	}
	return nil
}

func (r *ruleset) close() { _ = unix.Close(r.fd) }
