package api

import (
	"context"
	"os"
	"time"
	"weak"

	"dsh.local/plugins/session"
)

// reading is a session's log as it was at one moment.
type reading struct {
	session.Stored
	at time.Time // zero unless it was read from a file
}

// current reports whether r is of a file that has not been written since.
func (r *reading) current(store session.Persistence) bool {
	const tick = 2 * time.Second // of the coarsest file system's clock
	info, err := os.Stat(store.Locate(r.Meta).Path)
	return err == nil && info.ModTime().Add(tick).Before(r.at)
}

// open returns a session that is open in this host, or nil.
func (s *server) open(id string) session.Session {
	if sessions, ok := session.Key.Lookup(s.c); ok {
		return sessions.Get(id)
	}
	return nil
}

// read returns a session, open or stored, without taking its lock. A long log takes
// a while to read, so a reading is used again for as long as a stream holds it.
func (s *server) read(ctx context.Context, id string) (*reading, error) {
	if open := s.open(id); open != nil {
		return &reading{Stored: session.Stored{Meta: open.Header(), Events: session.EventsSince(open, 0)}}, nil
	}
	store, err := need(s, session.PersistenceKey)
	if err != nil {
		return nil, err
	}
	if last, ok := s.readings.Load(id); ok {
		if r := last.(weak.Pointer[reading]).Value(); r != nil && r.current(store) {
			return r, nil
		}
	}
	r := &reading{at: time.Now()}
	if r.Stored, err = store.ReadFrom(ctx, id, 0); err != nil {
		return nil, err
	}
	s.readings.Store(id, weak.Make(r))
	return r, nil
}
