package chat

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"dsh.local/plugins/llm/history"
)

// replay is what a model wants back with its answer. It is logged with that, in
// upstream's envelope.
type replay struct {
	Response struct {
		Kind           string `json:"kind"`
		Version        int    `json:"version"`
		OtherReasoning bool   `json:"otherReasoning,omitempty"` // it came as "reasoning", not "reasoning_content"

		// Details are OpenRouter's encrypted thoughts, without which Gemini refuses
		// the results of its calls.
		Details []json.RawMessage `json:"details,omitempty"`

		// Extras are the same at Google's own address: the extra_content of calls, by
		// their place in the answer.
		Extras map[int]json.RawMessage `json:"extras,omitempty"`
	} `json:"response"`
}

const replayKind, replayVersion = "chat", 1

// keep takes the encrypted ones of details, and returns their size.
func (r *replay) keep(details gjson.Result) (size int) {
	for _, detail := range details.Array() {
		if detail.Get("type").Str == "reasoning.encrypted" {
			r.Response.Details, size = append(r.Response.Details, json.RawMessage(detail.Raw)), size+len(detail.Raw)
		}
	}
	return size
}

func (r *replay) keepExtra(call int, extra string) {
	if r.Response.Extras == nil {
		r.Response.Extras = map[int]json.RawMessage{}
	}
	r.Response.Extras[call] = json.RawMessage(extra)
}

// encode returns nil if there is nothing to remember.
func (r replay) encode() json.RawMessage {
	if !r.Response.OtherReasoning && r.Response.Details == nil && r.Response.Extras == nil {
		return nil
	}
	r.Response.Kind, r.Response.Version = replayKind, replayVersion
	encoded, _ := json.Marshal(r) // details that are nested too deep are done without
	return encoded
}

func replayOf(x history.Exchange) (r replay) {
	if !x.Replay(&r) || r.Response.Kind != replayKind || r.Response.Version != replayVersion {
		return replay{}
	}
	return r
}
