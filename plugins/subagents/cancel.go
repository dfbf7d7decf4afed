package subagents

import (
	"context"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/jobs"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

// JobKind is the kind of a job that runs a child.
const JobKind = "subagent"

// parentOf returns the live agent that delegated to child, or nil.
func parentOf(child agent.Agent) agent.Agent {
	if child == nil || child.Session().Header().DelegationDepth == 0 {
		return nil
	}
	agents, ok := agent.Key.Lookup(child.Ctx())
	if !ok {
		return nil
	}
	header := child.Session().Header()
	parent := agents.Get(header.ParentSession)
	if parent == nil || parent.Session().Header().DelegationDepth >= header.DelegationDepth {
		return nil
	}
	return parent
}

// RootOf returns the live agent at the top of those that delegated to a, or else a.
func RootOf(a agent.Agent) agent.Agent {
	if parent := parentOf(a); parent != nil {
		return RootOf(parent)
	}
	return a
}

func (s *service) Interrupt(ctx cordis.Inline, childID string, by Authority) error {
	child := s.agents.Get(childID)
	if child == nil {
		return nil // it is doing nothing
	}
	cause, ancestor := session.CancelCause{Kind: "user"}, by.ParentSessionID
	if by.Agent != nil {
		cause.Kind, ancestor = "parent", by.Agent.ID()
	}
	for above := parentOf(child); above != nil; above = parentOf(above) {
		if above.ID() == ancestor {
			s.cancel(ctx, child, cause)
			return nil
		}
	}
	return cordis.Errorf(CodeUnauthorized, "agent %s is not among your subagents", childID)
}

// cascade passes the cancellation of a turn on to the children in the background.
// One that the turn was waiting for has had it already.
func (s *service) cascade(ctx context.Context, in session.Appending) {
	if end, ok := session.TurnEnd.Read(in.Event); ok && end.Reason.Kind == session.EndAborted {
		if a := s.agents.Get(in.Session.ID()); a != nil {
			s.cancelBelow(ctx, a)
		}
	}
}

func (s *service) cancel(ctx cordis.Inline, child agent.Agent, cause session.CancelCause) {
	s.mu.Lock()
	if run := s.working[child]; run != nil {
		run.stoppedAt.Store(int64(child.Session().Seq()))
	}
	s.mu.Unlock()
	child.Cancel(ctx, cause, agent.CancelOptions{KeepInbox: true})
	s.cancelBelow(ctx, child)
}

func (s *service) cancelBelow(ctx cordis.Inline, a agent.Agent) {
	if registry, ok := jobs.Key.Lookup(s.c); ok {
		for _, job := range registry.List(a) {
			if job.Kind == JobKind && job.Status == jobs.Running && job.OwnerSession == a.ID() {
				_, _ = registry.Kill(ctx, job.ID, a, "its parent was cancelled") // it may have just finished
			}
		}
	}
	for _, run := range s.under(a) {
		s.cancel(ctx, run.Agent, session.CancelCause{Kind: "parent"})
	}
}
