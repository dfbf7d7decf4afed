// Package wire carries Go values between two processes by the rules of package
// shape. Data is copied; functions, handles and errors stay where they are and
// are called through references. Both ends are alike, and either may call the
// other at any time. docs/go-plugins.md describes the messages.
package wire

import (
	"bufio"
	"context"
	"io"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"dsh.local/runtime/cordis"
)

// grace is how long the other end gets to answer a call that was cancelled.
const grace = 2 * time.Second

// Contexts translates plugin contexts, which each end has its own of, to numbers
// that both know.
type Contexts interface {
	Export(c *cordis.Context) uint64
	Import(id uint64) *cordis.Context
}

// Conn is one end of a connection.
type Conn struct {
	stream   io.ReadWriteCloser
	contexts Contexts
	ctx      context.Context // its cause is why the connection ended
	end      context.CancelCauseFunc
	silent   chan struct{} // closed once nothing more can arrive
	refs     refTable
	writing  sync.Mutex
	requests chan func() // to a goroutine that has served one and waits for the next
	spare    atomic.Bool // there is such a goroutine

	mu       sync.Mutex
	lastCall uint64
	calling  map[uint64]*outgoing
	serving  map[uint64]context.CancelFunc
	idle     chan struct{} // closed when calling empties; nil while it is empty
}

type outgoing struct {
	ctx   context.Context
	reply chan outcome
	brief bool // the function is not one that may block
	ticks int  // of [Conn.Stuck], since it began
}

type outcome struct{ result, error gjson.Result }

// rootRef is the function that each end offers from the start.
const rootRef = 1

// New returns a connection on which the other end can call the function root,
// which may be nil. Nothing is read until [Conn.Run].
func New(stream io.ReadWriteCloser, contexts Contexts, root any) *Conn {
	c := &Conn{
		stream: stream, contexts: contexts, requests: make(chan func()), silent: make(chan struct{}),
		calling: map[uint64]*outgoing{}, serving: map[uint64]context.CancelFunc{},
	}
	c.ctx, c.end = context.WithCancelCause(context.Background())
	c.refs.init(root)
	return c
}

// Root returns the other end's root function.
func Root[F any](c *Conn) F {
	return c.remoteFunc(reflect.TypeFor[F](), &held{ref: rootRef}, "").Interface().(F)
}

// Run serves the other end until the stream ends, and returns why it did. The
// calls in flight go on waiting until [Conn.Close] tells them the reason.
func (c *Conn) Run() error {
	defer close(c.silent)
	for lines := bufio.NewReaderSize(c.stream, 64<<10); ; {
		m, err := readMessage(lines)
		if err != nil {
			return err
		}
		c.receive(m)
	}
}

type undoKey struct{}

// Undoing marks a call that only undoes something at the other end. If that end has
// gone, the call has succeeded, and so does not wait for [Conn.Close], which may be
// waiting for the cleanup that makes the call.
func Undoing(ctx context.Context) context.Context { return context.WithValue(ctx, undoKey{}, true) }

// Close ends the connection and fails every call, now and later, with cause.
func (c *Conn) Close(cause error) {
	c.end(cause)
	_ = c.stream.Close() // nothing more is wanted of it
	c.refs.clear()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, cancel := range c.serving {
		cancel()
	}
}

// Drain waits until none of this end's calls is in flight.
func (c *Conn) Drain() {
	c.mu.Lock()
	idle := c.idle
	c.mu.Unlock()
	if idle != nil {
		<-idle
	}
}

// Stuck waits until a call of a function that may not block has gone unanswered
// for limit. It reports false if the connection ends first.
func (c *Conn) Stuck(limit time.Duration) bool {
	const ticks = 10 // counted, so that time for which this process was suspended is not
	ticker := time.NewTicker(limit / ticks)
	defer ticker.Stop()
	for oldest := 0; oldest <= ticks; {
		select {
		case <-c.ctx.Done():
			return false
		case <-ticker.C:
		}
		c.mu.Lock()
		for _, call := range c.calling {
			if call.brief {
				call.ticks++
				oldest = max(oldest, call.ticks)
			}
		}
		c.mu.Unlock()
	}
	return true
}

func (c *Conn) receive(m message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case m.call != 0 && c.serving[m.call] == nil && c.ctx.Err() == nil:
		// A call that is made for one of ours continues it, so it has the same agent
		// and can re-enter the same JS frame.
		values := context.Background()
		if parent := c.calling[m.parent]; parent != nil {
			values = context.WithValue(context.WithoutCancel(parent.ctx), undoKey{}, false)
		}
		ctx, cancel := context.WithCancel(context.WithValue(values, servingKey{c}, m.call))
		c.serving[m.call] = cancel
		target := c.refs.exported(m.ref) // now, ahead of any release that follows
		request := func() { c.serve(ctx, m, target) }
		select {
		case c.requests <- request:
		default:
			go c.work(request)
		}
	case m.reply != 0:
		if call := c.calling[m.reply]; call != nil && len(call.reply) == 0 {
			call.reply <- outcome{m.result, m.error}
		}
	case m.cancel != 0:
		if cancel := c.serving[m.cancel]; cancel != nil {
			cancel()
		}
	case m.release != nil:
		c.refs.release(m.release)
	}
}

// call calls h, or its method, and waits for the reply.
func (c *Conn) call(ctx context.Context, h *held, method string, args []reflect.Value, brief bool) (none gjson.Result, err error) {
	defer runtime.KeepAlive(h)
	defer runtime.KeepAlive(args)
	call := &outgoing{ctx: ctx, reply: make(chan outcome, 1), brief: brief}
	id := c.start(call)
	defer c.finish(id)

	e := c.begin("call", id)
	parent, _ := ctx.Value(servingKey{c}).(uint64)
	e.number("ref", h.ref)
	e.label("method", method)
	e.number("parent", parent)
	e.out = append(e.out, `,"args":[`...)
	for _, arg := range args {
		e.comma()
		if err := e.value(arg, 0); err != nil {
			return none, err
		}
	}
	e.out = append(e.out, ']')
	if err := e.send(); err != nil {
		return none, err
	}
	return c.await(id, call)
}

func (c *Conn) await(id uint64, call *outgoing) (none gjson.Result, err error) {
	cancelled := call.ctx.Done()
	var giveUp <-chan time.Time
	var gone <-chan struct{}
	if undoing, _ := call.ctx.Value(undoKey{}).(bool); undoing {
		gone = c.silent
	}
	for {
		select {
		case <-gone:
			return none, nil
		case reply := <-call.reply:
			if reply.error.Exists() {
				return none, c.decodeError(reply.error)
			}
			return reply.result, nil
		case <-cancelled:
			cancelled, giveUp = nil, time.After(grace)
			_ = c.begin("cancel", id).send() // it is short
		case <-giveUp:
			return none, context.Cause(call.ctx)
		case <-c.ctx.Done():
			return none, context.Cause(c.ctx)
		}
	}
}

func (c *Conn) start(call *outgoing) uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.calling) == 0 {
		c.idle = make(chan struct{})
	}
	c.lastCall++
	c.calling[c.lastCall] = call
	return c.lastCall
}

func (c *Conn) finish(id uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if delete(c.calling, id); len(c.calling) == 0 {
		close(c.idle)
		c.idle = nil
	}
}
