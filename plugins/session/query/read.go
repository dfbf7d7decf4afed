package query

import (
	"cmp"
	"context"
	"slices"

	"dsh.local/plugins/session"
	"dsh.local/plugins/session/title"
	"dsh.local/runtime/cordis"
)

// Plugin provides [Key].
var Plugin = cordis.Define("session-query", func(c *cordis.Context, _ cordis.NoConfig) error {
	return Key.Provide(c, &service{c: c, sessions: session.Key.Get(c)})
}, cordis.Inject(session.Key))

const codeNotFound = "SESSION_QUERY_SESSION_NOT_FOUND"

type service struct {
	cordis.Identity
	c        *cordis.Context
	sessions session.Service
}

func (s *service) ListSessions(ctx context.Context) (records []Record, err error) {
	var stored []session.Header
	if store, ok := session.PersistenceKey.Lookup(s.c); ok {
		stored, err = store.List(ctx)
	}
	persisted := make(map[string]bool, len(stored))
	for _, header := range stored {
		persisted[header.ID] = true
		records = append(records, Record{header, s.sessions.Get(header.ID) != nil, true})
	}
	for _, open := range s.sessions.List(ctx) {
		if !persisted[open.ID()] {
			records = append(records, Record{Header: open.Header(), Live: true})
		}
	}
	slices.SortFunc(records, func(a, b Record) int {
		return cmp.Or(cmp.Compare(b.Header.CreatedAt, a.Header.CreatedAt), cmp.Compare(a.Header.ID, b.Header.ID))
	})
	return records, err
}

func (s *service) ReadSession(ctx context.Context, id string) (Log, error) {
	log, err := s.read(ctx, id)
	return Log{log.Session, session.Unpack(log.Events...)}, err
}

// read returns a session with its deltas still packed.
func (s *service) read(ctx context.Context, id string) (Log, error) {
	if open := s.sessions.Get(id); open != nil {
		return Log{open.Header(), session.EntriesSince(open, 0)}, nil
	}
	if store, ok := session.PersistenceKey.Lookup(s.c); ok {
		if stored, err := session.LoadEntries(ctx, store, id); cordis.Code(err) != session.CodeNotFound {
			return Log{stored.Meta, stored.Events}, err
		}
	}
	return Log{}, cordis.Errorf(codeNotFound, "there is no session %q", id)
}

// index returns where event seq is in the log, which must have it.
func (l Log) index(seq int) int { return len(l.Events) - len(session.Since(l.Events, seq)) }

// history returns the numbers of the events that the model would see.
func (l Log) history() []int {
	var h session.History
	for _, e := range l.Events {
		_ = h.Add(e) // an event that does not fit is no part of it
	}
	return h.Outline().Nodes
}

func (s *service) ReadSurface(ctx context.Context, id string) (Surface, error) {
	log, err := s.read(ctx, id)
	surface := Surface{Log{Session: log.Session}, -1}
	if n := len(log.Events); n > 0 {
		surface.CapturedThroughSeq = log.Events[n-1].Next() - 1
	}
	for _, seq := range log.history() {
		surface.Events = append(surface.Events, log.Events[log.index(seq)])
	}
	return surface, err
}

func (s *service) ReadEvent(ctx context.Context, r WindowRequest) (Window, error) {
	log, err := s.ReadSession(ctx, r.SessionID)
	if err != nil {
		return Window{}, err
	}
	if r.Seq < 0 || r.Seq >= len(log.Events) {
		return Window{}, cordis.Errorf("SESSION_QUERY_EVENT_NOT_FOUND", "session %s has no event %d", r.SessionID, r.Seq)
	}
	start, end := max(r.Seq-int(r.Before), 0), min(r.Seq+int(r.After), len(log.Events)-1)
	return Window{Log{log.Session, log.Events[start : end+1]}, log.Events[r.Seq], start, end}, nil
}

func (s *service) ReadTitle(ctx context.Context, id string) (*title.Snapshot, error) {
	titled, err := s.ReadTitleSnapshot(ctx, id)
	return titled.Title, err
}

func (s *service) ReadTitleSnapshot(ctx context.Context, id string) (Titled, error) {
	log, err := s.read(ctx, id)
	return Titled{log.Session, title.Of(log.Events)}, err
}

func (s *service) ReadTitleSnapshots(ctx context.Context, ids []string) (outcomes []TitleOutcome) {
	for _, id := range ids {
		if titled, err := s.ReadTitleSnapshot(ctx, id); err != nil {
			outcomes = append(outcomes, TitleOutcome{SessionID: id, Status: "rejected", Reason: err})
		} else {
			outcomes = append(outcomes, TitleOutcome{SessionID: id, Status: "fulfilled", Value: &titled})
		}
	}
	return outcomes
}

func (s *service) ListEvents(ctx context.Context, id string) ([]Entry, error) {
	log, err := s.ReadSession(ctx, id)
	return log.entries(), err
}

func (l Log) entries() []Entry {
	entries := make([]Entry, len(l.Events))
	for i, e := range l.Events {
		entries[i] = Entry{SessionID: l.Session.ID, Seq: e.Seq, Type: e.Type, Time: e.Time, Surface: "log-only"}
		if e.SurfaceOp != nil {
			entries[i].Surface = "shadowed"
		}
	}
	for _, seq := range l.history() {
		entries[l.index(seq)].Surface = "current"
	}
	return entries
}
