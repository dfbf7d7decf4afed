package bridge

import (
	"context"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/dop251/goja"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/shape"
)

// Callback is a JS function that Go can call from any goroutine.
type Callback struct {
	b        *Bridge
	realm    *engine.Realm
	fn, this goja.Value

	member string // if set, fn is looked up on this at each call
	read   bool   // and is the result itself
}

// NewCallback returns fn as code of the plugin that is running.
func (b *Bridge) NewCallback(fn, this goja.Value) *Callback {
	return &Callback{b: b, realm: b.e.Realm(), fn: fn, this: this}
}

// As returns the callback as a Go function of type t. It awaits the result if t
// takes a plain context. It need not be called in a turn.
func (c *Callback) As(t reflect.Type) reflect.Value {
	f := shape.FuncOf(t)
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		ctx := context.Background()
		if f.Context || f.Caller {
			ctx = args[0].Interface().(context.Context)
		}
		if f.Context {
			args = args[1:]
		}
		if last := len(args) - 1; f.Variadic {
			rest := args[last]
			args = slices.Clip(args[:last])
			for _, item := range rest.Seq2() {
				args = append(args, item)
			}
		}
		return f.Results(c.invoke(ctx, &invocation{args: args, async: f.Async, result: f.Result}))
	})
}

// invocation is one call from Go into JS.
type invocation struct {
	args   []reflect.Value
	async  bool
	result reflect.Type
	next   cordis.Next[any] // if set, it follows args

	values []goja.Value // args as JS has them
	ended  []func()     // to run in a turn when the call is over
	open   atomic.Bool  // there are such
}

// invoke makes the call. If the result is a stream, the call is made when that
// is read, and lasts until it ends.
func (c *Callback) invoke(ctx context.Context, in *invocation) (reflect.Value, error) {
	b := c.b
	var value reflect.Value
	item := shape.StreamOf(in.result)
	if item == nil {
		defer c.end(ctx, in)
		err := c.call(ctx, in, func(result goja.Value) {
			if in.result != nil && !engine.IsNullish(result) {
				value = b.FromJS(result, in.result)
			}
		})
		if err != nil {
			return reflect.Value{}, err // an abandoned call may still write value
		}
		return value, nil
	}

	return stream(func(ctx context.Context, yield func(reflect.Value) bool) error {
		defer c.realm.Hold()()
		defer c.end(ctx, in)
		var items stream
		if err := c.call(ctx, in, func(result goja.Value) { items = b.jsStream(c.realm, result.ToObject(b.vm), item) }); err != nil {
			return err
		}
		return items(ctx, yield)
	}).bind(ctx, in.result), nil
}

func (c *Callback) call(ctx context.Context, in *invocation, take func(goja.Value)) error {
	e := c.b.e
	start := func() goja.Value {
		fn := c.fn
		if c.member != "" {
			if fn = c.this.ToObject(e.VM).Get(c.member); c.read {
				return fn
			} else if !isFunc(fn) {
				panic(e.VM.NewTypeError("the service has no method %s", c.member))
			}
		}
		return e.Invoke(fn, c.this, c.b.convertArguments(ctx, in)...)
	}
	finish := func(result goja.Value) {
		c.b.writeBack(in)
		take(result)
		if shape.StreamOf(in.result) == nil {
			in.end()
		}
	}
	if in.async {
		return e.Await(ctx, c.realm, start, finish)
	}
	return e.Do(ctx, c.realm, func() {
		result := start()
		if in.result == nil {
			c.logRejection(result)
		}
		finish(result)
	})
}

// logRejection handles a promise that nobody waits for.
func (c *Callback) logRejection(result goja.Value) {
	c.b.e.When(result, func(_ goja.Value, err error) {
		if err != nil {
			c.realm.Log().Error("a callback failed", "error", err)
		}
	})
}

// end finishes a call that did not get as far as its result.
func (c *Callback) end(ctx context.Context, in *invocation) {
	if in.open.Load() {
		_ = c.b.e.Do(ctx, c.realm, in.end) // it fails only if the engine is stuck
	}
}

func (in *invocation) end() {
	for _, fn := range in.ended {
		fn()
	}
	in.ended = nil
	in.open.Store(false)
}

func (in *invocation) atEnd(fn func()) {
	in.ended = append(in.ended, fn)
	in.open.Store(true)
}

func (b *Bridge) convertArguments(ctx context.Context, in *invocation) []goja.Value {
	in.values = make([]goja.Value, len(in.args), len(in.args)+1)
	for i, arg := range in.args {
		in.values[i] = b.ToJS(arg)
		if object, ok := in.values[i].(*goja.Object); ok && hasSignal(arg) {
			in.atEnd(b.attachSignal(ctx, object))
		}
		if arg.Type() == reflect.TypeFor[cordis.Signal]() {
			s := &signal{ctx: ctx}
			in.values[i] = b.abortSignal(s)
			in.atEnd(s.unwatch)
		}
	}
	if in.next == nil {
		return in.values
	}
	return append(in.values, b.nextFunc(ctx, in))
}

// writeBack copies JS's changes into each argument that is [cordis.Editable].
func (b *Bridge) writeBack(in *invocation) {
	for i, arg := range in.args {
		if shape.IsEditable(arg.Type()) && !arg.IsNil() {
			arg.Elem().Set(b.FromJS(in.values[i], arg.Type().Elem()))
		}
	}
}
