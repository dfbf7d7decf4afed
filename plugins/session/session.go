// Package session keeps each conversation as an append-only log of events.
// Whatever the model sees is derived from that log, by a [History].
//
// A plugin declares a [Type] to append and read events of its own, and a [Fold]
// to keep a state that follows them. Most of a log is the chunks in which answers
// streamed; the other events are its records, and are all that most readers want.
// A [Persistence], such as package jsonl, stores sessions through a [Sink].
package session

import (
	"context"

	"dsh.local/plugins/llm"
	"dsh.local/runtime/cordis"
)

// Key names the service.
var Key = cordis.NewKey[Service]("sessions")

// Service holds the sessions that are open in this process.
type Service interface {
	// Create opens a session that lasts until c ends, and whose events are heard
	// in the scope of c. An empty id is replaced by a fresh one.
	Create(c *cordis.Context, id string, options CreateOptions) (Session, error)

	// Get returns an open session, or nil.
	Get(id string) Session

	// List returns the open sessions, oldest first.
	List(ctx cordis.Inline) []Session

	// Fork opens a session that starts with the events of source, an open
	// [Session] or its id, up to and including boundary. A nil boundary is the
	// last event. It may not lie inside a turn.
	Fork(c *cordis.Context, source any, boundary *int, id string) (Session, error)

	// Flush returns once all that s holds is on disk. It reports false if
	// nothing stores sessions.
	Flush(ctx context.Context, s Session) (bool, error)
}

// CreateOptions describe a new session.
type CreateOptions struct {
	Seed []*Event `json:"seed,omitempty"` // the events, or entries, to start from
	Meta Meta     `json:"meta"`

	// CreatedAt and Sink are set by whoever reopens a stored session.
	CreatedAt int64 `json:"-"`
	Sink      Sink  `json:"-"`
}

// Meta is the part of a header that a session's creator chooses.
type Meta struct {
	Cwd             string `json:"cwd,omitempty"`
	ParentSession   string `json:"parentSession,omitempty"`
	SeedLength      int    `json:"seedLength,omitempty"`
	Origin          string `json:"origin,omitempty"`
	DelegationDepth int    `json:"delegationDepth"`
	AgentPreset     string `json:"agentPreset,omitempty"`

	// Ephemeral keeps the session from being stored.
	Ephemeral bool `js:"ephemeral,omitempty" json:"-"`

	// Tentative keeps it from being stored until it has a turn or is flushed.
	Tentative bool `js:"-" json:"-"`
}

// Header is the first line of a log.
type Header struct {
	Version   int    `json:"version"`
	ID        string `json:"id"`
	CreatedAt int64  `json:"createdAt"` // in Unix milliseconds
	Meta
}

// Session is one conversation. The slices that it returns must not be changed.
type Session interface {
	ID() string
	Header() Header

	// Records returns the events other than chunks, which are most of a log.
	Records() []*Event

	// Events returns every event. From its first call on, the session keeps its
	// deltas unpacked, at some 150 bytes each; so it does after OwnEvents and
	// SnapshotEvents. Go code takes Records, or [EventsSince].
	Events() []*Event

	// Seq returns the number that the next event will get.
	Seq() int

	// FirstLiveSeq returns the number of events that the session was opened with.
	FirstLiveSeq() int

	// InheritedEventCount returns the number of events that came from a parent.
	InheritedEventCount() int

	// OwnEvents returns the events that did not come from a parent.
	OwnEvents(ctx cordis.Inline) []*Event

	// SnapshotEvents returns the events from from up to, but without, to. A nil
	// to is the end.
	SnapshotEvents(from int, to *int) []*Event

	// EventAt returns one event, or nil.
	EventAt(seq int) *Event

	// Surface returns the events that the history is made of now.
	Surface() Outline

	// Append adds an event and announces it with [Appended]. Go code uses a [Type].
	// Data must not change afterwards. If another event is being announced,
	// this one follows it, and Append does not wait for that.
	Append(ctx cordis.Inline, eventType string, data any, surface Surface) (*Event, error)

	// DeriveMessages returns the history as the model sees it. A call costs
	// only what was added since the last, and a message keeps its pointer.
	DeriveMessages(ctx cordis.Inline) []*llm.Message

	// RequestHeader returns the header of the latest request, or nil.
	RequestHeader(ctx cordis.Inline) *RequestHeader

	// RequestContext returns the model of the latest request, or nil.
	RequestContext(ctx cordis.Inline) *RequestContext
}

// Outline lists the events of a history.
type Outline struct {
	Nodes             []int `json:"nodes"`             // their numbers, in the order that the model reads them
	ReplaceGeneration int   `json:"replaceGeneration"` // how many replacements there have been
}

// Appending is the payload of [Appended].
type Appending struct {
	cordis.Spread
	Session Session
	Event   *Event
}

var (
	// Created follows the opening of a session.
	Created = cordis.NewEmit[Session]("session/created")

	// Disposed follows the closing of a session.
	Disposed = cordis.NewEmit[Session]("session/disposed")

	// Appended announces each event of a session, in order.
	Appended = cordis.NewEmit[Appending]("session/event")

	// Recorded is [Appended] without the chunks, which are most of a log. A
	// listener that does not show an answer as it streams should prefer it.
	Recorded = cordis.NewEmit[Appending]("session/record")

	// Flushing asks whoever stores sessions to make this one durable.
	Flushing = cordis.NewParallel[Session]("session/flush")
)
