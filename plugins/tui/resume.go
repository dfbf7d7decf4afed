package tui

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"dsh.local/plugins/project"
	"dsh.local/plugins/session"
	"dsh.local/plugins/session/archive"
	"dsh.local/plugins/tui/transcript"
)

const (
	maxSessions   = 200
	maxExcerpts   = 6
	excerptLength = 500
)

// titleCache holds the title of each log, as it was when it was listed. A listing
// has the log's size and time, so a log that changes is read again.
type titleCache map[session.Listing]string

// pickSession lists the conversations of the project. It only reads.
func (a *app) pickSession() tea.Msg {
	stored, err := archive.Open(a.c)
	if err != nil {
		return err
	}
	listings, err := stored.Select(a.ctx, archive.Query{Cwd: project.Root(a.launch.Cwd)})
	if err != nil {
		return err
	}
	p := &picker{title: "Resume", verb: "resume", empty: "This project has no conversations yet.", preview: a.preview}
	p.pick = func(r row) tea.Cmd { return post(action(func(m *model) tea.Cmd { return m.leave(r.id) })) }
	for _, l := range listings[:min(len(listings), maxSessions)] {
		title, known := a.titles[l]
		if !known {
			title = stored.TitleOf(a.ctx, &l)
			a.titles[l] = title
		}
		r := marked(row{id: l.ID, label: cmp.Or(title, "(no messages)"), detail: ago(time.UnixMilli(l.UpdatedAt))}, l.ID == a.agent().ID())
		if l.Problem != "" {
			r.label, r.badge, r.level, r.note = cmp.Or(title, l.ID), "damaged", transcript.Failure, l.Problem
		}
		p.rows = append(p.rows, r)
	}
	if len(p.rows) > 1 && p.rows[0].id == a.agent().ID() {
		p.selected = 1
	}
	return p
}

func ago(then time.Time) string {
	switch age := time.Since(then); {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	case age < 24*time.Hour:
		return fmt.Sprintf("%d h ago", age/time.Hour)
	}
	return then.Format("2006-01-02 15:04")
}

// preview returns the last messages of a stored session.
func (a *app) preview(r row) (excerpts []excerpt) {
	store, ok := session.PersistenceKey.Lookup(a.c)
	if !ok {
		return []excerpt{{text: "Sessions are not stored."}}
	}
	add := func(who, text string) {
		if text != "" {
			excerpts = append(excerpts[max(len(excerpts)-maxExcerpts+1, 0):], excerpt{who, text})
		}
	}
	for e, err := range store.Stream(a.ctx, r.id, 0) {
		if err != nil {
			add("", err.Error())
			break
		}
		if m, ok := session.UserMessage.Read(e); ok && m != nil && m.Source.Kind() == "user" {
			add("You", typedText(m))
		} else if answer, ok := session.AssistantMessage.Read(e); ok && answer.Message != nil {
			add("Model", transcript.TextOf(answer.Message.Content))
		} else if end, ok := session.TurnEnd.Read(e); ok && end.Reason.Kind != session.EndCompleted {
			add("", "("+cmp.Or(map[string]string{session.EndAborted: "interrupted", session.EndError: "failed"}[end.Reason.Kind], end.Reason.Kind)+")")
		}
	}
	for i, e := range excerpts {
		text := []rune(strings.Join(strings.Fields(e.text), " "))
		if len(text) > excerptLength {
			text = append(text[:excerptLength], '…')
		}
		excerpts[i].text = string(text)
	}
	if excerpts == nil {
		add("", "There are no messages in it.")
	}
	return excerpts
}
