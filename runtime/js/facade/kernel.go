package facade

import (
	"context"
	"log/slog"

	"github.com/dop251/goja"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/js/bridge"
	"dsh.local/runtime/js/hostpkg"
	"dsh.local/runtime/logs"
	"dsh.local/runtime/shape"
)

// ref is a JS value that holds a kernel value: a ctx, or an opaque object.
type ref = goja.Value

// kernel is the module "cordis/kernel". Unless they return a promise, its
// functions run in a turn.
func (f *Facade) kernel() map[string]any {
	at := f.goContext
	fiberOf := func(r ref) *cordis.Fiber { return f.e.Attached(r).(*cordis.Fiber) }
	return map[string]any{
		"root":    func() *cordis.Context { return f.root },
		"fiberOf": func(ctx ref) *cordis.Fiber { return at(ctx).Fiber() },
		"live":    func(ctx ref) bool { return at(ctx).Live() },
		"log": func(ctx ref, level int, text string) {
			at(ctx).Logger().Log(context.Background(), slog.Level(level), text)
		},
		"conceal": func(secret string) {
			if log, ok := logs.Key.Lookup(f.root); ok {
				log.Conceal(secret)
			}
		},
		"report": func(ctx ref, what string, err error) { at(ctx).Logger().Error(what, "error", err) },
		"defer": func(ctx ref, label string, cleanup func(cordis.Inline) error) *cordis.Effect {
			return at(ctx).Defer(label, func(ctx context.Context) error { return cleanup(ctx) })
		},

		"isolate":    func(ctx ref, name string, label ref) ref { return f.opaque(at(ctx).Isolate(name, label)) },
		"sameRealm":  func(a, b ref, name string) bool { return at(a).Realm(name) == at(b).Realm(name) },
		"intercept":  func(ctx ref, name string, config ref) ref { return f.opaque(at(ctx).Intercept(name, config)) },
		"intercepts": func(ctx ref, name string) []any { return at(ctx).Intercepts(name) },
		"newScope":   func(ctx, key ref) *cordis.Context { return at(ctx).NewScope("scope", key) },
		"scopeKeys":  func(ctx ref) []any { return scopeKeys(at(ctx)) },

		"provide":  f.provide,
		"lookup":   f.lookup,
		"injected": func(ctx ref, name string) ref { return f.service(at(ctx).Injected(name)) },
		"offered":  func(ctx ref, name string) bool { return at(ctx).Binding(name) != nil },
		"set":      f.set,

		"listen":    f.listen,
		"listeners": f.listeners,

		"mount":      f.mount,
		"inspect":    func(fiber ref) cordis.Snapshot { return fiberOf(fiber).Inspect() },
		"state":      func(fiber ref) cordis.State { return fiberOf(fiber).State() },
		"context":    func(fiber ref) *cordis.Context { return fiberOf(fiber).Context() },
		"parent":     func(fiber ref) *cordis.Context { return fiberOf(fiber).Parent() },
		"restart":    func(fiber ref) { fiberOf(fiber).Restart() },
		"update":     func(fiber, config ref) { fiberOf(fiber).Update(config) },
		"updateData": func(fiber ref, config any) { fiberOf(fiber).Update(config) },
		"waiter":     func(fiber ref) func(context.Context) error { return fiberOf(fiber).Wait },
		"disposer":   func(fiber ref) func(context.Context) error { return beginDispose(fiberOf(fiber)) },
	}
}

// beginDispose asks for the disposal now, and returns the wait for it.
func beginDispose(fiber *cordis.Fiber) func(context.Context) error {
	expired, cancel := context.WithCancel(context.Background())
	cancel()
	_ = fiber.Dispose(expired) // it only says that it did not wait
	return fiber.Dispose
}

func scopeKeys(c *cordis.Context) []any {
	var keys []any
	for s := c.Scope(); s != nil; s = s.Parent() {
		keys = append(keys, s.Key())
	}
	return keys
}

type offer struct {
	Withdraw *cordis.Effect
	Pause    func(bool)
}

func (f *Facade) provide(ctx ref, name string, value goja.Value) (offer, error) {
	b, err := f.goContext(ctx).Provide(name, nil, f.b.NewForeign(value))
	if err != nil {
		return offer{}, err
	}
	return offer{b.Effect(), b.Pause}, nil
}

// set reports false unless ctx's own fiber provides the service.
func (f *Facade) set(ctx ref, name string, value goja.Value) bool {
	c := f.goContext(ctx)
	b := c.Binding(name)
	if b == nil || b.Provider().Fiber() != c.Fiber() {
		return false
	}
	b.Set(f.b.NewForeign(value))
	return true
}

func (f *Facade) lookup(ctx ref, name string, strict bool) goja.Value {
	b := f.goContext(ctx).Binding(name)
	if b == nil || strict && !b.Available() {
		return nil
	}
	return f.service(b)
}

// service returns the one JS object of a service, or nil.
func (f *Facade) service(b *cordis.Binding) goja.Value {
	if b == nil {
		return nil
	}
	switch value := b.Value().(type) {
	case *bridge.Foreign:
		return value.Value
	case hostpkg.Service:
		return f.twin(b, func() goja.Value { return f.export(value, f.context(b.Provider())) })
	default:
		return f.twin(b, func() goja.Value {
			if foreign, ok := value.(cordis.Foreign); ok {
				var err error
				value, err = foreign.As(b.Type())
				f.e.Throw(err)
			}
			service := f.call("trace", "track", f.b.ToJS(shape.Declared(value, b.Type())))
			if dressed, ok := value.(hostpkg.Dressed); ok {
				f.export(dressed.JSHalf(), service)
			}
			return service
		})
	}
}

// export calls the function that s names.
func (f *Facade) export(s hostpkg.Service, argument goja.Value) goja.Value {
	return f.e.Invoke(f.e.Require(s.Package).ToObject(f.e.VM).Get(s.Export), nil, argument)
}

// hook is a listener as JS dispatch sees it.
type hook struct {
	Ctx      goja.Value
	Callback goja.Value
	Global   bool
}

func (f *Facade) listen(ctx ref, name string, callback goja.Value, prepend, global bool) *cordis.Effect {
	return f.goContext(ctx).Listen(name, cordis.Listener{
		Handle:  f.b.NewCallback(callback, nil).Handle,
		Native:  hook{ctx, callback, global},
		Prepend: prepend,
		Global:  global,
	})
}

func (f *Facade) listeners(name string) []hook {
	var hooks []hook
	for _, l := range f.root.Listeners(name) {
		if own, ok := l.Native.(hook); ok {
			hooks = append(hooks, own)
		} else if l.Event != nil {
			hooks = append(hooks, hook{f.context(l.Owner()), f.b.Listener(l), l.Global})
		}
	}
	return hooks
}
