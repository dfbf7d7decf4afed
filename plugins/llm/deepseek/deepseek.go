// Package deepseek is the provider deepseek-official: DeepSeek's API or, given a
// base URL, any server that speaks chat completions or Messages.
package deepseek

import (
	"cmp"
	"context"
	"strings"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/chat"
	"dsh.local/plugins/llm/endpoint"
	"dsh.local/plugins/llm/messages"
	"dsh.local/plugins/settings"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// The provider's name, and the model and the credential to use unless others are chosen.
const (
	Provider       = "deepseek-official"
	DefaultModel   = "deepseek-flash"
	DefaultKeyName = "DEEPSEEK_API_KEY"
)

const row = "llm-deepseek"

// Plugin serves [Provider]. The key and the settings are read for each request.
var Plugin = cordis.Define(row, func(c *cordis.Context, config Config) error {
	view, err := settings.Section(c, row, config)
	if err != nil {
		return err
	}
	p := &provider{c: c, config: view, client: endpoint.NewClient(c)}

	models := llm.Key.Get(c)
	entry := llm.ConfigurableProvider{Provider: Provider, DisplayName: "DeepSeek", SettingsNs: row}
	if _, err := models.RegisterConfigurableProviders(c, []llm.ConfigurableProvider{entry}); err != nil {
		return err
	}
	_, err = models.RegisterAdapter(c, []string{Provider}, p.adapter())
	return err
}, cordis.Inject(llm.Key, home.Key))

// UsedElsewhere reports whether the credential ref may be that of another server,
// because this provider is pointed at one and sends it there.
func UsedElsewhere(c *cordis.Context, ref string) bool {
	store, ok := settings.Key.Lookup(c)
	if !ok {
		return ref == DefaultKeyName // the row's config cannot be seen
	}
	config, _ := cordis.DecodeConfig[Config](store.Get(row)) // it was validated
	return ref == cmp.Or(config.APIKeyEnv, DefaultKeyName) && !strings.HasPrefix(baseURL(c, config)+"/", publicBaseURL+"/")
}

// baseURL reads only the inherited environment, never a .env file.
func baseURL(c *cordis.Context, config Config) string {
	return cmp.Or(config.BaseURL, home.Key.Get(c).Env["DEEPSEEK_BASE_URL"], publicBaseURL)
}

type provider struct {
	c      *cordis.Context
	config *settings.View[Config]
	client *endpoint.Client
}

func (p *provider) adapter() llm.Adapter {
	return llm.Adapter{
		Verbatim: true,
		Stream:   p.stream,
		ProviderInfo: func(cordis.Inline, string) (llm.ProviderInfo, error) {
			return llm.ProviderInfo{Name: "DeepSeek"}, nil
		},
		ListModels: func(context.Context, string) (models []llm.ModelInfo, _ error) {
			config := p.config.Get()
			for _, model := range config.catalog() {
				models = append(models, config.describe(model.ID))
			}
			return models, nil
		},
		ResolveModel: func(_ context.Context, _, model string) (llm.ModelInfo, error) {
			config := p.config.Get()
			return config.describe(model), nil
		},
		ProviderRetryPolicy: func(cordis.Inline, string) (*llm.RetryPolicy, error) {
			policy, err := p.config.Get().RetryPolicy.Resolve()
			return &policy, err
		},
	}
}

// stream takes the address and the key's name from one reading of the settings,
// so that a change never sends one server's key to another.
func (p *provider) stream(ctx context.Context, request llm.Request) llm.Stream {
	config := p.config.Get()
	native := config.native(request.Model)
	to := endpoint.Endpoint{
		BaseURL: baseURL(p.c, config),
		Format:  chat.Format{DeepSeek: native},
		IdleMs:  config.StreamIdleTimeoutMs,
	}
	err := endpoint.CheckURL(to.BaseURL)
	if err != nil {
		return endpoint.Failed(llm.Failf(llm.CodeInvalidRequest, "DEEPSEEK_BASE_URL %v", err))
	}
	if to.Key, err = endpoint.FindKey(ctx, p.c, cmp.Or(config.APIKeyEnv, DefaultKeyName)); err != nil {
		return endpoint.Failed(err)
	}
	if config.Protocol == "messages" {
		to.Format = messages.Format{Thinking: messages.DeepSeek} // its cache needs no breakpoints
		if strings.TrimRight(to.BaseURL, "/") == publicBaseURL {
			to.BaseURL = publicBaseURL + "/anthropic"
		}
	}
	if config.describe(request.Model).Sees() {
		to.Pixels = imagePixels
	}
	if request.Purpose == "session-title" && native {
		request.ReasoningEffort = llm.EffortOff // a title's few tokens would all go on reasoning
	}
	return p.client.Stream(ctx, to, request)
}
