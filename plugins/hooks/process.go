package hooks

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dsh.local/plugins/project"
	"dsh.local/runtime/home"
	"dsh.local/runtime/proc"
)

const (
	outputLimit = 16 << 20 // bytes kept of each stream

	// pipeGrace is how long what a hook left running may hold its output open.
	pipeGrace = 500 * time.Millisecond
)

// Process is one run of a hook.
type Process struct {
	Program string // an absolute path
	Args    []string
	Dir     string
	Env     map[string]string
	Timeout time.Duration
}

// TrustedPath returns the folders of the PATH in which the project around workspace
// cannot have put a program. A home is no project.
func TrustedPath(launch *home.Launch, workspace string) string {
	root := project.Root(workspace)
	if project.Holds(root, launch.UserHome) {
		root = workspace
	}
	folders := slices.DeleteFunc(filepath.SplitList(launch.Env["PATH"]), func(dir string) bool {
		return !filepath.IsAbs(dir) || project.Holds(root, dir) && !project.Holds(root, launch.UserHome)
	})
	return strings.Join(folders, string(filepath.ListSeparator))
}

// Output is what a process wrote, without the space around it, and how it exited.
type Output struct {
	Stdout, Stderr string
	Code           int // -1 after a signal
}

// Run gives the process input as JSON and waits for it. Nothing that it started
// outlives the call. An exit code is no error; failing to start, running out
// of time or printing past the limit is.
func (p Process) Run(ctx context.Context, input any) (Output, error) {
	var stdin bytes.Buffer
	encoder := json.NewEncoder(&stdin)
	encoder.SetEscapeHTML(false) // hooks grep their input for such as "&&" and ">"
	if err := encoder.Encode(input); err != nil {
		return Output{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.Timeout, fmt.Errorf("timed out after %s", p.Timeout))
	defer cancel()

	var stdout, stderr head
	cmd := command(ctx, p.Program, p.Args)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p.Dir, &stdin, &stdout, &stderr, pipeGrace
	cmd.Env = make([]string, 0, len(p.Env))
	for name, value := range p.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}

	err := proc.Run(cmd)
	if err != nil && ctx.Err() != nil {
		return Output{}, context.Cause(ctx)
	}
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited && !errors.Is(err, exec.ErrWaitDelay) {
		return Output{}, err
	}
	if len(stdout) == outputLimit && cmd.ProcessState.Success() { // half of an answer must not pass for none
		return Output{}, fmt.Errorf("its output is over the limit of %d MiB", outputLimit>>20)
	}
	return Output{stdout.text(), stderr.text(), cmd.ProcessState.ExitCode()}, nil
}

// Failure describes an exit that is no verdict.
func (o Output) Failure() error {
	how := fmt.Sprintf("exited with code %d", o.Code)
	if o.Code < 0 {
		how = "was killed by a signal"
	}
	if line, _, _ := strings.Cut(o.Stderr, "\n"); line != "" {
		return fmt.Errorf("%s: %.300s", how, line)
	}
	return errors.New(how)
}

// head keeps the start of a stream.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	*h = append(*h, data[:min(len(data), outputLimit-len(*h))]...)
	return len(data), nil
}

func (h *head) text() string {
	return strings.TrimSpace(strings.TrimPrefix(string(*h), "\ufeff"))
}
