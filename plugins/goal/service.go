package goal

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

const maxObjective = 256 << 10

// Config is the config of [Plugin].
type Config struct {
	DefaultMaxGoalRounds int `json:"defaultMaxGoalRounds"`
	DefaultMaxTokens     int `json:"defaultMaxTokens"` // zero is no limit
}

// Defaults limits rounds alone.
func (c *Config) Defaults() { c.DefaultMaxGoalRounds = 256 }

// Validate refuses a budget that allows nothing.
func (c *Config) Validate() error {
	if c.DefaultMaxGoalRounds < 1 || c.DefaultMaxTokens < 0 {
		return errors.New("defaultMaxGoalRounds must be at least 1, and defaultMaxTokens at least 0")
	}
	return nil
}

// Plugin provides the service. [Driver] starts the rounds.
var Plugin = cordis.Define("goal", func(c *cordis.Context, config Config) error {
	return Key.Provide(c, &service{config: config, states: session.NewFold(c, (*state).add)})
})

type service struct {
	config Config
	states *session.Fold[state]
}

func (s *service) Get(a agent.Agent) (View, bool) {
	if a == nil {
		return View{}, false
	}
	goal := s.states.Of(a.Session()).View
	return goal, goal.ID != ""
}

func (s *service) Disarm(a agent.Agent) (View, bool) {
	if a != nil {
		s.states.Update(a.Session(), func(st *state) { st.Activation, st.arm = Disarmed, false })
	}
	return s.Get(a)
}

func (s *service) Create(ctx cordis.Inline, a agent.Agent, spec Spec) (View, error) {
	return s.commit(ctx, a, "create", func(goal *View) error {
		if goal.ID != "" && goal.Phase != Complete {
			return cordis.Errorf(CodeExists, "there is already a goal, which is %s; edit or clear it", goal.Phase)
		}
		*goal = View{
			Snapshot:   Snapshot{Ref: Ref{ID: "goal-" + uuid.NewString()}, Phase: Active, MaxGoalRounds: s.config.DefaultMaxGoalRounds},
			Activation: Armed, MaxTokens: s.config.DefaultMaxTokens,
		}
		return spec.applyTo(goal)
	})
}

func (spec Spec) applyTo(goal *View) error {
	goal.Objective = strings.Trim(strings.TrimSpace(cmp.Or(spec.Objective, goal.Objective)), "\ufeff")
	goal.MaxGoalRounds = cmp.Or(spec.MaxGoalRounds, goal.MaxGoalRounds)
	goal.MaxTokens = cmp.Or(spec.MaxTokens, goal.MaxTokens)
	switch {
	case goal.Objective == "":
		return cordis.Errorf(CodeObjective, "a goal needs an objective")
	case len(goal.Objective) > maxObjective:
		return cordis.Errorf(CodeObjective, "an objective may have %d KiB, since every round repeats it; put the rest in a file", maxObjective>>10)
	case goal.MaxGoalRounds < 1 || goal.MaxTokens < 0:
		return cordis.Errorf(CodeRounds, "a budget of rounds or tokens must be at least 1")
	}
	return nil
}

func (s *service) Edit(ctx cordis.Inline, a agent.Agent, ref Ref, spec Spec) (View, error) {
	return s.revise(ctx, a, ref, "edit", func(goal *View) error {
		if spec == (Spec{}) {
			return cordis.Errorf(CodeEdit, "an edit needs a new objective or budget")
		}
		return spec.applyTo(goal)
	})
}

func (s *service) Pause(ctx cordis.Inline, a agent.Agent, ref Ref) (View, error) {
	return s.revise(ctx, a, ref, "pause", func(goal *View) error { return goal.move(Paused, Active) })
}

func (s *service) Complete(ctx cordis.Inline, a agent.Agent, ref Ref) (View, error) {
	return s.revise(ctx, a, ref, "complete", func(goal *View) error { return goal.move(Complete, Active, Paused, Blocked) })
}

