package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"dsh.local/plugins/llm"
	"dsh.local/runtime/cordis"
)

var errPacked = errors.New("that type names a packed line of a stored log")

// log is an open session.
type log struct {
	cordis.Identity
	scope     *cordis.Context
	header    Header
	firstLive int
	strand    atomic.Pointer[strand] // of the last delta

	mu         sync.Mutex
	events     journal
	history    History
	request    latest[RequestHeaderChange]
	model      latest[RequestContext]
	unheard    []*Event // appended while another was being announced
	announcing bool
	quiet      chan struct{} // closed when announcing ends; nil while nobody waits
	sink       Sink
	tentative  bool // the sink is not to hear of it yet
	closed     bool
}

// latest is the newest event of one type, decoded when it is first asked for.
type latest[T any] struct {
	event *Event
	data  *T
}

func (l *latest[T]) get(t Type[T]) *T {
	if l.data == nil && l.event != nil {
		if data, ok := t.Read(l.event); ok {
			l.data = &data
		}
	}
	return l.data
}

func newLog(scope *cordis.Context, header Header, seed []*Event) (*log, error) {
	l := &log{scope: scope, header: header, events: journal{newest: map[string]*Event{}}}
	for _, e := range seed {
		if e == nil || e.Seq != l.events.next {
			return nil, fmt.Errorf("session %s: event %d of its seed is missing", header.ID, l.events.next)
		}
		if err := l.add(e); err != nil {
			return nil, fmt.Errorf("session %s: event %d (%s): %w", header.ID, e.Seq, e.Type, err)
		}
	}
	l.firstLive = l.events.next
	if n := len(seed); n > 0 && seed[n-1].Type != EndSeed.Name {
		l.events.add(&Event{Type: EndSeed.Name, Seq: l.firstLive, Time: time.Now().UnixMilli(), Data: struct{}{}})
	}
	return l, nil
}

func (l *log) ID() string               { return l.header.ID }
func (l *log) Header() Header           { return l.header }
func (l *log) FirstLiveSeq() int        { return l.firstLive }
func (l *log) InheritedEventCount() int { return l.header.SeedLength }

func (l *log) Seq() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.events.next
}

func (l *log) Records() []*Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clip(l.events.records)
}

func (l *log) Events() []*Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.events.all()
}

func (l *log) OwnEvents(cordis.Inline) []*Event { return l.SnapshotEvents(l.header.SeedLength, nil) }

func (l *log) SnapshotEvents(from int, to *int) []*Event {
	events := l.Events()
	if to != nil {
		events = slices.Clip(events[:min(max(*to, 0), len(events))])
	}
	return events[min(max(from, 0), len(events)):]
}

func (l *log) EventAt(seq int) *Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.events.at(seq)
}

func (l *log) Surface() Outline {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.history.Outline()
}

func (l *log) DeriveMessages(cordis.Inline) []*llm.Message {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.history.Messages()
}

func (l *log) RequestHeader(cordis.Inline) *RequestHeader {
	l.mu.Lock()
	defer l.mu.Unlock()
	if change := l.request.get(HeaderChange); change != nil {
		return &change.Header
	}
	return nil
}

func (l *log) RequestContext(cordis.Inline) *RequestContext {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.model.get(ContextChange)
}

func (l *log) Append(ctx cordis.Inline, eventType string, data any, surface Surface) (*Event, error) {
	var e *Event
	if chunk, ok := data.(Chunk); ok && eventType == AssistantChunk.Name {
		e = l.newDelta(chunk)
	}
	if e == nil {
		e = &Event{Type: eventType, Time: time.Now().UnixMilli(), Data: data}
	}
	e.Surface = surface
	return l.append(ctx, e)
}

// AppendChunk is [AssistantChunk]'s Append for a stream. It spares each delta the
// copy on the heap that passing it as an any would make.
func AppendChunk(ctx cordis.Inline, s Session, chunk Chunk) (*Event, error) {
	if l, ok := s.(*log); ok {
		if e := l.newDelta(chunk); e != nil {
			return l.append(ctx, e)
		}
	}
	return AssistantChunk.Append(ctx, s, chunk)
}

func (l *log) append(ctx context.Context, e *Event) (*Event, error) {
	err := l.prepare(ctx, e)
	if err == nil {
		err = l.commit(ctx, e)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot append %q to session %s: %w", e.Type, l.header.ID, err)
	}
	return e, nil
}

// newDelta returns nil if chunk is no delta.
func (l *log) newDelta(chunk Chunk) *Event {
	of, text, ok := chunk.split()
	if !ok {
		return nil
	}
	shared := l.strand.Load()
	if shared == nil || *shared != of {
		shared = new(of)
		l.strand.Store(shared)
	}
	return new(deltaEvent).set(0, time.Now().UnixMilli(), delta{shared, text})
}

// prepare checks all that does not depend on the events before e.
func (l *log) prepare(ctx context.Context, e *Event) error {
	if e.IsDelta() {
		return nil
	}
	if echoes, _ := ctx.Value(echoKey{l}).(int); echoes >= maxEchoes {
		return errors.New("listeners keep appending in answer to their own events")
	}
	if _, ok := e.Data.(Run); ok {
		return errPacked
	}
	e.Ignorable = !IsKnown(e.Type)
	switch e.Data.(type) {
	case map[string]any, []any, float64, json.RawMessage:
		// Untyped data may be changed by its owner, or not be JSON at all.
		encoded, err := json.Marshal(e.Data)
		if err != nil {
			return err
		}
		e.Data = json.RawMessage(encoded)
	}
	if isMessage(e.Type) {
		return checkMessage(e)
	}
	return nil
}

func (l *log) commit(ctx context.Context, e *Event) error {
	l.mu.Lock()
	e.Seq = l.events.next
	if err := l.add(e); err != nil {
		l.mu.Unlock()
		return err
	}
	l.tentative = l.tentative && e.Type != TurnStart.Name
	sink, tentative, mine := l.sink, l.tentative, !l.announcing
	if l.announcing = true; !mine {
		l.unheard = append(l.unheard, e)
	}
	l.mu.Unlock()

	if sink != nil && !tentative {
		sink.Grew(l)
	}
	if mine {
		l.announce(ctx, e)
	}
	return nil
}

// add is called with the mutex held.
func (l *log) add(e *Event) error {
	if l.closed {
		return errors.New("the session is closed")
	}
	if e.Type == "" {
		return errors.New("an event needs a type")
	}
	if _, isRun := e.Data.(Run); isRun != IsPacked(e.Type) {
		return errPacked
	}
	if err := l.history.Add(e); err != nil {
		return err
	}
	switch e.Type {
	case HeaderChange.Name:
		l.request = latest[RequestHeaderChange]{event: e}
	case ContextChange.Name:
		l.model = latest[RequestContext]{event: e}
	}
	l.events.add(e)
	return nil
}

// flush reports whether the session has a sink.
func (l *log) flush() (bool, error) {
	l.mu.Lock()
	l.tentative = false
	sink := l.sink
	l.mu.Unlock()
	if sink == nil {
		return false, nil
	}
	return true, sink.Flush(l)
}

func (l *log) isClosed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.closed
}

func (l *log) close() error {
	l.mu.Lock()
	l.closed = true
	sink, tentative := l.sink, l.tentative
	l.mu.Unlock()
	if sink == nil || tentative {
		return nil
	}
	return sink.Close(l)
}
