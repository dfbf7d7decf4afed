// Package llm declares messages and model streams, and routes a request to the
// adapter of its provider.
//
// The built-in adapters are packages deepseek and providers. They say where a
// request goes and leave the rest to package endpoint, which encodes it with
// history, speaks chat or messages, and sends it through transport.
package llm

import (
	"context"
	"encoding/json"
	"iter"

	"dsh.local/runtime/cordis"
)

// UserAgent is all that a request to a model says about its sender.
const UserAgent = "dsh"

// Key names the service.
var Key = cordis.NewKey[Service]("llm")

// Service routes requests to adapters.
type Service interface {
	// RegisterAdapter serves providers with adapter.
	RegisterAdapter(c *cordis.Context, providers []string, adapter Adapter) (*Registration[string], error)

	// Stream makes one attempt at a request, through [Streaming]. It always ends
	// with a finish chunk, which is also how a failure arrives.
	Stream(ctx context.Context, request Request) Stream

	// ListProviders returns the providers that have an adapter.
	ListProviders(ctx cordis.Inline) []ProviderInfo

	// ListModels returns the models that a provider advertises.
	ListModels(ctx context.Context, provider string) ([]ModelInfo, error)

	// ResolveModelInfo describes a model, advertised or not.
	ResolveModelInfo(ctx context.Context, provider, model string) (ModelInfo, error)

	// ResolveCallConfig fills in the model's defaults and checks the effort.
	ResolveCallConfig(ctx context.Context, config CallConfig) (CallConfig, error)

	// PrepareCall resolves config and binds it to the adapter of this moment, so
	// that what is logged before a request is what that request uses.
	PrepareCall(ctx context.Context, config CallConfig) (PreparedCall, error)

	// ProviderRetryPolicy returns how a provider's failed requests are retried.
	ProviderRetryPolicy(ctx cordis.Inline, provider string) (RetryPolicy, error)

	// RegisterConfigurableProviders says where in the settings providers are set up.
	RegisterConfigurableProviders(c *cordis.Context, entries []ConfigurableProvider) (*Registration[ConfigurableProvider], error)

	// ListConfigurableProviders returns those entries, with an adapter or not.
	ListConfigurableProviders(ctx cordis.Inline) []ConfigurableProvider

	// RegisterModelDiscovery answers DiscoverModels for a settings section.
	RegisterModelDiscovery(c *cordis.Context, settingsNs string, discover Discover) (*cordis.Effect, error)

	// DiscoverModels asks an endpoint which models it serves.
	DiscoverModels(ctx context.Context, settingsNs string, request DiscoveryRequest) ([]DiscoveredModel, error)
}

// Registration is an effect that holds a set of names.
type Registration[T any] struct {
	*cordis.Effect

	// Replace swaps the whole set at once. If it fails, the old set stays.
	Replace func(ctx cordis.Inline, next []T) error
}

var (
	// Outgoing decides which messages a request takes to the model; the log keeps
	// the originals. A listener returns a new slice, and copies of what it changes.
	Outgoing = cordis.NewWaterfall[Request, []*Message]("llm/messages", cordis.Broadcast)

	// Streaming wraps each attempt at a request.
	Streaming = cordis.NewWaterfall[Request, Stream]("llm/stream", cordis.Broadcast)

	// AdaptersUpdated follows each change to the set of providers.
	AdaptersUpdated = cordis.NewEmit[struct{}]("llm/adapters-updated", cordis.Broadcast)
)

// Adapter speaks one provider's protocol. Only Stream is required.
type Adapter struct {
	Stream       func(ctx context.Context, request Request) Stream
	ProviderInfo func(ctx cordis.Inline, provider string) (ProviderInfo, error)
	ListModels   func(ctx context.Context, provider string) ([]ModelInfo, error)
	ResolveModel func(ctx context.Context, provider, model string) (ModelInfo, error)

	// ProviderRetryPolicy returns nil for [DefaultRetryPolicy].
	ProviderRetryPolicy func(ctx cordis.Inline, provider string) (*RetryPolicy, error)

	// PrepareCall, if set, serves a request in place of ResolveModel and Stream.
	// It suits an adapter whose settings may change between the two.
	PrepareCall func(ctx context.Context, provider, model string) (AdapterCall, error)

	// Verbatim hands the adapter the messages as they are, and leaves it to ignore
	// others' replay state and to replace images that its model cannot take.
	Verbatim bool `json:",omitempty"`

	// Yields gives each provider up to any other adapter that wants it.
	Yields bool `json:",omitempty"`
}

// AdapterCall is a model and the way to call it, taken at one moment.
type AdapterCall struct {
	Model  ModelInfo
	Stream func(ctx context.Context, request Request) Stream
}

// PreparedCall is the result of [Service.PrepareCall].
type PreparedCall struct {
	Config          CallConfig      `json:"config"`
	AdapterDefaults AdapterDefaults `json:"adapterDefaults"`
	RetryPolicy     RetryPolicy     `json:"retryPolicy"`
	Context         *ModelContext   `json:"context,omitempty"`
	InputModalities []string        `json:"inputModalities,omitempty"`

	// Stream is [Service.Stream] for a request whose CallConfig is Config.
	Stream func(ctx context.Context, request Request) Stream `js:"stream" json:"-"`
}

// AdapterDefaults marks the parts of a config that the caller left to the model.
type AdapterDefaults struct {
	ReasoningEffort bool `json:"reasoningEffort,omitempty"`
	MaxTokens       bool `json:"maxTokens,omitempty"`
}

// ProviderInfo names a provider.
type ProviderInfo struct {
	ID   string `json:"id"`
	Name string `json:"name"`

	// Unlisted keeps a provider that is not set up out of [Service.ListProviders].
	Unlisted bool `json:"unlisted,omitempty"`
}

// ModelInfo describes a model.
type ModelInfo struct {
	Provider         string        `json:"provider"`
	ID               string        `json:"id"`
	Name             string        `json:"name"`
	Description      string        `json:"description,omitempty"`
	InputModalities  []string      `json:"inputModalities,omitempty"`
	Context          *ModelContext `json:"context,omitempty"`
	DefaultMaxTokens int           `json:"defaultMaxTokens,omitempty"`
	Reasoning        *Reasoning    `json:"reasoning,omitempty"`
}

// ModelContext is how much a model can read, in tokens.
type ModelContext struct {
	ContextWindow int `json:"contextWindow"`
}

// Reasoning lists the efforts that a model accepts.
type Reasoning struct {
	Efforts       []Effort `json:"efforts"`
	DefaultEffort string   `json:"defaultEffort,omitempty"`
}

// Effort is one level of reasoning.
type Effort struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// CallConfig selects a model and how it samples.
type CallConfig struct {
	Provider        string   `json:"provider"`
	Model           string   `json:"model"`
	ReasoningEffort string   `json:"reasoningEffort,omitempty"`
	Temperature     *float64 `json:"temperature,omitempty"`
	MaxTokens       int      `json:"maxTokens,omitempty"`
	Stop            []string `json:"stop,omitempty"`
}

// Request is one call of a model.
type Request struct {
	_ cordis.Signal
	CallConfig
	Messages  []*Message   `json:"messages"`
	System    string       `json:"system,omitempty"`
	Tools     []ToolSchema `json:"tools,omitempty"`
	SessionID string       `json:"sessionId,omitempty"`
	Purpose   string       `json:"purpose,omitempty"` // "compaction" or "session-title"; empty in a turn
}

// ToolSchema is a tool as the model sees it.
type ToolSchema struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// Stream is a model's answer as it arrives.
type Stream = iter.Seq2[Chunk, error]
