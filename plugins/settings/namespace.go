package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"

	"dsh.local/runtime/cordis"
)

// namespace is one registration. Its schema may be JS, so no lock is held
// around it; a new state is swapped in whole.
type namespace struct {
	s       *service
	owner   *cordis.Context
	name    string
	schema  Schema
	options Options
	state   atomic.Pointer[state]
}

type state struct {
	section  any // as the file has it, valid or not
	value    any // the last good one
	revision int
}

func (n *namespace) Get(cordis.Inline) any { return n.state.Load().value }

func (n *namespace) Update(ctx context.Context, patch map[string]any) error {
	return n.s.Update(ctx, n.name, patch, nil)
}

func (n *namespace) Replace(ctx context.Context, section map[string]any) error {
	return n.s.Replace(ctx, n.name, section, nil)
}

func (n *namespace) Watch(fn func(ctx cordis.Inline, next, prev any) error) *cordis.Effect {
	return Updated.On(n.owner, func(ctx context.Context, change Change) {
		if change.NS != n.name {
			return
		}
		if err := fn(ctx, change.Next, change.Prev); err != nil {
			n.owner.Logger().Error("a settings watcher failed", "error", err)
		}
	})
}

// resolve returns the value that the namespace has with this section.
func (n *namespace) resolve(ctx cordis.Inline, section any) (value any, err error) {
	err = cordis.Protect(func() error {
		mapping, ok := section.(map[string]any)
		if !ok && section != nil {
			return errors.New("expected a mapping of keys to values")
		}
		n.conceal(ctx, mapping)
		merged, err := merge(n.options.Base, mapping)
		if err != nil {
			return err
		}
		if value, err = n.schema.Call(ctx, nil, merged); err != nil || n.options.Validate == nil {
			return err
		}
		return n.options.Validate(ctx, value)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", cmp.Or(n.s.file.Path(), "settings"), n.name, err)
	}
	return value, nil
}

// refresh brings the state up to date with the file, and announces the change.
func (n *namespace) refresh(ctx cordis.Inline, source string) {
	for {
		prev := n.state.Load()
		next := &state{section: n.s.file.Data()[n.name], revision: prev.revision + 1}
		if reflect.DeepEqual(prev.section, next.section) {
			return
		}
		var err error
		if next.value, err = n.resolve(ctx, next.section); err != nil {
			next.value = prev.value
			n.owner.Logger().Warn("keeping the last good settings", "error", err)
		}
		if !n.state.CompareAndSwap(prev, next) {
			continue
		}
		DocumentUpdated.Emit(ctx, n.s.c, Revision{NS: n.name, Revision: next.revision})
		if !reflect.DeepEqual(prev.value, next.value) {
			Updated.Emit(ctx, n.s.c, Change{NS: n.name, Next: next.value, Prev: prev.value, Source: source})
		}
	}
}
