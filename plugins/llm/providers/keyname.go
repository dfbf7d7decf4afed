package providers

import (
	"cmp"
	"context"
	"slices"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/deepseek"
	"dsh.local/plugins/settings"
	"dsh.local/runtime/cordis"
)

// KeyName returns the name of the credential that a provider uses, whichever
// plugin serves it, or "" if its settings do not say.
func KeyName(ctx context.Context, c *cordis.Context, provider string) (ref string) {
	if provider == deepseek.Provider {
		ref = deepseek.DefaultKeyName
	}
	if presets, ok := Key.Lookup(c); ok {
		entries, _ := presets.List(ctx) // without them, the settings may still say
		if i := slices.IndexFunc(entries, func(e Entry) bool { return e.ID == provider }); i >= 0 {
			ref = entries[i].APIKeyEnv
		}
	}
	models, hasModels := llm.Key.Lookup(c)
	store, hasSettings := settings.Key.Lookup(c)
	if !hasModels || !hasSettings {
		return ref
	}
	for _, entry := range models.ListConfigurableProviders(ctx) {
		if entry.Provider == provider {
			return cmp.Or(entry.Setting(store.Get(entry.SettingsNs), "apiKeyEnv"), ref)
		}
	}
	return ref
}
