package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"

	"dsh.local/runtime/proc"
)

// confine forks cmd from a thread that has restricted itself with Landlock and
// is then thrown away. No helper program has to start.
func (f *Fence) confine(cmd *exec.Cmd, writable []string) (tree *proc.Tree, err error) {
	rules, err := f.rules(writable)
	if err != nil {
		return nil, err
	}
	defer rules.close()

	// Landlock keeps a command out of processes outside its sandbox, but until the
	// thread has gone, the host is not outside: this closes its memory and its
	// environment to the command for that moment too.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return nil, unavailable("the host cannot hide its memory: %w", err)
	}
	onSpareThread(func() {
		if err = dropPrivileges(); err == nil {
			err = rules.enforce()
		}
		if err == nil && len(writable) == 0 {
			err = freezeMetadata()
		}
		if err != nil {
			err = unavailable("%w", err)
			return
		}
		tree, err = proc.Start(cmd)
	})
	return tree, err
}

// onSpareThread runs fn on a thread that exits afterwards.
func onSpareThread(fn func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // a goroutine that ends locked takes its thread with it
		if unix.Gettid() != unix.Getpid() {
			fn()
			return
		}
		defer runtime.UnlockOSThread() // except the main one, so keep that occupied
		onSpareThread(fn)
	}()
	<-done
}

// dropPrivileges leaves this thread, if it is root's, with only the capabilities
// of everyday work. Others would reach past Landlock, into the kernel or the host.
func dropPrivileges() error {
	const everyday = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
		1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE | 1<<unix.CAP_NET_RAW

	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("set no_new_privs: %w", err)
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var have, keep [2]unix.CapUserData
	if err := unix.Capget(&header, &have[0]); err != nil {
		return fmt.Errorf("read capabilities: %w", err)
	}
	keep[0] = unix.CapUserData{Effective: have[0].Effective & everyday, Permitted: have[0].Permitted & everyday}
	if have == keep {
		return nil
	}
	return os.NewSyscallError("capset", unix.Capset(&header, &keep[0]))
}

// hidesOpened asks the kernel where an open file really is.
func (f *Fence) hidesOpened(file *os.File) bool {
	var system unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &system) != nil || system.Type == unix.PROC_SUPER_MAGIC {
		return true
	}
	path, err := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", file.Fd()))
	return err == nil && f.Hides(path)
}

func describeMechanism() string {
	abi, _ := landlockABI()
	if abi < 3 {
		return fmt.Sprintf("Landlock ABI %d, which cannot stop truncate(2); Linux 6.2 can", abi)
	}
	return fmt.Sprintf("Landlock ABI %d", abi)
}
