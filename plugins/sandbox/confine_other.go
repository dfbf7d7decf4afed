//go:build !linux && !darwin

package sandbox

import (
	"os"
	"os/exec"
	"runtime"

	"dsh.local/runtime/proc"
)

func (*Fence) confine(*exec.Cmd, []string) (*proc.Tree, error) {
	return nil, unavailable("dsh has no sandbox for %s", runtime.GOOS)
}

func (*Fence) hidesOpened(*os.File) bool { return false }

func describeMechanism() string { return "none" }
