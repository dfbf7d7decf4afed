package hooks

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/compaction"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/plugins/subagents"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// DefaultMaxStopBlocks is the usual [Bridge.MaxStopBlocks].
const DefaultMaxStopBlocks = 8

// textLimit is how many bytes of one reason or context the model is shown.
const textLimit = 40_000

// Bridge connects one kind of hooks to the host.
type Bridge struct {
	// Name is the source of the messages that the model is sent.
	Name string

	// Run runs the hooks that match an event. It is called from several
	// goroutines at once.
	Run func(ctx context.Context, in Input) Verdict

	// MaxStopBlocks is how often Stop hooks may continue the work on one prompt.
	// One more block fails the turn.
	MaxStopBlocks int
}

// Wire listens at each of the [Points] until the plugin of c unloads. That
// plugin injects [home.Key].
func (b Bridge) Wire(c *cordis.Context) {
	w := &wiring{Bridge: b, c: c, launch: home.Key.Get(c), toolNames: ToolNames(), states: map[agent.Agent]*state{}}
	tools.PreExecute.On(c, w.preExecute)
	tools.PostExecute.On(c, w.postExecute)
	agent.SessionStart.On(c, w.sessionStart)
	agent.PreStep.On(c, w.preStep, cordis.Prepend) // around a compaction, to bring its context into the same step
	agent.TurnStopping.On(c, w.turnStopping)
	agent.Disposed.On(c, w.disposed)
	compaction.Compacted.On(c, w.compacted)
	subagents.Started.On(c, w.subagentStarted)
	subagents.Ended.On(c, w.subagentEnded)
}

type wiring struct {
	Bridge
	c         *cordis.Context
	launch    *home.Launch
	toolNames map[string]string

	mu     sync.Mutex
	states map[agent.Agent]*state
}

// input returns the fields that every event has. a may be nil.
func (w *wiring) input(event Event, a agent.Agent) Input {
	in := Input{Event: event, Cwd: w.launch.Cwd, Workspace: Workspace(w.launch, a)}
	if a == nil {
		return in
	}
	in.SessionID, in.Cwd = a.ID(), cmp.Or(a.Session().Header().Cwd, in.Cwd)
	if isChild(a) {
		in.AgentID = a.ID()
	}
	if store, ok := session.PersistenceKey.Lookup(w.c); ok {
		in.TranscriptPath = store.Locate(a.Session().Header()).Path
	}
	return in
}

// Workspace returns the folder of the agent that the user talks to: a, or the one
// at the top of those that started it. a may be nil.
func Workspace(launch *home.Launch, a agent.Agent) string {
	if a == nil {
		return launch.Cwd
	}
	return cmp.Or(subagents.RootOf(a).Session().Header().Cwd, launch.Cwd)
}

func isChild(a agent.Agent) bool { return a.Session().Header().DelegationDepth > 0 }

// consult runs an event's hooks, and ends the turn of a if they halt it.
func (w *wiring) consult(ctx context.Context, a agent.Agent, in Input) Verdict {
	v := w.Run(ctx, in)
	if v.Action != Proceed {
		v.Reason = clip(cmp.Or(strings.TrimSpace(v.Reason), fmt.Sprintf("a %s hook objected, and gave no reason", in.Event)))
	}
	if v.Action == Halt && a != nil {
		a.Cancel(ctx, session.CancelCause{Kind: "hook", Reason: v.Reason}, agent.CancelOptions{KeepInbox: true})
	}
	return v
}

// advice returns what to show the model where nothing can be blocked.
func (v Verdict) advice() []string {
	if v.Action == Block {
		return append(v.Context, v.Reason)
	}
	return v.Context
}

func (w *wiring) messages(texts []string) (messages []*llm.Message) {
	for _, text := range texts {
		messages = append(messages, llm.PluginText(w.Name, clip(text)))
	}
	return messages
}

func clip(text string) string {
	if len(text) <= textLimit {
		return text
	}
	return fmt.Sprintf("%s\n[%d more bytes of the hook's output left out]", strings.ToValidUTF8(text[:textLimit], ""), len(text)-textLimit)
}
