package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/shell"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

// ToolNames returns the names under which hooks know the host's tools. Any
// other tool keeps its own.
func ToolNames() map[string]string {
	return map[string]string{
		"write": "Write", "edit": "Edit", "str_replace_editor": "Edit",
		"bash": "Bash", "pwsh": "Bash",
		"read": "Read", "read_image": "Read",
		"skill": "Skill",
	}
}

func (w *wiring) preExecute(ctx context.Context, call *tools.Call, next tools.Next) (tools.Decision, error) {
	v := w.consult(ctx, call.Agent, w.toolInput(PreToolUse, call))
	if err := context.Cause(ctx); err != nil {
		return tools.Decision{}, err // a hook that was cut short has allowed nothing
	}
	for _, m := range w.messages(v.Context) {
		call.DeferContext(m)
	}
	if v.Action >= Block {
		return tools.Deny(v.Reason), nil
	}
	decision, err := next(ctx)
	if v.Action == Ask && decision.Kind == tools.KindAllow {
		decision = tools.Ask(v.Reason)
	}
	return decision, err
}

func (w *wiring) postExecute(ctx context.Context, o tools.Outcome, next cordis.Next[tools.Review]) (tools.Review, error) {
	if o.Result.By != "" || ctx.Err() != nil { // it was denied or cancelled
		return next(ctx)
	}
	in := w.toolInput(PostToolUseFailure, o.Call)
	in.ToolResponse, in.Error = response(in.ToolName, o.Result)

	var v Verdict
	if in.Error != "" {
		v.Context = w.consult(ctx, o.Call.Agent, in).advice()
	}
	in.Event = PostToolUse
	v.Merge(w.consult(ctx, o.Call.Agent, in))

	if v.Action == Block {
		return tools.Review{Kind: tools.KindBlock, Feedback: []llm.Block{llm.Text(v.Reason)}, AdditionalContexts: w.messages(v.Context)}, nil
	}
	review, err := next(ctx)
	review.AdditionalContexts = append(w.messages(v.Context), review.AdditionalContexts...)
	return review, err
}

func (w *wiring) toolInput(event Event, call *tools.Call) Input {
	in := w.input(event, call.Agent)
	in.ToolName, in.OwnName, in.ToolUseID = cmp.Or(w.toolNames[call.Name], call.Name), call.Name, call.CallID
	if json.Unmarshal(call.Arguments, &in.ToolInput) != nil || in.ToolInput == nil {
		in.ToolInput = map[string]json.RawMessage{} // the pipeline refuses such a call later
	}

	// The editor acts on its own fields, so hooks must see those whatever else
	// the call holds. Elsewhere a field that has the right name wins.
	editor := call.Name == "str_replace_editor"
	renames := [][2]string{{"filePath", "file_path"}, {"path", "file_path"}, {"newText", "content"}}
	if editor {
		renames = append(renames, [][2]string{{"file_text", "content"}, {"old_str", "old_string"}, {"new_str", "new_string"}}...)
	} else if in.ToolName == call.Name {
		return in
	}
	for _, rename := range renames {
		from, to := rename[0], rename[1]
		if value, ok := in.ToolInput[from]; ok && (editor || in.ToolInput[to] == nil) {
			in.ToolInput[to] = value
		}
		delete(in.ToolInput, from)
	}
	return in
}

// response returns a result as hooks read it, and why it failed if it did.
func response(tool string, result tools.Result) (value any, failure string) {
	text := llm.TextOf(result.Content)
	if result.IsError {
		return map[string]any{"success": false, "output": text}, cmp.Or(text, "the tool failed")
	}
	var run shell.Result
	if tool != "Bash" || json.Unmarshal(result.Value, &run) != nil {
		return map[string]any{"success": true, "output": text}, ""
	}
	if run.ExitCode != 0 || run.Signal != "" {
		failure = fmt.Sprintf("Exit code %d\n%s", run.ExitCode, text)
	}
	return map[string]any{
		"success": failure == "", "output": text,
		"stdout": run.Stdout.Text, "stderr": run.Stderr.Text, "exit_code": run.ExitCode, "interrupted": run.TimedOut,
	}, failure
}
