// Package modelchoice lets the user choose a model: a default that the settings
// keep, and the command /model for one session.
package modelchoice

import (
	"context"
	"errors"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/settings"
	"dsh.local/runtime/cordis"
)

const namespace = "agent-default-model"

// Default provides [agent.DefaultModelKey]: its config, with the settings over it.
var Default = cordis.Define(namespace, func(c *cordis.Context, config agent.Selection) error {
	view, err := settings.Section(c, namespace, config)
	if err != nil {
		return err
	}
	return agent.DefaultModelKey.Provide(c, &service{c, view})
})

type service struct {
	c    *cordis.Context
	view *settings.View[agent.Selection]
}

func (s *service) CurrentSelection(cordis.Inline) agent.Selection { return s.view.Get() }

func (s *service) SaveSelection(ctx context.Context, selection agent.Selection) error {
	store, ok := settings.Key.Lookup(s.c)
	if !ok {
		return errors.New("the default model cannot be saved: no plugin keeps settings")
	}
	section := map[string]any{"provider": selection.Provider, "model": selection.Model}
	if selection.ReasoningEffort != "" {
		section["reasoningEffort"] = selection.ReasoningEffort
	}
	return store.Replace(ctx, namespace, section, nil)
}
