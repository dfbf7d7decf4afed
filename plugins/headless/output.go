package headless

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"dsh.local/plugins/compaction"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tokens"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/termtext"
)

// jsonLines prints a session as its log has it.
type jsonLines struct {
	mu      sync.Mutex
	encoder *json.Encoder
	next    int
	err     error
}

func streamJSON(scoped *cordis.Context, s session.Session, from int, out io.Writer) *jsonLines {
	j := &jsonLines{encoder: json.NewEncoder(termtext.JSON(out)), next: from}
	j.encoder.SetEscapeHTML(false)
	j.err = j.encoder.Encode(struct {
		Type string `json:"type"`
		session.Header
	}{"session", s.Header()})
	catchUp := func(context.Context, session.Appending) {
		j.mu.Lock()
		defer j.mu.Unlock()
		for _, event := range session.EventsSince(s, j.next) {
			if j.next++; j.err == nil {
				j.err = j.encoder.Encode(event)
			}
		}
	}
	session.Appended.On(scoped, catchUp)
	catchUp(scoped, session.Appending{})
	return j
}

func (j *jsonLines) failure() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.err
}

// showProgress names the session once there is something in it to resume, and
// on a terminal follows its tool calls.
func showProgress(scoped *cordis.Context, s session.Session, out io.Writer) {
	announce := sync.OnceFunc(func() { fmt.Fprintln(out, "dsh: session", termtext.Line(s.ID())) })
	terminal := termtext.IsTerminal(out)
	session.Recorded.On(scoped, func(_ context.Context, a session.Appending) {
		if a.Session.ID() != s.ID() {
			return
		}
		if a.Event.Type == session.AssistantMessage.Name {
			announce()
		}
		if terminal {
			if line := Progress(a.Event); line != "" {
				fmt.Fprintln(out, line)
			}
		}
	})
}

// showUsage tells a terminal what this run has spent.
func (r *runner) showUsage(ctx context.Context, s session.Session) {
	meter, ok := tokens.Key.Lookup(r.c)
	if !ok || !termtext.IsTerminal(r.console.Err) {
		return
	}
	var spent tokens.Totals
	for _, event := range session.Since(s.Records(), r.first) {
		if usage := tokens.UsageOf(event); usage != nil {
			spent.Add(*usage)
		}
	}
	if spent.Requests > 0 {
		fmt.Fprintf(r.console.Err, "dsh: tokens %s; context %s\n", spent, meter.Context(ctx, s))
	}
}

// Progress returns a line, fit for a terminal, for a tool call, its failure or
// a compaction, and "" for any other event.
func Progress(event *session.Event) string {
	const width = 110
	if call, ok := session.ToolCall.Read(event); ok {
		return termtext.Clip("→ "+call.Name+" "+Gist(call), width)
	}
	if summary, ok := compaction.Summarized.Read(event); ok {
		return fmt.Sprintf("· compacted %d messages of about %s tokens", len(summary.ShadowedSeqs), tokens.Format(summary.ShadowedTokenCount))
	}
	if result, ok := session.ToolResult.Read(event); ok && result.Message != nil && !event.Replaces() {
		for _, block := range result.Message.Content {
			if block.IsError && result.By != "" {
				return termtext.Clip("  ✗ ["+result.By+"] "+llm.TextOf(block.Content), width)
			} else if block.IsError {
				return termtext.Clip("  ✗ "+llm.TextOf(block.Content), width)
			}
		}
	}
	return ""
}

// Gist says in a line what a call is about. It goes by the tool, since the model may
// add an argument that the tool ignores. Of any other tool it names the short ones.
func Gist(call session.Call) string {
	arguments := gjson.Parse(call.Arguments)
	if !gjson.Valid(call.Arguments) || !arguments.IsObject() {
		return call.Arguments
	}
	if path := subjectOf(call.Name); path != "" && arguments.Get(path).Str != "" {
		return arguments.Get(path).Str
	}
	var short []string
	for name, value := range arguments.ForEach {
		if value.Type != gjson.JSON && !strings.Contains(value.Str, "\n") {
			short = append(short, name.Str+": "+value.String())
		}
	}
	return strings.Join(short, ", ")
}

// subjectOf returns the path of the argument that says most about a tool's call, or "".
func subjectOf(tool string) string {
	switch tool {
	case "bash", "pwsh":
		return "command"
	case "read", "read_image", "write", "edit":
		return "file_path"
	case "glob", "grep":
		return "pattern"
	case "web_fetch":
		return "url"
	case "web_search":
		return "queries.0"
	case "subagent", "subagent_fork", "run_code":
		return "description"
	case "delegate_agent":
		return "agent"
	case "skill":
		return "name"
	}
	return ""
}
