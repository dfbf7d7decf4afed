package session

import "slices"

// knownTypes, sorted, are the types that every reader of the format knows. A
// reader refuses a log with any other type, unless that event is ignorable.
var knownTypes = []string{
	"agent-preset/selected", "agent/inbox/spliced", "approval/asked", "approval/decided", "approval/policy",
	"assistant/chunk", "assistant/message", "command/done", "command/run", "compaction/end", "compaction/prune",
	"compaction/start", "compaction/summary", "feedback/record", "goal/change", "hook/invoked", "hook/result",
	"llm/retry", "llm/retry-started", "permission/preset", "plan/mode", "request/context", "request/header",
	"sandbox/mode", "schedule/change", "session/end-seed", "session/title", "session/title-llm-request",
	"step/end", "step/start", "subagent/descriptor", "team/member", "team/message/delivered",
	"team/message/queued", "team/task", "todo/write", "tool-workflow/agent-end", "tool-workflow/agent-start",
	"tool-workflow/run-end", "tool-workflow/run-start", "tool/call", "tool/code-dispatch",
	"tool/code-dispatch-start", "tool/result", "turn/end", "turn/start", "user/message",
	"web/deepseek-search-llm-request",
}

// IsKnown reports whether every reader of the format knows an event type.
func IsKnown(eventType string) bool {
	_, found := slices.BinarySearch(knownTypes, eventType)
	return found
}
