package providers

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"dsh.local/runtime/secret"
)

// presets returns the providers that need only a key. They list no models, which
// change too often; their servers are asked. Their windows err on the small side.
func presets() map[string]Profile {
	sees := []string{"text", "image"}
	return map[string]Profile{
		"anthropic": {DisplayName: "Anthropic", API: MessagesAPI, BaseURL: "https://api.anthropic.com", APIKeyEnv: "ANTHROPIC_API_KEY", DefaultContextWindow: 200_000, DefaultInput: sees},
		"openai": {
			DisplayName: "OpenAI", BaseURL: "https://api.openai.com/v1", APIKeyEnv: "OPENAI_API_KEY", DefaultContextWindow: 128_000, DefaultInput: sees,
			Compat: Compat{MaxTokensField: "max_completion_tokens"},
		},
		"xai":        {DisplayName: "xAI", BaseURL: "https://api.x.ai/v1", APIKeyEnv: "XAI_API_KEY", DefaultContextWindow: 128_000},
		"openrouter": {DisplayName: "OpenRouter", BaseURL: "https://openrouter.ai/api/v1", APIKeyEnv: "OPENROUTER_API_KEY", DefaultContextWindow: 128_000},
		"ollama":     {DisplayName: "Ollama", BaseURL: "http://127.0.0.1:11434/v1", DefaultContextWindow: 32_768},
	}
}

const defaultContextWindow = 262_144

// ids returns the names of the presets and of the configured providers.
func (c Config) ids() []string {
	all := presets()
	maps.Copy(all, c.Providers)
	return slices.Sorted(maps.Keys(all))
}

// profile returns a provider with its preset filled in. A preset's key goes only
// to the preset's address; another address must name the key that it is to get.
func (c Config) profile(id string) Profile {
	p, preset := c.Providers[id], presets()[id]
	if p.BaseURL = cmp.Or(p.BaseURL, preset.BaseURL); sameURL(p.BaseURL, preset.BaseURL) {
		p.APIKeyEnv = cmp.Or(p.APIKeyEnv, preset.APIKeyEnv)
	}
	p.DisplayName = cmp.Or(p.DisplayName, preset.DisplayName, id)
	p.API = cmp.Or(p.API, preset.API, ChatAPI)
	p.Compat = p.Compat.over(preset.Compat)
	p.DefaultContextWindow = cmp.Or(p.DefaultContextWindow, preset.DefaultContextWindow, defaultContextWindow)
	p.DefaultInput = firstList(p.DefaultInput, preset.DefaultInput, []string{"text"})
	return p
}

// isAt reports whether address is the provider's, also as an [Entry] shows it.
func (p Profile) isAt(address string) bool {
	return sameURL(address, p.BaseURL) || sameURL(address, secret.Hide("", p.BaseURL))
}

func sameURL(a, b string) bool { return strings.TrimRight(a, "/") == strings.TrimRight(b, "/") }

func firstList(lists ...[]string) []string {
	return lists[slices.IndexFunc(lists, func(list []string) bool { return len(list) > 0 })]
}
