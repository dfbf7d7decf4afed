package loop

import (
	"cmp"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
)

// choice is how an agent's model is chosen. The agent's lock guards it.
type choice struct {
	asked agent.Options

	// What the listeners of [agent.Request] chose stands for as long as the
	// options that they were given do.
	carried *llm.CallConfig
	basis   agent.Options
}

// overlay fills in options from a fallback. An effort goes with its model.
func overlay(options agent.Options, fallback agent.Selection) agent.Options {
	options.Provider, options.Model = cmp.Or(options.Provider, fallback.Provider), cmp.Or(options.Model, fallback.Model)
	if options.Provider == fallback.Provider && options.Model == fallback.Model {
		options.ReasoningEffort = cmp.Or(options.ReasoningEffort, fallback.ReasoningEffort)
	}
	return options
}

// proposal returns the config for the next request, and the options behind it.
func (a *runner) proposal() (llm.CallConfig, agent.Options) {
	var fallback agent.Selection
	fallback.Defaults()
	if chosen, ok := agent.DefaultModelKey.Lookup(a.s.c); ok {
		fallback = chosen.CurrentSelection(a.scope)
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	o := overlay(a.model.asked, fallback)
	if a.model.carried != nil && a.model.basis == o {
		return *a.model.carried, o
	}
	return llm.CallConfig{Provider: o.Provider, Model: o.Model, ReasoningEffort: o.ReasoningEffort, MaxTokens: o.MaxTokens}, o
}

func (a *runner) carry(config llm.CallConfig, basis agent.Options) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.model.carried, a.model.basis = &config, basis
}

func (a *runner) Options() agent.Options {
	config, _ := a.proposal()
	return agent.Options{Provider: config.Provider, Model: config.Model, ReasoningEffort: config.ReasoningEffort, MaxTokens: config.MaxTokens}
}

func (a *runner) SelectModel(s agent.Selection) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.model = choice{asked: agent.Options{Provider: s.Provider, Model: s.Model, ReasoningEffort: s.ReasoningEffort, MaxTokens: a.model.asked.MaxTokens}}
}

// recallModel takes up the model that the session was left with, unless the agent
// was asked to use another. The default might send a private history elsewhere.
func (a *runner) recallModel() {
	chosen, ok := agent.LastModel(a.log.Records())
	a.mu.Lock()
	defer a.mu.Unlock()
	if ok {
		a.model.asked = overlay(a.model.asked, chosen)
	}
}
