package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dsh.local/plugins/commands"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/questions"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

const approve = "Approve"

var errNobody = errors.New("nobody can review the plan in this run; give it as your answer, and the user will leave plan mode with /plan off")

type exitArgs struct {
	Plan string `json:"plan" jsonschema:"All of it, in Markdown."`
}

type verdict struct {
	Approved bool `json:"approved"`
}

func (verdict) Text() string {
	return "The user approved the plan, and plan mode is off. Carry it out."
}

func (p *planner) tool() *tools.Tool {
	tool := tools.Define("exit_plan_mode", "In plan mode, ask the user to approve your plan.", p.exit)
	tool.Confined = true
	return tool
}

func (p *planner) exit(ctx context.Context, args exitArgs, call *tools.Call) (verdict, error) {
	user, reachable := questions.Key.Lookup(p.c)
	switch {
	case !p.Get(call.Agent).Active:
		return verdict{}, errors.New("plan mode is not on")
	case strings.TrimSpace(args.Plan) == "":
		return verdict{}, errors.New("the plan is empty")
	case !reachable:
		return verdict{}, errNobody
	}
	reply, err := user.Ask(ctx, questions.Request{Agent: call.Agent, Questions: []questions.Question{{
		ID: "plan-review", Header: "Plan review", Question: "Go ahead with this plan?", Detail: args.Plan,
		Options: []questions.Option{{Label: approve}, {Label: "Keep planning"}},
		Intent:  &questions.Intent{Kind: "plan-review", Approve: approve},
	}}})
	switch {
	case cordis.Code(err) == questions.CodeNoProvider:
		return verdict{}, errNobody
	case err != nil:
		return verdict{}, err
	case len(reply.Answers) == 1 && reply.Answers[0].Custom != "":
		return verdict{}, fmt.Errorf("the plan is not approved yet; the user says: %s", reply.Answers[0].Custom)
	case len(reply.Answers) != 1 || !slices.Equal(reply.Answers[0].Selected, []string{approve}):
		return verdict{}, errors.New("the user wants to keep planning; ask what should change")
	}
	_, err = p.Set(ctx, call.Agent, false)
	return verdict{Approved: true}, err
}

func (p *planner) command() *cordis.Plugin {
	return cordis.Define("command-plan", func(c *cordis.Context, _ cordis.NoConfig) error {
		_, err := commands.Key.Get(c).Register(c, &commands.Command{
			Descriptor: commands.Descriptor{
				Name: "plan", Description: "Plan first, and change nothing until you approve", Input: &commands.Input{Hint: "[off | task]", Images: true},
			},
			Handler: p.toggle,
		})
		return err
	}, cordis.Inject(commands.Key))
}

func (p *planner) toggle(ctx context.Context, in commands.Invocation) (commands.Result, error) {
	task := strings.TrimSpace(in.RawInput)
	off := strings.EqualFold(task, "off")
	if _, err := p.Set(ctx, in.Agent, !off); err != nil || off {
		return commands.Success("Plan mode is off."), err
	}
	content := slices.Clone(in.Attachments)
	if task != "" {
		content = append(content, llm.Text(task))
	}
	var err error
	if len(content) > 0 {
		err = in.Agent.Steer(ctx, llm.NewMessage(llm.RoleUser, llm.Source{"kind": "user"}, content...))
	}
	return commands.Success("Plan mode is on; /plan off leaves it."), err
}
