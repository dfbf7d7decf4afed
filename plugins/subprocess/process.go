package subprocess

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/proc"
)

// outputWait is how long the output of a program that has exited may stay open,
// held by something that it left running, before the program counts as done.
const outputWait = 250 * time.Millisecond

type process struct {
	cordis.Identity
	cmd  *exec.Cmd
	tree *proc.Tree
	streams

	stopping context.Context
	stop     context.CancelFunc
	outcome  Outcome
	done     chan struct{} // closed once outcome is set
	gone     chan struct{} // closed once the whole tree has ended
}

// Start is [Service.Spawn] with a choice of how to start the command, such as
// inside a sandbox.
func Start(c *cordis.Context, launch *home.Launch, spec Spec, start func(*exec.Cmd) (*proc.Tree, error)) (Handle, error) {
	if !c.Live() {
		return nil, cordis.ErrInactive
	}
	cmd, err := command(launch, spec)
	if err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, done: make(chan struct{}), gone: make(chan struct{})}
	if err = p.connect(cmd, spec.Stdio); err == nil {
		p.tree, err = start(cmd)
	}
	closeAll(p.theirs)
	if err != nil {
		closeAll(slices.Concat(p.ours, p.callers))
		if errors.Is(err, syscall.E2BIG) {
			err = fmt.Errorf("the command is longer than the system allows (128 KiB on Linux); put it in a file, and run that: %w", err)
		}
		return nil, err
	}

	p.stopping, p.stop = context.WithCancel(context.Background())
	// First, since the cleanup waits for it, and runs at once if c has just ended.
	go p.supervise(time.Duration(spec.GraceMs * float64(time.Millisecond)))
	owned := c.Defer("process "+spec.Argv[0], func(ctx context.Context) error {
		p.stop()
		p.WaitForExit(ctx)
		return nil
	})
	go func() {
		<-p.gone
		_ = owned.Dispose(context.Background()) // the cleanup above cannot fail
	}()
	if s := spec.Signal; s != nil && s.AddEventListener != nil {
		if s.Aborted || s.AddEventListener(c, "abort", p.Terminate) != nil {
			p.stop()
		}
	}
	return p, nil
}

func command(launch *home.Launch, spec Spec) (*exec.Cmd, error) {
	if len(spec.Argv) == 0 {
		return nil, errors.New("argv must name a program")
	}
	dir := launch.Abs(spec.Cwd)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("cannot run in %s: there is no such folder", dir)
	}
	if strings.Contains(strings.Join(spec.Argv, ""), "\x00") {
		return nil, errors.New("a command cannot hold a NUL character; write it as an escape")
	}
	env := environment(launch, spec.Env)
	path, err := LookPath(spec.Argv[0], dir, env)
	if err != nil {
		return nil, err
	}
	env["PWD"] = dir
	cmd := &exec.Cmd{Path: path, Args: spec.Argv, Dir: dir, WaitDelay: outputWait}
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd, nil
}

// supervise sees the program out, and then whatever it has left running.
func (p *process) supervise(grace time.Duration) {
	defer close(p.gone)
	defer closeAll(p.ours)
	defer p.tree.Close()

	stopped := make(chan struct{})
	defer context.AfterFunc(p.stopping, func() {
		p.tree.Stop(grace)
		close(stopped)
	})()
	drained := make(chan struct{})
	go func() {
		p.draining.Wait()
		close(drained)
	}()

	p.await()
	p.outcome = Outcome{ExitCode(p.cmd.ProcessState.ExitCode()), signalOf(p.cmd.ProcessState)}
	select {
	case <-drained:
	case <-time.After(outputWait):
	}
	close(p.done)

	for exited := time.Now(); p.tree.Alive(); {
		select {
		case <-stopped:
			return
		case <-nextLook(exited):
		}
	}
	if p.stopping.Err() != nil {
		p.tree.Kill() // those outside the group, which Close does not reach
	}
}

// await waits for the program, looking at its tree meanwhile, which is what ties
// any new process group in it to the host.
func (p *process) await() {
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = p.cmd.Wait() // ProcessState says all that matters
	}()
	for started := time.Now(); ; {
		select {
		case <-exited:
			return
		case <-nextLook(started):
			p.tree.Alive()
		}
	}
}

// nextLook says when to look at a tree again. A look goes through every process
// on the machine, so a tree that has been there for long gets few.
func nextLook(since time.Time) <-chan time.Time {
	return time.After(min(max(time.Since(since)/2, 30*time.Millisecond), 10*time.Second))
}

func (p *process) Pid() int                { return p.cmd.Process.Pid }
func (p *process) Terminate(cordis.Inline) { p.stop() }

func (p *process) Done() cordis.Promise[Outcome] {
	return func(ctx context.Context) (Outcome, error) {
		if !wait(ctx, p.done) {
			return Outcome{}, context.Cause(ctx)
		}
		return p.outcome, nil
	}
}

func (p *process) WaitForExit(ctx context.Context) bool { return wait(ctx, p.gone) }

func wait(ctx context.Context, closed <-chan struct{}) bool {
	select {
	case <-closed:
		return true
	case <-ctx.Done():
		return false
	}
}
