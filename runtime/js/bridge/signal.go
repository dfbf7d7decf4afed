package bridge

import (
	"context"
	"reflect"

	"github.com/dop251/goja"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/shape"
)

// signal is the cancellation of one call into JS. Few plugins read it, so the
// AbortSignal is made on demand.
type signal struct {
	ctx     context.Context
	outer   *signal // of the call that had the same object before this one
	value   goja.Value
	swapped goja.Value // what JS has assigned instead
	stop    func() bool
}

func (s *signal) unwatch() {
	if s.stop != nil {
		s.stop()
	}
}

// hasSignal reports whether v is, or points to, a struct with a [cordis.Signal].
func hasSignal(v reflect.Value) bool {
	v = reflect.Indirect(v)
	return v.Kind() == reflect.Struct && shape.StructOf(v.Type()).Signal
}

// defineSignal gives object its property "signal". It is enumerable, so that
// spreading the object keeps the call cancellable.
func (b *Bridge) defineSignal(object *goja.Object) {
	var last *signal // what JS sees once the call is over
	current := func() *signal {
		if s := b.signals[object]; s != nil {
			last = s
		} else if last == nil {
			last = &signal{ctx: context.Background()}
		}
		return last
	}
	must(object.DefineAccessorProperty("signal",
		b.e.Func(func(goja.FunctionCall) goja.Value { return b.abortSignal(current()) }),
		b.e.Func(func(call goja.FunctionCall) goja.Value {
			current().swapped = call.Argument(0)
			return goja.Undefined()
		}),
		goja.FLAG_TRUE, goja.FLAG_TRUE))
}

// attachSignal makes the signal of object follow ctx until detach is called.
func (b *Bridge) attachSignal(ctx context.Context, object *goja.Object) (detach func()) {
	s := &signal{ctx: ctx, outer: b.signals[object]}
	b.signals[object] = s
	return func() {
		s.unwatch()
		s.ctx = nil
		if b.signals[object] != s {
			return
		}
		live := s.outer
		for live != nil && live.ctx == nil {
			live = live.outer
		}
		if b.signals[object] = live; live == nil {
			delete(b.signals, object)
		}
	}
}

func (b *Bridge) abortSignal(s *signal) goja.Value {
	if s.swapped != nil {
		return s.swapped
	}
	if s.value != nil {
		return s.value
	}
	ctx, controller := s.ctx, b.e.Construct(b.vm.Get("AbortController"))
	s.value = controller.Get("signal")
	abort := func() { b.e.Invoke(controller.Get("abort"), controller, b.abortReason(context.Cause(ctx))) }
	if ctx.Err() != nil {
		abort()
	} else {
		task := b.e.Task()
		s.stop = context.AfterFunc(ctx, func() { task.Post(abort) })
	}
	return s.value
}

// abortReason keeps a reason that JS gave, and leaves a plain cancellation to
// become the usual AbortError.
func (b *Bridge) abortReason(cause error) goja.Value {
	switch cause := cause.(type) { //nolint:errorlint // causes are set unwrapped
	case aborted:
		return b.e.JSError(cause.reason)
	default:
		if cause == context.Canceled { //nolint:errorlint // as above
			return goja.Undefined()
		}
		return b.e.JSError(cause)
	}
}

func (b *Bridge) swappedSignals(args []goja.Value) []goja.Value {
	var swapped []goja.Value
	for _, arg := range args {
		if object, ok := arg.(*goja.Object); ok {
			if s := b.signals[object]; s != nil && s.swapped != nil {
				swapped = append(swapped, s.swapped)
			}
		}
	}
	return swapped
}

// aborted is the cause of a context that an AbortSignal has cancelled.
type aborted struct{ reason error }

func (a aborted) Error() string { return a.reason.Error() }

func (a aborted) ErrorMessage() string { return cordis.Message(a.reason) }

func (a aborted) Unwrap() []error { return []error{a.reason, context.Canceled} }

// abortWatch turns an AbortSignal into the cancellation of a call into Go. The
// nil watch has no signal.
type abortWatch struct {
	ctx    context.Context
	forget func()
}

func (b *Bridge) listenForAbort(args []goja.Value) *abortWatch {
	source := b.findSignal(args)
	if source == nil {
		return nil
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	onAbort := func(goja.FunctionCall) goja.Value {
		cancel(aborted{b.e.GoError(source.Get("reason"))})
		return goja.Undefined()
	}
	if source.Get("aborted").ToBoolean() {
		onAbort(goja.FunctionCall{})
		return &abortWatch{ctx, func() {}}
	}
	task, name, listener := b.e.Task(), b.vm.ToValue("abort"), b.e.Func(onAbort)
	b.e.Invoke(source.Get("addEventListener"), source, name, listener)
	return &abortWatch{ctx, func() {
		task.Post(func() { b.e.Invoke(source.Get("removeEventListener"), source, name, listener) })
	}}
}

func (b *Bridge) findSignal(args []goja.Value) (found *goja.Object) {
	for _, arg := range args {
		object, ok := arg.(*goja.Object)
		if !ok || found != nil {
			continue
		}
		_ = b.vm.Try(func() { // a ctx throws when it is asked for what it lacks
			if inner, ok := object.Get("signal").(*goja.Object); ok {
				object = inner
			}
			if !engine.IsNullish(object.Get("aborted")) && isFunc(object.Get("addEventListener")) {
				found = object
			}
		})
	}
	return found
}

// join returns ctx, also cancelled by the signal. stop ends the watch.
func (w *abortWatch) join(ctx context.Context) (_ context.Context, stop func()) {
	if w == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	abort := func() { cancel(context.Cause(w.ctx)) }
	if w.ctx.Err() != nil {
		abort()
	}
	unlink := context.AfterFunc(w.ctx, abort)
	return ctx, func() {
		unlink()
		cancel(nil)
		w.forget()
	}
}

func (b *Bridge) lifetimeToJS(l cordis.Lifetime) goja.Value {
	if l.Context == nil {
		return goja.Undefined()
	}
	return b.abortSignal(&signal{ctx: l.Context})
}

func (b *Bridge) lifetimeFromJS(v goja.Value) cordis.Lifetime {
	if watch := b.listenForAbort([]goja.Value{v}); watch != nil {
		return cordis.Lifetime{Context: watch.ctx}
	}
	return cordis.Lifetime{}
}
