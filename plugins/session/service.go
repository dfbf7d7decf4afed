package session

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"dsh.local/runtime/cordis"
)

// Plugin provides the service. It keeps sessions in memory; storing them is the
// job of a [Persistence].
var Plugin = cordis.Define("session", func(c *cordis.Context, _ cordis.NoConfig) error {
	return Key.Provide(c, &service{})
})

type service struct {
	cordis.Identity
	mu   sync.Mutex
	open []*log
}

// NewID returns a fresh id for a session.
func NewID() string { return "session-" + uuid.NewString() }

func (s *service) Create(c *cordis.Context, id string, options CreateOptions) (Session, error) {
	if !c.Live() {
		return nil, cordis.ErrInactive
	}
	header := Header{ID: id, CreatedAt: options.CreatedAt, Meta: options.Meta}
	if id == "" {
		header.ID = NewID()
	}
	if header.CreatedAt == 0 {
		header.CreatedAt = time.Now().UnixMilli()
	}
	if header.Cwd != "" && !filepath.IsAbs(header.Cwd) {
		return nil, fmt.Errorf("session %s: its cwd must be absolute, not %q", header.ID, header.Cwd)
	}
	l, err := newLog(c, header, options.Seed)
	if err != nil {
		return nil, err
	}
	l.sink, l.tentative = options.Sink, header.Tentative
	if err := s.enter(l); err != nil {
		return nil, err
	}
	c.Defer("session "+header.ID, func(ctx context.Context) error {
		err := l.close()
		s.leave(l)
		Disposed.Emit(ctx, c, l)
		return err
	})
	Created.Emit(c, c, l)
	return l, nil
}

func (s *service) enter(l *log) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.find(l.ID()) != nil {
		return cordis.Errorf(CodeExists, "session %s is already open", l.ID())
	}
	s.open = append(s.open, l)
	return nil
}

func (s *service) leave(l *log) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = slices.DeleteFunc(s.open, func(other *log) bool { return other == l })
}

// find is called with the mutex held.
func (s *service) find(id string) Session {
	for _, l := range s.open {
		if l.ID() == id {
			return l
		}
	}
	return nil
}

func (s *service) Get(id string) Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.find(id)
}

func (s *service) List(cordis.Inline) []Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	sessions := make([]Session, len(s.open))
	for i, l := range s.open {
		sessions[i] = l
	}
	return sessions
}

func (s *service) Fork(c *cordis.Context, source any, boundary *int, id string) (Session, error) {
	parentID, _ := source.(string)
	if given, ok := source.(Session); ok {
		parentID = given.ID()
	}
	parent := s.Get(parentID)
	if parent == nil {
		return nil, cordis.Errorf(CodeNotFound, "cannot fork session %q: it is not open", parentID)
	}
	options, err := ForkOf(parent.Header(), EntriesSince(parent, 0), boundary)
	if err != nil {
		return nil, err
	}
	return s.Create(c, id, options)
}

// ForkOf describes a session that starts with a parent's entries, up to and
// including event boundary. A nil boundary is the last event.
func ForkOf(parent Header, entries []*Event, boundary *int) (CreateOptions, error) {
	if boundary != nil {
		rest := Since(entries, *boundary)
		if *boundary < 0 || len(rest) == 0 {
			return CreateOptions{}, cordis.Errorf("INVALID_BOUNDARY", "cannot fork session %s: it has no event %d", parent.ID, *boundary)
		}
		entries = slices.Concat(entries[:len(entries)-len(rest)], Unpack(rest[0])[:*boundary-rest[0].Seq+1])
	}
	if start := OpenTurn(entries); start >= 0 {
		return CreateOptions{}, cordis.Errorf("OPEN_TURN",
			"cannot fork session %s inside a turn: choose an event before %d, or the turn's end", parent.ID, entries[start].Seq)
	}
	meta := Meta{Cwd: parent.Cwd, ParentSession: parent.ID, AgentPreset: parent.AgentPreset}
	if len(entries) > 0 {
		meta.SeedLength = entries[len(entries)-1].Next()
	}
	return CreateOptions{Seed: entries, Meta: meta}, nil
}

func (s *service) Flush(ctx context.Context, target Session) (bool, error) {
	l, ok := target.(*log)
	if !ok {
		return false, errors.New("flush needs a session")
	}
	kept, err := l.flush()
	if err != nil {
		return true, err
	}
	return kept || len(l.scope.Listeners(Flushing.Name)) > 0, Flushing.Run(ctx, l.scope, target)
}
