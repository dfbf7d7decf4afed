package archive

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"dsh.local/plugins/commands"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/runtime/termtext"
)

// part is one thing that somebody said or did.
type part struct {
	who, text string
	aside     bool // neither a prompt nor an answer
}

func partsOf(m *llm.Message) (parts []part) {
	if m == nil {
		return nil
	}
	for _, block := range m.Content {
		p := part{who: m.Role, text: block.Text, aside: true}
		switch block.Type {
		case llm.BlockReasoning:
			p.who = "reasoning"
		case llm.BlockToolCall:
			p.who, p.text = "call "+block.Name, block.Arguments
		case llm.BlockToolResult:
			if p.who, p.text = "result", llm.TextOf(block.Content); block.IsError {
				p.who = "error"
			}
		case llm.BlockText:
			if p.aside = m.Role == llm.RoleUser && m.Source.Kind() != "user"; p.aside {
				p.who = "from " + cmp.Or(m.Source.Get("plugin"), m.Source.Kind())
			}
		default:
			p.text = "[" + block.Type + "]"
		}
		parts = append(parts, p)
	}
	return parts
}

// transcript returns what happened in a session, in the order of its log.
func transcript(events []*session.Event) (parts []part) {
	for _, e := range events {
		if e.Replaces() {
			parts = append(parts, part{"compaction", "The model sees what follows in place of earlier messages.", true})
		}
		parts = append(parts, partsOf(session.MessageOf(e))...)
		if run, ok := commands.Ran.Read(e); ok {
			parts = append(parts, part{"user", "/" + run.Name + *cmp.Or(run.Args, new("")), false})
		} else if done, ok := commands.Done.Read(e); ok && done.Text != "" {
			parts = append(parts, part{"command", done.Text, true})
		} else if end, ok := session.TurnEnd.Read(e); ok && end.Reason.Kind != session.EndCompleted {
			why := end.Reason.Kind
			if end.Reason.Error != nil {
				why = end.Reason.Error.Message
			}
			parts = append(parts, part{fmt.Sprintf("turn %d ended", end.Turn), why, true})
		}
	}
	return parts
}

// Show prints a session for reading. Unless full, all but the prompts and the
// answers is cut to a few lines.
func (a *Archive) Show(ctx context.Context, out io.Writer, name string, full bool) error {
	const asideLines, asideWidth = 6, 160
	stored, err := a.Load(ctx, name)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(out)
	fmt.Fprintln(w, termtext.Line(describe(stored.Meta)))
	for _, p := range transcript(stored.Events) {
		fmt.Fprintf(w, "\n%s\n", termtext.Line(p.who))
		lines := strings.Split(termtext.Safe(strings.TrimRight(p.text, "\n")), "\n")
		for i, line := range lines { // indented, so that no text can pass for a speaker
			if p.aside && !full {
				if line = termtext.Clip(strings.ReplaceAll(line, "\t", "    "), asideWidth); i == asideLines {
					fmt.Fprintf(w, "    … %d more lines\n", len(lines)-i)
					break
				}
			}
			fmt.Fprintln(w, "   ", line)
		}
	}
	return w.Flush()
}

func describe(h session.Header) string {
	text := fmt.Sprintf("%s, started %s", h.ID, localTime(h.CreatedAt))
	if h.Cwd != "" {
		text += " in " + h.Cwd
	}
	if h.ParentSession != "" {
		text += ", from " + h.ParentSession
	}
	return text
}
