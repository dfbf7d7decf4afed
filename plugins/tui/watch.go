package tui

import (
	"context"
	"io"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/plan"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tokens"
	"dsh.local/plugins/tui/transcript"
	"dsh.local/runtime/loader"
	"dsh.local/runtime/logs"
)

// frame is the least time between two snapshots.
const frame = 16 * time.Millisecond

// snapshot is the state of the conversation and its services at one moment.
type snapshot struct {
	agent    agent.Agent
	events   []*session.Event
	running  bool
	model    agent.Options
	mode     sandbox.Mode
	planning bool
	context  tokens.ContextUse
	spent    tokens.Totals
	helpers  int // subagents at work
	steering []*llm.Message
	queued   []*llm.Message
	commands []commands.Descriptor
}

// attach connects the app to the model, and takes the log off standard error
// until release is called.
func (a *app) attach(send func(tea.Msg)) (release func()) {
	a.send = send
	session.Appended.On(a.c, func(context.Context, session.Appending) { a.poke() })
	agent.StatusChanged.On(a.c, func(context.Context, agent.StatusChange) { a.poke() })
	commands.Changed.On(a.c, func(context.Context, struct{}) { a.poke() })
	loader.Changed.On(a.c, func(_ context.Context, change loader.Change) {
		if change.Kind == loader.KindLoaded || change.Kind == loader.KindRemoved { // the loader logs the others
			a.c.LoggerFor(change.ID).Info(change.Kind)
		}
	})
	a.answerApprovals()
	a.answerQuestions()

	news := &logNews{app: a}
	log, _ := logs.Key.Lookup(a.c)
	restore := func() {}
	if movable, ok := log.(interface{ Redirect(io.Writer) io.Writer }); ok {
		before := movable.Redirect(news)
		restore = func() { movable.Redirect(before) }
	}
	var watching sync.WaitGroup
	watching.Go(func() { a.watch(log, news) })
	return func() {
		restore()
		watching.Wait()
	}
}

// poke asks for a snapshot. It never waits, so a slow terminal holds up no turn.
func (a *app) poke() {
	select {
	case a.wake <- struct{}{}:
	default:
	}
}

func (a *app) watch(log logs.Service, news *logNews) {
	for due := a.ready; ; due = a.wake {
		select {
		case <-due:
		case <-a.ctx.Done():
			return
		}
		a.send(a.snapshot())
		for _, notice := range news.take(log) {
			a.send(notice)
		}
		time.Sleep(frame)
	}
}

func (a *app) snapshot() snapshot {
	of := a.agent()
	log := of.Session()
	s := snapshot{
		agent: of, running: of.Status() == agent.Running, model: of.Options(), events: log.Records(),
		steering: typed(of.Inbox().NextStep()), queued: typed(of.Inbox().NextTurn()),
	}
	planning, _ := plan.Switched.Latest(log)
	s.planning = planning.Active
	if policies, ok := sandbox.Key.Lookup(a.c); ok {
		s.mode = policies.Resolve(a.ctx, sandbox.Request{Session: log}).Mode
	}
	if meter, ok := tokens.Key.Lookup(a.c); ok {
		s.context, s.spent = meter.Context(a.ctx, log), meter.Usage(log)
	}
	if service, ok := commands.Key.Lookup(a.c); ok {
		s.commands = service.List(of)
	}
	if agents, ok := agent.Key.Lookup(a.c); ok {
		for _, other := range agents.List(a.ctx) {
			if other != of && other.Status() == agent.Running {
				s.helpers++
			}
		}
	}
	return s
}

// logNews turns what plugins log into notices, from the start of the host on.
type logNews struct {
	app  *app
	mu   sync.Mutex
	idle bool // nothing was logged since take
	seen int
}

// Write is called for each line of the log, whose lock is held.
func (n *logNews) Write(line []byte) (int, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.idle = false
	n.app.poke()
	return len(line), nil
}

func (n *logNews) take(log logs.Service) (notices []transcript.Notice) {
	n.mu.Lock()
	idle := n.idle
	n.idle = true
	n.mu.Unlock()
	if idle || log == nil {
		return nil
	}
	for _, record := range log.Recent("") {
		if record.Seq <= n.seen {
			continue
		}
		notice := transcript.Notice{Text: record.Text}
		notice.Level = map[string]transcript.Level{"warn": transcript.Warning, "error": transcript.Failure}[record.Level]
		if record.Plugin != "" {
			notice.Text = "[" + record.Plugin + "] " + notice.Text
		}
		notices, n.seen = append(notices, notice), record.Seq
	}
	return notices
}
