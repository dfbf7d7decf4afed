package session

import (
	"context"
	"time"
)

// maxEchoes bounds how many events listeners may append in answer to each other.
const maxEchoes = 1000

// echoKey marks a listener's context with the number of events announced in a row.
type echoKey struct{ *log }

// announce emits e, and then those that others append meanwhile. One caller does
// so at a time, which keeps the order without a lock.
func (l *log) announce(ctx context.Context, e *Event) {
	for n := 0; e != nil; n, e = n+1, l.nextUnheard() {
		heard := ctx
		if n > 0 {
			heard = context.WithValue(ctx, echoKey{l}, n)
		}
		Appended.Emit(heard, l.scope, Appending{Session: l, Event: e})
		if e.IsRecord() {
			Recorded.Emit(heard, l.scope, Appending{Session: l, Event: e})
		}
	}
}

// nextUnheard ends the announcing when it returns nil.
func (l *log) nextUnheard() *Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.unheard) > 0 {
		e := l.unheard[0]
		l.unheard = l.unheard[1:]
		return e
	}
	if l.quiet != nil {
		close(l.quiet)
	}
	l.announcing, l.unheard, l.quiet = false, nil, nil
	return nil
}

// listenerWait bounds [AwaitListeners], since a listener may be waiting for its caller.
const listenerWait = 2 * time.Second

// AwaitListeners waits until the events of s have been announced, also those
// that were left to another goroutine. A listener must not call it.
func AwaitListeners(ctx context.Context, s Session) {
	l, ok := s.(*log)
	if !ok {
		return
	}
	l.mu.Lock()
	if !l.announcing {
		l.mu.Unlock()
		return
	}
	if l.quiet == nil {
		l.quiet = make(chan struct{})
	}
	quiet := l.quiet
	l.mu.Unlock()

	select {
	case <-quiet:
	case <-ctx.Done():
	case <-time.After(listenerWait):
	}
}
