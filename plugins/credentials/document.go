package credentials

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/yamldoc"
)

// document is the store's content: {version: 1, refs, records}, or upstream's
// older flat mapping of names to secrets. A flat one stays flat, for the sake of
// an upstream that knows no other, until a record is stored.
type document map[string]any

const refs, records = "refs", "records"

func (d document) flat() bool { return d["version"] == nil }

func (d document) refs() map[string]any {
	if d.flat() {
		return d
	}
	section, _ := d[refs].(map[string]any)
	return section
}

func (d document) records() map[string]any {
	section, _ := d[records].(map[string]any)
	return section
}

func (d document) record(key string) (*Record, error) {
	raw, ok := d.records()[key]
	if !ok {
		return nil, nil
	}
	record, err := cordis.DecodeConfig[Record](raw)
	return &record, err
}

// secrets returns the values of the names, and of the records that are API keys.
func (d document) secrets() (secrets []string) {
	for _, value := range d.refs() {
		if secret, ok := value.(string); ok {
			secrets = append(secrets, secret)
		}
	}
	for key := range d.records() {
		if record, err := d.record(key); err == nil {
			secrets = slices.AppendSeq(append(secrets, record.Key), maps.Values(record.Env))
		}
	}
	return secrets
}

func (d document) set(section, key string, value any) {
	if d.flat() {
		if section == refs && len(d) > 0 {
			d[key] = value
			return
		}
		old := map[string]any(maps.Clone(d))
		clear(d)
		if d["version"] = 1; len(old) > 0 {
			d[refs] = old
		}
	}
	if d[section] == nil {
		d[section] = map[string]any{}
	}
	d[section].(map[string]any)[key] = value
}

// check refuses what upstream would. Its errors never hold a secret.
func check(path string, data map[string]any) error {
	if info, err := os.Stat(path); err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return fmt.Errorf("other users can get at this file; run: chmod 600 %s", path)
	}
	d := document(data)
	if !d.flat() && d["version"] != 1.0 {
		return errors.New("this dsh reads only \"version: 1\", with no quotes around the number")
	}
	for key, value := range d {
		_, isMapping := value.(map[string]any)
		switch isSection := key == refs || key == records; {
		case d.flat() && isMapping && isSection:
			return fmt.Errorf("%q needs the line \"version: 1\" beside it", key)
		case d.flat() || key == "version":
		case !isSection:
			return fmt.Errorf("unknown key %q; secrets go under %q", key, refs)
		case !isMapping && value != nil:
			return fmt.Errorf("%q must be a mapping", key)
		}
	}
	for ref, value := range d.refs() {
		if !isRef(ref) {
			return errors.New("a name has more than letters, digits and _ in it; lines look like \"DEEPSEEK_API_KEY: sk-...\"")
		}
		if value == nil || value == "" {
			return fmt.Errorf("%s is empty; give it a value, or remove it", ref)
		}
		if _, isText := value.(string); !isText {
			return fmt.Errorf("%s must be text; put quotes around it", ref)
		}
	}
	for key := range d.records() {
		if scope, id, _ := strings.Cut(key, "/"); !yamldoc.IsSlug(scope) || !yamldoc.IsSlug(id) {
			return fmt.Errorf("record key %q must be <scope>/<id>, each matching [a-z][a-z0-9-]*", key)
		}
		if _, err := d.record(key); err != nil {
			return fmt.Errorf("record %s: %w", key, err)
		}
	}
	return nil
}

// Validate checks that the record has the fields of its kind.
func (r *Record) Validate() error {
	for name, value := range r.Env {
		if !isRef(name) || value == "" {
			return errors.New("env must map the names of variables to text that is not empty")
		}
	}
	if r.Kind == KindAPIKey && r.Payload == nil || r.Kind == KindGrant && r.Payload != nil && r.Key == "" && r.Env == nil {
		return nil
	}
	return errors.New("expected {kind: api-key, key, env} or {kind: grant, payload}")
}

func isRef(name string) bool {
	const digits, others = "0123456789", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return strings.IndexAny(name, others) == 0 && strings.Trim(name, digits+others) == ""
}
