package named

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/skills"
	"dsh.local/plugins/skills/library"
	"dsh.local/plugins/subagents"
	"dsh.local/plugins/subagents/tool"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

type args struct {
	Agent       string `json:"agent" jsonschema:"Its name or display name, or the start of either."`
	Description string `json:"description,omitempty" jsonschema:"The task in three to five words, for the user."`
	Prompt      string `json:"prompt" jsonschema:"The task in full, and what to answer with."`
	Cwd         string `json:"cwd,omitempty" jsonschema:"A folder within yours for it to work in."`
	Wait        bool   `json:"wait,omitempty" jsonschema:"Wait for its answer, which otherwise comes as a later message."`
}

func (s *service) tool(agents []Agent) *tools.Tool {
	var about strings.Builder
	about.WriteString("Give a task to one of the subagents that the user has defined. Unless marked, they see nothing of this conversation.")
	for _, a := range agents {
		about.WriteString("\n- " + a.Title())
		if a.Mode == "fork" {
			about.WriteString(" [has read the finished turns]")
		}
		if a.Description != "" {
			about.WriteString(": " + strings.Join(strings.Fields(a.Description), " "))
		}
	}
	t := tools.Define("delegate_agent", about.String(), func(ctx context.Context, in args, call *tools.Call) (tool.Delegation, error) {
		return s.delegate(ctx, call.Agent, in)
	})
	t.IsConcurrencySafe, t.Confined, t.Yields = tools.Parallel, true, true
	return t
}

// command starts the agent target, or else the one that the input names first.
func (s *service) command(name, description, hint, target string) *commands.Command {
	handler := func(ctx context.Context, in commands.Invocation) (commands.Result, error) {
		who, task := target, in.RawInput
		if who == "" {
			who, task = commands.CutWord(task)
		}
		task = strings.TrimSpace(task)
		if who == "" || task == "" {
			return commands.Failure("usage: /" + name + " " + hint), nil
		}
		started, err := s.delegate(ctx, in.Agent, args{Agent: who, Prompt: task})
		if err != nil {
			return commands.Failure(cordis.Message(err)), nil
		}
		return commands.Success("Started subagent " + started.SubagentID), nil
	}
	return &commands.Command{
		Descriptor: commands.Descriptor{Name: name, Description: description, Input: &commands.Input{Hint: hint}},
		Handler:    handler, Yields: true,
	}
}

func (s *service) delegate(ctx context.Context, parent agent.Agent, in args) (tool.Delegation, error) {
	if strings.TrimSpace(in.Prompt) == "" {
		return tool.Delegation{}, errors.New("the prompt is empty; say what the subagent is to do")
	}
	a, err := s.Resolve(ctx, in.Agent)
	if err != nil {
		return tool.Delegation{}, err
	}
	if a.Problem != "" {
		return tool.Delegation{}, fmt.Errorf("%s: agent %s cannot be used: %s", s.file, a.Name, a.Problem)
	}
	request := subagents.Request{
		Name: a.Name, Label: fmt.Sprintf("%s: %.80s", a.Name, cmp.Or(in.Description, in.Prompt)), Parent: parent, Cwd: in.Cwd,
		AgentOptions: agent.Options{Provider: a.Provider, Model: a.Model, ReasoningEffort: a.ReasoningEffort},
	}
	if a.Tools != nil {
		request.ToolFilter = &tools.Filter{Allow: a.Tools}
	}
	var parts []string
	for _, name := range a.Skills {
		skill, err := s.skill(ctx, name, skills.ViewOf(parent))
		if err != nil {
			return tool.Delegation{}, fmt.Errorf("agent %s lacks one of its skills: %w", a.Name, err)
		}
		parts = append(parts, skill.Text())
	}
	if a.Instructions != "" {
		parts = append(parts, "The user's standing instructions for you:\n"+a.Instructions)
	}
	request.Prompt = []llm.Block{llm.Text(strings.Join(append(parts, in.Prompt), "\n\n"))}

	if in.Wait {
		return tool.Foreground(ctx, s.subagents, cmp.Or(a.Mode, "spawn"), request)
	}
	return tool.Continuable(ctx, s.subagents, cmp.Or(a.Mode, "spawn"), request)
}

// skill loads an attached skill, which may be one that is kept for conversations.
func (s *service) skill(ctx context.Context, name string, view skills.View) (*skills.Definition, error) {
	service, ok := skills.Key.Lookup(s.c)
	if !ok {
		return nil, errors.New("the row skill is not running")
	}
	skill, err := skills.Load(ctx, service, name, "", view)
	kept, ok := library.Key.Lookup(s.c)
	if !ok || cordis.Code(err) != skills.CodeUnknown {
		return skill, err
	}
	items, _ := kept.List(ctx, "") // if that fails too, the first error is the one to give
	i := slices.IndexFunc(items, func(item library.Item) bool { return item.Name == name && item.Scope == library.Conversation })
	if i < 0 {
		return nil, err
	}
	draft, err := kept.Read(ctx, items[i].Path, "")
	draft.Content = draft.Expand("")
	return &draft.Definition, err
}
