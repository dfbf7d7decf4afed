package acp

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"

	"dsh.local/plugins/headless"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/runtime/termtext"
)

// toolCall is a call, or the fields of one that have changed.
type toolCall struct {
	Update    string          `json:"sessionUpdate,omitempty"`
	ID        string          `json:"toolCallId"`
	Title     string          `json:"title,omitempty"`
	Kind      string          `json:"kind,omitempty"`
	Status    string          `json:"status"`
	Content   []object        `json:"content,omitempty"`
	Locations []object        `json:"locations,omitempty"`
	RawInput  json.RawMessage `json:"rawInput,omitempty"`
}

// outcome shows a result. Content replaces what the editor had, so an edit that
// worked sends its diff again.
func (t *thread) outcome(event *session.Event, result llm.Block) toolCall {
	shown := toolCall{Update: "tool_call_update", ID: result.ToolCallID, Status: "failed"}
	if log := t.Agent.Session(); !result.IsError {
		shown.Status = "completed"
		records := log.Records()
		if call, ok := callOf(records[:len(records)-len(session.Since(records, event.Seq))], result.ToolCallID); ok {
			shown.Content = describe(call, log.Header().Cwd).Content
		}
	}
	shown.Content = append(shown.Content, textContent(llm.TextOf(result.Content)))
	return shown
}

// callOf finds the newest call with an id.
func callOf(events []*session.Event, id string) (session.Call, bool) {
	for _, event := range slices.Backward(events) {
		if call, ok := session.ToolCall.Read(event); ok && call.CallID == id {
			return call, true
		}
	}
	return session.Call{}, false
}

func textContent(text string) object {
	return object{"type": "content", "content": object{"type": "text", "text": text}}
}

func describe(call session.Call, cwd string) toolCall {
	shown := toolCall{ID: call.CallID, Title: call.Name, Kind: kindOf(call.Name), Status: "pending"}
	var args map[string]any // a struct would take "Command" for "command", as the tool does not
	if json.Unmarshal([]byte(call.Arguments), &args) == nil {
		shown.RawInput = json.RawMessage(call.Arguments)
	}
	arg := func(name string) string {
		text, _ := args[name].(string)
		return text
	}
	path := cmp.Or(arg("file_path"), arg("path"))
	if subject := headless.Gist(call); subject != "" {
		shown.Title += " " + termtext.Line(subject)
	}
	if path == "" || shown.Kind == "other" {
		return shown
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(cwd, path)
	}
	shown.Locations = []object{{"path": path}}
	switch call.Name {
	case "edit":
		shown.Content = []object{{"type": "diff", "path": path, "oldText": arg("old_string"), "newText": arg("new_string")}}
	case "write":
		shown.Content = []object{{"type": "diff", "path": path, "newText": arg("content")}}
	}
	return shown
}

func kindOf(tool string) string {
	switch tool {
	case "read", "read_image":
		return "read"
	case "edit", "write", "str_replace_editor":
		return "edit"
	case "glob", "grep", "web_search":
		return "search"
	case "bash", "pwsh", "run_code":
		return "execute"
	case "web_fetch":
		return "fetch"
	}
	return "other"
}
