package messages

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/history"
)

// message has its role last, for [Format.WithBreakpoint].
type message struct {
	Content []block `json:"content"`
	Role    string  `json:"role"`
}

type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Source    imageSource     `json:"source,omitzero"`
	Thinking  *string         `json:"thinking,omitempty"`
	Signature *string         `json:"signature,omitempty"`
	Data      string          `json:"data,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	CallID    string          `json:"tool_use_id,omitempty"`
	Content   []block         `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Cache     json.RawMessage `json:"cache_control,omitempty"`
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// Messages implements [history.Format]. The server joins the user's messages
// that follow one another, and has no place for the system's among them.
func (f Format) Messages(x history.Exchange) (out []any) {
	add := func(role string, content []block) {
		if len(content) > 0 {
			out = append(out, message{content, role})
		}
	}
	if x.Answer != nil {
		add(llm.RoleAssistant, f.answer(x))
	}
	var results []block
	for i, call := range x.Calls {
		result := block{Type: "tool_result", CallID: callID(x, i), Content: content(call.Result), IsError: call.IsError}
		if result.Content == nil { // it was blank
			result.Content = []block{{Type: "text", Text: history.NoOutput}}
		}
		results = append(results, result)
	}
	add(llm.RoleUser, results)
	for _, note := range x.Notes {
		add(llm.RoleUser, content(note.Content))
	}
	return out
}

// answer keeps the order of the blocks, which signatures depend on. An answer
// that is nothing but reasoning is left out.
func (f Format) answer(x history.Exchange) (out []block) {
	seals, calls, thoughts := f.sealsOf(x), 0, 0
	for i, b := range x.Answer.Content {
		switch {
		case b.Type == llm.BlockText && !blank(b.Text):
			out = append(out, block{Type: "text", Text: b.Text})
		case b.Type == llm.BlockToolCall && b.ID != "":
			out = append(out, block{Type: "tool_use", ID: callID(x, calls), Name: x.Calls[calls].Name, Input: input(b.Arguments)})
			calls++
		case b.Type != llm.BlockReasoning:
		case seals[i].Redacted != "":
			out, thoughts = append(out, block{Type: "redacted_thinking", Data: seals[i].Redacted}), thoughts+1
		case seals[i].Signature != "" || f.Thinking == DeepSeek:
			out, thoughts = append(out, block{Type: "thinking", Thinking: &b.Text, Signature: &seals[i].Signature}), thoughts+1
		}
	}
	switch {
	case thoughts == len(out):
		return nil
	case thoughts == 0 && calls > 0 && f.Thinking == DeepSeek: // it wants reasoning with each past call
		return append([]block{{Type: "thinking", Thinking: new(""), Signature: new("")}}, out...)
	}
	return out
}

// callID renames another model's call, whose id may repeat or have characters
// that the protocol refuses.
func callID(x history.Exchange, i int) string {
	if x.Own {
		return x.Calls[i].ID
	}
	sum := sha256.Sum256([]byte(x.Answer.ID))
	return fmt.Sprintf("call_%x_%d", sum[:10], i)
}

// input returns a call's arguments if they are an object, as they must be.
func input(arguments string) json.RawMessage {
	if !strings.HasPrefix(strings.TrimSpace(arguments), "{") || !json.Valid([]byte(arguments)) {
		arguments = "{}"
	}
	return json.RawMessage(arguments)
}

func content(c history.Content) (out []block) {
	for _, p := range c {
		if p.Image != nil {
			out = append(out, block{Type: "image", Source: imageSource{"base64", p.Image.MediaType, p.Image.Data}})
		} else if !blank(p.Text) {
			out = append(out, block{Type: "text", Text: p.Text})
		}
	}
	return out
}

// blank reports whether the server would refuse text.
func blank(text string) bool { return strings.TrimSpace(text) == "" }
