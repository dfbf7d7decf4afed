package jsonl

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

func (s *store) Survey(ctx context.Context) ([]session.Listing, error) {
	projects, err := subfolders(s.config.Root)
	if err != nil {
		return nil, err
	}
	listings, err := s.survey(ctx, projects...)
	surveyed := make(map[string]session.Listing, len(listings))
	for _, l := range listings {
		if l.Problem == "" {
			surveyed[idDir(l.ID)] = l
		}
	}
	s.surveyed.Store(&surveyed)
	return listings, err
}

func (s *store) List(ctx context.Context) ([]session.Header, error) {
	listings, err := s.Survey(ctx)
	var headers []session.Header
	for _, l := range listings {
		if l.Problem == "" {
			headers = append(headers, l.Header)
		}
	}
	return headers, err
}

func (s *store) Latest(ctx context.Context, cwd string) (string, error) {
	listings, err := s.survey(ctx, s.projectDir(cwd))
	if err != nil {
		return "", err
	}
	var fallback string // has no turn: it only ran a command
	for _, l := range listings {
		switch {
		case l.Problem != "":
			s.log.Warn("passing over a later session: " + l.Problem)
		case l.Cwd != cwd || l.Origin != "":
		case s.hasTurn(ctx, l.Path):
			return l.ID, nil
		default:
			fallback = cmp.Or(fallback, l.ID)
		}
	}
	if fallback == "" {
		return "", cordis.Errorf(session.CodeNotFound, "no session was started in %s, so there is none to continue", cwd)
	}
	return fallback, nil
}

// hasTurn is also true of a log that cannot be read: resuming it will say why.
func (s *store) hasTurn(ctx context.Context, path string) (found bool) {
	r, err := s.openReader(path)
	if err != nil {
		return true
	}
	defer r.Close()
	err = r.each(ctx, func(e *session.Event) bool {
		found = e.Type == session.TurnStart.Name
		return !found
	})
	return found || err != nil
}

func (s *store) survey(ctx context.Context, projects ...string) ([]session.Listing, error) {
	var listings []session.Listing
	for _, project := range projects {
		dirs, err := subfolders(project)
		if err != nil {
			listings = append(listings, session.Listing{Path: project, Problem: err.Error()})
		}
		for _, dir := range dirs {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if l, ok := s.unchanged(dir); ok {
				listings = append(listings, l)
			} else if path := logIn(dir); path != "" {
				listings = append(listings, s.describe(path))
			}
		}
	}
	slices.SortFunc(listings, func(a, b session.Listing) int {
		return cmp.Or(cmp.Compare(b.UpdatedAt, a.UpdatedAt), cmp.Compare(b.CreatedAt, a.CreatedAt))
	})
	return listings, nil
}

// unchanged returns the last survey's listing of the log in dir, if it still holds.
func (s *store) unchanged(dir string) (session.Listing, bool) {
	l, ok := (*s.surveyed.Load())[filepath.Base(dir)]
	if !ok || filepath.Dir(l.Path) != dir {
		return l, false
	}
	info, err := os.Stat(l.Path)
	return l, err == nil && info.Size() == l.Bytes && info.ModTime().UnixMilli() == l.UpdatedAt
}

func (s *store) describe(path string) session.Listing {
	r, err := s.openReader(path)
	if err == nil {
		defer r.Close()
		return session.Listing{Header: r.header, Path: path, Bytes: r.info.Size(), UpdatedAt: r.info.ModTime().UnixMilli()}
	}
	l := session.Listing{Header: session.Header{ID: filepath.Base(filepath.Dir(path))}, Path: path, Problem: err.Error()}
	if info, err := os.Stat(path); err == nil {
		l.Bytes, l.UpdatedAt = info.Size(), info.ModTime().UnixMilli()
	}
	return l
}
