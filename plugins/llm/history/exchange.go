package history

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"dsh.local/plugins/llm"
)

// What the model reads in place of something that cannot be sent.
const (
	NoOutput      = "(no output)"
	MissingResult = "No result was recorded for this call. It may or may not have run."
	strayResult   = "Result of an earlier tool call:\n"
)

// Exchange is an answer, if any, and what followed it.
//
// Servers refuse a history in which a call is not followed at once by its result,
// and would refuse every later request too. So results are moved up, a missing
// one is made up, and one without a call becomes a note.
type Exchange struct {
	Answer *llm.Message
	Own    bool // the answer is by the provider and model that are being asked
	Calls  []Call
	Notes  []Note
}

// Replay decodes what the adapter logged with the answer. It reports false if
// there is no such state, or it is another model's.
func (x Exchange) Replay(state any) bool {
	logged := x.Answer.Source["replayState"] // raw when new, and a map when read from a log
	if logged == nil || !x.Own {
		return false
	}
	encoded, err := json.Marshal(logged)
	return err == nil && json.Unmarshal(encoded, state) == nil
}

// Call is a call of the answer, with its result.
type Call struct {
	ID, Name, Arguments string
	Result              Content // not empty
	IsError             bool
}

// Note is a message from the user or the system.
type Note struct {
	Role    string
	Content Content // not empty
}

// exchangeLength returns how many messages there are up to the next answer of
// the model, not counting one at the start.
func exchangeLength(messages []*llm.Message) int {
	for i := 1; i < len(messages); i++ {
		if messages[i].Role == llm.RoleAssistant {
			return i
		}
	}
	return len(messages)
}

// reader turns messages into an exchange.
type reader struct {
	terms
	load   Loader
	images int // how many came before
}

// exchange also reports that no result was missing.
func (r *reader) exchange(ctx context.Context, messages []*llm.Message) (x Exchange, paired bool) {
	if first := messages[0]; first.Role == llm.RoleAssistant {
		x.Answer, messages = first, messages[1:]
		x.Own = first.Source.Get("provider") == r.provider && first.Source.Get("model") == r.model
		for _, block := range first.Content {
			if block.Type == llm.BlockToolCall && block.ID != "" {
				x.Calls = append(x.Calls, Call{ID: block.ID, Name: cmp.Or(block.Name, llm.UnnamedTool), Arguments: block.Arguments})
			}
		}
	}
	for _, m := range messages {
		for _, block := range m.Content {
			if block.Type == llm.BlockToolResult {
				r.result(ctx, &x, block)
			}
		}
		if content := r.content(ctx, nil, m.Content); content != nil {
			x.Notes = append(x.Notes, Note{m.Role, content})
		}
	}
	paired = true
	for i := range x.Calls {
		if x.Calls[i].Result == nil {
			x.Calls[i].Result, paired = Content{{Text: MissingResult}}, false
		}
	}
	return x, paired
}

func (r *reader) result(ctx context.Context, x *Exchange, block llm.Block) {
	i := slices.IndexFunc(x.Calls, func(call Call) bool { return call.ID == block.ToolCallID && call.Result == nil })
	if i < 0 {
		x.Notes = append(x.Notes, Note{llm.RoleUser, r.content(ctx, Content{{Text: strayResult}}, block.Content)})
		return
	}
	call := &x.Calls[i]
	if call.Result, call.IsError = r.content(ctx, nil, block.Content), block.IsError; call.Result == nil {
		call.Result = Content{{Text: NoOutput}}
	}
}
