// Package engine runs one goja runtime for many plugins.
//
// Go enters JS on its own goroutine, one at a time, for a turn: one function and
// then every promise job that follows from it. When JS calls Go, the call gets a
// frame ([Engine.Frame]), carried in its context, and whoever holds that context
// may enter again while the call lasts.
//
// Each plugin's code runs in a [Realm], which owns its timers, sockets and
// children and takes the blame when it spins, exits or leaves a rejection
// unhandled. This contains mistakes; it is no sandbox against malice.
//
// Methods marked "in a turn" may be called only from JS or from a function that
// was passed to [Engine.Do], [Engine.Await] or [Task.Post]. There, a JS
// exception is a Go panic, as it is in goja.
package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/dop251/goja"
)

// DefaultLimit is how long JS may run without returning control to the host.
const DefaultLimit = 10 * time.Second

// maxCallDepth bounds recursion. Unwinding a much deeper stack takes seconds.
const maxCallDepth = 2000

// Engine is a JS runtime and its event loop.
type Engine struct {
	VM *goja.Runtime // for use in a turn

	lock     chan struct{} // holds a token during a turn
	watchdog watchdog
	posts    postQueue
	host     *Realm // for code that belongs to no plugin
	realms   realmSet

	// The rest is touched only in a turn.
	task       *Task
	frame      *frame
	jobs       *[]func()
	ticks      []func()
	rejections []rejection
	modules    map[string]*module
	trampoline func(func())
	subject    subject
	intrinsics
}

// intrinsics are built-ins as they were before any plugin could replace them.
type intrinsics struct {
	newError, newPromise, then goja.Value
	attachments, get, set      goja.Value
	syntaxError, rangeError    goja.Value
	arrayTest                  method
}

// New returns an engine that writes to log what belongs to no plugin.
func New(log *slog.Logger) *Engine {
	vm := goja.New()
	e := &Engine{VM: vm, lock: make(chan struct{}, 1), jobs: jobQueue(vm), modules: map[string]*module{}}
	e.watchdog.init(vm)
	e.host = e.NewRealm(RealmOptions{Log: log})
	vm.SetMaxCallStackSize(maxCallDepth)
	vm.SetAsyncContextTracker(tracker{e})
	vm.SetPromiseRejectionTracker(e.trackRejection)

	parts, err := vm.RunString(`[f => f(), Error, Promise, Promise.prototype.then,
		new WeakMap(), WeakMap.prototype.get, WeakMap.prototype.set, SyntaxError, RangeError, Array.isArray]`)
	if err != nil {
		panic(err) // the script is a constant
	}
	part := parts.(*goja.Object).GetIdx
	e.trampoline = e.newTrampoline(part(0))
	e.intrinsics = intrinsics{part(1), part(2), part(3), part(4), part(5), part(6), part(7), part(8), part(9).Export().(method)}
	e.installLimits()
	e.installJSON()
	e.installQueues()
	e.installRegexp()
	return e
}

// Close ends every realm, and with them whatever JS has left open.
func (e *Engine) Close() {
	for _, r := range e.realms.all() {
		r.end(ErrUnloaded)
	}
}

// Invoke calls fn and passes on what it throws. In a turn.
func (e *Engine) Invoke(fn, this goja.Value, args ...goja.Value) goja.Value {
	call, ok := goja.AssertFunction(fn)
	if !ok {
		panic(e.VM.NewTypeError("%v is not a function", fn))
	}
	result, err := call(this, args...)
	if err != nil {
		panic(err)
	}
	return result
}

// Construct is new applied to class. In a turn.
func (e *Engine) Construct(class goja.Value, args ...goja.Value) *goja.Object {
	object, err := e.VM.New(class, args...)
	if err != nil {
		panic(err)
	}
	return object
}

// Func returns fn as a JS function. In a turn.
func (e *Engine) Func(fn func(goja.FunctionCall) goja.Value) *goja.Object {
	return e.VM.ToValue(fn).(*goja.Object)
}

type attachment struct{ value any }

// Attach hides a Go value behind object, out of JS's sight. In a turn.
func (e *Engine) Attach(object *goja.Object, value any) {
	e.Invoke(e.set, e.attachments, object, e.VM.ToValue(&attachment{value}))
}

// Attached returns what [Engine.Attach] hid behind v, or nil. In a turn.
func (e *Engine) Attached(v goja.Value) any {
	if _, ok := v.(*goja.Object); !ok {
		return nil
	}
	if hidden, ok := e.Invoke(e.get, e.attachments, v).Export().(*attachment); ok {
		return hidden.value
	}
	return nil
}

// Context returns the context of the Go call from which the running JS stems,
// without its cancellation. In a turn.
func (e *Engine) Context() context.Context {
	return withFrame(context.WithoutCancel(e.current().ctx), e, nil)
}

// IsNullish reports whether v is absent, undefined or null.
func IsNullish(v goja.Value) bool { return v == nil || goja.IsUndefined(v) || goja.IsNull(v) }
