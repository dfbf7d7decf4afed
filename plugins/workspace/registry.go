package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"dsh.local/plugins/session"
	"dsh.local/plugins/storage"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// Plugin provides [Key]. On its first run it makes a workspace of each folder that
// has stored sessions.
var Plugin = cordis.Define("workspace", func(c *cordis.Context, _ cordis.NoConfig) error {
	unit, err := storage.Key.Get(c).Open(c, storage.Descriptor{Name: "workspace", Version: 2, Tables: []string{table}})
	if err != nil {
		return err
	}
	doc, err := unit.LoadAll(c)
	if err != nil {
		return err
	}
	loaded, err := read(doc)
	if err != nil {
		return err
	}
	r := &registry{c: c, unit: unit, launch: home.Key.Get(c), sessions: session.Key.Get(c), stored: session.PersistenceKey.Get(c)}
	r.state.Store(loaded)
	if !loaded.initialized {
		headers, err := r.stored.List(c)
		if err != nil {
			return err
		}
		if err := r.change(c, func(s *state) error { s.adopt(headers); return nil }); err != nil {
			return err
		}
	}
	return Key.Provide(c, r)
}, cordis.Inject(storage.Key, session.Key, session.PersistenceKey, home.Key))

type registry struct {
	cordis.Identity
	c        *cordis.Context
	unit     storage.Unit
	launch   *home.Launch
	sessions session.Service
	stored   session.Persistence

	changing sync.Mutex            // so that states are stored in the order written
	state    atomic.Pointer[state] // never changed once stored
	entities sync.Map              // of *entity by id, so that JS can compare them
}

// change edits the file as it is now, so another process's changes are kept.
func (r *registry) change(ctx context.Context, edit func(*state) error) error {
	var next *state
	r.changing.Lock()
	err := r.unit.Change(ctx, func(doc *storage.Document) (err error) {
		if next, err = read(doc); err != nil {
			return err
		}
		if err := edit(next); err != nil {
			return err
		}
		return next.write(doc)
	})
	if err == nil {
		r.state.Store(next)
	}
	r.changing.Unlock()
	if err == nil {
		Changed.Emit(ctx, r.c, struct{}{})
	}
	return err
}

// canonical returns the real path of a folder.
func canonical(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", cordis.Errorf("ENOENT", "%w", err)
	} else if !info.IsDir() {
		return "", cordis.Errorf("ENOTDIR", "%s is not a folder", path)
	}
	return filepath.EvalSymlinks(path)
}

func (r *registry) entity(of *record) Workspace {
	if of == nil {
		return nil
	}
	known, _ := r.entities.LoadOrStore(of.ID, &entity{r: r, first: of})
	return known.(*entity)
}

func (r *registry) List(cordis.Inline) (list []Workspace) {
	for _, record := range r.state.Load().workspaces {
		list = append(list, r.entity(record))
	}
	return list
}

func (r *registry) Get(id string) Workspace { return r.entity(r.state.Load().byID(id)) }

func (r *registry) ResolveByPath(_ context.Context, path string) (Workspace, error) {
	path, err := canonical(r.launch.Abs(path))
	return r.entity(r.state.Load().byPath(path)), err
}

func (r *registry) Create(ctx context.Context, path, title string) (Workspace, error) {
	path, err := canonical(r.launch.Abs(path))
	if err == nil && r.state.Load().byPath(path) == nil {
		err = r.change(ctx, func(s *state) error {
			if s.byPath(path) == nil {
				s.workspaces = slices.Insert(s.workspaces, 0, newRecord(path, title, time.Now()))
			}
			return nil
		})
	}
	return r.entity(r.state.Load().byPath(path)), err
}

func (r *registry) Delete(ctx context.Context, id string) (found bool, err error) {
	err = r.change(ctx, func(s *state) error {
		record := s.byID(id)
		found, s.workspaces = record != nil, without(s.workspaces, record)
		return nil
	})
	return found, err
}

func (r *registry) InsertBefore(ctx context.Context, id, before string) ([]string, error) {
	err := r.change(ctx, func(s *state) error {
		if anchor := s.byID(before); before != "" && anchor == nil || !move(s.workspaces, s.byID(id), anchor) {
			return cordis.Errorf("WORKSPACE_ORDER_INVALID", "cannot put %q before %q, as one of them is no workspace", id, before)
		}
		return nil
	})
	return r.state.Load().order(), err
}

func (r *registry) ArchivedSessionIds() []string { return r.state.Load().archived } //nolint:revive // as JS spells it

func (r *registry) ArchiveSession(ctx context.Context, id string) error {
	if _, err := r.header(ctx, id); err != nil {
		return err
	}
	return r.change(ctx, func(s *state) error {
		s.archived = append(without(s.archived, id), id)
		return nil
	})
}

func (r *registry) UnarchiveSession(ctx context.Context, id string) error {
	return r.change(ctx, func(s *state) error {
		s.archived = without(s.archived, id)
		return nil
	})
}

func (r *registry) header(ctx context.Context, id string) (session.Header, error) {
	if open := r.sessions.Get(id); open != nil {
		return open.Header(), nil
	}
	stored, err := r.stored.Load(ctx, id)
	return stored.Meta, err
}
