package headless

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/session"
	"dsh.local/plugins/skills"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/suggest"
	"dsh.local/runtime/termtext"
)

// SessionFlags choose a session, its model and its permissions. Any application
// can declare them.
type SessionFlags struct {
	Model, Effort, Permission, Resume string
	Continue                          bool
}

// Declare adds the flags to set.
func (f *SessionFlags) Declare(set *pflag.FlagSet) {
	set.StringVarP(&f.Model, "model", "m", "", "use this `[provider/]model`")
	set.StringVar(&f.Effort, "effort", "", "the `level` of reasoning, such as off, high or max")
	set.StringVar(&f.Permission, "permission", "", "the `mode`: read-only, workspace-write or danger-full-access")
	set.BoolVarP(&f.Continue, "continue", "c", false, "go on with the last session of this folder")
	set.StringVarP(&f.Resume, "resume", "r", "", "go on with the session that has this `id`")
}

// Resolve returns the run that the flags ask for, once set has been parsed.
func (f *SessionFlags) Resolve(ctx context.Context, c *cordis.Context, set *pflag.FlagSet) (*Run, error) {
	switch {
	case f.Continue && set.Changed("resume"):
		return nil, errors.New("use --continue or --resume, not both")
	case f.Resume == "" && set.Changed("resume"):
		return nil, errors.New("--resume needs the id of a session")
	}
	run := &Run{Resume: f.Resume}
	run.Options.Provider, run.Options.Model = llm.SplitModel(f.Model)
	run.Options.ReasoningEffort = f.Effort
	if set.Changed("permission") {
		mode, err := sandbox.ParseMode(f.Permission)
		if err != nil {
			return nil, fmt.Errorf("--permission: %w", err)
		}
		run.Setup = append(run.Setup, Permit(c, mode))
	}
	if !f.Continue && f.Resume == "" {
		return run, nil
	}
	stored, err := Need(c, session.PersistenceKey)
	if err == nil && f.Continue {
		run.Resume, err = stored.Latest(ctx, home.Key.Get(c).Cwd)
	} else if err == nil {
		run.Resume, err = session.ResolveID(ctx, stored, f.Resume)
	}
	return run, err
}

// Permit logs a mode in the session, where it outranks the environment, the
// config and whatever a resumed session had.
func Permit(c *cordis.Context, mode sandbox.Mode) agent.Setup {
	return func(ctx context.Context, _ *cordis.Context, a agent.Agent) error {
		policies, err := Need(c, sandbox.Key)
		if err != nil {
			return err
		}
		return policies.SetMode(ctx, a.Session(), mode)
	}
}

// Start creates or resumes the run's agent, which ends with the plugin of c.
func (run *Run) Start(ctx context.Context, c *cordis.Context) (agent.Handle, error) {
	agents, err := Need(c, agent.Key)
	if err != nil {
		return agent.Handle{}, err
	}
	setup := func(ctx context.Context, scoped *cordis.Context, a agent.Agent) error {
		for _, setup := range run.Setup {
			if err := setup(ctx, scoped, a); err != nil {
				return err
			}
		}
		return nil
	}
	if run.Resume != "" {
		return agents.Resume(ctx, c, agent.ResumeOptions{ResumeSessionID: run.Resume, AgentOptions: run.Options, Setup: setup})
	}
	meta := session.Meta{Cwd: home.Key.Get(c).Cwd, Tentative: true}
	return agents.Create(ctx, c, agent.CreateOptions{Meta: meta, AgentOptions: run.Options, Setup: setup})
}

// CodeNoCommand is the code of the error for a mistyped command.
const CodeNoCommand = "UNKNOWN_COMMAND"

// Command runs line if it is a command. It returns neither a result nor an error
// if the line is meant for the model, as one that starts with a skill is. own names
// commands that the application has itself, for the hint after a slip.
func Command(ctx context.Context, c *cordis.Context, a agent.Agent, line string, own ...string) (*commands.Result, error) {
	name, input, isCommand := commands.Parse(line)
	service, ok := commands.Key.Lookup(c)
	if !isCommand || !ok {
		return nil, nil
	}
	if execution, err := service.Execute(ctx, a, line, nil); execution != nil {
		return &execution.Result, err
	} else if err != nil {
		return nil, err
	}

	known := slices.Clone(own)
	for _, command := range service.List(a) {
		known = append(known, "/"+command.Name)
	}
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	near := slices.Clone(known)
	for _, skill := range Skills(ctx, c, a) {
		if skill.Name == name {
			return nil, nil
		}
		near = append(near, "/"+skill.Name)
	}

	// "/tmp is full" is a task; "/compcat" is a slip.
	if hint := suggest.Hint("/"+name, near); hint != "" || strings.TrimSpace(input) == "" {
		return nil, cordis.Errorf(CodeNoCommand, "there is no command /%s%s", name, cmp.Or(hint, "; there are "+termtext.Clip(strings.Join(known, ", "), 400)))
	}
	return nil, nil
}

// Skills returns those that the user of a can start a message with, as /name.
func Skills(ctx context.Context, c *cordis.Context, a agent.Agent) []skills.Summary {
	service, ok := skills.Key.Lookup(c)
	if !ok {
		return nil
	}
	listed, _ := service.List(ctx, skills.ViewOf(a)) // /skills says what is wrong
	return slices.DeleteFunc(slices.Clone(listed), func(skill skills.Summary) bool { return !skill.Invocation.UserInvocable })
}
