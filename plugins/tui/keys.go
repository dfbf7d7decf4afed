package tui

import (
	"context"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"dsh.local/plugins/tui/editor"
	"dsh.local/runtime/textfile"
)

// pasted is the code of a key that stands for a paste.
const pasted rune = -1

// nameOf returns the name of a key, or "" for a paste, which may well read "enter".
func nameOf(key tea.KeyPressMsg) string {
	if key.Code == pasted {
		return ""
	}
	return key.String()
}

// edit gives a key to a text field, and reports whether that used it.
func edit(field *editor.Editor, key tea.KeyPressMsg) bool {
	if key.Text == "" {
		return field.Press(nameOf(key))
	}
	field.Insert(key.Text)
	return true
}

// press gives a key to what has the focus: a card, a panel, or the editor.
func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name, quitting := nameOf(key), m.quitting
	m.keys, m.quitting = m.keys+1, false
	card := m.card()
	switch {
	case len(m.editor.Text())+len(key.Text) > textfile.Limit && key.Text != "" && card == nil:
		return post(fmt.Errorf("a message has at most %d MiB, so that was not added; save it in a file, and name that", textfile.Limit>>20))
	case name == "ctrl+z":
		return tea.Suspend
	case name == "ctrl+l":
		return tea.ClearScreen
	case name == "ctrl+o":
		m.look.Open = !m.look.Open
		return nil
	case name == "ctrl+c" && (card != nil || m.panel != nil):
		key = tea.KeyPressMsg{Code: tea.KeyEscape}
	}

	switch {
	case card != nil:
		cmd, done := card.panel.press(key)
		if done {
			return tea.Batch(cmd, m.updateCards(withdrawn{card}))
		}
		return cmd
	case m.panel != nil:
		cmd, done := m.panel.press(key)
		if done {
			m.panel = nil
		}
		return cmd
	}
	if cmd, used := m.completer.press(m, name); used {
		return cmd
	}
	return tea.Batch(m.compose(key, quitting), m.completer.refresh(m))
}

// compose handles a key while the editor has the focus.
func (m *model) compose(key tea.KeyPressMsg, quitting bool) tea.Cmd {
	text, busy := m.editor.Text(), m.state.running || m.jobs > 0
	switch name := nameOf(key); {
	case name == "enter" && strings.HasSuffix(m.editor.Before(), `\`):
		m.editor.Replace(1, "\n")
	case name == "enter", name == "tab" && m.state.running:
		if strings.TrimSpace(text) != "" {
			m.editor.Set("")
			return m.submit(text, name == "tab")
		}
	case name == "esc", name == "ctrl+c" && busy:
		return m.interrupt()
	case name == "ctrl+c" && text != "":
		m.editor.Clear()
	case name == "ctrl+c" && quitting, name == "ctrl+d" && text == "":
		return tea.Quit
	case name == "ctrl+c":
		m.quitting = true
	case name == "shift+tab":
		return m.togglePlan()

	case name == "pgup":
		m.transcript.Page(-1)
	case name == "pgdown":
		m.transcript.Page(1)
	case name == "ctrl+home":
		m.transcript.Home()
	case name == "ctrl+end":
		m.transcript.End()

	case edit(&m.editor, key):
	case name == "up" && text == "" && len(m.state.steering)+len(m.state.queued) > 0:
		return m.do(m.app.recall)
	case name == "up", name == "ctrl+p":
		m.history.Step(&m.editor, 1)
		m.completer.dismiss(m.editor.Before())
	case name == "down", name == "ctrl+n":
		m.history.Step(&m.editor, -1)
		m.completer.dismiss(m.editor.Before())
	}
	return nil
}

// submit acts on what the user has typed. In a turn, that steers it or is queued.
func (m *model) submit(text string, queue bool) tea.Cmd {
	m.history.Add(text)
	m.transcript.End()
	remember := m.do(func() tea.Msg { return m.app.remember(text) })
	if cmd, local := m.runLocal(text); local {
		return tea.Batch(remember, cmd)
	}
	return tea.Batch(remember, m.deliver(text, queue))
}

func (m *model) deliver(text string, queue bool) tea.Cmd {
	ctx := m.jobsCtx
	return m.do(func() tea.Msg { return m.app.submit(ctx, text, queue) })
}

// interrupt cancels the command or the turn that is running.
func (m *model) interrupt() tea.Cmd {
	m.stopJobs()
	m.jobsCtx, m.stopJobs = context.WithCancel(m.app.ctx)
	m.transcript.End()
	if m.jobs == 0 {
		return m.do(m.app.interrupt)
	}
	// A slow job must not hold it up, and one that starts a turn must not outlast it.
	return tea.Batch(m.app.whenReady(m.app.interrupt), m.do(m.app.interrupt))
}

func (m *model) togglePlan() tea.Cmd {
	switch {
	case !m.offered("plan"):
		return nil
	case m.state.planning:
		return m.deliver("/plan off", false)
	}
	return m.deliver("/plan", false)
}
