package supervisor

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/proc"
	"dsh.local/runtime/remote/protocol"
	"dsh.local/runtime/remote/wire"
)

// startLimit is how long a process may take to connect and say what it is.
const startLimit = 20 * time.Second

// unwindLimit is how long the calls into a dead process wait for its plugin to unload.
const unwindLimit = time.Second

// maxTempDir leaves room in the path of a socket, which may have 104 bytes.
const maxTempDir = 80

// process is one running executable.
type process struct {
	tree     *proc.Tree
	conn     *wire.Conn
	offer    protocol.Plugin
	contexts contexts
	used     atomic.Bool // its plugin has been applied
	hung     atomic.Bool // it was killed for not answering

	ctx     context.Context // ends when it has exited
	failure error           // why, readable from then on
	unwound chan struct{}   // closed once nothing of its plugin is registered
}

func (s *supervisor) start(ctx context.Context) (*process, error) {
	temp := os.TempDir()
	if len(temp) > maxTempDir && runtime.GOOS != "windows" {
		temp = "/tmp"
	}
	dir, err := os.MkdirTemp(temp, "dsh-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	socket, token := filepath.Join(dir, "plugin"), rand.Text()
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	defer listener.Close()

	p, err := s.spawn(protocol.SocketVariable+"="+socket, protocol.TokenVariable+"="+token)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	defer context.AfterFunc(ctx, p.kill)()
	defer context.AfterFunc(p.ctx, func() { _ = listener.Close() })()

	if err = p.connect(ctx, s.Name, listener, token); err == nil {
		go p.watch(s.Patience)
		return p, nil
	}
	exited := p.ctx.Err() != nil
	p.kill()
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return nil, ctx.Err()
	case ctx.Err() != nil:
		return nil, fmt.Errorf("its process did not connect within %s; its main function must call remote.Serve", startLimit)
	case exited:
		return nil, p.failure
	}
	return nil, err
}

func (s *supervisor) spawn(env ...string) (*process, error) {
	out := &output{log: s.root.LoggerFor(s.Name)}
	cmd := exec.Command(s.Executable)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.Dir, slices.Concat(s.Env, env), out, out
	cmd.WaitDelay = 100 * time.Millisecond // its own children may hold the pipe
	tree, err := proc.Start(cmd)
	if err != nil {
		return nil, err
	}

	p := &process{tree: tree, unwound: make(chan struct{})}
	var exited context.CancelFunc
	p.ctx, exited = context.WithCancel(context.Background())
	go func() {
		_ = tree.Wait() // the state says it all
		p.failure = errors.New("its process ended: " + out.cause(cmd.ProcessState.String()))
		if p.hung.Load() {
			p.failure = fmt.Errorf("its process was killed after it had not answered for %s; "+
				"a listener or method without a context.Context must not block", s.Patience)
		}
		exited()
	}()
	return p, nil
}

func (p *process) connect(ctx context.Context, name string, listener net.Listener, token string) error {
	stream, err := listener.Accept()
	if err != nil {
		return err
	}
	p.conn = wire.New(stream, &p.contexts, nil)
	context.AfterFunc(p.ctx, func() {
		// A caller that heard of the death first would go on to meet its dead listeners.
		if p.used.Load() {
			select {
			case <-p.unwound:
			case <-time.After(unwindLimit): // the unwinding may itself be waiting for a call
			}
		}
		p.conn.Close(&cordis.Error{Plugin: name, Op: "stopped", Err: p.failure})
	})

	given := make([]byte, len(token)+1)
	if _, err := io.ReadFull(stream, given); err != nil || subtle.ConstantTimeCompare(given, []byte(token+"\n")) != 1 {
		return errors.New("its process did not identify itself")
	}
	go func() {
		_ = p.conn.Run() // whatever ended it, the process is of no more use
		p.killAfter(time.Second)
	}()

	p.offer, err = wire.Root[protocol.Hello](p.conn)(ctx)
	switch o := p.offer; {
	case err != nil:
		return err
	case o.Version != protocol.Version:
		return fmt.Errorf("it speaks version %d of the plugin protocol and this dsh speaks %d; rebuild it", o.Version, protocol.Version)
	case o.Setup == nil || o.EndContext == nil || o.Ping == nil || o.Stop == nil:
		return errors.New("it lacks an entry point of the plugin protocol; rebuild it")
	}
	return nil
}

// watch kills the process if it hangs. That frees all who wait for it, even those
// who cannot be cancelled or are writing to a socket that it no longer reads.
func (p *process) watch(patience time.Duration) {
	go func() {
		for p.offer.Ping() == nil {
			select {
			case <-p.ctx.Done():
				return
			case <-time.After(patience / 5):
			}
		}
	}()
	if p.conn.Stuck(patience) {
		p.hung.Store(true)
		p.kill()
	}
}

// limitCleanup bounds a wait for the plugin's cleanup.
func limitCleanup(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, stopLimit, fmt.Errorf("it did not finish within %s", stopLimit))
}

func (p *process) endContext(ctx context.Context, id uint64) error {
	ctx, cancel := limitCleanup(ctx)
	defer cancel()
	return p.offer.EndContext(wire.Undoing(ctx), id)
}

// stop runs the plugin's cleanup. The process then lives on until its calls in
// flight have finished, or the host closes.
func (p *process) stop(ctx, host context.Context) error {
	ctx, cancel := limitCleanup(ctx)
	defer cancel()
	err := p.offer.Stop(ctx)
	unwatch := context.AfterFunc(host, p.kill)
	go func() {
		defer unwatch()
		p.conn.Drain()
		p.kill()
	}()
	return err
}

func (p *process) kill() { p.killAfter(0) }

// killAfter gives the process a moment to exit, and to say why, by itself.
func (p *process) killAfter(grace time.Duration) {
	select {
	case <-p.ctx.Done():
	case <-time.After(grace):
		p.tree.Kill()
		<-p.ctx.Done()
	}
}
