package loop

import (
	"context"
	"reflect"
	"sync"
	"time"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

// runner is an agent.
type runner struct {
	cordis.Identity
	s      *service
	scope  *cordis.Context
	log    session.Session
	parent agent.Agent
	inbox  *inbox
	stop   func() // ends the agent's work for good, once, and waits for that

	mu      sync.Mutex // also guards the inbox
	work    *work      // nil while idle
	rested  time.Time  // when the last work ended
	stopped bool
	model   choice
	steers  steering
	news    []func(cordis.Inline) // see [runner.tell]
	telling bool

	// The rest belongs to whichever goroutine is running turns.
	lastTurn int
	header   *session.RequestHeader // the last that this agent logged
	facts    factsSeen
}

func newRunner(s *service, p plan) *runner {
	a := &runner{s: s, parent: p.parent, work: newWork(), model: choice{asked: p.options}}
	if p.parent != nil {
		a.model.asked = overlay(p.options, p.parent.Options().Selection())
	}
	a.inbox = &inbox{a: a, queues: map[string][]letter{}}
	a.scope = s.c.NewScope("agent", agent.Agent(a))
	a.stop = sync.OnceFunc(a.shutDown)
	return a
}

// HandleType lets JS meet the agent first as the key of its scope, through ctx.agent.
func (*runner) HandleType() reflect.Type { return reflect.TypeFor[agent.Agent]() }

// prepare opens the session and runs the creator's setup.
func (a *runner) prepare(ctx context.Context, p plan) (err error) {
	if a.log, err = p.open(a.scope); err != nil {
		return err
	}
	// This is newer than the session, so it runs while the log is still open.
	a.scope.Defer("turns", func(context.Context) error {
		a.stop()
		return nil
	})
	if turn, ok := session.TurnStart.Latest(a.log); ok {
		a.lastTurn = turn.Turn
	}
	a.inbox.restore(session.Since(a.log.Records(), a.log.InheritedEventCount()))

	if p.setup != nil {
		if err := p.setup(ctx, a.scope, a); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// abandon gives up on an agent that could not be prepared.
func (a *runner) abandon(ctx cordis.Inline) {
	a.change(ctx, func() { a.stopped = true })
	a.release(ctx)
}

// dispose stops the agent before its scope unwinds, so that listeners there hear
// how it ended. That goes on even if ctx ends first, as it does when a tool
// disposes of its own agent.
func (a *runner) dispose(ctx context.Context) error {
	done := make(chan error, 1)
	go func() {
		a.stop()
		done <- a.scope.Close(context.Background())
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// shutDown leaves the inbox as it is, for whoever resumes the session.
func (a *runner) shutDown() {
	ctx := context.WithoutCancel(a.scope)
	a.change(ctx, func() { a.stopped = true })
	a.Cancel(ctx, session.CancelCause{Kind: "disposed"}, agent.CancelOptions{KeepInbox: true})
	_ = a.WhenIdle(ctx) // it fails only with its context
	if a.s.forget(a) {
		agent.Disposed.Emit(ctx, a.scope, agent.Ref{Agent: a})
	}
}

func (a *runner) ID() string               { return a.log.ID() }
func (a *runner) Session() session.Session { return a.log }
func (a *runner) Ctx() *cordis.Context     { return a.scope }
func (a *runner) Inbox() agent.Inbox       { return a.inbox }

func (a *runner) Followup(ctx cordis.Inline, m *llm.Message) error {
	return a.Send(ctx, m, agent.NextTurn, true)
}

func (a *runner) Steer(ctx cordis.Inline, m *llm.Message) error {
	return a.Send(ctx, m, agent.NextStep, true)
}

func (a *runner) Inject(ctx cordis.Inline, m *llm.Message) error {
	return a.Send(ctx, m, agent.NextStep, false)
}

func (a *runner) Send(ctx cordis.Inline, m *llm.Message, target string, wakeup bool) (err error) {
	from := senderOf(ctx)
	a.change(ctx, func() {
		if wakeup && a.work != nil && a.work.cancelled {
			target = agent.NextTurn // the step that it was meant for will not come
		}
		from.wakes = wakeup
		if _, err = a.inbox.splice(from, target, len(a.inbox.queues[target]), 0, m); err == nil {
			a.wake()
		}
	})
	return err
}

// change runs fn under the lock, then gives out the news that it made.
func (a *runner) change(ctx cordis.Inline, fn func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	fn()
	if a.telling {
		return
	}
	for a.telling = true; len(a.news) > 0; {
		next := a.news[0]
		a.news = a.news[1:]
		a.mu.Unlock()
		next(agent.WithInitiator(ctx, a))
		a.mu.Lock()
	}
	a.news, a.telling = nil, false
}

// tell queues the logging or announcing of a change. Listeners cannot be called
// under the lock, yet must hear of changes in order, so one caller of change at
// a time works through the queue. The caller holds the lock.
func (a *runner) tell(news func(cordis.Inline)) { a.news = append(a.news, news) }
