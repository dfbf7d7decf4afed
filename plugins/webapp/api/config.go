package api

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"dsh.local/plugins/session"
	"dsh.local/plugins/session/archive"
	"dsh.local/plugins/trace"
	"dsh.local/plugins/webapp/secrets"
	"dsh.local/runtime/loader"
)

// form is a row's config without its secrets.
type form struct {
	Schema any `json:"schema,omitempty"`
	Value  any `json:"value"`
}

func (s *server) formOf(ctx context.Context, rows loader.Service, id string, redactor *archive.Redactor) (f form, err error) {
	config, err := rows.Config(ctx, id)
	if err != nil {
		return f, err
	}
	schema := decode(config.Schema)
	filter := secrets.Filter{Known: func(text string) bool { return redactor.Text(text) != text }, All: !config.Loaded}
	f.Value = filter.Hide(decode(config.Value), schema)
	f.Schema = filter.HideDefaults(schema)
	for _, secret := range filter.Hidden {
		s.hidden.Store(secret, none{})
	}
	return f, nil
}

func decode(data json.RawMessage) (value any) {
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // it is JSON, or empty
	return value
}

// scrubberOf takes the secrets of a row's config out of what is said about the row.
// That goes for those that have been replaced too, which its log may still hold.
func (s *server) scrubberOf(ctx context.Context, rows loader.Service, id string, redactor *archive.Redactor) *strings.Replacer {
	const shortest = 6                       // replacing less would garble the text, and so give it away
	_, _ = s.formOf(ctx, rows, id, redactor) // with no such row there are no secrets
	var found, pairs []string
	for secret := range s.hidden.Range {
		found = append(found, secret.(string))
	}
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) }) // one may begin with another
	for _, secret := range found {
		if len(secret) >= shortest {
			pairs = append(pairs, secret, secrets.Mask)
		}
	}
	return strings.NewReplacer(pairs...)
}

// scrubbed returns e, or if e tells of a row's failure, a copy without secrets.
func (s *server) scrubbed(ctx context.Context, e *session.Event) *session.Event {
	note, ok := trace.Noted.Read(e)
	if !ok || note.Error == "" {
		return e
	}
	rows, hasLoader := loader.Key.Lookup(s.c)
	if redactor, err := archive.NewRedactor(s.c); hasLoader && err == nil {
		note.Error = s.scrubberOf(ctx, rows, note.ID, redactor).Replace(redactor.Text(note.Error))
	} else {
		note.Error = secrets.Mask
	}
	clean := *e
	clean.Data = note
	return &clean
}

func (s *server) readConfig(r *http.Request) (form, error) {
	rows, err := need(s, loader.Key)
	if err != nil {
		return form{}, err
	}
	redactor, err := archive.NewRedactor(s.c)
	if err != nil {
		return form{}, err
	}
	return s.formOf(r.Context(), rows, r.FormValue("id"), redactor)
}

type configuring struct {
	ID    string
	Value json.RawMessage // null goes back to what the patch files say
}

func (s *server) saveConfig(r *http.Request, in configuring) error {
	return s.changeRows(func(rows loader.Service) error {
		old, err := rows.Config(r.Context(), in.ID)
		if err != nil {
			return err
		}
		value, err := secrets.Restore(decode(in.Value), decode(old.Value))
		if err != nil {
			return err
		}
		return rows.SetConfig(s.c, in.ID, value)
	})
}
