package supervisor

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/remote/protocol"
	"dsh.local/runtime/remote/wire"
)

// host serves one process during the run c.
type host struct {
	c      *cordis.Context
	events []*cordis.Event
}

func (p *process) attach(c *cordis.Context, events []*cordis.Event) protocol.Host {
	p.contexts.init(c, p.endContext)
	h := host{c, events}
	return protocol.Host{
		Listen: h.listen, Dispatcher: h.dispatcher, Provide: h.provide, Service: h.service, Watch: h.watch, Log: h.log,
		Fail: func(err error) error {
			c.Fail(err)
			return nil
		},
	}
}

// remoteListener marks a listener that is in a process.
type remoteListener struct{}

// declaration prefers the types that the host's own code has for an event.
func (h host) declaration(e protocol.Event) *cordis.Event {
	if i := slices.IndexFunc(h.events, func(known *cordis.Event) bool { return known.Name == e.Name }); i >= 0 {
		return h.events[i]
	}
	for _, l := range h.c.Listeners(e.Name) {
		if l.Event != nil && l.Native == nil {
			return l.Event
		}
	}
	return e.Build()
}

func (h host) listen(c *cordis.Context, e protocol.Event, listener wire.Value, prepend, global bool) (*cordis.Effect, error) {
	listener = listener.Pinned()
	return c.Listen(e.Name, cordis.Listener{
		Handle: func(ctx context.Context, e *cordis.Event, payload any, next cordis.Next[any]) (any, error) {
			return protocol.HandlersOf(e).Call(ctx, listener, payload, next)
		},
		Event: h.declaration(e), Native: remoteListener{}, Prepend: prepend, Global: global,
	}), nil
}

func (h host) dispatcher(from *cordis.Context, e protocol.Event) (wire.Value, error) {
	return protocol.HandlersOf(h.declaration(e)).Export(func(ctx context.Context, e *cordis.Event, payload any, inner cordis.Next[any]) (any, error) {
		switch e.Mode {
		case cordis.ModeEmit:
			cordis.Emit[any]{Event: e}.Emit(ctx, from, payload)
			return nil, nil
		case cordis.ModeParallel:
			return nil, cordis.Parallel[any]{Event: e}.Run(ctx, from, payload)
		case cordis.ModeWaterfall:
			return cordis.Waterfall[any, any]{Event: e}.Run(ctx, from, payload, inner)
		default:
			return cordis.Serial[any, any]{Event: e}.Run(ctx, from, payload)
		}
	}), nil
}

func (h host) provide(c *cordis.Context, name string, t *wire.Type, service wire.Value) (*cordis.Effect, error) {
	b, err := c.Provide(name, t.Build(), service.Pinned())
	if err != nil {
		return nil, err
	}
	return b.Effect(), nil
}

func (h host) service(c *cordis.Context, name string, wanted *wire.Type) (wire.Value, error) {
	b := c.Injected(name)
	if b == nil {
		if b = c.Binding(name); b == nil || !b.Available() {
			return wire.Value{}, nil
		}
	}
	foreign, ok := b.Value().(cordis.Foreign)
	if !ok {
		return wire.ValueOf(b.Value(), b.Type()), nil
	}
	t := wanted.Build()
	service, err := foreign.As(t)
	return wire.ValueOf(service, t), err
}

func (h host) watch(name string, changed func(context.Context, bool) error) error {
	h.c.Mount(&cordis.Plugin{Name: "use of " + name, Inject: []string{name},
		Apply: func(c *cordis.Context, _ any) error {
			c.Defer("notice", func(ctx context.Context) error {
				ctx, cancel := limitCleanup(ctx)
				defer cancel()
				_ = changed(wire.Undoing(ctx), false) // a process that is gone need not know
				return nil
			})
			return changed(c, true)
		}}, nil)
	return nil
}

func (h host) log(record json.RawMessage) error {
	var head struct {
		Level  slog.Level
		Msg    string
		Plugin string
	}
	var attributes map[string]any
	if err := json.Unmarshal(record, &head); err != nil {
		return err
	}
	if head.Msg == "failed" && head.Plugin == "root" {
		return nil // Fail follows, and the kernel here says it
	}
	if err := json.Unmarshal(record, &attributes); err != nil {
		return err
	}
	var args []any
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		if key != slog.TimeKey && key != slog.LevelKey && key != slog.MessageKey && key != "plugin" {
			args = append(args, key, attributes[key])
		}
	}
	h.c.Logger().Log(h.c, head.Level, head.Msg, args...)
	return nil
}
