package settings

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/suggest"
	"dsh.local/runtime/yamldoc"
)

// View is a plugin's config with the user's settings over it.
type View[T any] struct {
	current atomic.Pointer[T]
	version atomic.Uint64
	watcher atomic.Pointer[func(cordis.Inline)]
}

// Version grows with each change of the value.
func (v *View[T]) Version() uint64 { return v.version.Load() }

// Watch calls fn after each change of the value. A view has one watcher.
func (v *View[T]) Watch(fn func(cordis.Inline)) { v.watcher.Store(&fn) }

// refresh stores what read gives. It reads again if another has stored meanwhile,
// so that an older value never replaces a newer.
func (v *View[T]) refresh(ctx cordis.Inline, read func() (T, error)) error {
	for stored := false; !stored; {
		old := v.current.Load()
		value, err := read()
		if err != nil {
			return err
		}
		stored = v.current.CompareAndSwap(old, &value)
	}
	v.version.Add(1)
	if fn := v.watcher.Load(); fn != nil {
		(*fn)(ctx)
	}
	return nil
}

// Get returns the value now. Call it at each use; what it returns is shared.
func (v *View[T]) Get() T { return *v.current.Load() }

// Section lays the section ns over config, for as long as the plugin of c runs.
// It needs no inject: while there is no settings service, the view is config.
// Values are read as [cordis.DecodeConfig] does, so Validate applies. A section
// that is invalid from the start fails the plugin until it is edited; one
// that becomes so later leaves the last good value.
func Section[T any](c *cordis.Context, ns string, config T) (*View[T], error) {
	base, err := yamldoc.Data(config)
	if err != nil {
		return nil, err
	}
	view := &View[T]{}
	view.current.Store(&config)
	var warned sync.Map
	schema := Schema{Call: func(_ cordis.Inline, _, value any) (any, error) {
		encoded, _ := json.Marshal(value) // it is JSON data
		for _, mistake := range suggest.UnknownKeys(encoded, reflect.TypeFor[T]()) {
			if _, again := warned.LoadOrStore(mistake, true); !again {
				c.Logger().Warn(fmt.Sprintf("the settings section %s has %s", ns, mistake))
			}
		}
		decoded, err := cordis.DecodeConfig[T](value)
		if err != nil {
			return nil, err
		}
		return yamldoc.Data(decoded)
	}}

	fiber := c.Mount(cordis.Define("settings "+ns, func(inner *cordis.Context, _ cordis.NoConfig) error {
		scope, err := Key.Get(inner).Register(inner, ns, schema, Options{Base: base})
		if err != nil {
			c.Fail(err)
			return nil
		}
		follow := func(ctx cordis.Inline, _, _ any) error {
			return view.refresh(ctx, func() (T, error) { return cordis.DecodeConfig[T](scope.Get(ctx)) })
		}
		inner.Defer("settings view", func(ctx context.Context) error {
			return view.refresh(ctx, func() (T, error) { return config, nil })
		})
		scope.Watch(follow)
		return follow(inner, nil, nil)
	}, cordis.Inject(Key)), nil)

	// Waiting leaves no moment at which a reloaded plugin runs without its section.
	return view, fiber.Wait(c)
}
