// Package compaction keeps a conversation within its model's context. It shortens
// long results, replaces older messages with a summary, and gives the model tools
// to look up what those hid.
package compaction

import (
	"context"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

// Key names the service.
var Key = cordis.NewKey[Service]("compaction")

// Service compacts histories. The log keeps whatever a summary hides. A nil
// result with no error means that there was nothing to summarize.
type Service interface {
	// CompactIfNeeded is for use within a turn, after [Pressure] or [Overflow].
	CompactIfNeeded(ctx context.Context, a agent.Agent, trigger string, _ cordis.Signal) (*Result, error)

	// CompactNow compacts an idle agent. Its errors have the codes "busy",
	// "cancelled", "summary", "changed" and "persistence".
	CompactNow(ctx context.Context, a agent.Agent, _ cordis.Signal, sourceCommandID string) (*Result, error)

	// CompactRegion summarizes the history from event start to event end. It
	// refuses to part a call from its result.
	CompactRegion(ctx context.Context, start, end int, a agent.Agent, _ cordis.Signal) (*Result, error)
}

// Why [Service.CompactIfNeeded] is called.
const (
	Pressure = "pressure"         // a request is about to be made
	Overflow = "context-overflow" // the provider has refused one as too long
)

// Compacted follows a compaction, and is waited for before the next request. It
// is dispatched from the agent's scope.
var Compacted = cordis.NewParallel[Outcome]("compaction/compacted")

// Triggers of a compaction.
const (
	Auto   = "auto"   // the conversation was outgrowing the model's context
	Manual = "manual" // the user asked
)

// Outcome is the payload of [Compacted].
type Outcome struct {
	_       cordis.Signal
	Agent   agent.Agent
	Trigger string // "auto" or "manual"
	Summary string
}

// Result describes a compaction.
type Result struct {
	Ref
	Shadow
	StartSeq   int         `json:"startSeq"`
	SummarySeq int         `json:"summarySeq"`
	EndSeq     int         `json:"endSeq"`
	Summary    []llm.Block `json:"summary"`
}

// A compaction logs Started, Summarized, the summary as a message that replaces
// others, and Ended. One that fails logs only the first and the last.
var (
	Started    = session.Type[Bracket]{Name: "compaction/start"}
	Summarized = session.Type[Record]{Name: "compaction/summary"}
	Ended      = session.Type[Bracket]{Name: "compaction/end"}

	// Pruned comes just before the shortened copy of a tool's result.
	Pruned = session.Type[Shadow]{Name: "compaction/prune"}
)

// Ref identifies a compaction.
type Ref struct {
	CompactionID    string `json:"compactionId"`
	SourceCommandID string `json:"sourceCommandId,omitempty"`
}

// Bracket opens or closes a compaction.
type Bracket struct {
	Ref
	Turn  *int   `json:"turn"` // nil between turns
	Error string `json:"error,omitempty"`
}

// Record is a summary and how it was made.
type Record struct {
	Ref
	Shadow
	Summary   []llm.Block `json:"summary"`
	Provider  string      `json:"provider"`
	Model     string      `json:"model"`
	MaxTokens int         `json:"maxTokens,omitempty"`
	Usage     *llm.Usage  `json:"usage,omitempty"`
}

// Shadow is the messages that a replacement hides.
type Shadow struct {
	ShadowedRange      Range `json:"shadowedRange"`
	ShadowedSeqs       []int `json:"shadowedSeqs"`
	ShadowedTokenCount int   `json:"shadowedTokenCount"`
}

// Range is the first and last event of a stretch of the history. After a
// replacement, Start may be the greater.
type Range struct {
	Start int `json:"start"`
	End   int `json:"end"`
}
