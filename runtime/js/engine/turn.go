package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/dop251/goja"

	"dsh.local/runtime/cordis"
)

// frame is one synchronous call from JS into Go. While it is open, JS stands
// still inside that call, so it is safe to run more JS on top of it.
type frame struct {
	parent *frame
	mu     sync.Mutex // held by whoever runs JS on top
	closed bool
}

type frameKey struct{ e *Engine }

func withFrame(ctx context.Context, e *Engine, f *frame) context.Context {
	return context.WithValue(ctx, frameKey{e}, f)
}

// Frame runs fn, a synchronous call into Go, with a context through which it or
// any goroutine can call back into JS. fn must not wait for a promise. In a turn.
func (e *Engine) Frame(fn func(ctx context.Context)) {
	f := &frame{parent: e.frame}
	defer func() {
		f.mu.Lock()
		f.closed = true
		f.mu.Unlock()
	}()
	fn(withFrame(context.WithoutCancel(e.current().ctx), e, f))
}

// Do runs fn as code of realm r, or of the host if r is nil, and returns what it
// throws. If ctx carries an open frame, fn runs inside it; otherwise it waits for
// a turn of its own.
func (e *Engine) Do(ctx context.Context, r *Realm, fn func()) error {
	if r == nil {
		r = e.host
	}
	return e.do(&Task{ctx: ctx, realm: r}, fn)
}

func (e *Engine) do(t *Task, fn func()) error {
	for f, _ := t.ctx.Value(frameKey{e}).(*frame); f != nil; f = f.parent {
		if entered, err := e.reenter(f, t, fn); entered {
			return err
		}
	}
	return e.turn(t.ctx, t, fn)
}

func (e *Engine) reenter(f *frame, t *Task, fn func()) (entered bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return false, nil
	}
	outerTask, outerFrame := e.task, e.frame
	defer func() { e.task, e.frame = outerTask, outerFrame }()
	t.Locals = e.current().Locals
	e.task, e.frame = t, f
	return true, e.guard(t.realm, fn)
}

// acquire takes the lock. If it is free, a cancelled ctx gets it too, so that
// listeners still hear about the end of a cancelled turn.
func (e *Engine) acquire(ctx context.Context) error {
	select {
	case e.lock <- struct{}{}:
		return nil
	default:
	}
	stuck := e.watchdog.stuckSignal()
	select {
	case e.lock <- struct{}{}:
		return nil
	case <-stuck:
		return ErrStuck
	case <-ctx.Done():
	}
	select {
	case e.lock <- struct{}{}:
		return nil
	case <-stuck:
		return ErrStuck
	case <-graceEnd():
		return context.Cause(ctx)
	}
}

// turn runs fn and then the promise jobs, each under its own guard. It all
// happens under a JS trampoline, because goja drains the jobs itself whenever
// its call stack empties.
func (e *Engine) turn(ctx context.Context, t *Task, fn func()) error {
	if err := e.acquire(ctx); err != nil {
		return err
	}
	defer func() { <-e.lock }()
	e.watchdog.arm(t.realm.limit)
	defer e.watchdog.disarm()

	err := ErrStuck
	e.trampoline(func() {
		e.task = t
		err = e.guard(t.realm, fn)
		e.drain(t.realm)
	})
	e.task, e.subject = nil, subject{}
	return err
}

// newTrampoline returns what runs Go with a JS frame below it. bounce is f => f().
func (e *Engine) newTrampoline(bounce goja.Value) func(func()) {
	var work func()
	call, _ := goja.AssertFunction(bounce)
	land := e.Func(func(goja.FunctionCall) goja.Value {
		work()
		return nil
	})
	return func(fn func()) {
		work = fn
		_, _ = call(nil, land) // it can only fail by an interrupt that comes after the work
		work = nil
	}
}

func (e *Engine) drain(entered *Realm) {
	for len(e.ticks) > 0 || len(*e.jobs) > 0 || len(e.rejections) > 0 {
		e.runTicks()
		for len(*e.jobs) > 0 {
			jobs := *e.jobs
			*e.jobs = nil
			for _, job := range jobs {
				e.task = nil              // until the tracker resumes the job's own
				_ = e.guard(entered, job) // a job throws nothing, and guard fails whoever is to blame for worse
			}
		}
		if len(e.ticks) == 0 { // a tick may yet handle them
			e.reportRejections(entered)
		}
	}
}

// guard runs fn and returns whatever ends it early. What JS cannot catch also
// fails the realm that caused it, whose promises will now never settle.
func (e *Engine) guard(fallback *Realm, fn func()) error {
	var thrown error
	err := cordis.Protect(func() error {
		if exception := e.VM.Try(fn); exception != nil {
			thrown = e.goError(exception.Value(), exception.Stack())
		}
		return nil
	})
	panicked, ok := errors.AsType[*cordis.PanicError](err)
	if !ok {
		return thrown
	}

	var stack []goja.StackFrame
	switch fatal := panicked.Value.(type) {
	case *goja.InterruptedError:
		stack, err = fatal.Stack(), fatal.Unwrap()
		e.watchdog.arm(fallback.limit) // those who run next start with a clean clock
	case *goja.StackOverflowError:
		stack, err = fatal.Stack(), fmt.Errorf("recursed more than %d calls deep", maxCallDepth)
	}
	culprit := e.blame(stack, fallback)
	if position := e.position(stack); position != "" {
		err = fmt.Errorf("%w (%s)", err, position)
	}
	culprit.Fail(err)
	return culprit.named(err)
}

// Abort stops the running JS, which cannot catch this, and fails its realm with
// err. It may be called from any goroutine, and does nothing between turns.
func (e *Engine) Abort(err error) { e.watchdog.interrupt(err) }

// Blocking runs Go work for which JS has asked to wait, such as execSync. The
// time does not count against the plugin's limit. In a turn.
func (e *Engine) Blocking(fn func()) {
	defer e.watchdog.pause()()
	fn()
}
