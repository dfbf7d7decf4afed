package hooks

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/compaction"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/plugins/subagents"
	"dsh.local/runtime/cordis"
)

// CodeStopLimit is the code of a turn that Stop hooks would not let end.
const CodeStopLimit = "STOP_HOOK_LIMIT"

// state is what is kept for one agent, under the wiring's lock.
type state struct {
	running []chan struct{} // hooks that its next step waits for
	context []string        // for its next step
	blocks  int             // by Stop hooks, since the last prompt or turn began
}

func (w *wiring) with(a agent.Agent, f func(*state)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := w.states[a]
	if s == nil {
		s = &state{}
		if a.Ctx().Live() { // or nothing would remove it
			w.states[a] = s
		}
	}
	f(s)
}

func (w *wiring) disposed(_ context.Context, ref agent.Ref) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.states, ref.Agent)
}

// keep holds context until the next step of a. Injecting it would cause a step.
func (w *wiring) keep(a agent.Agent, texts []string) {
	w.with(a, func(s *state) { s.context = append(s.context, texts...) })
}

// detach runs the hooks of an event that may not wait. The next step of reader
// waits in its place, and gets their context.
func (w *wiring) detach(reader agent.Agent, in Input) {
	done := make(chan struct{})
	w.with(reader, func(s *state) { s.running = append(s.running, done) })
	w.c.Go("hooks of "+string(in.Event), func(ctx context.Context) error {
		defer close(done)
		w.keep(reader, w.consult(ctx, nil, in).advice())
		return nil
	})
}

func (w *wiring) await(ctx context.Context, a agent.Agent) error {
	var running []chan struct{}
	w.with(a, func(s *state) { running = slices.Clone(s.running) })
	for _, done := range running {
		select {
		case <-done:
		case <-w.c.Done():
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	w.with(a, func(s *state) { s.running = s.running[min(len(running), len(s.running)):] })
	return nil
}

func (w *wiring) sessionStart(_ context.Context, start agent.Start) {
	if !isChild(start.Agent) {
		in := w.input(SessionStart, start.Agent)
		in.Source = start.Source
		w.detach(start.Agent, in)
	}
}

func (w *wiring) preStep(ctx context.Context, entry agent.Entry, next cordis.Next[agent.Admission]) (agent.Admission, error) {
	a := entry.Agent
	if err := w.await(ctx, a); err != nil {
		return agent.Admission{}, err
	}
	var v Verdict
	prompt, prompted := promptOf(entry.Messages)
	if prompted || entry.Step == 1 {
		w.with(a, func(s *state) { s.blocks = 0 })
	}
	if prompted && !isChild(a) {
		in := w.input(UserPromptSubmit, a)
		in.Prompt = prompt
		if v = w.consult(ctx, a, in); v.Action >= Block {
			w.keep(a, v.Context)
			return agent.Admission{Kind: agent.Reject, Reason: v.Reason}, nil
		}
	}

	admission, err := next(ctx)
	if err != nil || admission.Kind != agent.Enter || entry.Step == 1 && len(admission.Messages) == 0 {
		return admission, err
	}
	var kept []string
	w.with(a, func(s *state) { kept, s.context = s.context, nil })
	admission.Messages = slices.Concat(w.messages(kept), admission.Messages, w.messages(v.Context))
	return admission, nil
}

// promptOf returns what the user wrote among the messages of a step.
func promptOf(messages []*llm.Message) (prompt string, ok bool) {
	var texts []string
	for _, m := range messages {
		if m.Source.Kind() == "user" {
			texts = append(texts, llm.TextOf(m.Content))
		}
	}
	return strings.Join(texts, "\n"), len(texts) > 0
}

// turnStopping keeps a count of its own, since the loop's limit on steering
// starts again at each tool call.
func (w *wiring) turnStopping(ctx context.Context, stopping agent.Stopping) (any, error) {
	a := stopping.Agent
	if isChild(a) {
		return nil, nil
	}
	var blocks int
	w.with(a, func(s *state) { blocks = s.blocks })
	in := w.input(Stop, a)
	in.StopHookActive = new(blocks > 0)
	if last, ok := session.AssistantMessage.Latest(a.Session()); ok && last.Message != nil {
		in.LastAssistantMessage = llm.TextOf(last.Message.Content)
	}

	v := w.consult(ctx, a, in)
	w.keep(a, v.Context)
	switch {
	case v.Action != Block:
		return nil, nil
	case blocks >= w.MaxStopBlocks:
		return nil, cordis.Errorf(CodeStopLimit,
			"a Stop hook still objects after %d more tries (maxStopBlocks): %.1000s", blocks, v.Reason)
	}
	w.with(a, func(s *state) { s.blocks++ })
	return nil, a.Steer(ctx, llm.PluginText(w.Name, v.Reason))
}

func (w *wiring) compacted(ctx context.Context, o compaction.Outcome) error {
	in := w.input(PostCompact, o.Agent)
	in.Trigger, in.CompactSummary = o.Trigger, o.Summary
	w.keep(o.Agent, w.consult(ctx, nil, in).advice())
	if !isChild(o.Agent) {
		in = w.input(SessionStart, o.Agent)
		in.Source = "compact"
		w.keep(o.Agent, w.consult(ctx, nil, in).advice())
	}
	return nil
}

func (w *wiring) subagentStarted(_ context.Context, run subagents.RunInfo) {
	if run.Agent != nil {
		w.detach(run.Agent, w.runInput(SubagentStart, run))
	}
}

func (w *wiring) subagentEnded(_ context.Context, end subagents.RunEnd) {
	if end.Parent != nil {
		in := w.runInput(SubagentStop, end.RunInfo)
		in.StopHookActive, in.LastAssistantMessage = new(false), llm.TextOf(end.LastAssistantMessage)
		w.detach(end.Parent, in)
	}
}

func (w *wiring) runInput(event Event, run subagents.RunInfo) Input {
	in := w.input(event, run.Parent)
	in.AgentID, in.AgentType = run.ID, cmp.Or(run.Name, "general-purpose")
	return in
}
