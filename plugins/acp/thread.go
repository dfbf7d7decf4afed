package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/approval"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/jsonrpc"
)

// thread is one session as the editor has it open.
type thread struct {
	Agent    agent.Agent
	dispose  func(context.Context) error
	peer     *jsonrpc.Peer
	commands commands.Service

	mu   sync.Mutex
	stop context.CancelFunc // of the prompt under way; nil if there is none
}

// claim admits one prompt at a time, and returns the context that a cancel ends.
func (t *thread) claim(ctx context.Context) (_ context.Context, release func(), _ error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stop != nil {
		return nil, nil, jsonrpc.Errorf(jsonrpc.InvalidRequest, "this session is still answering a prompt; wait for that, or cancel it")
	}
	ctx, t.stop = context.WithCancel(ctx)
	return ctx, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.stop()
		t.stop = nil
	}, nil
}

func (t *thread) cancel(ctx cordis.Inline) {
	t.mu.Lock()
	if t.stop != nil {
		t.stop()
	}
	t.mu.Unlock()
	t.Agent.Cancel(ctx, session.CancelCause{Kind: "user"}, agent.CancelOptions{}) // a plugin may have started the turn
}

// prompt runs a command, or else sends the input to the model.
// It returns the stop reason once the agent is idle.
func (t *thread) prompt(ctx context.Context, in input) (string, error) {
	images, err := in.saveImages(ctx, t.Agent.Ctx())
	if err != nil && ctx.Err() == nil {
		return "", jsonrpc.Errorf(jsonrpc.InvalidParams, "%v", err)
	}
	log := t.Agent.Session()
	first := log.Seq()
	execution, err := t.commands.Execute(ctx, t.Agent, in.line, images)
	if execution != nil && execution.Result.Text != "" {
		t.sendText("agent_message_chunk", execution.Result.Text+"\n")
	} else if execution == nil && err == nil {
		err = t.Agent.Followup(ctx, in.message(images))
	}
	if err == nil {
		err = headless.Await(ctx, t.Agent)
	}
	if sessions, ok := session.Key.Lookup(t.Agent.Ctx()); ok && ctx.Err() == nil {
		_, unsaved := sessions.Flush(ctx, log)
		err = errors.Join(err, unsaved)
	}

	switch end, _ := session.TurnEnd.Last(session.Since(log.Records(), first)); {
	case ctx.Err() != nil || end.Reason.Kind == session.EndAborted:
		return "cancelled", nil
	case err != nil:
		return "", err
	case end.Reason.Kind == session.EndMaxTokens:
		return "max_tokens", nil
	case end.Reason.Kind == session.EndBlocked:
		return "refusal", nil
	case end.Reason.Error == nil:
		return "end_turn", nil
	case end.Reason.Error.Code == agent.CodeStepLimit:
		return "max_turn_requests", nil
	default:
		return "", fmt.Errorf("%s: %s", end.Reason.Error.Code, end.Reason.Error.Message)
	}
}

func (t *thread) askPermission(ctx context.Context, request approval.Request) approval.Outcome {
	const allow, reject = "allow-once", "reject-once"
	call, logged := callOf(request.Agent.Session().Records(), request.CallID)
	if !logged || call.Name != request.ToolName {
		call = session.Call{CallID: cmp.Or(request.CallID, request.ToolName), Name: request.ToolName}
	}
	shown := describe(call, request.Agent.Session().Header().Cwd)
	if request.Reason != "" {
		shown.Content = append(shown.Content, textContent(request.Reason))
	}
	var answer struct {
		Outcome struct{ Outcome, OptionID string }
	}
	err := t.peer.Call(ctx, "session/request_permission", object{
		"sessionId": t.Agent.ID(),
		"toolCall":  shown,
		"options": []object{
			{"optionId": allow, "name": "Allow once", "kind": "allow_once"},
			{"optionId": reject, "name": "Reject", "kind": "reject_once"},
		},
	}, &answer)
	switch {
	case ctx.Err() != nil || answer.Outcome.Outcome == "cancelled":
		return approval.Cancelled
	case err != nil:
		return approval.Unavailable
	case answer.Outcome.Outcome == "selected" && answer.Outcome.OptionID == allow:
		return approval.AllowedOnce
	}
	return approval.Rejected
}
