package host

import (
	"context"
	"errors"
	"iter"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
)

// NewAgent starts an agent on a new session in the host's working directory. It
// lasts until it is disposed or the host closes.
func (h *Host) NewAgent(ctx context.Context, options agent.Options) (agent.Handle, error) {
	agents, ok := agent.Key.Lookup(h.Root)
	if !ok {
		return agent.Handle{}, errors.New(`the service "agents" is not running`)
	}
	return agents.Create(ctx, h.Root, agent.CreateOptions{Meta: session.Meta{Cwd: h.Launch.Cwd}, AgentOptions: options})
}

// Run is [Turn] on an agent of its own, with the default model.
func (h *Host) Run(ctx context.Context, task string) iter.Seq2[*session.Event, error] {
	return func(yield func(*session.Event, error) bool) {
		handle, err := h.NewAgent(ctx, agent.Options{})
		if err != nil {
			yield(nil, err)
			return
		}
		defer func() {
			if err := handle.Dispose(context.WithoutCancel(ctx)); err != nil {
				h.Root.Logger().Error("the agent did not end cleanly", "error", err)
			}
		}()
		Turn(ctx, handle.Agent, task)(yield)
	}
}

// Turn sends text to a, and yields its session's events until it is idle. A turn
// that was not completed ends with an error, usually a [*headless.TurnError].
// Leaving the loop cancels the turn; a slow loop does not hold it up.
func Turn(ctx context.Context, a agent.Agent, text string) iter.Seq2[*session.Event, error] {
	return func(yield func(*session.Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		grew := make(chan struct{}, 1)
		listener := session.Appended.On(a.Ctx(), func(context.Context, session.Appending) {
			select {
			case grew <- struct{}{}:
			default:
			}
		})
		defer func() { _ = listener.Dispose(ctx) }() // removing a listener cannot fail

		first := a.Session().Seq()
		err := a.Followup(ctx, llm.UserText(text))
		if err != nil {
			yield(nil, err)
			return
		}
		idle := make(chan struct{})
		go func() {
			defer close(idle)
			err = headless.Await(ctx, a)
		}()

		for next, over := first, false; !over; {
			select {
			case <-grew:
			case <-idle:
				over = true
			}
			for _, event := range session.EventsSince(a.Session(), next) {
				if next++; !yield(event, nil) {
					cancel()
					<-idle
					return
				}
			}
		}
		if err == nil {
			_, err = headless.Outcome(session.Since(a.Session().Records(), first))
		}
		if err != nil {
			yield(nil, err)
		}
	}
}
