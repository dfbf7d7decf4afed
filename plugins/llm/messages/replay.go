package messages

import (
	"errors"
	"strings"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/history"
)

// replay is the state that is logged with an answer, in upstream's envelope.
type replay struct {
	Response replayFormat `json:"response"`
	Blocks   []seal       `json:"blocks"` // one for each block
}

type replayFormat struct {
	Kind    string `json:"kind"`
	Version int    `json:"version"`
}

func ours() replayFormat { return replayFormat{"messages", 1} }

// seal is what the server wants back with a block of reasoning.
type seal struct {
	Signature string `json:"signature,omitempty"`
	Redacted  string `json:"redactedData,omitempty"` // stands for the whole block
}

// sealsOf returns a seal for each block of the answer. They are empty unless this
// model made them for these very blocks.
func (f Format) sealsOf(x history.Exchange) []seal {
	var state replay
	if !f.Stale.has(x.Answer) && x.Replay(&state) && state.Response == ours() && len(state.Blocks) == len(x.Answer.Content) {
		return state.Blocks
	}
	return make([]seal, len(x.Answer.Content))
}

// Stale is a set of answers whose reasoning the server no longer accepts.
type Stale struct{ ids map[string]bool }

// StaleAfter returns the answers of request, if err refuses one of their
// signatures, and otherwise nil. Newer models sign all that came before a thought
// too, so a compaction or a change of tools voids every signature so far.
func StaleAfter(err error, request llm.Request) *Stale {
	failure, ok := errors.AsType[*llm.Failure](err)
	if !ok || failure.Status == 0 || !strings.Contains(failure.Message, "signature") || !strings.Contains(failure.Message, "thinking") {
		return nil
	}
	stale := &Stale{map[string]bool{}}
	for _, m := range request.Messages {
		if m.Role == llm.RoleAssistant {
			stale.ids[m.ID] = true
		}
	}
	return stale
}

func (s *Stale) has(m *llm.Message) bool { return s != nil && s.ids[m.ID] }
