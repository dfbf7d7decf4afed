package cordis

import (
	"context"
	"sync"
)

// The types in this file say, inside an ordinary Go declaration, how a service
// or an event looks from another language or process.

// Inline is the context of a call that does not block: it may emit events and
// call other Inline functions, but it waits for nothing. Any [context.Context]
// is one. JS sees a function that takes Inline as synchronous, and one that
// takes a plain context as returning a promise.
//
// Pass the context on. It is how a call made from JS gets back into JS, which
// is also why no mutex may be held while emitting or calling back.
type Inline interface{ context.Context }

// Spread is embedded first in a payload to make its fields separate listener arguments.
type Spread struct{}

// Signal is a blank field of a struct that gives JS the cancellation of the call
// that carries the struct, as the AbortSignal in its property "signal". As a
// parameter of a callback, it is that AbortSignal itself.
type Signal struct{}

// Lifetime is a cancellation that outlasts the call that carries it, as a
// [Signal] does not. JS gives and gets it as an AbortSignal. Its Context is nil
// if none was given.
type Lifetime struct{ Context context.Context }

// Editable is embedded in a struct that listeners get by pointer and may change
// in place. Their changes are copied back; changes to anything else are not.
type Editable struct{}

// IsEditable marks the type for bridges.
func (Editable) IsEditable() {}

// Constant is embedded in a struct that never changes once a pointer to it is
// shared. In a list, JS gets it frozen and as the same object each time, so a list
// that grows costs only what it gains.
type Constant struct{}

// IsConstant marks the type for bridges.
func (Constant) IsConstant() {}

// Opaque is a value that Go only hands on, so it comes back to the language
// that it came from as itself, even if it is a promise or a function.
type Opaque struct{ Value any }

// Identity is embedded in a struct that is passed by pointer to make it the same
// object each time another language sees it, for as long as it lives.
type Identity struct {
	mu    sync.Mutex
	twins map[any]any
}

func (i *Identity) identity() *Identity { return i }

// IdentityOf returns the identity that v embeds, or nil.
func IdentityOf(v any) *Identity {
	if has, ok := v.(interface{ identity() *Identity }); ok {
		return has.identity()
	}
	return nil
}

// Twin returns what [SetTwin] stored for bridge, or nil.
func Twin(i *Identity, bridge any) any {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.twins[bridge]
}

// SetTwin stores the object that stands for i's value across a bridge.
func SetTwin(i *Identity, bridge, twin any) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.twins == nil {
		i.twins = map[any]any{}
	}
	i.twins[bridge] = twin
}

// Promise waits for the outcome of work that is already under way, and may be
// called many times. JS sees the promise itself, not a function that returns one.
type Promise[T any] func(ctx context.Context) (T, error)

// IsPromise marks the type for bridges.
func (Promise[T]) IsPromise() {}
