package providers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"dsh.local/plugins/credentials"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/settings"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/secret"
)

// Key names the service.
var Key = cordis.NewKey[Service]("modelProviders")

// Service lets an interface set up providers. Keys go in and never come out: no
// call returns one, and none can point a stored key at another address.
type Service interface {
	// List returns the presets and the configured providers, by id.
	List(ctx context.Context) ([]Entry, error)

	// Save adds a provider or changes one. A new address starts with no key and no headers.
	Save(ctx context.Context, edit Edit) error

	// Remove takes a provider out of the settings, with the key that Save stored.
	Remove(ctx context.Context, id string) error
}

// Entry is a provider as an interface shows it.
type Entry struct {
	ID          string  `json:"id"`
	DisplayName string  `json:"displayName"`
	API         string  `json:"api"`
	BaseURL     string  `json:"baseURL"` // with its secrets masked
	Models      []Model `json:"models,omitempty"`
	APIKeyEnv   string  `json:"apiKeyEnv,omitempty"`
	HasKey      bool    `json:"hasKey"`
	Preset      bool    `json:"preset"`
	Configured  bool    `json:"configured"` // it is in the settings
	Problem     string  `json:"problem,omitempty"`
}

// Edit changes the provider ID. An empty field stays as it is.
type Edit struct {
	ID          string  `json:"id"`
	DisplayName string  `json:"displayName,omitempty"`
	API         string  `json:"api,omitempty"`
	BaseURL     string  `json:"baseURL,omitempty"`
	Models      []Model `json:"models,omitzero"`
	APIKey      string  `json:"apiKey,omitempty"`
}

func (s *service) List(ctx context.Context) (all []Entry, _ error) {
	config := s.config.Get()
	for _, id := range config.ids() {
		p := config.profile(id)
		entry := Entry{ID: id, DisplayName: p.DisplayName, API: p.API, BaseURL: secret.Hide("", p.BaseURL), Models: p.Models, APIKeyEnv: p.APIKeyEnv, HasKey: s.hasKey(ctx, p)}
		_, entry.Preset = presets()[id]
		_, entry.Configured = config.Providers[id]
		if err := p.problem(id); err != nil {
			entry.Problem = err.Error()
		}
		all = append(all, entry)
	}
	return all, nil
}

func (s *service) Save(ctx context.Context, edit Edit) error {
	store, secrets, err := s.stores()
	if err != nil {
		return err
	}
	config := s.config.Get()
	old, next := config.profile(edit.ID), config.Providers[edit.ID]
	// Only the fields that change are written, so that those of upstream alone survive.
	var ops []settings.Op
	write := func(op, field string, value any) {
		ops = append(ops, settings.Op{Op: op, Path: []string{"providers", edit.ID, field}, Value: value})
	}
	write("set", "displayName", cmp.Or(edit.DisplayName, old.DisplayName))
	if edit.API != "" {
		next.API = edit.API
		write("set", "api", edit.API)
	}
	if edit.Models != nil {
		next.Models = edit.Models
		write("set", "models", edit.Models)
	}
	if address := strings.TrimSpace(edit.BaseURL); address != "" && !old.isAt(address) {
		if strings.Contains(address, secret.Mask) {
			return fmt.Errorf("write the new address of %q in full, without %s", edit.ID, secret.Mask)
		}
		if row := s.base.Providers[edit.ID]; row.APIKeyEnv != "" || len(row.Headers) > 0 {
			return fmt.Errorf("the key of %q is set in the row %s, and would follow it to the new address; change the address there", edit.ID, section)
		}
		next.BaseURL, next.APIKeyEnv, next.Headers = address, "", nil
		write("set", "baseURL", address)
		write("unset", "apiKeyEnv", nil)
		write("unset", "headers", nil)
	}
	after := Config{Providers: map[string]Profile{edit.ID: next}}
	if err := cmp.Or(after.Validate(), after.profile(edit.ID).problem(edit.ID)); err != nil {
		return err
	}
	if edit.APIKey != "" {
		key, err := llm.UsableKey(edit.APIKey, "that was given")
		if err != nil {
			return err
		}
		name := savedKeyName(edit.ID, after.profile(edit.ID).BaseURL)
		if err := secrets.Set(ctx, name, key); err != nil {
			return err
		}
		write("set", "apiKeyEnv", name)
	}
	return store.Mutate(ctx, section, ops, nil)
}

func (s *service) Remove(ctx context.Context, id string) error {
	store, secrets, err := s.stores()
	if err != nil {
		return err
	}
	p := s.config.Get().profile(id)
	if err := store.Mutate(ctx, section, []settings.Op{{Op: "unset", Path: []string{"providers", id}}}, nil); err != nil {
		return err
	}
	if p.APIKeyEnv != savedKeyName(id, p.BaseURL) {
		return nil // the user's own name for a key, which others may share
	}
	if info, err := secrets.Describe(ctx, p.APIKeyEnv); err != nil || info.Source != "file" {
		return err
	}
	return secrets.Unset(ctx, p.APIKeyEnv)
}

func (s *service) stores() (settings.Service, credentials.Service, error) {
	store, hasSettings := settings.Key.Lookup(s.c)
	secrets, hasSecrets := credentials.Key.Lookup(s.c)
	if !hasSettings || !hasSecrets {
		return nil, nil, errors.New("providers cannot be saved: no plugin keeps settings and credentials")
	}
	return store, secrets, nil
}

// savedKeyName ties a credential to a provider and its address, so that saving one
// key never overwrites another server's.
func savedKeyName(id, address string) string {
	if preset := presets()[id]; preset.APIKeyEnv != "" && sameURL(address, preset.BaseURL) {
		return preset.APIKeyEnv
	}
	sum := sha256.Sum256([]byte(id + " " + strings.TrimRight(address, "/")))
	return fmt.Sprintf("PROVIDER_%X_API_KEY", sum[:8])
}
