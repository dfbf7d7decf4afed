package proc

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// members lists the processes of a session. It leaves out zombies, which in a
// container may never be reaped.
func members(session int) (pids []int) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil && inSession(pid, session) && isRunning(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func inSession(pid, session int) bool {
	id, err := unix.Getsid(pid)
	return err == nil && id == session
}

func isRunning(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" Z")) // the state follows the name
}

func childrenOf(parent int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent)) // one for each thread
	for _, list := range lists {
		text, _ := os.ReadFile(list) // empty if it has just exited
		for word := range strings.FieldsSeq(string(text)) {
			if pid, err := strconv.Atoi(word); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// liveGroups returns the process group of each process in a session.
func liveGroups(session int) (groups []int) {
	// A process that forks and exits during one pass can hide its child from it.
	for pass := 0; pass < 2 && groups == nil; pass++ {
		for _, pid := range members(session) {
			if group, err := unix.Getpgid(pid); err == nil {
				groups = append(groups, group)
			}
		}
	}
	return groups
}

// strays lists the processes that have left the leader's group but are in its
// session or descend from one that is.
func strays(leader int) (pids []int) {
	tree := members(leader)
	for i := 0; i < len(tree); i++ {
		for _, child := range childrenOf(tree[i]) {
			if !inSession(child, leader) {
				tree = append(tree, child)
			}
		}
		if group, err := unix.Getpgid(tree[i]); err == nil && group != leader {
			pids = append(pids, tree[i])
		}
	}
	return pids
}
