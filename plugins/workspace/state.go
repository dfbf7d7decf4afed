package workspace

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/uuid"

	"dsh.local/plugins/session"
	"dsh.local/plugins/storage"
)

const table = "workspaces"

// state is the whole file. Upstream refuses to start if a workspace is missing
// from the order, or a list is null, so both are written from this one form.
type state struct {
	initialized bool // the sessions from before the file have been taken in
	workspaces  []*record
	archived    []string
}

type record struct {
	ID         string   `json:"-"`
	Path       string   `json:"path"`
	Title      string   `json:"title"`
	SessionIDs []string `json:"sessionIds"`
	CreatedAt  string   `json:"createdAt"`
	UpdatedAt  string   `json:"updatedAt"`
}

type global struct {
	Initialized bool     `json:"initialized"`
	Order       []string `json:"workspaceIds"`
	Archived    []string `json:"archivedSessionIds"`

	// Pending names a record that upstream was adding or removing when it stopped.
	Pending struct {
		ID string `json:"workspaceId"`
	} `json:"pendingMutation,omitzero"`
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func newRecord(path, title string, at time.Time) *record {
	return &record{ID: uuid.NewString(), Path: path, Title: cmp.Or(title, filepath.Base(path)), CreatedAt: stamp(at), UpdatedAt: stamp(at)}
}

func read(doc *storage.Document) (*state, error) {
	var g global
	if err := json.Unmarshal(doc.Global, &g); err != nil {
		return nil, fmt.Errorf("the order in workspace.json cannot be read: %w", err)
	}
	s := &state{initialized: g.Initialized, archived: g.Archived}
	for _, stored := range *doc.Tables[table] {
		r := &record{ID: stored.Key}
		if err := json.Unmarshal(stored.Value, r); err != nil {
			return nil, fmt.Errorf("the workspace %s in workspace.json cannot be read: %w", r.ID, err)
		}
		if r.ID != g.Pending.ID || slices.Contains(g.Order, r.ID) {
			s.workspaces = append(s.workspaces, r)
		}
	}
	slices.SortStableFunc(s.workspaces, func(a, b *record) int { return slices.Index(g.Order, a.ID) - slices.Index(g.Order, b.ID) })
	return s, nil
}

func (s *state) write(doc *storage.Document) (err error) {
	records := new(storage.Table)
	for _, r := range s.workspaces {
		r.SessionIDs = append([]string{}, r.SessionIDs...)
		value, _ := json.Marshal(r)
		*records = append(*records, storage.Record{Key: r.ID, Value: value})
	}
	doc.Tables[table] = records
	doc.Global, err = json.Marshal(global{Initialized: s.initialized, Order: s.order(), Archived: append([]string{}, s.archived...)})
	return err
}

func (s *state) order() []string {
	ids := make([]string, len(s.workspaces))
	for i, r := range s.workspaces {
		ids[i] = r.ID
	}
	return ids
}

func (s *state) find(match func(*record) bool) *record {
	if i := slices.IndexFunc(s.workspaces, match); i >= 0 {
		return s.workspaces[i]
	}
	return nil
}

func (s *state) byID(id string) *record { return s.find(func(r *record) bool { return r.ID == id }) }
func (s *state) byPath(path string) *record {
	return s.find(func(r *record) bool { return r.Path == path })
}

// holder returns the one workspace that may list a session.
func (s *state) holder(session string) *record {
	return s.find(func(r *record) bool { return slices.Contains(r.SessionIDs, session) })
}

// adopt groups sessions by folder, the newest first.
func (s *state) adopt(headers []session.Header) {
	slices.SortFunc(headers, func(a, b session.Header) int { return cmp.Compare(b.CreatedAt, a.CreatedAt) })
	held, byFolder := map[string]bool{}, map[string]*record{}
	for _, r := range s.workspaces {
		for _, id := range r.SessionIDs {
			held[id] = true
		}
	}
	for _, h := range headers {
		if held[h.ID] {
			continue
		}
		if byFolder[h.Cwd] == nil {
			byFolder[h.Cwd] = s.workspaceFor(h)
		}
		if r := byFolder[h.Cwd]; r != nil {
			r.SessionIDs, held[h.ID] = append(r.SessionIDs, h.ID), true
		}
	}
	s.initialized = true
}

// workspaceFor finds or adds that of a session's folder, unless the folder is gone.
func (s *state) workspaceFor(h session.Header) *record {
	path, err := canonical(h.Cwd)
	if err != nil {
		return nil
	}
	if s.byPath(path) == nil {
		s.workspaces = append(s.workspaces, newRecord(path, "", time.UnixMilli(h.CreatedAt)))
	}
	return s.byPath(path)
}

// move puts item before another, or last if that is the zero value. It reports
// whether both are in the list.
func move[T comparable](list []T, item, before T) bool {
	var last T
	if !slices.Contains(list, item) || before != last && !slices.Contains(list, before) {
		return false
	}
	if item != before {
		rest := without(list, item)
		at := slices.Index(rest, before)
		if at < 0 {
			at = len(rest)
		}
		copy(list, slices.Insert(rest, at, item))
	}
	return true
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
