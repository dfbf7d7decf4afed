package llm

import (
	"encoding/json"
	"strings"

	"github.com/google/uuid"

	"dsh.local/runtime/cordis"
)

// Roles of a message.
const (
	RoleSystem    = "system"
	RoleUser      = "user" // also of a tool's result
	RoleAssistant = "assistant"
)

// Message is one entry of a conversation. It is shared by pointer and never
// changed, so an adapter may cache its encoding.
type Message struct {
	cordis.Constant
	ID      string  `json:"id"`
	Role    string  `json:"role"`
	Content []Block `json:"content"`
	Source  Source  `json:"source"`
}

// NewMessage returns a message with a fresh id.
func NewMessage(role string, source Source, content ...Block) *Message {
	return &Message{ID: uuid.NewString(), Role: role, Content: content, Source: source}
}

// UserText returns what the user typed as a message.
func UserText(text string) *Message { return NewMessage(RoleUser, Source{"kind": "user"}, Text(text)) }

// PluginText returns a message from a plugin to the model.
func PluginText(plugin, text string) *Message {
	return NewMessage(RoleUser, Source{"kind": "plugin", "plugin": plugin}, Text(text))
}

// Source says where a message came from. The set of kinds and keys is open.
type Source map[string]any

// Kind is "user", "plugin", "model", "tool" or a kind that a plugin defines.
func (s Source) Kind() string { return s.Get("kind") }

// Get returns the string under key, or "".
func (s Source) Get(key string) string {
	text, _ := s[key].(string)
	return text
}

// Types of a block.
const (
	BlockText       = "text"
	BlockReasoning  = "reasoning"
	BlockImage      = "image"
	BlockToolCall   = "tool-call"
	BlockToolResult = "tool-result"
)

// Block is one part of a message. Type says which other fields apply.
type Block struct {
	Type       string      `json:"type"`
	Text       string      `json:"text,omitempty"`
	Attachment *Attachment `json:"attachment,omitempty"`
	ID         string      `json:"id,omitempty"`
	Name       string      `json:"name,omitempty"`
	Arguments  string      `json:"arguments,omitempty"` // as the model wrote them
	ToolCallID string      `json:"toolCallId,omitempty"`
	Content    []Block     `json:"content,omitempty"`
	IsError    bool        `json:"isError,omitempty"`
}

// MarshalJSON writes the fields that the block's type requires even when empty.
func (b Block) MarshalJSON() ([]byte, error) {
	type fields Block
	out := struct {
		fields
		Text      *string  `json:"text,omitempty"`
		Arguments *string  `json:"arguments,omitempty"`
		Content   *[]Block `json:"content,omitempty"`
		IsError   *bool    `json:"isError,omitempty"`
	}{fields: fields(b)}
	switch b.Type {
	case BlockText, BlockReasoning:
		out.Text = &b.Text
	case BlockToolCall:
		out.Arguments = &b.Arguments
	case BlockToolResult:
		out.Content, out.IsError = new(append([]Block{}, b.Content...)), &b.IsError
	default:
		return json.Marshal(fields(b))
	}
	return json.Marshal(out)
}

// Attachment refers to a stored image.
type Attachment struct {
	AttachmentID string `json:"attachmentId"`
	MediaType    string `json:"mediaType"`
	Bytes        int    `json:"bytes"`
	Width        int    `json:"width"`
	Height       int    `json:"height"`
	Name         string `json:"name,omitempty"`

	// OriginalDimensions is there if the image was scaled down to be stored.
	OriginalDimensions *Dimensions `json:"originalDimensions,omitempty"`
}

// Dimensions are in pixels.
type Dimensions struct {
	Width  int `json:"width"`
	Height int `json:"height"`
}

// ImageLeftOut stands for an image in a request that carries text alone.
const ImageLeftOut = "[An image was left out here: this request can carry only text.]"

// Text returns a text block.
func Text(text string) Block { return Block{Type: BlockText, Text: text} }

// TextOf joins the text blocks of content.
func TextOf(content []Block) string {
	var text strings.Builder
	for _, block := range content {
		if block.Type == BlockText {
			text.WriteString(block.Text)
		}
	}
	return text.String()
}
