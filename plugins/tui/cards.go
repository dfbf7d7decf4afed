package tui

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"dsh.local/plugins/approval"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/tui/paint"
	"dsh.local/plugins/tui/transcript"
	"dsh.local/runtime/cordis"
)

// quiet is how long a card must be in view, with the keyboard at rest, before it
// takes that, so that a letter of the user's next message approves nothing.
const quiet = 600 * time.Millisecond

// card is a panel that a plugin is waiting on.
type card struct {
	panel panel
	armed bool // it has the keyboard
}

type (
	// withdrawn is a card that has been answered, or whose asker has gone.
	withdrawn struct{ card *card }

	// pause comes when a card has waited, with the count of keys at the start.
	pause struct {
		card *card
		keys int
	}
)

// card returns the card that has the keyboard, or nil.
func (m *model) card() *card {
	if len(m.cards) > 0 && m.cards[0].armed {
		return m.cards[0]
	}
	return nil
}

func (m *model) updateCards(msg tea.Msg) tea.Cmd {
	before := slices.Clone(m.cards)
	switch msg := msg.(type) {
	case *card:
		m.cards = append(m.cards, msg)
	case withdrawn:
		m.cards = slices.DeleteFunc(m.cards, func(c *card) bool { return c == msg.card })
	case pause:
		if msg.card.armed = msg.keys == m.keys; !msg.card.armed && slices.Contains(m.cards, msg.card) {
			return m.await(msg.card)
		}
	}
	if len(m.cards) > 0 && (len(before) == 0 || before[0] != m.cards[0]) {
		return m.await(m.cards[0])
	}
	return nil
}

func (m *model) await(c *card) tea.Cmd {
	waited := pause{c, m.keys}
	return tea.Tick(quiet, func(time.Time) tea.Msg { return waited })
}

// show puts a panel to the user and waits for what that sends on answers. It
// reports false if ctx or the application ends first.
func show[T any](ctx context.Context, a *app, p panel, answers <-chan T) (answer T, ok bool) {
	c := &card{panel: p}
	a.send(c)
	defer a.send(withdrawn{c})
	select {
	case answer = <-answers:
		return answer, true
	case <-ctx.Done():
	case <-a.ctx.Done():
	}
	return answer, false
}

// answerApprovals puts to the user what no other plugin answers.
func (a *app) answerApprovals() {
	approval.Requested.On(a.c, func(ctx context.Context, request approval.Request, next cordis.Next[approval.Outcome]) (approval.Outcome, error) {
		if outcome, err := next(ctx); err != nil || outcome != approval.Unavailable {
			return outcome, err
		}
		keys := make(chan string, 1)
		p := &confirmation{
			title: "Allow " + request.ToolName + "?", reason: request.Reason,
			tool: request.ToolName, arguments: headless.ArgumentsOf(request),
			yes: "allow once", no: "reject", escape: "stop the turn",
			answer: func(key string) tea.Cmd {
				if key == "esc" { // which withdraws the question, unless no turn asked it
					return tea.Sequence(post(action((*model).interrupt)), inTurn(func() tea.Msg { keys <- key; return nil }))
				}
				keys <- key
				return nil
			},
		}
		if request.Agent != nil && request.Agent.Session().Header().DelegationDepth > 0 {
			p.title = "Allow a subagent's " + request.ToolName + "?"
		}
		switch key, _ := show(ctx, a, p, keys); key {
		case "y":
			return approval.AllowedOnce, nil
		case "n":
			return approval.Rejected, nil
		}
		return approval.Cancelled, nil
	})
}

// confirmation is a question of yes or no. Enter is neither.
type confirmation struct {
	title, reason   string
	tool, arguments string                   // of the call that is to be approved, if any
	yes, no, escape string                   // what the keys do
	answer          func(key string) tea.Cmd // gets "y", "n" or "esc"

	offset int
	look   transcript.Look // that body was painted with
	body   []string
}

// confirm returns a question that leads to one of two commands.
func confirm(title, reason string, yes, no tea.Cmd) *confirmation {
	return &confirmation{title: title, reason: reason, yes: "yes", no: "no", answer: func(key string) tea.Cmd {
		if key == "y" {
			return yes
		}
		return no
	}}
}

func (c *confirmation) press(key tea.KeyPressMsg) (tea.Cmd, bool) {
	switch name := nameOf(key); name {
	case "y", "n", "esc":
		return c.answer(name), true
	default:
		c.offset += map[string]int{"up": -1, "down": 1, "pgup": -8, "pgdown": 8}[name]
	}
	return nil, false
}

func (c *confirmation) view(look transcript.Look, height int) ([]string, *tea.Cursor) {
	if c.look != look {
		c.look, c.body = look, paint.Plain.Wrap(c.reason, look.Width)
		if arguments := transcript.Arguments(look, c.tool, c.arguments); len(arguments) > 0 {
			c.body = slices.Concat(c.body, []string{""}, arguments)
		}
	}
	keys := []string{"y", c.yes, "n", c.no}
	if c.escape != "" {
		keys = append(keys, "esc", c.escape)
	}
	head, foot := (paint.Bold+look.Warn).Wrap(c.title, look.Width), append([]string{""}, hints(look, keys...)...)
	return slices.Concat(head, window(look, c.body, &c.offset, height-len(head)-len(foot)), foot), nil
}
