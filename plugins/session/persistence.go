package session

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"dsh.local/runtime/cordis"
)

// PersistenceKey names the service that stores sessions. A host may have none.
var PersistenceKey = cordis.NewKey[Persistence]("sessionPersistence")

// Codes of the errors that sessions and their stores return.
const (
	CodeNotFound    = "SESSION_NOT_FOUND"
	CodeExists      = "SESSION_ALREADY_EXISTS"
	CodeLocked      = "SESSION_LOCKED"
	CodeDamaged     = "SESSION_DAMAGED"
	CodeUnsupported = "SESSION_FORMAT_UNSUPPORTED"
	CodeWriteFailed = "SESSION_WRITE_FAILED"
)

// Persistence stores every session that is opened, and reads stored ones. Only
// Resume and Append take a session's lock or change its log.
type Persistence interface {
	// Resume takes the lock of a stored session, repairs what a crash left, and
	// opens the session as [Service.Create] does. The lock goes when c ends.
	Resume(ctx context.Context, c *cordis.Context, id string) (Session, error)

	// List returns the headers of the logs that can be read.
	List(ctx context.Context) ([]Header, error)

	// Survey describes every log, readable or not, the last written first.
	Survey(ctx context.Context) ([]Listing, error)

	// Latest returns the id of the last written session that a user started in
	// cwd. If there is none, the error has [CodeNotFound].
	Latest(ctx context.Context, cwd string) (string, error)

	// Load returns a session, with the events that would close a turn that a
	// crash left open.
	Load(ctx context.Context, id string) (Stored, error)

	// Inspect is Load under its other name.
	Inspect(ctx context.Context, id string) (Stored, error)

	// ReadFrom returns the stored events from number seq on.
	ReadFrom(ctx context.Context, id string, seq int) (Stored, error)

	// Stream is ReadFrom for a log of any size: it holds one event at a time.
	Stream(ctx context.Context, id string, seq int) iter.Seq2[*Event, error]

	// StreamRecords is Stream from the start without the chunks, and much quicker.
	StreamRecords(ctx context.Context, id string) iter.Seq2[*Event, error]

	// ReadRaw returns the text of a log.
	ReadRaw(ctx context.Context, id string) (Raw, error)

	// Locate says where a session is, or will be, stored.
	Locate(header Header) Location

	// SupportsRawArtifacts reports whether ReadRaw works.
	SupportsRawArtifacts() bool

	// ListSnapshots is List with a revision that changes when a log does.
	ListSnapshots(ctx context.Context) ([]Snapshot, error)

	// Create begins a session that is not opened, such as an imported one. It is
	// stored with the first events that Append gives it.
	Create(ctx context.Context, header Header) error

	// Append adds events to a session that is not open, or none if they would
	// leave a log that cannot be resumed.
	Append(ctx context.Context, id string, events []*Event) error
}

// LoadEntries is [Persistence.Load] with the deltas left in their runs, where the
// store can do that. Event number n is then no longer at index n: see [Since].
func LoadEntries(ctx context.Context, store Persistence, id string) (Stored, error) {
	if packed, ok := store.(interface {
		LoadEntries(context.Context, string) (Stored, error)
	}); ok {
		return packed.LoadEntries(ctx, id)
	}
	return store.Load(ctx, id)
}

// ResolveID returns the id of the one session whose id is, or starts with, name.
// The "session-" that most ids begin with may be left out.
func ResolveID(ctx context.Context, store Persistence, name string) (string, error) {
	var missing error
	for _, missing = range store.StreamRecords(ctx, name) {
		break
	}
	if cordis.Code(missing) != CodeNotFound || name == "" {
		return name, nil // whatever else is wrong, the caller will meet it
	}
	listings, err := store.Survey(ctx)
	if err != nil {
		return "", err
	}
	listings = slices.DeleteFunc(listings, func(l Listing) bool {
		return !strings.HasPrefix(l.ID, name) && !strings.HasPrefix(l.ID, "session-"+name)
	})
	switch len(listings) {
	case 0:
		return "", missing
	case 1:
		return listings[0].ID, nil
	}
	return "", fmt.Errorf("%d sessions have an id that starts with %q; give more of it", len(listings), name)
}

// Snapshot is a stored session at one moment.
type Snapshot struct {
	Header   Header `json:"header"`
	Revision string `json:"revision"`
}

// Check returns why a session could not be opened with these events, or nil.
func Check(header Header, events []*Event) error {
	_, err := newLog(nil, header, events)
	return err
}

// Stored is a session that is not open.
type Stored struct {
	Meta   Header   `json:"meta"`
	Events []*Event `json:"events"`
}

// Raw is a log as text.
type Raw struct {
	Meta     Header `json:"meta"`
	Filename string `json:"filename"`
	Content  string `json:"content"`
}

// Listing describes one log without reading its events.
type Listing struct {
	Header
	Path      string `json:"path"`
	Bytes     int64  `json:"bytes"`
	UpdatedAt int64  `json:"updatedAt"`         // in Unix milliseconds
	Problem   string `json:"problem,omitempty"` // why it cannot be read
}

// Location is where a log is.
type Location struct {
	Kind string `json:"kind"`
	Path string `json:"path"`
}

// Sink stores one open session, whose events it reads for itself. It belongs to
// that session and not to a plugin, so that neither a reload nor the order of a
// shutdown can lose the last events.
type Sink interface {
	// Grew follows each append to s. It must not block.
	Grew(s Session)

	// Flush returns once all that s holds is durable.
	Flush(s Session) error

	// Close flushes s, which has ended, and lets go of it.
	Close(s Session) error
}

// Keep gives an open session to sink, unless it has one or is ephemeral. It
// reports whether the session already has events to store.
func Keep(s Session, sink Sink) (seeded bool) {
	l, ok := s.(*log)
	if !ok {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	taken := l.sink == nil && !l.closed && !l.header.Ephemeral
	if taken {
		l.sink = sink
	}
	return taken && l.events.next > 0 && !l.tentative
}
