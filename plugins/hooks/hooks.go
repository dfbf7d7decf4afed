// Package hooks runs programs at the points of an agent's turn, in the way that
// Claude Code made common: one process for each hook, with the event as JSON on
// its input. A [Bridge] maps the host's events to hook events and verdicts back
// to decisions. Which programs run, and how their output is read, is up to the
// plugin that uses it.
package hooks

import (
	"encoding/json"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/compaction"
	"dsh.local/plugins/subagents"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

// Event is the name of a hook event.
type Event string

// The hook events that fire.
const (
	PreToolUse         Event = "PreToolUse"
	PostToolUse        Event = "PostToolUse"
	PostToolUseFailure Event = "PostToolUseFailure"
	UserPromptSubmit   Event = "UserPromptSubmit"
	SessionStart       Event = "SessionStart"
	PostCompact        Event = "PostCompact"
	Stop               Event = "Stop"
	SubagentStart      Event = "SubagentStart"
	SubagentStop       Event = "SubagentStop"
)

// Point says where a hook event fires and what becomes of its verdict.
type Point struct {
	Event    Event
	At       *cordis.Event
	Decision string // "deny", "block", "reject", "steer", or "inject" if it cannot block
	Note     string
}

// Points returns what a [Bridge] wires.
func Points() []Point {
	return []Point{
		{PreToolUse, tools.PreExecute.Event, "deny", "The call does not run, and the model is told why."},
		{PostToolUse, tools.PostExecute.Event, "block", "The reason replaces the result. A denied call fires nothing."},
		{PostToolUseFailure, tools.PostExecute.Event, "inject", "Before PostToolUse, when a tool errs or a command exits with another code than 0."},
		{UserPromptSubmit, agent.PreStep.Event, "reject", "Once for each prompt of the user's."},
		{SessionStart, agent.SessionStart.Event, "inject", "The first request waits for its context. It fires again after a compaction, with the source compact."},
		{PostCompact, compaction.Compacted.Event, "inject", "The context enters the next step."},
		{Stop, agent.TurnStopping.Event, "steer", "The reason starts another step, up to maxStopBlocks times for one prompt."},
		{SubagentStart, subagents.Started.Event, "inject", "The context enters the child's next step."},
		{SubagentStop, subagents.Ended.Event, "inject", "The context goes to the parent. A child fires this in place of Stop."},
	}
}

// Input is what a hook reads. Which fields are set depends on the event.
type Input struct {
	SessionID      string `json:"session_id"`
	TranscriptPath string `json:"transcript_path"`
	Cwd            string `json:"cwd"`
	Event          Event  `json:"hook_event_name"`

	// Workspace says whose hooks apply. It differs from Cwd for a subagent that
	// has been sent into a folder.
	Workspace string `json:"-"`

	ToolName     string                     `json:"tool_name,omitempty"`
	OwnName      string                     `json:"-"` // the tool's name in dsh
	ToolInput    map[string]json.RawMessage `json:"tool_input,omitzero"`
	ToolUseID    string                     `json:"tool_use_id,omitempty"`
	ToolResponse any                        `json:"tool_response,omitempty"`
	Error        string                     `json:"error,omitempty"`

	Prompt               string `json:"prompt,omitempty"`
	Source               string `json:"source,omitempty"`
	Trigger              string `json:"trigger,omitempty"`
	CompactSummary       string `json:"compact_summary,omitempty"`
	StopHookActive       *bool  `json:"stop_hook_active,omitempty"`
	AgentID              string `json:"agent_id,omitempty"`
	AgentType            string `json:"agent_type,omitempty"`
	LastAssistantMessage string `json:"last_assistant_message,omitempty"`
}

// Subject returns what a matcher is tested against, if the event has such a thing.
func (in Input) Subject() (subject string, ok bool) {
	switch in.Event {
	case PreToolUse, PostToolUse, PostToolUseFailure:
		return in.ToolName, true
	case SessionStart:
		return in.Source, true
	case PostCompact:
		return in.Trigger, true
	case SubagentStart, SubagentStop:
		return in.AgentType, true
	}
	return "", false
}

// Action is what hooks want done. A greater one overrides a lesser.
type Action int

// The actions.
const (
	Proceed Action = iota
	Ask            // leave a tool call to the user
	Block          // see [Point.Decision]
	Halt           // end the turn
)

// Verdict is the answer of one hook, or of all those of an event.
type Verdict struct {
	Action  Action
	Reason  string
	Context []string // for the model, whatever the action
}

// Merge adds the verdict of another hook.
func (v *Verdict) Merge(other Verdict) {
	v.Context = append(v.Context, other.Context...)
	switch {
	case other.Action > v.Action:
		v.Action, v.Reason = other.Action, other.Reason
	case other.Action == v.Action && other.Action != Proceed:
		v.Reason += "\n" + other.Reason
	}
}
