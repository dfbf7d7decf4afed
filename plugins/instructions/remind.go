package instructions

import (
	"context"
	"slices"
	"sync"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
	"dsh.local/runtime/cordis"
)

// Reminder keeps agents up to date with something that may change, such as the
// instruction files or the catalog of skills. A change adds a message and rewrites
// none, so the provider's cache survives it.
type Reminder struct {
	// Source is what the sources of its messages have in common.
	Source map[string]string

	// Compose returns what an agent should know now, or nil to leave it be. shown
	// is the text that it was last told, or "". It is asked at the start of each
	// turn, and within one after a compaction or [Reminder.Refresh]. A message that
	// repeats shown is dropped.
	Compose func(ctx context.Context, a agent.Agent, shown string) (*llm.Message, error)

	current sync.Map // from an agent that is up to date to the generation of its history
}

// Start reminds agents until the plugin of c unloads.
func (r *Reminder) Start(c *cordis.Context) {
	agent.PreStep.On(c, r.preStep)
	agent.Disposed.On(c, func(_ context.Context, ref agent.Ref) { r.current.Delete(ref.Agent) })
}

// Refresh has Compose asked at each agent's next step.
func (r *Reminder) Refresh() { r.current.Clear() }

func (r *Reminder) preStep(ctx context.Context, entry agent.Entry, next cordis.Next[agent.Admission]) (agent.Admission, error) {
	admission, err := next(ctx)
	if err != nil || admission.Kind != agent.Enter || entry.Step == 1 && len(admission.Messages) == 0 {
		return admission, err
	}
	log := entry.Agent.Session()
	generation := log.Surface().ReplaceGeneration
	if before, _ := r.current.Swap(entry.Agent, generation); before == generation && entry.Step > 1 {
		return admission, nil
	}
	shown := r.lastIn(log.DeriveMessages(ctx))
	m, err := r.Compose(ctx, entry.Agent, shown)
	if m != nil && llm.TextOf(m.Content) != shown {
		admission.Messages = slices.Concat([]*llm.Message{m}, admission.Messages)
	}
	return admission, err
}

func (r *Reminder) lastIn(history []*llm.Message) string {
	for _, m := range slices.Backward(history) {
		if r.sent(m) {
			return llm.TextOf(m.Content)
		}
	}
	return ""
}

func (r *Reminder) sent(m *llm.Message) bool {
	for key, value := range r.Source {
		if m.Source.Get(key) != value {
			return false
		}
	}
	return true
}
