package jsonl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

func (s *store) Resume(ctx context.Context, c *cordis.Context, id string) (_ session.Session, err error) {
	if s.sessions.Get(id) != nil {
		return nil, cordis.Errorf(session.CodeExists, "session %s is already open", id)
	}
	w := s.newWriter("")
	defer func() {
		if err != nil {
			w.release()
		}
	}()
	stored, err := w.reopen(ctx, id)
	if err != nil {
		return nil, err
	}
	resumed, err := s.sessions.Create(c, id, session.CreateOptions{
		Seed:      append(stored.Events, session.Closers(stored.Events)...),
		Meta:      stored.Meta.Meta,
		CreatedAt: stored.Meta.CreatedAt,
		Sink:      w,
	})
	if err == nil {
		w.Grew(resumed)
	}
	return resumed, err
}

// reopen gives w the lock and the log of a stored session, and returns its entries.
func (w *writer) reopen(ctx context.Context, id string) (stored session.Stored, err error) {
	if w.path, err = w.store.find(id); err != nil {
		return stored, err
	}
	r, err := w.store.openReader(w.path) // before the lock, to leave no trace beside a format that is not ours
	if err != nil {
		return stored, err
	}
	r.Close()
	if w.lock, err = lockSession(filepath.Dir(w.path), id); err != nil {
		return stored, err
	}
	return w.takeOver(ctx)
}

// takeOver reads the log, whose lock w holds, and makes it ready for more.
func (w *writer) takeOver(ctx context.Context) (stored session.Stored, err error) {
	r, err := w.store.openReader(w.path)
	if err != nil {
		return stored, err
	}
	defer r.Close()
	stored.Meta = r.header
	if stored.Events, err = r.collect(ctx); err != nil {
		return stored, err
	}
	if w.file, err = os.OpenFile(w.path, os.O_WRONLY, 0); err != nil {
		return stored, err
	}
	w.size, w.written = r.end, r.seq
	if r.torn() == 0 {
		return stored, nil
	}
	original, err := keepOriginal(r)
	if err != nil {
		return stored, fmt.Errorf("%s ends in an unfinished write, and cannot be copied before that is cut off: %w", w.path, err)
	}
	w.store.log.Warn(fmt.Sprintf("session %s ended in an unfinished write; its last %d bytes are dropped, and the original is kept as %s",
		r.header.ID, r.torn(), original))
	return stored, w.file.Truncate(w.size)
}

func keepOriginal(r *reader) (string, error) {
	dir, name := filepath.Split(r.Name())
	original, err := os.CreateTemp(dir, name+".torn-*")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(original, io.NewSectionReader(r.File, 0, r.info.Size()))
	if err = errors.Join(err, original.Sync(), original.Close(), syncFolders(dir)); err != nil {
		os.Remove(original.Name())
	}
	return original.Name(), err
}
