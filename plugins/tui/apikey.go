package tui

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"dsh.local/plugins/credentials"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/providers"
	"dsh.local/plugins/tui/editor"
	"dsh.local/plugins/tui/paint"
	"dsh.local/plugins/tui/transcript"
)

// keyReady says that the model has a key, or that the user will do without.
type keyReady struct{}

// checkKey asks for the key of the model's provider, if that has none.
func (a *app) checkKey() tea.Msg {
	store, ok := credentials.Key.Lookup(a.c)
	if name := providers.KeyName(a.ctx, a.c, a.agent().Options().Provider); ok && name != "" {
		if info, err := store.Describe(a.ctx, name); err == nil && !info.Configured && info.Writable {
			return a.askKey()
		}
	}
	return keyReady{}
}

func (a *app) askKey() tea.Msg {
	store, err := headless.Need(a.c, credentials.Key)
	if err != nil {
		return err
	}
	model := a.agent().Options()
	name := providers.KeyName(a.ctx, a.c, model.Provider)
	if name == "" {
		return fmt.Errorf("the provider %s does not say which key it uses", model.Provider)
	}
	return &keyForm{name: name, model: model.Model, store: func(key string) tea.Msg {
		if err := store.Set(a.ctx, name, key); err != nil {
			return fmt.Errorf("the key was not stored: %w", err)
		}
		a.send(transcript.Notice{Level: transcript.Success, Text: "Stored " + name + "."})
		return keyReady{}
	}}
}

// keyForm takes a key without showing it. The key reaches neither the input
// history nor the session.
type keyForm struct {
	name, model string
	store       func(key string) tea.Msg

	field   editor.Editor
	problem error
}

func (f *keyForm) press(key tea.KeyPressMsg) (tea.Cmd, bool) {
	switch nameOf(key) {
	case "esc":
		return post(keyReady{}), true
	case "enter":
		usable, err := llm.UsableKey(f.field.Text(), f.name)
		if f.problem = err; err == nil {
			return inTurn(func() tea.Msg { return f.store(usable) }), true
		}
	default:
		edit(&f.field, key)
		f.problem = nil
	}
	return nil, false
}

func (f *keyForm) view(look transcript.Look, _ int) ([]string, *tea.Cursor) {
	lines := slices.Concat(
		paint.Bold.Wrap("Paste your API key for "+f.model, look.Width),
		look.Muted.Wrap("It is stored as "+f.name+" in the dsh home, in a file that only you can read.", look.Width),
		[]string{""})
	dots := func(text string) int { return max(min(utf8.RuneCountInString(text), look.Width-3), 0) }
	cursor := tea.NewCursor(2+dots(f.field.Before()), len(lines))
	lines = append(lines, look.Accent.Line("❯ ")+strings.Repeat("•", dots(f.field.Text())))
	if f.problem != nil {
		lines = append(lines, look.Bad.Wrap(f.problem.Error(), look.Width)...)
	}
	return slices.Concat(lines, []string{""}, hints(look, "enter", "store", "esc", "not now")), cursor
}
