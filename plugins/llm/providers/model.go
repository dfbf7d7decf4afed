package providers

import (
	"cmp"
	"slices"
	"strings"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/chat"
	"dsh.local/plugins/llm/endpoint"
	"dsh.local/plugins/llm/history"
	"dsh.local/plugins/llm/messages"
)

// problem says why the provider id cannot be used, or returns nil.
func (p Profile) problem(id string) error {
	switch {
	case p.BaseURL == "":
		return llm.Failf(llm.CodeInvalidRequest, "the provider %q has no preset, so it needs a baseURL under %s in the settings", id, section)
	case p.API != ChatAPI && p.API != MessagesAPI:
		return llm.Failf(llm.CodeInvalidRequest, "the provider %q has the api %q; dsh speaks %s and %s", id, p.API, ChatAPI, MessagesAPI)
	}
	return nil
}

func (p Profile) model(id string) Model {
	m := p.ModelOverrides[id]
	if i := slices.IndexFunc(p.Models, func(m Model) bool { return m.ID == id }); i >= 0 {
		m = p.Models[i]
	}
	m.ID, m.Compat = id, m.Compat.over(p.Compat)
	return m
}

func (p Profile) describe(m Model) llm.ModelInfo {
	info := llm.ModelInfo{
		ID: m.ID, Name: m.Name, InputModalities: firstList(m.Input, p.DefaultInput),
		Context:          &llm.ModelContext{ContextWindow: cmp.Or(m.ContextWindow, p.DefaultContextWindow)},
		DefaultMaxTokens: cmp.Or(m.MaxTokens, p.DefaultMaxTokens),
	}
	if p.API == MessagesAPI {
		info.DefaultMaxTokens = cmp.Or(info.DefaultMaxTokens, messages.DefaultMaxTokens)
	}
	if efforts := p.efforts(m); len(efforts) > 0 {
		info.Reasoning = &llm.Reasoning{Efforts: llm.Efforts(efforts...)}
		if slices.Contains(efforts, p.Reasoning) {
			info.Reasoning.DefaultEffort = p.Reasoning
		}
	}
	return info
}

func (p Profile) efforts(m Model) []string {
	spellings, _ := m.spellings() // it was validated
	format, isMessages := p.format(m).(messages.Format)
	return slices.DeleteFunc(llm.AllEfforts(), func(effort string) bool {
		switch _, listed := spellings[effort]; {
		case spellings != nil:
			return !listed
		case isMessages && format.Thinking == messages.Budgeted:
			return effort == "xhigh" || effort == "max"
		}
		return isMessages && effort == "minimal"
	})
}

// spell returns what is sent for an effort.
func (m Model) spell(effort string) string {
	spellings, _ := m.spellings() // it was validated
	spelling, listed := spellings[effort]
	if !listed || effort == llm.EffortOff && m.Compat.ThinkingFormat == "deepseek" {
		return effort
	}
	return spelling
}

func (p Profile) format(m Model) history.Format {
	deepSeek := m.Compat.ThinkingFormat == "deepseek"
	if p.API != MessagesAPI {
		usage := m.Compat.SupportsUsageInStreaming
		return chat.Format{DeepSeek: deepSeek, CompletionTokens: m.Compat.MaxTokensField == "max_completion_tokens", NoUsage: usage != nil && !*usage}
	}
	format := messages.Format{Thinking: messages.Budgeted, CacheTTL: "5m"}
	if deepSeek {
		format.Thinking = messages.DeepSeek
	} else if *cmp.Or(m.Compat.ForceAdaptiveThinking, new(adapts(m.ID))) {
		format.Thinking = messages.Adaptive
	}
	switch p.CacheRetention {
	case "none":
		format.CacheTTL = ""
	case "long":
		format.CacheTTL = "1h"
	}
	return format
}

// adapts reports whether a model is Claude 4.6 or later. It knows the older ones,
// as that list is closed.
func adapts(id string) bool {
	id = strings.ReplaceAll(id, ".", "-") + "@" // as Vertex puts before a date
	older := []string{"claude-3", "-4@", "-4-0", "-4-1", "-4-20", "-4-5"}
	return strings.Contains(id, "claude") && !slices.ContainsFunc(older, func(mark string) bool { return strings.Contains(id, mark) })
}

// endpoint returns where m is called, less the key.
func (p Profile) endpoint(m Model) endpoint.Endpoint {
	to := endpoint.Endpoint{BaseURL: p.BaseURL, Headers: p.Headers, Format: p.format(m), IdleMs: p.StreamIdleTimeoutMs}
	if slices.Contains(firstList(m.Input, p.DefaultInput), llm.BlockImage) {
		to.Pixels = endpoint.MaxImagePixels
	}
	return to
}
