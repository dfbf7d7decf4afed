package session

import (
	"encoding/json"
	"fmt"
	"slices"

	"dsh.local/plugins/llm"
)

// Codes of the results that stand in for those that a crash lost.
const (
	CodeToolNotStarted     = "TOOL_NOT_STARTED"
	CodeToolOutcomeUnknown = "TOOL_OUTCOME_UNKNOWN"
)

// unanswered is a tool call that has no result.
type unanswered struct {
	step    Step
	call    llm.Block
	started *Event
}

// Closers returns the events that end a turn that a crash left open: an error
// result for each call that has none, then the ends of the step and the turn.
// They depend on events alone, so every reader makes the same ones.
func Closers(events []*Event) []*Event {
	start := OpenTurn(events)
	if start < 0 {
		return nil
	}
	tail := Unpack(events[len(events)-1])
	last := tail[len(tail)-1]
	var closers []*Event
	add := func(eventType string, data any, surface Surface) {
		seq := last.Seq + 1 + len(closers)
		closers = append(closers, &Event{Type: eventType, Seq: seq, Time: last.Time, Data: data, Surface: surface})
	}

	if at := lastBetween(events, StepStart.Name, StepEnd.Name); at > start {
		for _, u := range unansweredIn(events[at:]) {
			result, surface := u.result(last.Seq + 1 + len(closers))
			add(ToolResult.Name, result, surface)
		}
		step, _ := StepStart.Read(events[at])
		add(StepEnd.Name, step, Surface{})
	}
	turn, _ := TurnStart.Read(events[start])
	add(TurnEnd.Name, TurnEnding{Turn: turn.Turn, Reason: EndReason{Kind: EndInterrupted}}, Surface{})
	return closers
}

// OpenTurn returns the index of the start of a turn that has not ended, or -1.
func OpenTurn(events []*Event) int { return lastBetween(events, TurnStart.Name, TurnEnd.Name) }

// lastBetween returns the index of the last start event if no end follows it, or -1.
func lastBetween(events []*Event, start, end string) int {
	for i, e := range slices.Backward(events) {
		switch e.Type {
		case start:
			return i
		case end:
			return -1
		}
	}
	return -1
}

func unansweredIn(step []*Event) []unanswered {
	var open []unanswered
	index := func(id string) int {
		return slices.IndexFunc(open, func(u unanswered) bool { return u.call.ID == id })
	}
	for _, e := range step {
		if answer, ok := AssistantMessage.Read(e); ok && answer.Message != nil {
			for _, block := range answer.Message.Content {
				if block.Type == llm.BlockToolCall {
					open = append(open, unanswered{step: Step{answer.Turn, answer.Step}, call: block})
				}
			}
		} else if call, ok := ToolCall.Read(e); ok {
			if i := index(call.CallID); i >= 0 {
				open[i].started = e
			}
		} else if result, ok := ToolResult.Read(e); ok && result.Message != nil {
			if i := index(result.Message.Source.Get("callId")); i >= 0 {
				open = slices.Delete(open, i, i+1)
			}
		}
	}
	return open
}

func (u unanswered) result(seq int) (CallResult, Surface) {
	surface := Surface{SurfaceOp: json.RawMessage(OpAppend)}
	info := ErrorInfo{Name: "ToolNotStartedError", Code: CodeToolNotStarted}
	text := "The session was interrupted before this call of " + u.call.Name + " began, so it did nothing. Make it again if you still need it."
	if u.started != nil {
		surface.SourceEventSeqs = []int{u.started.Seq}
		info = ErrorInfo{Name: "ToolOutcomeUnknownError", Code: CodeToolOutcomeUnknown}
		text = "The session was interrupted during this call of " + u.call.Name + ", and its result was lost. " +
			"It may have done all, some or none of its work. If it changes anything, check what happened before you repeat it."
	}
	message := &llm.Message{
		ID:      fmt.Sprintf("interrupted-tool-result-%s-%d", u.call.ID, seq),
		Role:    llm.RoleUser,
		Source:  llm.Source{"kind": "tool", "callId": u.call.ID},
		Content: []llm.Block{{Type: llm.BlockToolResult, ToolCallID: u.call.ID, IsError: true, Content: []llm.Block{llm.Text(text)}}},
	}
	return CallResult{Turn: u.step.Turn, Step: u.step.Step, Message: message, Error: &info}, surface
}
