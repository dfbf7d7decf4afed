// Package plan is plan mode, in which an agent may look but change nothing until
// the user has approved its plan.
package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/prompt"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

// Key names the service.
var Key = cordis.NewKey[Service]("planMode")

// Service switches plan mode. A subagent is in it whenever its parent is.
type Service interface {
	Get(a agent.Agent) Mode

	// Set takes effect at once, also within a turn. It returns "committed", or
	// "noop" if that was the mode already.
	Set(ctx cordis.Inline, a agent.Agent, active bool) (string, error)
}

// Mode says whether an agent is planning.
type Mode struct {
	Active bool `json:"active"`
}

// Switched logs the mode from this point on.
var Switched = session.Type[Mode]{Name: "plan/mode"}

// Config is the config of [Plugin].
type Config struct {
	Section    string   `json:"section"`    // what the model is told while it plans
	AllowTools []string `json:"allowTools"` // further tools that change nothing
}

const guidance = "Plan mode is on: until the user approves a plan you can change nothing, whatever the permission mode. " +
	"Read and search until you understand the task, ask about what only the user can decide, " +
	"and then present the whole plan with exit_plan_mode."

const refusal = "plan mode is on, so nothing may be changed; present your plan with exit_plan_mode"

// Plugin provides the service, /plan and exit_plan_mode.
var Plugin = cordis.Define("plan-mode", func(c *cordis.Context, config Config) error {
	p := &planner{c: c, config: config, tools: tools.Key.Get(c), sessions: session.Key.Get(c)}
	p.modes = session.NewFold(c, func(mode *Mode, fresh []*session.Event) {
		if last, ok := Switched.Last(fresh); ok {
			*mode = last
		}
	})
	sandbox.Restricting.On(c, func(_ context.Context, call *tools.Call) (string, error) {
		if p.Get(call.Agent).Active {
			return refusal, nil
		}
		return "", nil
	})
	c.Mount(p.command(), nil)

	_, guardErr := p.tools.Guard(c, p.guard)
	_, toolErr := p.tools.Register(c, p.tool())
	// As a context and not a section, so that switching keeps the provider's cache.
	_, promptErr := prompt.Key.Get(c).Context(c, prompt.Part{Name: "plan:policy", Order: 120, TextFunc: p.describe})
	return errors.Join(guardErr, toolErr, promptErr, Key.Provide(c, p))
}, cordis.Inject(tools.Key, prompt.Key, session.Key))

type planner struct {
	c        *cordis.Context
	config   Config
	tools    tools.Service
	sessions session.Service
	modes    *session.Fold[Mode]
}

func (p *planner) Get(a agent.Agent) Mode {
	if a == nil {
		return Mode{}
	}
	return p.modes.Of(p.principal(a.Session()))
}

// principal returns the session whose mode s follows.
func (p *planner) principal(s session.Session) session.Session {
	if parent := sandbox.Delegator(p.sessions, s); parent != nil {
		return p.principal(parent)
	}
	return s
}

func (p *planner) Set(ctx cordis.Inline, a agent.Agent, active bool) (string, error) {
	switch {
	case a == nil || p.principal(a.Session()) != a.Session():
		return "", errors.New("only an agent that the user talks to can switch plan mode")
	case p.Get(a).Active == active:
		return "noop", nil
	}
	_, err := Switched.Append(ctx, a.Session(), Mode{active})
	return "committed", err
}

func (p *planner) guard(_ cordis.Inline, call *tools.Call) (string, error) {
	if !p.Get(call.Agent).Active || slices.Contains(p.config.AllowTools, call.Name) {
		return "", nil
	}
	if tool := p.tools.Get(call.Name, call.Agent); tool == nil || tool.ReadOnly || tool.Confined {
		return "", nil
	}
	return refusal, nil
}

func (p *planner) describe(_ cordis.Inline, subject prompt.Subject) (string, error) {
	switch a := subject.Agent; {
	case !p.Get(a).Active:
		return "", nil
	case p.principal(a.Session()) != a.Session():
		return "The agent that started you is only planning, so you can read but change nothing.", nil
	}
	return cmp.Or(p.config.Section, guidance), nil
}
