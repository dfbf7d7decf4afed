package modelchoice

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/llm"
	"dsh.local/runtime/cordis"
)

const usage = "[list [provider] | [provider/]model [effort] | effort <level>] [--save]"

// listed is how many models of each provider a list of them all shows.
const listed = 12

// Command adds /model, which shows, lists and switches models.
var Command = cordis.Define("command-model", func(c *cordis.Context, _ cordis.NoConfig) error {
	m := command{c, llm.Key.Get(c)}
	_, err := commands.Key.Get(c).Register(c, &commands.Command{
		Descriptor: commands.Descriptor{Name: "model", Description: "Show, list or switch the model and its effort", Input: &commands.Input{Hint: usage}},
		Yields:     true,
		Handler: func(ctx context.Context, in commands.Invocation) (commands.Result, error) {
			text, err := m.run(ctx, in.Agent, strings.Fields(in.RawInput))
			if err != nil {
				return commands.Failure(cordis.Message(err)), nil
			}
			return commands.Success(text), nil
		},
	})
	return err
}, cordis.Inject(commands.Key, llm.Key))

type command struct {
	c      *cordis.Context
	models llm.Service
}

func (m command) run(ctx context.Context, a agent.Agent, words []string) (string, error) {
	if a == nil {
		return "", errors.New("/model needs a session")
	}
	save := slices.Contains(words, "--save")
	words = slices.DeleteFunc(words, func(word string) bool { return word == "--save" })
	isFlag := func(word string) bool { return strings.HasPrefix(word, "-") }
	choice := a.Options().Selection()
	switch {
	case len(words) > 2, slices.ContainsFunc(words, isFlag), slices.Equal(words, []string{"effort"}):
		return "", errors.New("usage: /model " + usage)
	case len(words) == 0 && !save:
		return m.show(ctx, choice)
	case len(words) == 0:
	case words[0] == "list":
		return m.list(ctx, choice, words[1:]), nil
	case words[0] == "effort":
		choice.ReasoningEffort = words[1]
	default:
		provider, model := llm.SplitModel(words[0])
		choice = agent.Selection{Provider: cmp.Or(provider, choice.Provider), Model: model, ReasoningEffort: strings.Join(words[1:], "")}
	}
	return m.choose(ctx, a, choice, save)
}

func (m command) show(ctx context.Context, choice agent.Selection) (string, error) {
	info, err := m.models.ResolveModelInfo(ctx, choice.Provider, choice.Model)
	if err != nil {
		return "", err
	}
	text := "Model: " + choice.Provider + "/" + choice.Model
	if info.Reasoning != nil {
		var efforts []string
		for _, effort := range info.Reasoning.Efforts {
			efforts = append(efforts, effort.ID)
		}
		text += fmt.Sprintf("\nEffort: %s (it takes %s)", cmp.Or(choice.ReasoningEffort, info.Reasoning.DefaultEffort, "the server's default"), strings.Join(efforts, ", "))
	}
	return text, nil
}

func (m command) choose(ctx context.Context, a agent.Agent, choice agent.Selection, save bool) (string, error) {
	config := llm.CallConfig{Provider: choice.Provider, Model: choice.Model, ReasoningEffort: choice.ReasoningEffort}
	if _, err := m.models.ResolveCallConfig(ctx, config); err != nil {
		return "", err
	}
	scope := "This session uses it from its next step."
	if save {
		defaults, ok := agent.DefaultModelKey.Lookup(m.c)
		if !ok {
			return "", errors.New("no plugin keeps a default model")
		}
		if err := defaults.SaveSelection(ctx, choice); err != nil {
			return "", err
		}
		scope = "Saved as the default."
	}
	if err := agent.Choose(ctx, a, choice); err != nil {
		return "", err
	}
	text, err := m.show(ctx, a.Options().Selection())
	return text + "\n" + scope, err
}

// list asks the providers at once, since each may ask its server.
func (m command) list(ctx context.Context, choice agent.Selection, providers []string) string {
	brief := len(providers) == 0
	if brief {
		for _, provider := range m.models.ListProviders(ctx) {
			providers = append(providers, provider.ID)
		}
	}
	parts := make([]string, len(providers))
	var asking sync.WaitGroup
	for i, provider := range providers {
		asking.Go(func() { parts[i] = m.listOne(ctx, choice, provider, brief) })
	}
	asking.Wait()
	return strings.Join(parts, "\n")
}

func (m command) listOne(ctx context.Context, choice agent.Selection, provider string, brief bool) string {
	models, err := m.models.ListModels(ctx, provider)
	if err != nil {
		return "  " + provider + ": " + cordis.Message(err)
	}
	if len(models) == 0 {
		return "  " + provider + " lists no models"
	}
	var lines []string
	for i, model := range models {
		if brief && i == listed {
			lines = append(lines, fmt.Sprintf("  and %d more: /model list %s", len(models)-i, provider))
			break
		}
		mark := "  "
		if provider == choice.Provider && model.ID == choice.Model {
			mark = "* "
		}
		lines = append(lines, mark+provider+"/"+model.ID)
	}
	return strings.Join(lines, "\n")
}
