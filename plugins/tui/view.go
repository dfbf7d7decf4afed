package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/tokens"
	"dsh.local/plugins/tui/paint"
	"dsh.local/plugins/tui/transcript"
)

const (
	spinnerStep   = 100 * time.Millisecond
	editorHeight  = 10 // at most
	pendingHeight = 3  // of each queue, at most
)

// View stacks the transcript, what is going on, the editor or a panel, and the
// status line.
func (m *model) View() tea.View {
	view := tea.View{AltScreen: true}
	if m.config.Mouse {
		view.MouseMode = tea.MouseModeCellMotion
	}
	if m.height == 0 {
		return view
	}
	above := slices.Concat([]string{""}, m.activity(), m.pending("steering", m.state.steering), m.pending("queued", m.state.queued))
	above = append(above, m.completer.view(m.look, m.height/2)...)
	box, cursor := m.focus()
	if len(m.cards) > 0 && m.card() == nil { // the user sees it before it can be answered
		waiting, _ := m.box(m.cards[0].panel, m.height-len(box)-len(above)-3, false)
		above = append(above, waiting...)
	}

	room := m.height - len(above) - len(box) - 1
	lines := m.transcript.View(m.look, max(room, 0))
	lines = slices.Concat(lines, make([]string, max(room-len(lines), 0)), above)
	if m.transcript.Scrolled() && room >= 0 {
		lines[room] = m.look.Accent.Line("  ↓ more below · pgdn, or ctrl+end")
	}
	top := len(lines)
	lines = append(append(lines, box...), m.status())

	excess := len(lines) - m.height // in a very low window, the top gives way
	lines = lines[excess:]
	for i := max(room, 0); i < len(lines); i++ {
		lines[i] = paint.Clip(lines[i], m.look.Width)
	}
	if cursor != nil {
		view.Cursor = tea.NewCursor(cursor.X+paint.BoxMargin/2, max(cursor.Y+top+1-excess, 0))
		view.Cursor.Shape = tea.CursorBar
	}
	view.SetContent(strings.Join(lines, "\n"))
	return view
}

// focus returns the box that gets the keys, and the cursor within its frame.
func (m *model) focus() ([]string, *tea.Cursor) {
	if card := m.card(); card != nil {
		return m.box(card.panel, m.height, true)
	} else if m.panel != nil {
		return m.box(m.panel, m.height, false)
	}

	lines, x, y := m.editor.View(m.look.Width-paint.BoxMargin-2, max(min(editorHeight, m.height/3), 1))
	switch {
	case m.editor.Text() != "":
	case m.state.running:
		lines[0] = m.look.Faint.Line("Enter steers this turn · tab queues for the next")
	default:
		lines[0] = m.look.Faint.Line("Ask anything · / for commands · @ for files")
	}
	return m.look.Box(paint.Hang(m.look.Accent.Line("❯ "), "  ", lines), m.look.Width, false), tea.NewCursor(x+2, y)
}

// box frames a panel, in at most room lines or three quarters of the screen.
func (m *model) box(p panel, room int, alert bool) ([]string, *tea.Cursor) {
	inner := m.look
	inner.Width -= paint.BoxMargin
	lines, cursor := p.view(inner, max(min(m.height*3/4-2, room), 6))
	return m.look.Box(lines, m.look.Width, alert), cursor
}

func (m *model) activity() []string {
	elapsed, doing := m.now.Sub(m.busySince), m.transcript.Activity
	switch {
	case m.card() != nil:
		return []string{m.look.Warn.Line("! Waiting for your answer")}
	case len(m.cards) > 0:
		return []string{m.look.Warn.Line("! You can answer once you pause")}
	case !m.state.running && (m.jobs == 0 || elapsed < 2*spinnerStep):
		return nil
	case doing == "":
		doing = "Working"
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	mark := string(spinner[int(elapsed/spinnerStep)%len(spinner)])
	return []string{m.look.Accent.Line(mark+" "+doing) + m.look.Muted.Line(fmt.Sprintf(" · %s · esc interrupts", elapsed.Truncate(time.Second)))}
}

func (m *model) pending(label string, messages []*llm.Message) (lines []string) {
	for _, message := range messages[:min(len(messages), pendingHeight)] {
		first, _, _ := strings.Cut(typedText(message), "\n")
		lines = append(lines, m.look.Muted.Line("  ↳ "+label+": ")+paint.Plain.Line(first[:min(len(first), 4*m.look.Width)]))
	}
	if more := len(messages) - pendingHeight; more > 0 {
		lines = append(lines, m.look.Muted.Line(fmt.Sprintf("    and %d more", more)))
	}
	return lines
}

// status returns the last line. In a narrow window it keeps what matters most.
func (m *model) status() string {
	if m.quitting {
		return m.look.Warn.Line("  Press ctrl+c again to quit")
	}
	s, muted := m.state, m.look.Muted
	left := []string{muted.Line(strings.TrimSpace(s.model.Model + " " + s.model.ReasoningEffort))}
	if s.mode == sandbox.FullAccess {
		left = slices.Insert(left, 0, m.look.Bad.Line(string(s.mode)))
	} else if s.mode != "" {
		left = append(left, muted.Line(string(s.mode)))
	}
	if s.planning {
		left = slices.Insert(left, 0, m.look.Accent.Line("plan mode"))
	}

	var right []string
	if use := s.context; use.Tokens > 0 {
		style, text := muted, "context "+tokens.Format(use.Tokens)
		if use.Window > 0 {
			text += fmt.Sprintf(" (%d%%)", use.Percent())
		}
		if use.Percent() >= 75 {
			style = m.look.Warn
		}
		right = append(right, style.Line(text))
	}
	if s.spent.Prompt() > 0 {
		right = append(right, muted.Line(fmt.Sprintf("cache %d%%", s.spent.CachePercent())))
	}
	if s.helpers > 0 {
		right = append(right, m.look.Accent.Line(transcript.Count(s.helpers, "subagent")))
	}

	dot := m.look.Faint.Line(" · ")
	for {
		l, r := "  "+strings.Join(left, dot), "  "+strings.Join(right, dot)
		switch room := m.look.Width - 2 - paint.Width(r); {
		case paint.Width(l) <= room || len(left)+len(right) == 1:
			return paint.Pad(l, room) + strings.TrimRight(r, " ")
		case len(right) > 0 && len(right) >= len(left):
			right = right[:len(right)-1]
		default:
			left = left[:len(left)-1]
		}
	}
}

// welcome heads each conversation.
type welcome struct{ folder string }

func (w welcome) Paint(look transcript.Look) []string {
	return paint.Hang("  ", "  ", paint.Wrap(look.Width-2,
		paint.Span{Style: paint.Bold + look.Accent, Text: "dsh"},
		paint.Span{Text: "  " + w.folder},
		paint.Span{Style: look.Muted, Text: "  · /help lists the keys"}))
}

// hints returns the last lines of a panel, from pairs of a key and what it does.
func hints(look transcript.Look, pairs ...string) []string {
	var spans []paint.Span
	for pair := range slices.Chunk(pairs, 2) {
		spans = append(spans, paint.Span{Style: paint.Bold, Text: pair[0]},
			paint.Span{Style: look.Muted, Text: "\u00a0" + strings.ReplaceAll(pair[1], " ", "\u00a0") + "   "})
	}
	return paint.Wrap(look.Width, spans...)
}
