package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/credentials"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/providers"
	"dsh.local/profiles/host"
)

const (
	trialTokens = 16 // some servers refuse a smaller limit
	trialLimit  = 20 * time.Second
)

// checkCredentials looks for the default model's key and, unless offline, tries it.
func checkCredentials(ctx context.Context, h *host.Host, offline bool) (string, error) {
	store, ok := credentials.Key.Lookup(h.Root)
	if !ok {
		return "", errors.New("no row provides credentials")
	}
	defaults, ok := agent.DefaultModelKey.Lookup(h.Root)
	if !ok {
		return "", errors.New("no row chooses a default model")
	}
	model := defaults.CurrentSelection(ctx)
	found := "no key is named"
	if ref := providers.KeyName(ctx, h.Root, model.Provider); ref != "" {
		info, err := store.Describe(ctx, ref)
		if err != nil {
			return "", err
		} else if !info.Configured {
			return "", fmt.Errorf("no API key: set %s in the environment, or in %s", ref, h.Launch.Path(".env"))
		}
		found = fmt.Sprintf("%s is set (%s)", ref, info.Source)
	}
	found += fmt.Sprintf(" for %s/%s", model.Provider, model.Model)
	if offline {
		return found + "; it was not tried", nil
	}
	if err := try(ctx, h, model); err != nil {
		return "", fmt.Errorf("%s, but a test request failed: %s", found, h.Log.Redact(err.Error()))
	}
	return found + "; its server answered a one-word test request", nil
}

// try makes one request as a turn would, so the key goes to no other server. A
// list of models would cost nothing, but many servers give theirs to anyone.
func try(ctx context.Context, h *host.Host, model agent.Selection) error {
	models, ok := llm.Key.Lookup(h.Root)
	if !ok {
		return errors.New("no row provides models")
	}
	ctx, cancel := context.WithTimeout(ctx, trialLimit)
	defer cancel()
	var answer llm.Assembler
	for chunk, err := range models.Stream(ctx, llm.Request{
		CallConfig: llm.CallConfig{Provider: model.Provider, Model: model.Model, MaxTokens: trialTokens},
		Messages:   []*llm.Message{llm.UserText("Hello")},
	}) {
		if err != nil {
			return err
		}
		answer.Push(chunk)
	}
	switch failure := answer.Finish().Failure; {
	case failure == nil, failure.Code == llm.CodeEmptyResponse: // so few tokens may all go on thinking
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("no answer within %s", trialLimit)
	default:
		return failure
	}
}
