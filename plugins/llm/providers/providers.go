// Package providers serves the providers that the settings name, and presets for
// well-known ones. It stands for upstream's row llm-pi-ai.
package providers

import (
	"cmp"
	"context"

	"dsh.local/plugins/credentials"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/endpoint"
	"dsh.local/plugins/settings"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

const section = "llm-pi-ai"

// Plugin serves the providers and provides [Key]. Settings and keys apply live.
var Plugin = cordis.Define(section, func(c *cordis.Context, config Config) error {
	view, err := settings.Section(c, section, config)
	if err != nil {
		return err
	}
	s := &service{c: c, base: config, config: view, client: endpoint.NewClient(c)}
	models := llm.Key.Get(c)
	if s.routes, err = models.RegisterAdapter(c, view.Get().ids(), s.adapter()); err != nil {
		return err
	}
	if s.directory, err = models.RegisterConfigurableProviders(c, entries(view.Get())); err != nil {
		return err
	}
	if _, err = models.RegisterModelDiscovery(c, section, s.discover); err != nil {
		return err
	}
	view.Watch(s.publish)
	s.publish(c) // the settings may have arrived since
	credentials.ReferenceUpdated.On(c, func(ctx context.Context, _ string) { s.publish(ctx) })
	c.Mount(cordis.Define(section+" keys", func(inner *cordis.Context, _ cordis.NoConfig) error {
		s.publish(inner) // stored keys can be seen from now on
		return nil
	}, cordis.Inject(credentials.Key)), nil)
	return Key.Provide(c, s)
}, cordis.Inject(llm.Key, home.Key))

type service struct {
	c         *cordis.Context
	base      Config // the row's, under the settings
	config    *settings.View[Config]
	client    *endpoint.Client
	routes    *llm.Registration[string]
	directory *llm.Registration[llm.ConfigurableProvider]
}

// publish brings the registrations up to date. It goes round again if the
// settings changed meanwhile, so that the last of two at once is not stale.
func (s *service) publish(ctx cordis.Inline) {
	for done := false; !done; {
		version, config := s.config.Version(), s.config.Get()
		if err := cmp.Or(s.routes.Replace(ctx, config.ids()), s.directory.Replace(ctx, entries(config))); err != nil && s.c.Live() {
			s.c.Logger().Warn("the model providers could not be updated", "error", err)
		}
		done = version == s.config.Version()
	}
}

func entries(config Config) (all []llm.ConfigurableProvider) {
	for _, id := range config.ids() {
		all = append(all, llm.ConfigurableProvider{
			Provider: id, DisplayName: config.profile(id).DisplayName, SettingsNs: section, SettingsPath: []string{"providers", id},
		})
	}
	return all
}

func (s *service) adapter() llm.Adapter {
	return llm.Adapter{
		Verbatim: true,
		Yields:   true,
		Stream:   s.stream,
		ProviderInfo: func(ctx cordis.Inline, id string) (llm.ProviderInfo, error) {
			config := s.config.Get()
			p := config.profile(id)
			_, configured := config.Providers[id]
			return llm.ProviderInfo{Name: p.DisplayName, Unlisted: !configured && !s.hasKey(ctx, p)}, nil
		},
		ListModels: s.listModels,
		ResolveModel: func(_ context.Context, id, model string) (llm.ModelInfo, error) {
			p := s.config.Get().profile(id)
			return p.describe(p.model(model)), p.problem(id)
		},
		ProviderRetryPolicy: func(_ cordis.Inline, id string) (*llm.RetryPolicy, error) {
			policy, err := s.config.Get().Providers[id].RetryPolicy.Resolve()
			return &policy, err
		},
	}
}

func (s *service) hasKey(ctx context.Context, p Profile) bool {
	if p.APIKeyEnv == "" {
		return false
	}
	_, err := endpoint.FindKey(ctx, s.c, p.APIKeyEnv)
	return err == nil
}

// reach takes the address and the key's name from one profile, so that a change
// of the settings never sends one server's key to another.
func (s *service) reach(ctx context.Context, id string, p Profile, m Model) (to endpoint.Endpoint, err error) {
	if to, err = p.endpoint(m), p.problem(id); err == nil && p.APIKeyEnv != "" {
		to.Key, err = endpoint.FindKey(ctx, s.c, p.APIKeyEnv)
	}
	return to, err
}

func (s *service) stream(ctx context.Context, request llm.Request) llm.Stream {
	p := s.config.Get().profile(request.Provider)
	m := p.model(request.Model)
	to, err := s.reach(ctx, request.Provider, p, m)
	if err != nil {
		return endpoint.Failed(err)
	}
	request.ReasoningEffort = m.spell(request.ReasoningEffort)
	return s.client.Stream(ctx, to, request)
}

// listModels asks the server only if the settings list none.
func (s *service) listModels(ctx context.Context, id string) (models []llm.ModelInfo, err error) {
	p := s.config.Get().profile(id)
	for _, m := range p.Models {
		models = append(models, p.describe(p.model(m.ID)))
	}
	if models != nil {
		return models, nil
	}
	found, err := s.discover(ctx, llm.DiscoveryRequest{Provider: id})
	for _, entry := range found {
		m := p.model(entry.ID)
		m.Name = cmp.Or(m.Name, entry.Name)
		models = append(models, p.describe(m))
	}
	return models, err
}

// discover uses a stored key, and stored headers, only at their own address.
func (s *service) discover(ctx context.Context, request llm.DiscoveryRequest) ([]llm.DiscoveredModel, error) {
	p := s.config.Get().profile(request.Provider)
	if request.BaseURL != "" && !p.isAt(request.BaseURL) {
		p = Profile{API: p.API, BaseURL: request.BaseURL, DefaultInput: p.DefaultInput}
	}
	if p.API = cmp.Or(request.API, p.API); request.APIKey != "" {
		p.APIKeyEnv = ""
	}
	at, err := s.reach(ctx, request.Provider, p, Model{})
	if err == nil && request.APIKey != "" {
		at.Key.Value, err = llm.UsableKey(request.APIKey, "that was given")
	}
	if err != nil {
		return nil, err
	}
	return s.client.Models(ctx, at)
}
