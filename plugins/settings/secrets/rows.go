package secrets

import (
	"bytes"
	"context"
	"encoding/json"

	"dsh.local/plugins/session/archive"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/loader"
	"dsh.local/runtime/secret"
)

// Rows shows the configs of a host's rows, and what is said about them, without
// secrets. It remembers those that it has seen, since a log may still hold one
// that has been replaced.
type Rows struct {
	c    *cordis.Context
	seen secret.Set
}

// NewRows is for the host of c.
func NewRows(c *cordis.Context) *Rows {
	return &Rows{c: c, seen: secret.Set{Shortest: 6}} // replacing less would garble the text, and so give it away
}

// Form is a row's config and its JSON Schema.
type Form struct {
	Schema any `json:"schema,omitempty"`
	Value  any `json:"value"`
}

// Form returns a row's config, with [Mask] for each secret.
func (r *Rows) Form(ctx context.Context, rows loader.Service, id string) (Form, error) {
	known, err := archive.NewRedactor(r.c)
	if err != nil {
		return Form{}, err
	}
	return r.form(ctx, rows, id, known)
}

func (r *Rows) form(ctx context.Context, rows loader.Service, id string, known *archive.Redactor) (f Form, err error) {
	config, err := rows.Config(ctx, id)
	if err != nil {
		return f, err
	}
	schema := decode(config.Schema)
	filter := Filter{Known: func(text string) bool { return known != nil && known.Text(text) != text }, All: !config.Loaded}
	f.Value = filter.Hide(decode(config.Value), schema)
	f.Schema = filter.HideDefaults(schema)
	r.seen.Add(filter.Hidden...)
	return f, nil
}

// Unmask returns an edit of a row's [Form] with the secrets put back.
func Unmask(ctx context.Context, rows loader.Service, id string, edited json.RawMessage) (any, error) {
	old, err := rows.Config(ctx, id)
	if err != nil {
		return nil, err
	}
	return Restore(decode(edited), decode(old.Value))
}

// Scrubber returns what takes secrets out of a text: the host's credentials, and
// those in the configs of these rows. It works in a host whose credentials cannot
// be read, which is when its errors are wanted most.
func (r *Rows) Scrubber(ctx context.Context, rows loader.Service, ids ...string) func(string) string {

	known, _ := archive.NewRedactor(r.c)
	for _, id := range ids {
		_, _ = r.form(ctx, rows, id, known) // with no such row there are no secrets
	}
	return func(text string) string {
		if known != nil {
			text = known.Text(text)
		}
		return r.seen.Hide(text)
	}
}

func decode(data json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // it is JSON, or empty
	return value
}
