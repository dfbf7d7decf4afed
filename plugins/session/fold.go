package session

import (
	"context"
	"sync"

	"dsh.local/runtime/cordis"
)

// Fold derives a value from each open session's log. It reads each record once,
// and none until it is asked.
type Fold[T any] struct {
	add func(value *T, fresh []*Event)

	mu     sync.Mutex
	values map[Session]*folded[T]
}

type folded[T any] struct {
	value T
	seen  int
}

// NewFold returns a fold that lasts as long as the plugin of c. It calls add,
// under its lock, with the records that are new to a value.
func NewFold[T any](c *cordis.Context, add func(value *T, fresh []*Event)) *Fold[T] {
	f := &Fold[T]{add: add, values: map[Session]*folded[T]{}}
	Disposed.On(c, func(_ context.Context, s Session) {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.values, s)
	})
	return f
}

// Of returns the value for s.
func (f *Fold[T]) Of(s Session) T { return f.Update(s, func(*T) {}) }

// Update is Of after a change to what the log does not record. It calls change
// under the fold's lock.
func (f *Fold[T]) Update(s Session, change func(value *T)) T {
	events := s.Records()
	f.mu.Lock()
	defer f.mu.Unlock()
	state := f.values[s]
	if state == nil {
		state = new(folded[T])
		if l, ok := s.(*log); !ok || !l.isClosed() { // nothing would remove it again
			f.values[s] = state
		}
	}
	if state.seen < len(events) {
		f.add(&state.value, events[state.seen:])
		state.seen = len(events)
	}
	change(&state.value)
	return state.value
}
