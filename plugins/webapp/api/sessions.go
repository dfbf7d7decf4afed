package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/plugins/session/archive"
	"dsh.local/plugins/session/replay"
	"dsh.local/plugins/session/title"
	"dsh.local/plugins/subagents"
	"dsh.local/plugins/workspace"
	"dsh.local/runtime/cordis"
)

// summary is a session in a list.
type summary struct {
	ID        string `json:"id"`
	Title     string `json:"title"`
	Cwd       string `json:"cwd"`
	UpdatedAt int64  `json:"updatedAt"`
	Running   bool   `json:"running"`
	Archived  bool   `json:"archived,omitempty"`
	Problem   string `json:"problem,omitempty"`
}

type cachedTitle struct {
	bytes int64 // of the log that it was read from
	text  string
}

// listSessions returns the sessions that users started, the last written first.
// Only a search finds the archived ones.
func (s *server) listSessions(r *http.Request) ([]summary, error) {
	limit, badLimit := number(r, "limit", 100)
	stored, err := archive.Open(s.c)
	if err = cmp.Or(badLimit, err); err != nil {
		return nil, err
	}
	listings, err := stored.Select(r.Context(), archive.Query{})
	found, archived, wanted := []summary{}, map[string]bool{}, strings.ToLower(r.FormValue("q"))
	for _, id := range s.archived() {
		archived[id] = true
	}
	for _, l := range listings {
		if len(found) == limit || r.Context().Err() != nil {
			break
		}
		item := summary{ID: l.ID, Cwd: l.Cwd, UpdatedAt: l.UpdatedAt, Archived: archived[l.ID], Problem: l.Problem}
		if l.Origin != "" || item.Archived && wanted == "" {
			continue
		}
		if a := s.live(l.ID); a != nil {
			item.Running = a.Status() == agent.Running
		}
		if item.Title = s.titleOf(r.Context(), stored, l); strings.Contains(strings.ToLower(item.Title), wanted) {
			found = append(found, item)
		}
	}
	return found, err
}

func (s *server) archived() []string {
	if registry, ok := workspace.Key.Lookup(s.c); ok {
		return registry.ArchivedSessionIds()
	}
	return nil
}

func (s *server) titleOf(ctx context.Context, stored *archive.Archive, l session.Listing) string {
	if open := s.open(l.ID); open != nil {
		return s.liveTitles.Of(open)
	}
	value, _ := s.titles.Load(l.ID)
	cached, _ := value.(cachedTitle)
	if cached.bytes != l.Bytes {
		if cached = (cachedTitle{l.Bytes, stored.TitleOf(ctx, &l)}); ctx.Err() == nil {
			s.titles.Store(l.ID, cached)
		}
	}
	return cached.text
}

func keepTitle(text *string, fresh []*session.Event) {
	if named, ok := title.Named.Last(fresh); ok {
		*text = named.Title
	}
}

func (s *server) rename(r *http.Request, in struct{ Title string }) error {
	titles, err := need(s, title.Key)
	if err != nil {
		return err
	}
	a, err := s.resume(r)
	if err == nil {
		_, err = titles.Rename(r.Context(), a.Session(), in.Title)
	}
	return err
}

// setArchived also ends the session's agent, which frees its lock.
func (s *server) setArchived(r *http.Request, in struct{ Archived bool }) error {
	registry, err := need(s, workspace.Key)
	if err != nil {
		return err
	}
	id := r.PathValue("id")
	if !in.Archived {
		return registry.UnarchiveSession(r.Context(), id)
	}
	if handle, ok := s.handles.LoadAndDelete(id); ok {
		err = handle.(agent.Handle).Dispose(r.Context())
	}
	return errors.Join(err, registry.ArchiveSession(r.Context(), id))
}

type reference struct {
	ID string `json:"id"`
}

// flushed returns the archive once it has all of the request's session.
func (s *server) flushed(r *http.Request) (*archive.Archive, error) {
	if sessions, ok := session.Key.Lookup(s.c); ok {
		if open := sessions.Get(r.PathValue("id")); open != nil {
			if _, err := sessions.Flush(r.Context(), open); err != nil {
				return nil, err
			}
		}
	}
	return archive.Open(s.c)
}

func (s *server) fork(r *http.Request, in struct{ Turns int }) (child reference, err error) {
	stored, err := s.flushed(r)
	if err == nil {
		child.ID, err = stored.Fork(r.Context(), r.PathValue("id"), in.Turns)
	}
	return child, err
}

func (s *server) export(w http.ResponseWriter, r *http.Request) {
	id, format := r.PathValue("id"), cmp.Or(r.FormValue("format"), "md")
	var text bytes.Buffer
	stored, err := s.flushed(r)
	if err == nil {
		err = stored.Export(r.Context(), &text, id, format)
	}
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": id + "." + format}))
	_, _ = text.WriteTo(w) // the client has left
}

// exchange is a request as it was made, and how much of it repeats the one before.
type exchange struct {
	Request llm.Request `json:"request"`
	Shared  int         `json:"sharedMessages"`
	Break   string      `json:"cacheBreak,omitempty"`
}

// exactRequest rebuilds the last request that was made up to an event.
func (s *server) exactRequest(r *http.Request) (exchange, error) {
	log, err := s.read(r.Context(), r.PathValue("id"))
	if err != nil {
		return exchange{}, err
	}
	seq, err := strconv.Atoi(r.PathValue("seq"))
	if err != nil || seq < 0 || seq >= len(log.Events) {
		return exchange{}, cordis.Errorf(codeNotFound, "the session has no event %q", r.PathValue("seq"))
	}
	all, err := replay.Rebuild(session.Stored{Meta: log.Meta, Events: log.Events[:seq+1]})
	if err != nil || len(all) == 0 {
		return exchange{}, cmp.Or(err, cordis.Errorf(codeNotFound, "no request was made up to event %d", seq))
	}
	last := exchange{Request: all[len(all)-1].Request}
	if len(all) > 1 {
		prefix := replay.Shared(all[len(all)-2].Request, last.Request)
		last.Shared, last.Break = prefix.Messages, prefix.Break
	}
	return last, nil
}

func (s *server) team(r *http.Request) (subagents.Team, error) {
	service, err := need(s, subagents.Key)
	if err != nil {
		return subagents.Team{}, err
	}
	return service.Team(r.Context(), r.PathValue("id"), r.FormValue("parent"))
}
