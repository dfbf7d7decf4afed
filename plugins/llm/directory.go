package llm

import (
	"context"
	"slices"

	"dsh.local/runtime/cordis"
)

// ConfigurableProvider points to the settings of a provider.
type ConfigurableProvider struct {
	Provider     string   `json:"provider"`
	DisplayName  string   `json:"displayName"`
	SettingsNs   string   `json:"settingsNs"`
	SettingsPath []string `json:"settingsPath"` // within that section
	Declared     *bool    `json:"declared,omitempty"`
}

// Setting returns the provider's text under key, given the section SettingsNs.
func (p ConfigurableProvider) Setting(section any, key string) string {
	for _, name := range slices.Concat(p.SettingsPath, []string{key}) {
		fields, _ := section.(map[string]any)
		section = fields[name]
	}
	text, _ := section.(string)
	return text
}

// Discover asks an endpoint for its models.
type Discover func(ctx context.Context, request DiscoveryRequest) ([]DiscoveredModel, error)

// DiscoveryRequest names an endpoint, by a provider or by its address.
type DiscoveryRequest struct {
	_        cordis.Signal
	Provider string `json:"provider,omitempty"`
	BaseURL  string `json:"baseURL,omitempty"`
	API      string `json:"api,omitempty"`
	APIKey   string `json:"apiKey,omitempty"`
}

// DiscoveredModel is what an endpoint says about one of its models.
type DiscoveredModel struct {
	ID            string `json:"id"`
	Name          string `json:"name,omitempty"`
	ContextWindow int    `json:"contextWindow,omitempty"`
	MaxTokens     int    `json:"maxTokens,omitempty"`
}

func (s *service) RegisterConfigurableProviders(c *cordis.Context, entries []ConfigurableProvider) (*Registration[ConfigurableProvider], error) {
	return register(c, &s.directory, entries, func(_ cordis.Inline, entry ConfigurableProvider) (string, ConfigurableProvider, error) {
		if entry.DisplayName == "" || entry.SettingsNs == "" {
			return "", entry, Failf("INVALID_DIRECTORY", "provider %q needs a displayName and a settingsNs", entry.Provider)
		}
		return entry.Provider, entry, nil
	})
}

func (s *service) ListConfigurableProviders(cordis.Inline) []ConfigurableProvider {
	return s.directory.all()
}

func (s *service) RegisterModelDiscovery(c *cordis.Context, settingsNs string, discover Discover) (*cordis.Effect, error) {
	registration, err := register(c, &s.discoveries, []string{settingsNs}, func(cordis.Inline, string) (string, Discover, error) {
		return settingsNs, discover, nil
	})
	if err != nil {
		return nil, err
	}
	return registration.Effect, nil
}

func (s *service) DiscoverModels(ctx context.Context, settingsNs string, request DiscoveryRequest) ([]DiscoveredModel, error) {
	discover, ok := s.discoveries.get(settingsNs)
	if !ok {
		return nil, Failf("NO_DISCOVERY", "no plugin discovers models for the settings section %q", settingsNs)
	}
	if request.Provider == "" && request.BaseURL == "" {
		return nil, Failf("INVALID_DISCOVERY", "give a provider or a baseURL whose models to discover")
	}
	models, err := protect(func() ([]DiscoveredModel, error) { return discover(ctx, request) })
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(slices.Clone(models), func(model DiscoveredModel) bool {
		repeated := seen[model.ID]
		seen[model.ID] = true
		return repeated
	}), err
}
