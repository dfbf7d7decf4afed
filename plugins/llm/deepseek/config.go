package deepseek

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/endpoint"
)

const (
	publicBaseURL        = "https://api.deepseek.com"
	defaultEffort        = "high"
	defaultMaxTokens     = 256_000
	defaultContextWindow = 1_000_000
	imagePixels          = 640_000
)

// Config is the row's config and the settings section llm-deepseek. A zero field
// has its default.
type Config struct {
	APIKeyEnv            string          `json:"apiKeyEnv,omitempty"` // the name of the credential
	BaseURL              string          `json:"baseURL,omitempty"`
	Protocol             string          `json:"protocol,omitempty"` // "chat-completions" or "messages"
	Thinking             string          `json:"thinking,omitempty"` // "enabled" or "disabled"
	ReasoningEffort      string          `json:"reasoningEffort,omitempty"`
	MaxTokens            int             `json:"maxTokens,omitempty"`
	DefaultContextWindow int             `json:"defaultContextWindow,omitempty"`
	Models               []Model         `json:"models,omitempty"`
	StreamIdleTimeoutMs  float64         `json:"streamIdleTimeoutMs,omitempty"`
	RetryPolicy          llm.RetryConfig `json:"retryPolicy,omitzero"`
}

// Model is an entry of the catalog. A model need not be listed to be used.
type Model struct {
	ID              string   `json:"id"`
	Name            string   `json:"name,omitempty"`
	Description     string   `json:"description,omitempty"`
	ContextWindow   int      `json:"contextWindow,omitempty"`
	MaxTokens       int      `json:"maxTokens,omitempty"`
	InputModalities []string `json:"inputModalities,omitempty"`
}

// Validate implements the check of [cordis.DecodeConfig].
func (c *Config) Validate() error {
	switch {
	case c.Protocol != "" && c.Protocol != "chat-completions" && c.Protocol != "messages":
		return fmt.Errorf("protocol must be chat-completions or messages, not %q", c.Protocol)
	case c.Thinking != "" && c.Thinking != "enabled" && c.Thinking != "disabled":
		return fmt.Errorf("thinking must be enabled or disabled, not %q", c.Thinking)
	case c.ReasoningEffort != "" && !slices.Contains(c.efforts(false), c.ReasoningEffort):
		return fmt.Errorf("reasoningEffort must be one of %s, not %q", strings.Join(c.efforts(false), ", "), c.ReasoningEffort)
	case c.MaxTokens < 0 || c.DefaultContextWindow < 0:
		return errors.New("maxTokens and defaultContextWindow cannot be negative")
	case c.StreamIdleTimeoutMs < 0 || c.StreamIdleTimeoutMs > math.MaxInt32:
		return fmt.Errorf("streamIdleTimeoutMs must be from 1 to %d", math.MaxInt32)
	}
	for i, model := range c.Models {
		if model.ID == "" || model.ContextWindow < 0 || model.MaxTokens < 0 {
			return fmt.Errorf("models[%d] needs an id, and limits that are not negative", i)
		}
	}
	if c.BaseURL != "" {
		if err := endpoint.CheckURL(c.BaseURL); err != nil {
			return fmt.Errorf("baseURL %w", err)
		}
	}
	if _, err := c.RetryPolicy.Resolve(); err != nil {
		return fmt.Errorf("retryPolicy.%w", err)
	}
	return endpoint.CheckKeyName(c.APIKeyEnv)
}

func (c *Config) catalog() []Model {
	if len(c.Models) > 0 {
		return c.Models
	}
	return []Model{{ID: DefaultModel, Name: "DeepSeek Flash"}, {ID: "deepseek-v4-pro", Name: "DeepSeek V4 Pro"}}
}

// native keeps DeepSeek's fields and defaults from other makers' models, whose
// servers refuse them. Setting thinking asks for them whatever the model is called.
func (c *Config) native(model string) bool {
	return c.Thinking != "" || strings.Contains(strings.ToLower(model), "deepseek")
}

func (c *Config) efforts(native bool) []string {
	switch {
	case c.Thinking == "disabled":
		return []string{llm.EffortOff}
	case native:
		return []string{llm.EffortOff, "low", "high", "max"}
	}
	return llm.AllEfforts()
}

func (c *Config) describe(id string) llm.ModelInfo {
	var model Model
	catalog := c.catalog()
	if i := slices.IndexFunc(catalog, func(m Model) bool { return m.ID == id }); i >= 0 {
		model = catalog[i]
	}
	info := llm.ModelInfo{
		ID: id, Name: model.Name, Description: model.Description,
		InputModalities:  []string{"text"},
		Context:          &llm.ModelContext{ContextWindow: cmp.Or(model.ContextWindow, c.DefaultContextWindow, defaultContextWindow)},
		DefaultMaxTokens: cmp.Or(model.MaxTokens, c.MaxTokens),
		Reasoning:        &llm.Reasoning{DefaultEffort: c.ReasoningEffort},
	}
	if model.InputModalities != nil {
		info.InputModalities = model.InputModalities
	} else if id == DefaultModel || id == "deepseek-v4-flash-vision-exp" {
		info.InputModalities = []string{"text", "image"}
	}
	native := c.native(id)
	info.Reasoning.Efforts = llm.Efforts(c.efforts(native)...)
	if native {
		info.DefaultMaxTokens = cmp.Or(info.DefaultMaxTokens, defaultMaxTokens)
		info.Reasoning.DefaultEffort = cmp.Or(c.ReasoningEffort, defaultEffort)
	}
	if c.Thinking == "disabled" {
		info.Reasoning.DefaultEffort = llm.EffortOff
	}
	return info
}
