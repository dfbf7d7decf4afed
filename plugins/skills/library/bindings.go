package library

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/skills"
)

// boundKind is the source of the messages that carry a conversation's skills.
const boundKind = "skill-bindings"

// bindings are by the name of a folder in managed-skills.
type bindings map[string]Object

func (b bindings) sessions(name string) (ids []string) {
	_ = b[name].Get("sessions", &ids) // a binding of another shape binds nothing
	return ids
}

func (b bindings) set(name string, sessions []string) {
	if b[name] == nil {
		b[name] = Object{}
	}
	b[name].Set("sessions", append([]string{}, sessions...))
}

func (s *service) bindingsIn(content Object) (bindings, error) {
	var stored bindings
	if content.Get("bindings", &stored) != nil {
		return nil, fmt.Errorf(`%s: bindings must be like {"name": {"sessions": ["id"]}}`, s.file)
	}
	bound := bindings{}
	for name, binding := range stored {
		if !skills.IsName(name) {
			return nil, fmt.Errorf("%s: %q in bindings is no name for a skill", s.file, name)
		}
		bound[name] = binding
	}
	return bound, nil
}

func (s *service) load() (Object, bindings, error) {
	content, err := s.file.Read()
	if err != nil {
		return nil, nil, err
	}
	bound, err := s.bindingsIn(content)
	return content, bound, err
}

func (s *service) edit(ctx context.Context, change func(Object, bindings) error) error {
	err := s.file.Edit(ctx, func(content Object) error {
		bound, err := s.bindingsIn(content)
		if err == nil {
			err = change(content, bound)
			content.Set("bindings", bound)
		}
		return err
	})
	if err == nil {
		skills.Changed.Emit(ctx, s.c, struct{}{})
	}
	return err
}

func (s *service) Bind(ctx context.Context, name string, sessions []string) error {
	return s.edit(ctx, func(_ Object, bound bindings) error {
		if _, err := s.Read(ctx, s.managedPath(name), ""); err != nil || !skills.IsName(name) {
			return fmt.Errorf("there is no skill %q with the scope conversation; save it with that scope first", name)
		}
		bound.set(name, sessions)
		return nil
	})
}

// compose returns the whole text of the skills that are bound to a conversation.
func (s *service) compose(_ context.Context, a agent.Agent, shown string) (*llm.Message, error) {
	content, bound, err := s.load()
	if err != nil {
		s.c.Logger().Warn("no skills are bound to conversations: " + err.Error())
		return nil, nil
	}
	var texts []string
	for _, name := range content.Order(slices.Sorted(maps.Keys(bound))) {
		if !slices.Contains(bound.sessions(name), a.ID()) {
			continue
		}
		file, err := s.managed.Read(s.managedPath(name))
		if err != nil {
			s.c.Logger().Warn(fmt.Sprintf("the skill %s is left out: %v", s.managedPath(name), err))
			continue
		}
		file.Skill.Content = file.Skill.Expand("")
		texts = append(texts, file.Skill.Text())
	}
	text := "The user has bound these skills, and now no others, to this conversation. Follow them.\n\n" + strings.Join(texts, "\n\n")
	if len(texts) == 0 {
		if shown == "" {
			return nil, nil
		}
		text = "No skill is bound to this conversation any longer."
	}
	return llm.NewMessage(llm.RoleUser, llm.Source{"kind": boundKind, "form": "instructions"}, llm.Text(text)), nil
}
