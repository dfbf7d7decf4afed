package acp

import (
	"cmp"
	"context"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/plugins/todo"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

func (t *thread) send(update any) {
	t.peer.Notify("session/update", object{"sessionId": t.Agent.ID(), "update": update})
}

func (t *thread) sendText(kind, text string) {
	if text != "" {
		t.send(object{"sessionUpdate": kind, "content": object{"type": "text", "text": text}})
	}
}

func (t *thread) sendCommands() {
	list := []object{}
	for _, command := range t.commands.List(t.Agent) {
		shown := object{"name": command.Name, "description": command.Description}
		if command.Input != nil {
			shown["input"] = object{"hint": command.Input.Hint}
		}
		list = append(list, shown)
	}
	t.send(object{"sessionUpdate": "available_commands_update", "availableCommands": list})
}

// follow shows the editor the session's log from now on, or with replay from its start.
func (t *thread) follow(scoped *cordis.Context, replay bool) {
	log := t.Agent.Session()
	if replay {
		for _, event := range log.Records() {
			if message, ok := session.UserMessage.Read(event); ok && message != nil && message.Source.Kind() == "user" && original(event) {
				t.sendText("user_message_chunk", llm.TextOf(message.Content))
			}
			t.show(event, false)
		}
	}

	streamed := false // of the answer under way; events come one at a time
	session.Appended.On(scoped, func(_ context.Context, a session.Appending) {
		if a.Session.ID() != log.ID() {
			return
		}
		if piece, ok := session.AssistantChunk.Read(a.Event); !ok {
			t.show(a.Event, streamed)
			streamed = streamed && a.Event.Type != session.StepStart.Name
		} else if kind := chunkKind(piece.Chunk.Type); kind != "" {
			t.sendText(kind, piece.Chunk.Text)
			streamed = true
		}
	})
	tools.Execute.On(scoped, func(ctx context.Context, call *tools.Call, next cordis.Next[tools.Result]) (tools.Result, error) {
		if call.Agent == t.Agent && cmp.Or(call.RootCallID, call.CallID) == call.CallID {
			t.send(toolCall{Update: "tool_call_update", ID: call.CallID, Status: "in_progress"})
		}
		return next(ctx)
	})
}

// original reports whether an event is no rewrite of earlier ones, such as a summary.
func original(event *session.Event) bool {
	return event.SurfaceOp == nil || string(event.SurfaceOp) == session.OpAppend
}

// chunkKind returns the update for a type of chunk or block, or "".
func chunkKind(of string) string {
	switch of {
	case llm.ChunkTextDelta, llm.BlockText:
		return "agent_message_chunk"
	case llm.ChunkReasoningDelta, llm.BlockReasoning:
		return "agent_thought_chunk"
	}
	return ""
}

func (t *thread) show(event *session.Event, streamed bool) {
	if !original(event) {
		return
	}
	if answer, ok := session.AssistantMessage.Read(event); ok && answer.Message != nil && !streamed {
		for _, block := range answer.Message.Content {
			if kind := chunkKind(block.Type); kind != "" {
				t.sendText(kind, block.Text)
			}
		}
	}
	if call, ok := session.ToolCall.Read(event); ok {
		shown := describe(call, t.Agent.Session().Header().Cwd)
		shown.Update = "tool_call"
		t.send(shown)
	}
	if result, ok := session.ToolResult.Read(event); ok && result.Message != nil {
		for _, block := range result.Message.Content {
			t.send(t.outcome(event, block))
		}
	}
	if list, ok := todo.Written.Read(event); ok {
		entries := []object{}
		for _, item := range list.Todos {
			entries = append(entries, object{"content": item.Content, "status": item.Status, "priority": "medium"})
		}
		t.send(object{"sessionUpdate": "plan", "entries": entries})
	}
}
