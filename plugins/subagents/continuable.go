package subagents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/google/uuid"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

// activation is a run of a continuable child: from when it wakes until it and
// its own children are all idle.
type activation struct {
	RunInfo
	first int           // the number of its first event
	done  chan struct{} // closed once the parent has been told

	// stoppedAt is the length of the log when the run was last cancelled, or zero.
	// A child that was only waiting for its own children logs nothing of that.
	stoppedAt atomic.Int64
}

func (s *service) StartContinuable(ctx context.Context, spec ContinuableSpec) (Continuable, error) {
	r := spec.Request
	provider, err := s.admit(ctx, spec.Provider, r)
	if err != nil {
		return Continuable{}, err
	}
	if provider.PrepareContinuable == nil || r.OutputSchema != nil {
		return Continuable{}, cordis.Errorf(CodeUnsupported, "the subagent provider %s cannot run this task as a continuable child", spec.Provider)
	}
	id := cmp.Or(spec.ChildID, uuid.NewString())
	var history History
	err = cordis.Protect(func() (err error) {
		history, err = provider.PrepareContinuable(ctx, Birth{SessionID: id, Parent: r.Parent})
		return err
	})
	if err != nil {
		return Continuable{}, err
	}
	r.Descriptor = Descriptor{Version: descriptorVersion, Mode: ModeContinuable, Provider: spec.Provider, Label: cmp.Or(spec.Label, "subagent")}
	handle, err := create(ctx, s.c, id, r, history, s.adopt(r.Parent, r.Descriptor, r.Name))
	if err != nil {
		return Continuable{}, err
	}
	m := task(r.Prompt)
	if err := errors.Join(context.Cause(ctx), handle.Agent.Followup(ctx, m)); err != nil {
		return Continuable{}, errors.Join(err, handle.Dispose(context.WithoutCancel(ctx)))
	}
	return Continuable{ChildID: id, MessageID: m.ID}, nil
}

// adopt returns the setup of a continuable child, new or resumed.
func (s *service) adopt(parent agent.Agent, d Descriptor, name string) agent.Setup {
	return func(ctx context.Context, scoped *cordis.Context, child agent.Agent) error {
		info := RunInfo{Provider: d.Provider, ID: child.ID(), Local: true, Label: d.Label, Name: name, Parent: parent, Agent: child}
		agent.StatusChanged.On(scoped, func(ctx context.Context, change agent.StatusChange) {
			if change.Status == agent.Running {
				s.activate(ctx, info)
			}
		})
		// Nobody would hear of a child that outlived the service. It can be resumed.
		orphaned := s.c.Defer("subagent "+child.ID(), scoped.Close)
		context.AfterFunc(scoped, func() { _ = orphaned.Dispose(context.WithoutCancel(scoped)) })

		for _, setup := range s.setups.All(nil) {
			if err := cordis.Protect(func() error { return setup.Value(ctx, scoped) }); err != nil {
				return &cordis.Error{Plugin: setup.Owner.Fiber().Owner(), Op: "subagent setup", Err: err}
			}
		}
		return nil
	}
}

// activate begins a run, unless one is under way.
func (s *service) activate(ctx context.Context, info RunInfo) {
	info.RunID = uuid.NewString()
	run := &activation{RunInfo: info, first: info.Agent.Session().Seq(), done: make(chan struct{})}
	s.mu.Lock()
	fresh := s.working[info.Agent] == nil && !s.closed
	if fresh {
		s.working[info.Agent] = run
		s.runs.Add(1)
	}
	s.mu.Unlock()
	if fresh {
		Started.Emit(ctx, info.Parent.Ctx(), info)
		go s.conclude(run)
	}
}

