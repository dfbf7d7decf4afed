package providers

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/endpoint"
)

// The protocols, under upstream's names.
const (
	ChatAPI     = "openai-completions"
	MessagesAPI = "anthropic-messages"
)

// Config is the row's config and the settings section llm-pi-ai.
type Config struct {
	Providers map[string]Profile `json:"providers,omitempty"`
}

// Profile describes a provider. What it leaves out comes from the preset of the
// same name, if there is one.
type Profile struct {
	DisplayName          string            `json:"displayName,omitempty"`
	API                  string            `json:"api,omitempty"`
	BaseURL              string            `json:"baseURL,omitempty"`
	APIKeyEnv            string            `json:"apiKeyEnv,omitempty"` // the name of the credential
	Headers              map[string]string `json:"headers,omitempty"`
	Models               []Model           `json:"models,omitempty"`
	ModelOverrides       map[string]Model  `json:"modelOverrides,omitempty"`
	Compat               Compat            `json:"compat,omitzero"`
	DefaultContextWindow int               `json:"defaultContextWindow,omitempty"`
	DefaultMaxTokens     int               `json:"defaultMaxTokens,omitempty"`
	DefaultInput         []string          `json:"defaultInput,omitempty"`
	Reasoning            string            `json:"reasoning,omitempty"` // the default effort
	CacheRetention       string            `json:"cacheRetention,omitempty"`
	StreamIdleTimeoutMs  float64           `json:"streamIdleTimeoutMs,omitempty"`
	RetryPolicy          llm.RetryConfig   `json:"retryPolicy,omitzero"`
}

// Model is an entry of a provider's catalog. A model need not be listed to be used.
type Model struct {
	ID            string   `json:"id,omitempty"`
	Name          string   `json:"name,omitempty"`
	ContextWindow int      `json:"contextWindow,omitempty"`
	MaxTokens     int      `json:"maxTokens,omitempty"`
	Input         []string `json:"input,omitempty"`
	Compat        Compat   `json:"compat,omitzero"`

	// ReasoningEfforts is false, or maps each effort to what is sent for it.
	ReasoningEfforts json.RawMessage `json:"reasoningEfforts,omitempty"`
}

// Compat says how a server differs from its protocol.
type Compat struct {
	ThinkingFormat           string `json:"thinkingFormat,omitempty"`
	MaxTokensField           string `json:"maxTokensField,omitempty"`
	SupportsUsageInStreaming *bool  `json:"supportsUsageInStreaming,omitempty"`
	ForceAdaptiveThinking    *bool  `json:"forceAdaptiveThinking,omitempty"`
}

func (c Compat) over(base Compat) Compat {
	return Compat{
		cmp.Or(c.ThinkingFormat, base.ThinkingFormat), cmp.Or(c.MaxTokensField, base.MaxTokensField),
		cmp.Or(c.SupportsUsageInStreaming, base.SupportsUsageInStreaming), cmp.Or(c.ForceAdaptiveThinking, base.ForceAdaptiveThinking),
	}
}

// Validate refuses what is wrong anywhere. A provider that only upstream can
// serve passes, and fails when it is used: the file may be shared.
func (c *Config) Validate() error {
	for _, id := range slices.Sorted(maps.Keys(c.Providers)) {
		if id == "" || strings.ContainsAny(id, "/ ") {
			return fmt.Errorf("%q cannot name a provider; use a word with no slash or space", id)
		}
		if err := c.Providers[id].validate(); err != nil {
			return fmt.Errorf("providers.%s.%w", id, err)
		}
	}
	return nil
}

func (p Profile) validate() error {
	if err := endpoint.CheckURL(p.BaseURL); err != nil && p.BaseURL != "" {
		return fmt.Errorf("baseURL %w", err)
	}
	if _, err := p.RetryPolicy.Resolve(); err != nil {
		return fmt.Errorf("retryPolicy.%w", err)
	}
	switch {
	case p.Reasoning != "" && !slices.Contains(llm.AllEfforts(), p.Reasoning):
		return fmt.Errorf("reasoning must be one of %s, not %q", strings.Join(llm.AllEfforts(), ", "), p.Reasoning)
	case !slices.Contains([]string{"", "none", "short", "long"}, p.CacheRetention):
		return fmt.Errorf("cacheRetention must be none, short or long, not %q", p.CacheRetention)
	case p.DefaultContextWindow < 0 || p.DefaultMaxTokens < 0:
		return errors.New("defaultContextWindow and defaultMaxTokens cannot be negative")
	case p.StreamIdleTimeoutMs < 0 || p.StreamIdleTimeoutMs > math.MaxInt32:
		return fmt.Errorf("streamIdleTimeoutMs must be from 1 to %d", math.MaxInt32)
	case slices.ContainsFunc(p.Models, func(m Model) bool { return m.ID == "" }):
		return errors.New("models each need an id")
	}
	for name, value := range p.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("headers: %q or its value cannot go in a header", name)
		}
	}
	for _, m := range slices.AppendSeq(slices.Clone(p.Models), maps.Values(p.ModelOverrides)) {
		if _, err := m.spellings(); err != nil || m.ContextWindow < 0 || m.MaxTokens < 0 {
			return fmt.Errorf("models: %q needs limits that are not negative, and reasoningEfforts that is false or a mapping such as {high: high}", m.ID)
		}
	}
	return endpoint.CheckKeyName(p.APIKeyEnv)
}

// spellings returns what is sent for each effort, or nil if the model does not say.
func (m Model) spellings() (spellings map[string]string, err error) {
	switch string(m.ReasoningEfforts) {
	case "":
		return nil, nil
	case "false":
		return map[string]string{}, nil
	}
	err = json.Unmarshal(m.ReasoningEfforts, &spellings)
	return spellings, err
}