func (s *service) Block(ctx cordis.Inline, a agent.Agent, ref Ref, reason Reason) (View, error) {
	reason.Message = strings.TrimSpace(reason.Message)
	if kebab, _ := regexp.MatchString(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`, reason.Code); !kebab || reason.Message == "" {
		return View{}, cordis.Errorf(CodeReason, "blocking a goal takes a message, and a code in lower-kebab-case")
	}
	return s.revise(ctx, a, ref, "block", func(goal *View) error {
		err := goal.move(Blocked, Active)
		goal.BlockedReason = &reason
		return err
	})
}

func (s *service) Resume(ctx cordis.Inline, a agent.Agent, ref Ref) (View, error) {
	return s.revise(ctx, a, ref, "resume", func(goal *View) error {
		if goal.Activation == Armed {
			return cordis.Errorf(CodeTransition, "the goal is already under way")
		}
		if err := goal.move(Active, Active, Paused, Blocked); err != nil {
			return err
		}
		if spent := cmp.Or(goal.outOfRounds(), goal.outOfTokens()); spent != nil {
			return cordis.Errorf(CodeTransition, "%s", spent.Message)
		}
		goal.Activation = Armed
		return nil
	})
}

func (s *service) Clear(ctx cordis.Inline, a agent.Agent, ref Ref) (Ref, error) {
	goal, err := s.revise(ctx, a, ref, "clear", func(*View) error { return nil })
	return goal.Ref, err
}

// move disarms a goal and takes it to a phase, from one of those that lead there.
func (v *View) move(to string, from ...string) error {
	if !slices.Contains(from, v.Phase) {
		return cordis.Errorf(CodeTransition, "the goal is %s, so it cannot be made %s", v.Phase, to)
	}
	v.Phase, v.BlockedReason, v.Activation = to, nil, Disarmed
	return nil
}

func (v *View) outOfRounds() *Reason {
	if v.RoundsStarted < v.MaxGoalRounds {
		return nil
	}
	return &Reason{"round-limit", fmt.Sprintf("all %d rounds are used; /goal resume --rounds N allows more", v.MaxGoalRounds)}
}

func (v *View) outOfTokens() *Reason {
	if v.MaxTokens == 0 || v.TokensUsed < v.MaxTokens {
		return nil
	}
	return &Reason{"token-limit", fmt.Sprintf("%d tokens are used of %d; /goal resume --tokens N allows more", v.TokensUsed, v.MaxTokens)}
}

// revise is commit for the revision ref.
func (s *service) revise(ctx cordis.Inline, a agent.Agent, ref Ref, operation string, change func(*View) error) (View, error) {
	return s.commit(ctx, a, operation, func(goal *View) error {
		switch {
		case goal.ID == "":
			return cordis.Errorf(CodeNotFound, "there is no goal")
		case goal.Ref != ref:
			return cordis.Errorf(CodeStale, "the goal is now %s, revision %d", goal.ID, goal.Revision)
		}
		return change(goal)
	})
}

// commit logs the revision that change makes. No lock may be held while appending,
// so it claims that revision first, and a rival change fails.
func (s *service) commit(ctx cordis.Inline, a agent.Agent, operation string, change func(*View) error) (goal View, err error) {
	if a == nil {
		return goal, errors.New("only an agent has a goal")
	}
	before := s.states.Update(a.Session(), func(st *state) {
		if goal = st.View; st.claim.ID != "" {
			err = cordis.Errorf(CodeStale, "the goal is being changed; try again")
		} else if err = change(&goal); err == nil {
			goal.Revision++
			st.claim, st.arm = goal.Ref, goal.Activation == Armed
		}
	})
	if err != nil {
		return View{}, err
	}
	goal.UpdatedAt = max(time.Now().UnixMilli(), goal.UpdatedAt) // the clock may go back, but the log may not
	goal.CreatedAt = cmp.Or(goal.CreatedAt, goal.UpdatedAt)

	record := Record{Kind: Logged.Name, Version: formatVersion, Operation: operation}
	notice := Notice{a, Change{Operation: operation, Ref: goal.Ref}}
	if operation == "clear" {
		record.Cleared, record.ClearedAt = new(goal.Ref), goal.UpdatedAt
	} else {
		record.Goal, record.RoundsStarted = new(goal.Snapshot), new(goal.RoundsStarted)
		record.CreatedAt, record.UpdatedAt = goal.CreatedAt, goal.UpdatedAt
		notice.Change.Goal = new(goal)
	}
	if goal.MaxTokens > 0 && (goal.ID != before.ID || goal.MaxTokens != before.MaxTokens) {
		_, err = Budgeted.Append(ctx, a.Session(), Budget{goal.Ref, formatVersion, goal.MaxTokens})
	}
	if err == nil {
		_, err = Logged.Append(ctx, a.Session(), record)
	}
	if err != nil {
		s.states.Update(a.Session(), func(st *state) { st.claim = Ref{} })
		return View{}, err
	}
	Changed.Emit(ctx, a.Ctx(), notice)
	return goal, nil
}