// conclude waits for a run to end, and tells the parent.
func (s *service) conclude(run *activation) {
	defer s.runs.Done()
	var events []*session.Event
	for over := false; !over; {
		err := s.Settle(s.c, run.Agent)
		s.mu.Lock()
		events = run.Agent.Session().Records()
		if over = err != nil || run.Agent.Status() == agent.Idle; over { // else it was woken just now
			delete(s.working, run.Agent)
			s.ending = append(s.ending, run)
		}
		s.mu.Unlock()
	}

	result := resultOf(session.Since(events, run.first))
	if at := int(run.stoppedAt.Load()); at > 0 {
		if _, resumed := session.TurnStart.Last(session.Since(events, at)); !resumed {
			result.StopReason = Aborted
		}
	}
	s.announce(run.RunInfo, result)
	summary := fmt.Sprintf("Subagent %s (%.200s) has stopped: %s.", run.ID, run.Label, result.StopReason)
	source := llm.Source{"kind": "subagent-settled", "form": "notice", "summary": summary, "senderSessionId": run.ID}
	notice := llm.NewMessage(llm.RoleUser, source, llm.Text(summary+"\n\n"+result.Text()))
	// Whoever stopped a child does not want that to start a turn.
	ctx := agent.WithInitiator(context.WithoutCancel(s.c), run.Agent)
	if err := run.Parent.Send(ctx, notice, agent.NextStep, result.StopReason != Aborted); err != nil && result.StopReason != Aborted {
		s.c.Logger().Warn("the answer of subagent "+run.ID+" did not reach its parent", "error", err)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.ending = slices.DeleteFunc(s.ending, func(other *activation) bool { return other == run })
	close(run.done)
}

// under returns the runs of a's children that a has yet to hear the end of.
func (s *service) under(a agent.Agent) []*activation {
	s.mu.Lock()
	defer s.mu.Unlock()
	runs := slices.AppendSeq(slices.Clone(s.ending), maps.Values(s.working))
	return slices.DeleteFunc(runs, func(run *activation) bool { return run.Parent != a })
}

func (s *service) Settle(ctx context.Context, a agent.Agent) error {
	for {
		if err := a.WhenIdle(ctx); err != nil {
			return err
		}
		// A child wakes its parent before it leaves this list.
		runs := s.under(a)
		if len(runs) == 0 && a.Status() == agent.Idle && len(s.under(a)) == 0 {
			return nil
		}
		for _, run := range runs {
			select {
			case <-run.done:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
	}
}

func (s *service) Followup(ctx context.Context, parent agent.Agent, childID string, content []llm.Block, options FollowupOptions) (string, error) {
	if parent == nil {
		return "", errors.New("a follow-up needs the child's parent")
	}
	child, err := s.wake(ctx, parent, childID)
	if err != nil {
		return "", err
	}
	if options.Source == nil {
		options.Source = llm.Source{"kind": "coordinator", "form": "relay", "senderSessionId": parent.ID()}
	}
	m := llm.NewMessage(llm.RoleUser, options.Source, content...)
	return m.ID, child.Followup(ctx, m)
}

// wake returns a continuable child of parent, resumed if it is not live.
func (s *service) wake(ctx context.Context, parent agent.Agent, id string) (agent.Agent, error) {
	var stored session.Stored
	child := s.agents.Get(id)
	if child != nil {
		stored = session.Stored{Meta: child.Session().Header(), Events: child.Session().Records()}
	} else if store, ok := session.PersistenceKey.Lookup(s.c); ok {
		var err error
		if stored, err = store.Load(ctx, id); err != nil && cordis.Code(err) != session.CodeNotFound {
			return nil, err
		}
	}
	if stored.Meta.ParentSession != parent.ID() {
		return nil, cordis.Errorf(CodeUnauthorized, "you have no subagent %.80q; list_agents shows those that you have", id)
	}
	d, _ := Described.Last(session.Since(stored.Events, stored.Meta.SeedLength))
	if d.Mode != ModeContinuable {
		return nil, cordis.Errorf(CodeNotResumable, "subagent %s was started for one task, and takes no messages; start another", id)
	}
	if child != nil {
		return child, nil
	}
	terms := termsOf(stored.Events)
	adopt := s.adopt(parent, d, terms.Name)
	handle, err := s.agents.Resume(ctx, parent.Ctx(), agent.ResumeOptions{
		ResumeSessionID: id, AgentOptions: terms.Options, ParentAgent: parent, Setup: adopt,
	})
	if err != nil {
		return nil, err
	}
	// The parent may have lost tools since.
	if now := newTerms(s.tools, Request{Parent: parent}); now.ToolFilter != nil {
		err = restrict(s.tools, handle.Agent, now.ToolFilter, now.Strict)
	}
	return handle.Agent, err
}

func (s *service) ReportFrom(ctx context.Context, child agent.Agent, content []llm.Block, options ReportOptions) (string, error) {
	parent := parentOf(child)
	if parent == nil {
		return "", cordis.Errorf(CodeUnauthorized, "only a subagent whose parent is live can report")
	}
	source := llm.Source{"kind": "subagent-report", "form": "relay", "senderSessionId": child.ID()}
	m := llm.NewMessage(llm.RoleUser, source, slices.Concat([]llm.Block{llm.Text("Subagent " + child.ID() + " reports:\n")}, content)...)
	return m.ID, parent.Send(ctx, m, agent.NextStep, options.Delivery != "quiet")
}
