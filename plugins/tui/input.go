package tui

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tui/editor"
	"dsh.local/plugins/tui/transcript"
	"dsh.local/runtime/loader/profile"
)

// submit runs a line as a command, or sends it to the model. ctx cancels a command.
func (a *app) submit(ctx context.Context, line string, queue bool) tea.Msg {
	a.revive()
	defer a.poke()
	to := a.agent()
	switch result, err := headless.Command(ctx, a.c, to, line, localNames()...); {
	case !to.Ctx().Live() && (result != nil || err != nil): // the command has reloaded the agents
		a.revive()
		return transcript.Notice{Text: "The agent was restarted."}
	case err != nil || result != nil && result.Kind == commands.KindError:
		return returned{line, err}
	case result != nil:
		return nil
	}
	deliver := to.Followup
	if !queue && to.Status() == agent.Running {
		deliver = to.Steer
	}
	if err := deliver(a.ctx, llm.UserText(line)); err != nil {
		return returned{line, err}
	}
	return nil
}

// interrupt ends the running turn. What plugins have queued stays.
func (a *app) interrupt() tea.Msg {
	of := a.agent()
	unsent := a.withdraw(of)
	of.Cancel(a.ctx, session.CancelCause{Kind: "user"}, agent.CancelOptions{KeepInbox: true})
	return returned{text: unsent}
}

// recall takes the user's messages back from the inbox.
func (a *app) recall() tea.Msg { return returned{text: a.withdraw(a.agent())} }

func (a *app) withdraw(of agent.Agent) string {
	var texts []string
	for _, m := range typed(slices.Concat(of.Inbox().NextStep(), of.Inbox().NextTurn())) {
		if of.Inbox().Remove(a.ctx, m.ID) {
			texts = append(texts, typedText(m))
		}
	}
	return strings.Join(texts, "\n")
}

// typed returns the user's own among messages.
func typed(messages []*llm.Message) []*llm.Message {
	return slices.DeleteFunc(slices.Clone(messages), func(m *llm.Message) bool { return m.Source.Kind() != "user" })
}

// typedText returns what the user typed to send m.
func typedText(m *llm.Message) string {
	if skill := m.Source.Get("skill"); skill != "" && len(m.Content) > 0 {
		return "/skill " + skill + " " + m.Content[0].Text
	}
	return transcript.TextOf(m.Content)
}

// history returns where input is remembered. It is not if sessions are not.
func (a *app) history() (editor.HistoryFile, bool) {
	_, stores := session.PersistenceKey.Lookup(a.c)
	path := filepath.Join(profile.NativeDir(a.launch.Home), "terminal-history.jsonl")
	return editor.HistoryFile{Path: path, Folder: a.launch.Cwd}, stores && a.launch.Home != ""
}

// earlier is the input of earlier runs.
type earlier []string

func (a *app) loadHistory() tea.Msg {
	file, ok := a.history()
	if !ok {
		return nil
	}
	entries, err := file.Load()
	if err != nil {
		return fmt.Errorf("the input history cannot be read: %w", err)
	}
	return earlier(entries)
}

func (a *app) remember(text string) tea.Msg {
	if file, ok := a.history(); ok && !a.private(text) {
		if err := file.Append(text); err != nil {
			return fmt.Errorf("the input history was not saved: %w", err)
		}
	}
	return nil
}

// private reports whether line is a command that keeps its input out of the log,
// as one that takes a password does.
func (a *app) private(line string) bool {
	name, _, isCommand := commands.Parse(line)
	service, ok := commands.Key.Lookup(a.c)
	if !isCommand || !ok {
		return false
	}
	command := service.Find(a.agent(), name)
	return command != nil && command.RecordInput != nil && !*command.RecordInput
}
