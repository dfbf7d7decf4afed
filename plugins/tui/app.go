package tui

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/approval"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tui/transcript"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// app is the half that calls services. Its methods return messages for the model.
type app struct {
	ctx    context.Context // ends when the screen is given back
	c      *cordis.Context
	launch *home.Launch
	wish   *headless.Run // what the command line asked for

	send    func(tea.Msg) // waits for the model, so a listener of a synchronous event wakes instead
	wake    chan struct{}
	ready   chan struct{} // closed once there is a current agent
	current atomic.Pointer[agent.Handle]
	titles  titleCache
}

// The messages that change what conversation is shown, and what is in the editor.
type (
	opened struct {
		state      snapshot
		transcript *transcript.Transcript
		left       string // the id of the conversation before
		unsent     string // what was queued in that one
	}

	// returned is input that was not delivered, and why.
	returned struct {
		text string
		err  error
	}
)

func newApp(ctx context.Context, c *cordis.Context, wish *headless.Run) *app {
	return &app{ctx: ctx, c: c, launch: home.Key.Get(c), wish: wish, wake: make(chan struct{}, 1), ready: make(chan struct{}), titles: titleCache{}}
}

func (a *app) agent() agent.Agent { return a.current.Load().Agent }

// begin opens the first conversation, or else quits.
func (a *app) begin() error {
	first, err := a.start(a.wish)
	if err != nil {
		a.send(tea.QuitMsg{})
		return err
	}
	a.send(first)
	close(a.ready)
	return nil
}

// whenReady returns a command that runs job once there is a conversation.
func (a *app) whenReady(job func() tea.Msg) tea.Cmd {
	return func() tea.Msg {
		select {
		case <-a.ready:
			return job()
		case <-a.ctx.Done():
			return nil
		}
	}
}

// start opens a conversation, and ends the current one. If either fails, the
// current one stays.
func (a *app) start(wish *headless.Run) (opened, error) {
	next, err := wish.Start(a.ctx, a.c)
	if err != nil {
		return opened{}, err
	}
	s := next.Agent.Session()
	o := opened{transcript: transcript.New(s.Header().Cwd)}
	if old := a.current.Load(); old != nil {
		o.left, o.unsent = old.Agent.ID(), a.withdraw(old.Agent)
		if err := a.finish(a.ctx, old.Agent); err != nil {
			_ = next.Dispose(a.ctx) // it has done nothing yet
			return o, fmt.Errorf("this conversation stays open, as it could not be saved: %w", err)
		}
		if err := old.Dispose(a.ctx); err != nil {
			a.c.Logger().Warn("the last conversation did not end cleanly", "error", err)
		}
	}
	a.current.Store(&next)
	o.transcript.Add(welcome{a.shorten(s.Header().Cwd)})
	o.state = a.snapshot()
	o.transcript.Follow(s)
	return o, nil
}

// finish ends the running turn, and saves the session.
func (a *app) finish(ctx context.Context, of agent.Agent) error {
	sessions, ok := session.Key.Lookup(a.c)
	if !ok || !of.Ctx().Live() {
		return nil // its end has saved it
	}
	of.Cancel(ctx, session.CancelCause{Kind: "user"}, agent.CancelOptions{})
	if err := of.WhenIdle(ctx); err != nil {
		return err
	}
	if !begun(of.Session().Records()) {
		return nil
	}
	_, err := sessions.Flush(ctx, of.Session())
	return err
}

// begun reports whether a conversation has had a turn. Until then it is not stored.
func begun(events []*session.Event) bool {
	_, ok := session.TurnStart.Last(events)
	return ok
}

// stored reports whether a conversation can be resumed.
func (a *app) stored(of agent.Agent) bool {
	_, ok := session.PersistenceKey.Lookup(a.c)
	return ok && begun(of.Session().Records())
}

// open resumes a conversation. With no id it starts one that has the model and
// the permissions of the current one.
func (a *app) open(id string) tea.Msg {
	wish, current := &headless.Run{Resume: id, Options: a.wish.Options, Setup: a.wish.Setup}, a.agent()
	if id == current.ID() && current.Ctx().Live() {
		return nil
	}
	if id == "" || id == current.ID() {
		wish.Options, wish.Setup = current.Options(), append(slices.Clip(wish.Setup), a.permitLike(current))
	}
	o, err := a.start(wish)
	if err != nil {
		return returned{o.unsent, err}
	}
	return o
}

// permitLike gives an agent the mode and the approval policy that another has.
func (a *app) permitLike(other agent.Agent) agent.Setup {
	events := other.Session().Records()
	return func(ctx context.Context, scoped *cordis.Context, to agent.Agent) error {
		if policy, ok := approval.PolicyChanged.Last(events); ok {
			if _, err := approval.PolicyChanged.Append(ctx, to.Session(), policy); err != nil {
				return err
			}
		}
		if logged, ok := sandbox.ModeLogged.Last(events); ok {
			return headless.Permit(a.c, logged.Mode)(ctx, scoped, to)
		}
		return nil
	}
}

// revive opens the conversation again if a reload has ended its agent.
func (a *app) revive() {
	current, id := a.agent(), ""
	if current.Ctx().Live() {
		return
	}
	if a.stored(current) {
		id = current.ID()
	}
	a.send(a.open(id))
}

// shorten writes the user's home in a path as "~".
func (a *app) shorten(path string) string {
	if rest, err := filepath.Rel(a.launch.UserHome, path); err == nil && filepath.IsLocal(rest) {
		return filepath.Join("~", rest)
	}
	return path
}
