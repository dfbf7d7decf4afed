package transcript

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"dsh.local/plugins/headless"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/plugins/todo"
	"dsh.local/plugins/tui/markdown"
	"dsh.local/plugins/tui/paint"
)

// How many lines a folded card shows.
const (
	outputLines = 4
	diffLines   = 16
)

// tool is the card of a call.
type tool struct {
	session.Call
	cwd    string
	result *llm.Block // nil while it runs
	meta   json.RawMessage
	by     string // the plugin that denied it
}

func (t *tool) Paint(look Look) []string {
	var output string
	mark := look.Warn.Line("○ ")
	if t.result != nil {
		output, mark = strings.TrimRight(TextOf(t.result.Content), "\n"), look.Good.Line("● ")
		if last := output[strings.LastIndexByte(output, '\n')+1:]; t.result.IsError || strings.HasPrefix(last, "[exit code: ") {
			mark = look.Bad.Line("✗ ")
		}
	}
	gist := strings.TrimPrefix(headless.Gist(t.Call), t.cwd+string(filepath.Separator))
	title := paint.Clip(mark+paint.Bold.Line(t.Name)+" "+paint.Plain.Line(gist), look.Width)

	inner := look
	inner.Width -= 2 * margin
	var body []string
	if look.Open {
		body = Arguments(inner, t.Name, t.Arguments)
	}
	if t.result != nil {
		body = append(body, t.outcome(inner, output)...)
	}
	bar := look.Faint.Line("  │ ")
	return append([]string{title}, paint.Hang(bar, bar, body)...)
}

func (t *tool) outcome(look Look, output string) []string {
	argument := func(name string) string { return gjson.Get(t.Arguments, name).String() }
	diffs := gjson.GetBytes(t.meta, "diffs").Array()
	var lines []string
	switch {
	case t.result.IsError:
		if t.by != "" {
			output = "[" + t.by + "] " + output
		}
		text, more := head(look, output, outputLines)
		return append(look.Bad.Wrap(text, look.Width), more...)
	case len(diffs) > 0:
		for _, d := range diffs {
			lines = append(lines, diff(look, d.Get("path").String(), d.Get("oldText").String(), d.Get("newText").String())...)
		}
	case t.Name == "write" && !look.Open:
		text, more := head(look, argument("content"), diffLines)
		return append(diff(look, argument("file_path"), "", text), more...)
	case t.Name == "todo_write":
		return tasks(look, t.Arguments)
	case t.Name == "ask_user_question" && !look.Open && gjson.Valid(output):
		return answers(look, t.Arguments, output)
	case t.Name == "exit_plan_mode" && !look.Open:
		return markdown.Render(look.Theme, argument("plan"), look.Width)
	case t.Name == "read" && !look.Open:
		return nil
	default:
		text, more := head(look, output, outputLines)
		return append(paint.Cut(look.Width, "", paint.Span{Style: look.Muted, Text: text}), more...)
	}
	if !look.Open && len(lines) > diffLines+1 {
		return append(lines[:diffLines], folded(look, len(lines)-diffLines))
	}
	return lines
}

// Arguments shows every argument of a call in full. Only a tool that runs a command,
// or changes a file, has that drawn as one.
func Arguments(look Look, tool, arguments string) (lines []string) {
	mark := look.Faint.Line("↪ ")
	parsed := gjson.Parse(arguments)
	if !gjson.Valid(arguments) || !parsed.IsObject() {
		return paint.Cut(look.Width, mark, paint.Span{Text: arguments})
	}
	path := parsed.Get("file_path").String()
	for key, value := range parsed.ForEach {
		switch name, text := key.String(), value.String(); tool + " " + name {
		case "bash command", "pwsh command":
			lines = append(lines, paint.Hang(look.Muted.Line("$ "), "  ", paint.Cut(look.Width-2, mark, markdown.Highlight(look.Theme, "sh", text)...))...)
		case "edit old_string":
			lines = append(lines, diff(look, path, text, "")...)
		case "edit new_string", "write content":
			lines = append(lines, diff(look, path, "", text)...)
		default:
			named := paint.Wrap(look.Width-2, paint.Span{Style: look.Muted, Text: name + ": "}, paint.Span{Text: text})
			lines = append(lines, paint.Hang("", "  ", named)...) // so that no line of a value passes for an argument
		}
	}
	return lines
}

func tasks(look Look, arguments string) (lines []string) {
	for _, task := range gjson.Get(arguments, "todos").Array() {
		mark, style := "○ ", paint.Plain
		switch task.Get("status").String() {
		case todo.Completed:
			mark, style = look.Good.Line("✓ "), look.Muted
		case todo.InProgress:
			mark, style = look.Accent.Line("▸ "), paint.Bold
		}
		lines = append(lines, paint.Hang(mark, "  ", style.Wrap(task.Get("content").String(), look.Width-2))...)
	}
	return lines
}

func answers(look Look, arguments, output string) (lines []string) {
	given := gjson.Get(output, "answers").Array()
	for i, question := range gjson.Get(arguments, "questions").Array() {
		var words []string
		if i < len(given) {
			for _, word := range given[i].Get("[selected,custom]|@flatten").Array() {
				words = append(words, word.String())
			}
		}
		asked := paint.Span{Style: look.Muted, Text: question.Get("question").String() + " "}
		lines = append(lines, paint.Wrap(look.Width, asked, paint.Span{Text: strings.Join(words, ", ")})...)
	}
	return lines
}
