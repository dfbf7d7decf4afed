package goal

import (
	"context"
	"fmt"
	"slices"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

const (
	getTool    = "get_goal"
	updateTool = "update_goal"
)

// ToolConfig is the config of [Tools].
type ToolConfig struct {
	// BlockedAfterConsecutiveRounds is the first round in which the model may give up.
	BlockedAfterConsecutiveRounds int `json:"blockedAfterConsecutiveRounds"`
}

// Tools adds create_goal, get_goal and update_goal.
var Tools = cordis.Define("tool-goal", func(c *cordis.Context, config ToolConfig) error {
	t := &toolset{config: config, goals: Key.Get(c), agents: agent.Key.Get(c)}
	get := tools.Define(getTool, "Read the current goal.", t.get)
	update := tools.Define(updateTool, "Change the current goal. Complete it only once you have checked that it is met.", t.update,
		tools.Enum("action", "edit", "pause", "resume", "complete", "blocked"))
	get.ReadOnly, update.Confined = true, true
	for _, tool := range []*tools.Tool{
		tools.Define("create_goal", "Set a goal that you then get further turns for, until it is met. Only for long work that the user asked for.", t.create),
		get,
		update,
	} {
		if _, err := tools.Key.Get(c).Register(c, tool); err != nil {
			return err
		}
	}
	return nil
}, cordis.Inject(tools.Key, Key, agent.Key))

type toolset struct {
	config ToolConfig
	goals  Service
	agents agent.Service
}

type report struct {
	Goal       *View  `json:"goal"`
	Activation string `json:"activation,omitempty"`
}

func reportOf(goal View, err error) (report, error) {
	if goal.ID == "" {
		return report{}, err
	}
	return report{&goal, goal.Activation}, err
}

func (t *toolset) get(_ context.Context, _ struct{}, call *tools.Call) (report, error) {
	goal, _ := t.goals.Get(call.Agent)
	return reportOf(goal, nil)
}

type createArgs struct {
	Objective string `json:"objective"`
	MaxRounds int    `json:"max_goal_rounds,omitempty"`
}

func (t *toolset) create(ctx context.Context, args createArgs, call *tools.Call) (report, error) {
	if !t.turnHas(ctx, call.Agent, "user") {
		return report{}, errUserOnly("set")
	}
	return reportOf(t.goals.Create(ctx, call.Agent, Spec{Objective: args.Objective, MaxGoalRounds: args.MaxRounds}))
}

type updateArgs struct {
	ID        string `json:"goal_id"`
	Revision  int    `json:"revision"`
	Action    string `json:"action"`
	Objective string `json:"objective,omitempty"`
	MaxRounds int    `json:"max_goal_rounds,omitempty"`
	Reason    string `json:"blocked_reason,omitempty"`
}

// update lets a round end its goal, but not rewrite it or raise its budget.
func (t *toolset) update(ctx context.Context, args updateArgs, call *tools.Call) (report, error) {
	a, ref := call.Agent, Ref{args.ID, args.Revision}
	asked, ends := t.turnHas(ctx, a, "user"), args.Action == "complete" || args.Action == "blocked"
	if !asked && (!ends || !t.turnHas(ctx, a, roundKind)) {
		return report{}, errUserOnly("change")
	}
	switch args.Action {
	case "edit":
		return reportOf(t.goals.Edit(ctx, a, ref, Spec{Objective: args.Objective, MaxGoalRounds: args.MaxRounds}))
	case "pause":
		return reportOf(t.goals.Pause(ctx, a, ref))
	case "resume":
		return reportOf(t.goals.Resume(ctx, a, ref))
	case "complete":
		return reportOf(t.goals.Complete(ctx, a, ref))
	}
	if goal, _ := t.goals.Get(a); !asked && goal.RoundsStarted < t.config.BlockedAfterConsecutiveRounds {
		return report{}, fmt.Errorf("keep trying: a goal cannot be given up before round %d", t.config.BlockedAfterConsecutiveRounds)
	}
	return reportOf(t.goals.Block(ctx, a, ref, Reason{"model-reported", args.Reason}))
}

func errUserOnly(verb string) error {
	return cordis.Errorf(CodeAuthority, "you can %s a goal in this way only in a turn in which the user has spoken to you", verb)
}

// turnHas reports whether the open turn of a has a message from a kind of source.
// What a subagent is told never counts, since an agent wrote it.
func (t *toolset) turnHas(ctx cordis.Inline, a agent.Agent, kind string) bool {
	if !slices.Contains(t.agents.Roots(ctx), a) {
		return false
	}
	for _, e := range slices.Backward(a.Session().Records()) {
		if e.Type == session.TurnStart.Name || e.Type == session.TurnEnd.Name {
			break
		}
		if m, _ := session.UserMessage.Read(e); m != nil && m.Source.Kind() == kind {
			return true
		}
	}
	return false
}
