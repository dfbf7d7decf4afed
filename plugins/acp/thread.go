package acp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/session"
	"dsh.local/plugins/subagents"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/jsonrpc"
)

// thread is one session as the editor has it open.
type thread struct {
	Agent    agent.Agent
	dispose  func(context.Context) error
	peer     *jsonrpc.Peer
	commands commands.Service
	agents   agent.Service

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

	// An agent that only waits for its subagents has no turn whose end would stop them.
	if team, ok := subagents.Key.Lookup(t.Agent.Ctx()); ok {
		for _, a := range t.agents.List(ctx) {
			if a.Session().Header().ParentSession == t.Agent.ID() {
				_ = team.Interrupt(ctx, a.ID(), subagents.Authority{Kind: "user", ParentSessionID: t.Agent.ID()}) // it refuses a mere branch
			}
		}
	}
}

// prompt runs a command, or else sends the input to the model.
// It returns the stop reason once the agent and its subagents are idle, since an
// editor expects no work between prompts, and could not cancel it.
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
	if err == nil || ctx.Err() != nil {
		err = t.settle(ctx)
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
		if why := end.Reason.Reason; why != nil {
			t.sendText("agent_message_chunk", why.Reason)
		}
		return "refusal", nil
	case end.Reason.Error == nil:
		return "end_turn", nil
	case end.Reason.Error.Code == agent.CodeStepLimit:
		return "max_turn_requests", nil
	default:
		return "", fmt.Errorf("%s: %s", end.Reason.Error.Code, end.Reason.Error.Message)
	}
}

// settle waits for the subagents. After a cancellation they get a moment to stop,
// so that the editor hears the last of them before the prompt is answered.
func (t *thread) settle(ctx context.Context) error {
	team, ok := subagents.Key.Lookup(t.Agent.Ctx())
	if !ok {
		return nil
	}
	err := team.Settle(ctx, t.Agent)
	if ctx.Err() != nil {
		brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		t.cancel(brief)
		return team.Settle(brief, t.Agent)
	}
	return err
}
