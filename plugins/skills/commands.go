package skills

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/llm"
	"dsh.local/runtime/cordis"
)

func (p *skillTool) addCommands(c *cordis.Context, _ cordis.NoConfig) error {
	for _, command := range []*commands.Command{
		{Descriptor: commands.Descriptor{Name: "skills", Description: "List the skills, with those that are shadowed or invalid"}, Handler: p.list},
		{Descriptor: commands.Descriptor{Name: "skill", Description: "Do a task with a skill", Input: &commands.Input{Hint: "<name> [task]"}}, Handler: p.invoke},
	} {
		command.Yields = true
		if _, err := commands.Key.Get(c).Register(c, command); err != nil {
			return err
		}
	}
	return nil
}

func (p *skillTool) list(ctx context.Context, in commands.Invocation) (commands.Result, error) {
	entries, err := p.skills.Survey(ctx, ViewOf(in.Agent))
	return commands.Success(Describe(entries)), err
}

// invoke sends the task and the skill as one message, so that a turn under way
// cannot take one without the other.
func (p *skillTool) invoke(ctx context.Context, in commands.Invocation) (commands.Result, error) {
	name, task := commands.CutWord(in.RawInput)
	task = strings.TrimSpace(task)
	if name == "" {
		return commands.Failure("usage: /skill <name> [task]; /skills lists the names"), nil
	}
	skill, err := Load(ctx, p.skills, name, task, ViewOf(in.Agent))
	if err != nil {
		return commands.Failure(cordis.Message(err)), nil
	}
	if !skill.Invocation.UserInvocable {
		return commands.Failure("the skill " + name + " is for the model alone: it has user-invocable: false"), nil
	}
	m := llm.UserText(cmp.Or(task, "Follow the skill "+name+"."))
	m.Content = append(m.Content, llm.Text("\n\n"+skill.Text()))
	m.Source["skill"] = name
	return commands.Success(""), in.Agent.Followup(ctx, m)
}

// loadMentioned adds the skills that the user names as /name within a message.
func (p *skillTool) loadMentioned(ctx context.Context, entry agent.Entry, next cordis.Next[agent.Admission]) (agent.Admission, error) {
	admission, err := next(ctx)
	if err != nil || admission.Kind != agent.Enter {
		return admission, err
	}
	mentioned := map[string]bool{}
	for _, m := range entry.Messages {
		// A subagent's task is written by a model, which may not speak for the user.
		if m.Source.Kind() != "user" || m.Source.Get("skill") != "" || entry.Agent.Session().Header().DelegationDepth > 0 {
			continue
		}
		for word := range strings.FieldsSeq(llm.TextOf(m.Content)) {
			if name, ok := strings.CutPrefix(word, "/"); ok && IsName(name) {
				mentioned[name] = true
			}
		}
	}
	if len(mentioned) == 0 {
		return admission, nil
	}
	view := ViewOf(entry.Agent)
	listed, err := p.skills.List(ctx, view)
	for _, summary := range listed {
		if !mentioned[summary.Name] || !summary.Invocation.UserInvocable {
			continue
		}
		skill, err := Load(ctx, p.skills, summary.Name, "", view)
		if err != nil {
			return admission, err
		}
		source := llm.Source{"kind": "skill-invocation", "name": skill.Name, "form": "instructions"}
		admission.Messages = append(slices.Clip(admission.Messages), llm.NewMessage(llm.RoleUser, source, llm.Text(skill.Text())))
	}
	return admission, err
}
