package api

import (
	"context"
	"encoding/json"
	"net/http"

	"dsh.local/plugins/session"
	"dsh.local/plugins/settings/secrets"
	"dsh.local/plugins/trace"
	"dsh.local/runtime/loader"
)

// scrubbed returns e, or if e tells of a row's failure, a copy without secrets.
func (s *server) scrubbed(ctx context.Context, e *session.Event) *session.Event {
	note, ok := trace.Noted.Read(e)
	if !ok || note.Error == "" {
		return e
	}
	if rows, ok := loader.Key.Lookup(s.c); ok {
		note.Error = s.secrets.Scrubber(ctx, rows, note.ID)(note.Error)
	} else {
		note.Error = secrets.Mask
	}
	clean := *e
	clean.Data = note
	return &clean
}

func (s *server) readConfig(r *http.Request) (secrets.Form, error) {
	rows, err := need(s, loader.Key)
	if err != nil {
		return secrets.Form{}, err
	}
	return s.secrets.Form(r.Context(), rows, r.FormValue("id"))
}

type configuring struct {
	ID    string
	Value json.RawMessage // null goes back to what the patch files say
}

func (s *server) saveConfig(r *http.Request, in configuring) error {
	return s.changeRows(func(rows loader.Service) error {
		value, err := secrets.Unmask(r.Context(), rows, in.ID, in.Value)
		if err != nil {
			return err
		}
		return rows.SetConfig(s.c, in.ID, value)
	})
}
