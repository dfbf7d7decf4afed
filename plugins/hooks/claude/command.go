package claude

import (
	"context"
	"fmt"
	"strings"

	"dsh.local/plugins/commands"
	"dsh.local/plugins/hooks"
)

func (r *runner) command() *commands.Command {
	return &commands.Command{
		Descriptor: commands.Descriptor{
			Name:        "hooks",
			Description: "Show the Claude Code hooks, or trust this project's",
			Input:       &commands.Input{Hint: "[trust <version> | untrust]"},
		},
		Yields: true,
		Handler: func(_ context.Context, in commands.Invocation) (commands.Result, error) {
			s := r.load(hooks.Workspace(r.launch, in.Agent))
			words := strings.Fields(in.RawInput)
			switch {
			case len(words) == 0:
				return commands.Success(s.describe() + r.journal.String()), nil
			case len(words) == 1 && words[0] == "untrust":
				return commands.Success("This project's hooks do not run."), r.trust.Set(s.project, "")
			case words[0] != "trust":
				return commands.Failure("Use /hooks, /hooks trust <version> or /hooks untrust."), nil
			case s.digest == "":
				return commands.Failure("This project has no hooks. If it had some, /hooks untrust forgets them."), nil
			case len(words) != 2 || words[1] != s.code(): // what is trusted is what was read
				return commands.Failure(s.describe() + "Nothing was changed: trusting takes the version of the hooks as they are now."), nil
			}
			return commands.Success("This project's hooks run until they change."), r.trust.Set(s.project, s.digest)
		},
	}
}

func (s *settings) describe() string {
	var text strings.Builder
	list := func(files []*file, state string) {
		for _, f := range files {
			if len(f.Hooks) > 0 || f.DisableAllHooks != nil {
				fmt.Fprintf(&text, "%s%s\n", f.path, state)
			}
			if f.DisableAllHooks != nil {
				fmt.Fprintf(&text, "  disableAllHooks: %t\n", *f.DisableAllHooks)
			}
			for _, point := range hooks.Points() {
				for _, g := range f.Hooks[point.Event] {
					for _, h := range g.Hooks {
						fmt.Fprintf(&text, "  %s %q: %s\n", point.Event, g.Matcher, h)
					}
				}
			}
		}
	}
	list(s.users, "")
	if s.trusted {
		list(s.owns, " (trusted)")
	} else {
		list(s.owns, " (not trusted)")
	}
	for _, script := range s.scripts {
		fmt.Fprintf(&text, "  which runs %q\n", script)
	}
	if text.Len() == 0 {
		text.WriteString("There are no hooks.\n")
	}
	for _, problem := range s.problems() {
		fmt.Fprintf(&text, "Note: %s\n", problem)
	}
	if !s.trusted {
		fmt.Fprintf(&text, "Hooks run outside the sandbox, as you. To allow these: /hooks trust %s\n", s.code())
	}
	return text.String()
}
