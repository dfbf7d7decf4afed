package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"dsh.local/runtime/home"
)

// SelfTest runs a confined command, and checks that it can write in its workspace
// but can neither write in the dsh home nor read the secrets there. It returns
// what does the confining, such as "Landlock ABI 6".
func SelfTest(ctx context.Context) (mechanism string, err error) {
	dir, err := os.MkdirTemp("", "dsh-sandbox-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	dir = Canonical(dir)
	launch := &home.Launch{Home: filepath.Join(dir, "home")}
	work := filepath.Join(dir, "work")
	err = errors.Join(os.Mkdir(work, 0o700), os.Mkdir(launch.Home, 0o700), os.WriteFile(launch.Path(".env"), []byte("x\n"), 0o600))
	if err != nil {
		return "", err
	}

	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", `
		(: >file) || echo "it could not write in its workspace"
		(: >../home/file) 2>/dev/null && echo "it wrote in the dsh home"
		(: <../home/.env) 2>/dev/null && echo "it read a secret"
		exit 0`)
	var complaints bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = work, []string{}, &complaints, &complaints
	tree, err := NewFence(launch, Policy{Mode: WorkspaceWrite, WorkspaceRoot: work}).Start(cmd)
	if err != nil {
		return "", err
	}
	if err := tree.Wait(); err != nil || complaints.Len() > 0 {
		return "", fmt.Errorf("a confined command misbehaved (%s): %s", cmd.ProcessState, bytes.TrimSpace(complaints.Bytes()))
	}
	return describeMechanism(), nil
}
