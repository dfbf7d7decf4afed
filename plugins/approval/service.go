package approval

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

// The policies.
const (
	Ask   = "ask"
	Never = "never" // nobody is asked, and every request is rejected
)

// What the service logs.
var (
	Asked         = session.Type[Question]{Name: "approval/asked"}
	Decided       = session.Type[Decision]{Name: "approval/decided"}
	PolicyChanged = session.Type[Config]{Name: "approval/policy"}
)

// Question is a [Request] in the log.
type Question struct {
	ID       string `json:"id"`
	ToolName string `json:"toolName"`
	CallID   string `json:"callId,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// Decision answers the [Question] with the same ID.
type Decision struct {
	ID      string  `json:"id"`
	Outcome Outcome `json:"outcome"`
}

// Config holds the policy of the sessions that have not chosen one.
type Config struct {
	Policy string `json:"policy"`
}

// Defaults asks.
func (c *Config) Defaults() { c.Policy = Ask }

// Validate refuses an unknown policy.
func (c *Config) Validate() error {
	if c.Policy != Ask && c.Policy != Never {
		return fmt.Errorf("the approval policy must be %q or %q, not %q", Ask, Never, c.Policy)
	}
	return nil
}

// Plugin provides the service.
var Plugin = cordis.Define("approval", func(c *cordis.Context, config Config) error {
	return Key.Provide(c, &service{c: c, policy: config.Policy})
})

type service struct {
	c      *cordis.Context
	policy string
}

func (s *service) Policy(a agent.Agent) string {
	if a != nil {
		if chosen, ok := PolicyChanged.Latest(a.Session()); ok {
			return chosen.Policy
		}
	}
	return s.policy
}

func (s *service) SetPolicy(ctx cordis.Inline, a agent.Agent, policy string) error {
	if a == nil {
		return errors.New("setPolicy needs an agent")
	}
	chosen := Config{Policy: policy}
	if err := chosen.Validate(); err != nil {
		return err
	}
	_, err := PolicyChanged.Append(ctx, a.Session(), chosen)
	return err
}

func (s *service) Request(ctx context.Context, r Request) (Outcome, error) {
	if r.Agent == nil {
		return s.decide(ctx, s.c, r), nil
	}
	question := Question{ID: uuid.NewString(), ToolName: r.ToolName, CallID: r.CallID, Reason: r.Reason}
	if _, err := Asked.Append(ctx, r.Agent.Session(), question); err != nil {
		return Unavailable, err
	}
	outcome := s.decide(ctx, r.Agent.Ctx(), r)
	if _, err := Decided.Append(ctx, r.Agent.Session(), Decision{ID: question.ID, Outcome: outcome}); err != nil {
		return Unavailable, err
	}
	return outcome, nil
}

// decide allows only what a listener allowed, in so many words and in time.
func (s *service) decide(ctx context.Context, from *cordis.Context, r Request) Outcome {
	if ctx.Err() != nil {
		return Cancelled
	}
	if s.Policy(r.Agent) != Ask {
		return Rejected
	}
	outcome, err := Requested.Run(ctx, from, r, func(context.Context) (Outcome, error) { return Unavailable, nil })
	switch {
	case ctx.Err() != nil:
		return Cancelled
	case err != nil:
		s.c.Logger().Warn("could not ask for approval", "tool", r.ToolName, "error", err)
	case outcome == AllowedOnce, outcome == Rejected, outcome == Cancelled:
		return outcome
	}
	return Unavailable
}
