// Package chat speaks the streamed chat-completions protocol of OpenAI, as
// DeepSeek and compatible servers do. It knows no provider's address or models.
package chat

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/history"
)

// Format is a variant of the protocol. The zero value adds nothing to it but the
// reasoning that the model itself sent.
type Format struct {
	// DeepSeek turns reasoning on and off with "thinking", and wants the field
	// reasoning_content with each past tool call.
	DeepSeek bool

	// CompletionTokens sends the output limit under OpenAI's newer name.
	CompletionTokens bool

	// NoUsage leaves out stream_options.
	NoUsage bool
}

type head struct {
	Model         string `json:"model"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
	Thinking struct {
		Type string `json:"type"`
	} `json:"thinking,omitzero"`
	Effort           string    `json:"reasoning_effort,omitempty"`
	Temperature      *float64  `json:"temperature,omitempty"`
	MaxTokens        int       `json:"max_tokens,omitempty"`
	CompletionTokens int       `json:"max_completion_tokens,omitempty"`
	Stop             []string  `json:"stop,omitempty"`
	Tools            []tool    `json:"tools,omitempty"`
	Messages         []message `json:"messages"` // the system prompt
}

type tool struct {
	Type     string         `json:"type"`
	Function llm.ToolSchema `json:"function"`
}

type message struct {
	Role      string     `json:"role"`
	CallID    string     `json:"tool_call_id,omitempty"`
	Content   any        `json:"content"` // a string, or parts
	Reasoning *string    `json:"reasoning_content,omitempty"`
	Calls     []toolCall `json:"tool_calls,omitempty"`

	OtherReasoning string            `json:"reasoning,omitempty"`
	Details        []json.RawMessage `json:"reasoning_details,omitempty"`
}

type part struct {
	Type  string   `json:"type"`
	Text  string   `json:"text,omitempty"`
	Image imageURL `json:"image_url,omitzero"`
}

type imageURL struct {
	URL string `json:"url"`
}

type toolCall struct {
	ID       string          `json:"id"`
	Type     string          `json:"type"`
	Function function        `json:"function"`
	Extra    json.RawMessage `json:"extra_content,omitempty"`
}

type function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Head implements [history.Format].
func (f Format) Head(request llm.Request) any {
	h := head{
		Model: request.Model, Stream: true, Effort: request.ReasoningEffort, Temperature: request.Temperature,
		MaxTokens: request.MaxTokens, Stop: request.Stop, Messages: []message{},
	}
	h.StreamOptions.IncludeUsage = !f.NoUsage
	if f.CompletionTokens {
		h.MaxTokens, h.CompletionTokens = 0, h.MaxTokens
	}
	switch {
	case f.DeepSeek && h.Effort == llm.EffortOff:
		h.Thinking.Type, h.Effort = "disabled", ""
	case f.DeepSeek && h.Effort != "":
		h.Thinking.Type = "enabled"
	case h.Effort == llm.EffortOff:
		h.Effort = "none"
	}
	for _, schema := range request.Tools {
		schema.Parameters = history.Parameters(schema)
		h.Tools = append(h.Tools, tool{"function", schema})
	}
	if request.System != "" {
		h.Messages = append(h.Messages, message{Role: llm.RoleSystem, Content: request.System})
	}
	return h
}

// Messages implements [history.Format]. A tool's message takes only text, so its
// images follow in a message of the user.
func (f Format) Messages(x history.Exchange) (out []any) {
	if x.Answer != nil {
		if answer := f.answer(x); answer.Content != "" || answer.Reasoning != nil || answer.OtherReasoning != "" || answer.Calls != nil {
			out = append(out, answer)
		}
	}
	var images history.Content
	for _, call := range x.Calls {
		var text strings.Builder
		for _, p := range call.Result {
			if text.WriteString(p.Text); p.Image != nil {
				text.WriteString("[The image follows.]")
				images = append(images, history.Part{Text: "Image from the call " + call.ID + ":"}, p)
			}
		}
		out = append(out, message{Role: "tool", CallID: call.ID, Content: text.String()})
	}
	if images != nil {
		out = append(out, message{Role: llm.RoleUser, Content: content(images)})
	}
	for _, note := range x.Notes {
		m := message{Role: llm.RoleUser, Content: content(note.Content)}
		if _, plain := m.Content.(string); plain && note.Role == llm.RoleSystem {
			m.Role = llm.RoleSystem
		}
		out = append(out, m)
	}
	return out
}

func (f Format) answer(x history.Exchange) message {
	answer := message{Role: llm.RoleAssistant, Content: llm.TextOf(x.Answer.Content)}
	state := replayOf(x).Response
	for i, call := range x.Calls {
		// Servers that render a chat template parse past arguments, and fail on bad ones.
		if call.Arguments == "" || !f.DeepSeek && !json.Valid([]byte(call.Arguments)) {
			call.Arguments = "{}"
		}
		answer.Calls = append(answer.Calls, toolCall{call.ID, "function", function{call.Name, call.Arguments}, state.Extras[i]})
	}
	var reasoning strings.Builder
	for _, block := range x.Answer.Content {
		if block.Type == llm.BlockReasoning && (x.Own || f.DeepSeek) {
			reasoning.WriteString(block.Text)
		}
	}
	if answer.Details = state.Details; state.OtherReasoning && !f.DeepSeek {
		answer.OtherReasoning = reasoning.String()
	} else if reasoning.Len() > 0 || f.DeepSeek && answer.Calls != nil {
		answer.Reasoning = new(reasoning.String())
	}
	return answer
}

func content(c history.Content) any {
	if len(c) == 1 && c[0].Image == nil {
		return c[0].Text
	}
	parts := make([]part, len(c))
	for i, p := range c {
		if parts[i] = (part{Type: "text", Text: p.Text}); p.Image != nil {
			address := "data:" + p.Image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(p.Image.Data)
			parts[i] = part{Type: "image_url", Image: imageURL{address}}
		}
	}
	return parts
}
