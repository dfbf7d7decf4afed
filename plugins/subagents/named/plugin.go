package named

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"dsh.local/plugins/commands"
	"dsh.local/plugins/skills/library"
	"dsh.local/plugins/subagents"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/watch"
)

// Plugin provides the service. While there are named agents it also adds the
// tool delegate_agent, /agent and a command for each.
var Plugin = cordis.Define("named-agents", func(c *cordis.Context, _ cordis.NoConfig) error {
	s := &service{c: c, file: library.IndexIn(home.Key.Get(c), "agents.json"), subagents: subagents.Key.Get(c), turn: make(chan struct{}, 1)}
	if s.file != "" {
		s.refresh(c)
		watch.New(c, func(ctx context.Context, _ []string) { s.refresh(ctx) }).Watch(string(s.file))
	}
	return Key.Provide(c, s)
}, cordis.Inject(home.Key, subagents.Key, tools.Key, commands.Key))

type service struct {
	cordis.Identity
	c         *cordis.Context
	file      library.Index
	subagents subagents.Service

	turn    chan struct{} // held by the refresh that is under way
	known   []Agent
	offered []*cordis.Effect
}

// refresh brings the tool and the commands into line with the file. A file that
// cannot be read leaves them as they are, and a call then says why.
func (s *service) refresh(ctx context.Context) {
	select {
	case s.turn <- struct{}{}:
	case <-s.c.Done():
		return
	}
	all, err := s.List(ctx)
	changed := err == nil && !reflect.DeepEqual(all, s.known)
	if changed {
		s.known = all
		err = s.offer(ctx)
	}
	<-s.turn
	if err != nil {
		s.c.Logger().Warn("named agents: " + err.Error())
	}
	if changed {
		Changed.Emit(ctx, s.c, struct{}{})
	}
}

func (s *service) offer(ctx context.Context) error {
	var problems []error
	for _, effect := range s.offered {
		problems = append(problems, effect.Dispose(ctx))
	}
	s.offered = nil
	keep := func(effect *cordis.Effect, err error) {
		if problems = append(problems, err); err == nil {
			s.offered = append(s.offered, effect)
		}
	}
	var usable []Agent
	for _, a := range s.known {
		if a.Problem == "" {
			usable = append(usable, a)
		} else {
			problems = append(problems, fmt.Errorf("%s: agent %s is left out: %s", s.file, a.Name, a.Problem))
		}
	}
	if len(usable) == 0 {
		return errors.Join(problems...)
	}

	keep(tools.Key.Get(s.c).Register(s.c, s.tool(usable)))
	registry := commands.Key.Get(s.c)
	keep(registry.Register(s.c, s.command("agent", "Give a task to a named agent", "<name> <task>", "")))
	for _, a := range usable {
		// A name that no command can have, or that one has already, goes through /agent.
		name := strings.ToLower(a.Name)
		if _, _, valid := commands.Parse("/" + name); valid && !slices.Contains([]string{"agent", "skill", "skills"}, name) && registry.Find(nil, name) == nil {
			keep(registry.Register(s.c, s.command(name, cmp.Or(strings.TrimSpace(a.Description), "Give a task to "+a.Title()), "<task>", a.Name)))
		}
	}
	return errors.Join(problems...)
}
