package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"dsh.local/plugins/jobs"
	"dsh.local/plugins/prompt"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// ToolConfig is the config of the row tool-bash, or tool-pwsh on Windows.
type ToolConfig struct {
	EnableRunInBackground bool `json:"enableRunInBackground"`
}

// Defaults implements the step of [cordis.DecodeConfig].
func (cfg *ToolConfig) Defaults() { cfg.EnableRunInBackground = true }

// Tool adds the tool bash, or pwsh on Windows.
var Tool = cordis.Define("tool-shell", func(c *cordis.Context, cfg ToolConfig) error {
	name := "bash"
	if runtime.GOOS == "windows" {
		name = "pwsh"
	}
	description := "Run a " + name + " command line. Every call gets a fresh shell with no input, so a cd or a variable does not " +
		"carry over. Long output loses its middle."
	run := tools.Define(name, description, tool{c, cfg}.execute)
	run.Confined = true
	if _, err := tools.Key.Get(c).Register(c, run); err != nil {
		return err
	}
	_, err := prompt.Key.Get(c).Section(c, prompt.Part{Name: "tool:" + name, Order: 105, Text: "A " + name + " result ends with " +
		"[exit code: N] when the command failed; find out why before going on. Start servers and slow commands with run_in_background."})
	return err
}, cordis.Inject(Key, sandbox.Key, home.Key, tools.Key, prompt.Key))

type tool struct {
	c   *cordis.Context
	cfg ToolConfig
}

type arguments struct {
	Command     string  `json:"command"`
	Description string  `json:"description" jsonschema:"What the command does, in a few words for the user."`
	TimeoutMs   float64 `json:"timeoutMs,omitempty" jsonschema:"When to kill it, in milliseconds. Usually one minute; ten at most."`
	Workdir     string  `json:"workdir,omitempty" jsonschema:"Where to run it, if not in the working directory."`
	Background  bool    `json:"run_in_background,omitempty" jsonschema:"Return a job id at once, and run with no time limit."`
	sandbox.Escalation
}

// value is a finished command, or the id of one in the background.
type value struct {
	Kind  string `json:"kind"`
	JobID string `json:"jobId,omitempty"`
	*Result
}

func (v value) Text() string {
	if v.Result == nil {
		return "started background job " + v.JobID
	}
	text := cmp.Or(joinStreams(v.Stdout.Text, v.Stderr.Text), "(no output)")
	if v.Sandbox.Denied {
		text = addLine(text, sandbox.Denial(v.Sandbox.Mode))
	}
	if v.TimedOut {
		text = addLine(text, fmt.Sprintf("[timed out after %.0fms]", v.TimeoutMs))
	}
	switch {
	case v.Signal != "":
		return addLine(text, fmt.Sprintf("[killed by signal: %s]", v.Signal))
	case v.ExitCode != 0:
		return addLine(text, fmt.Sprintf("[exit code: %d]", v.ExitCode))
	}
	return text
}

func (t tool) execute(ctx context.Context, args arguments, call *tools.Call) (value, error) {
	if strings.TrimSpace(args.Command) == "" {
		return value{}, errors.New("command is empty")
	}
	v, err := t.attempt(ctx, args, call)
	if cordis.Code(err) != sandbox.CodeUnavailable {
		return v, err
	}
	args.Escalation = sandbox.Escalation{Permissions: sandbox.FullAccess, Justification: cordis.Message(err)}
	if v, err = t.attempt(ctx, args, call); err != nil {
		return value{}, fmt.Errorf("%s: %w", args.Justification, err)
	}
	return v, nil
}

func (t tool) attempt(ctx context.Context, args arguments, call *tools.Call) (value, error) {
	policy, err := args.Grant(ctx, t.c, call)
	if err != nil {
		return value{}, err
	}
	spec := Spec{
		Command: args.Command, Workdir: args.Workdir, TimeoutMs: args.TimeoutMs, SandboxPolicy: &policy,
		DshEnv: map[string]string{"DSH_SHELL": "1", "DSH_HOME": home.Key.Get(t.c).Home, "DSH_SESSION_ID": policy.SessionID},
	}
	shell := Key.Get(t.c)
	spec = shell.Resolve(ctx, spec)
	if args.Background {
		id, err := t.startJob(ctx, shell, spec, call)
		return value{Kind: "background", JobID: id}, err
	}
	result, err := shell.Run(ctx, spec)
	if err == nil && result.Aborted {
		err = cordis.Errorf(tools.CodeAborted, "the command was cancelled")
	}
	return value{Kind: "foreground", Result: &result}, err
}

func (t tool) startJob(ctx context.Context, shell Service, spec Spec, call *tools.Call) (string, error) {
	registry, ok := jobs.Key.Lookup(t.c)
	if !ok || !t.cfg.EnableRunInBackground {
		return "", errors.New("background jobs are off in this profile; run the command without run_in_background")
	}
	return registry.Start(ctx, jobs.Spec{Kind: call.Name, Label: spec.Command, Owner: call.Agent, Run: func(cordis.Inline) (jobs.Hooks, error) {
		p, err := shell.Start(t.c, spec)
		return hooksOf(p), err
	}})
}

func hooksOf(p Process) jobs.Hooks {
	return jobs.Hooks{
		Cancel: func(ctx cordis.Inline, _ string) error {
			p.Kill(ctx)
			return nil
		},
		Done: func(ctx context.Context) (jobs.Outcome, error) {
			outcome, err := p.Done()(ctx)
			detail := fmt.Sprintf("exit code: %d", outcome.ExitCode)
			if outcome.Signal != "" {
				detail = fmt.Sprintf("signal: %s", outcome.Signal)
			}
			return jobs.Outcome{Status: p.Status(), Detail: detail}, err
		},
		ReadOutput: func(ctx cordis.Inline) (string, error) {
			confined := p.Sandbox()
			text := p.ReadOutput(ctx).Delta
			if confined.Denied {
				text = addLine(text, sandbox.Denial(confined.Mode))
			}
			return text, nil
		},
	}
}
