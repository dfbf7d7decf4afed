package jsonl

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

func (s *store) SupportsRawArtifacts() bool { return true }

func (s *store) ListSnapshots(ctx context.Context) (snapshots []session.Snapshot, err error) {
	listings, err := s.Survey(ctx)
	for _, l := range listings {
		if l.Problem == "" {
			snapshots = append(snapshots, session.Snapshot{Header: l.Header, Revision: fmt.Sprintf("%d-%d", l.Bytes, l.UpdatedAt)})
		}
	}
	return snapshots, err
}

func (s *store) Create(_ context.Context, header session.Header) error {
	if header.ID == "" || header.Version != 0 || header.Cwd != "" && !filepath.IsAbs(header.Cwd) {
		return errors.New("a session's header needs an id, version 0, and a cwd that is absolute or absent")
	}
	if _, err := s.find(header.ID); err == nil || s.sessions.Get(header.ID) != nil {
		return cordis.Errorf(session.CodeExists, "session %s already exists", header.ID)
	}
	s.created.Store(header.ID, header)
	return nil
}

func (s *store) Append(ctx context.Context, id string, events []*session.Event) (err error) {
	if s.sessions.Get(id) != nil {
		return cordis.Errorf(session.CodeLocked, "session %s is open, so its events go through the session itself", id)
	}
	var stored session.Stored
	w := s.newWriter("")
	defer w.release()
	if header, fresh := s.created.Load(id); fresh {
		stored.Meta = header.(session.Header)
		w.path = s.Locate(stored.Meta).Path
	} else if stored, err = w.reopen(ctx, id); err != nil {
		return err
	}
	if err := session.Check(stored.Meta, slices.Concat(stored.Events, events)); err != nil {
		return err
	}
	if w.write(stored.Meta, events); w.written > 0 {
		s.created.Delete(id)
	}
	return w.err
}
