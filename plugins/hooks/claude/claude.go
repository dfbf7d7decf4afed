// Package claude runs the command hooks of a user's Claude Code settings.
//
// Hooks run unconfined, so those of a project run only once the user has
// trusted them as they are.
package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"dsh.local/plugins/commands"
	"dsh.local/plugins/hooks"
	"dsh.local/plugins/subprocess"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

const name = "hooks-claude-code"

const (
	promptTimeout = 30 * time.Second // the default for UserPromptSubmit, which the user waits for
	maxTimeout    = 24 * time.Hour
)

// Config is the config of [Plugin].
type Config struct {
	// ConfigPath is the one file to read, in place of Claude Code's settings. A
	// relative path names a file of the project's.
	ConfigPath string `json:"configPath"`

	PluginRoot       string `json:"pluginRoot"` // CLAUDE_PLUGIN_ROOT
	ProjectDir       string `json:"projectDir"` // by default, the session's folder
	DefaultTimeoutMs int    `json:"defaultTimeoutMs"`
	MaxStopBlocks    int    `json:"maxStopBlocks"`
}

// Defaults are Claude Code's.
func (c *Config) Defaults() {
	*c = Config{DefaultTimeoutMs: 600_000, MaxStopBlocks: hooks.DefaultMaxStopBlocks}
}

// Validate refuses limits under which no hook could work.
func (c *Config) Validate() error {
	if c.DefaultTimeoutMs <= 0 || c.MaxStopBlocks <= 0 {
		return errors.New("defaultTimeoutMs and maxStopBlocks must be above 0")
	}
	return nil
}

// Plugin runs the hooks, and adds the command /hooks.
var Plugin = cordis.Define(name, func(c *cordis.Context, config Config) error {
	launch := home.Key.Get(c)
	r := &runner{c: c, config: config, launch: launch, trust: hooks.Trust{Launch: launch, Bridge: name}, journal: &hooks.Journal{Log: c.Logger()}}
	hooks.Bridge{Name: name, Run: r.run, MaxStopBlocks: config.MaxStopBlocks}.Wire(c)

	// The hooks run whether or not there are commands.
	c.Mount(cordis.Define("hooks-command", func(c *cordis.Context, _ cordis.NoConfig) error {
		_, err := commands.Key.Get(c).Register(c, r.command())
		return err
	}, cordis.Inject(commands.Key)), nil)
	return nil
}, cordis.Inject(home.Key))

type runner struct {
	c        *cordis.Context
	config   Config
	launch   *home.Launch
	trust    hooks.Trust // in a digest of the project's hooks
	journal  *hooks.Journal
	lastGood sync.Map // a *file for each path
	standing sync.Map // for each project, the *settings that were last found as they are trusted
}

// run starts all the hooks that match an event at once. The strictest one decides.
func (r *runner) run(ctx context.Context, in hooks.Input) (verdict hooks.Verdict) {
	if in.Event == hooks.PostToolUse && in.Error != "" {
		return verdict // PostToolUseFailure has fired in its place
	}
	in = translate(in)
	s := r.load(in.Workspace)
	for _, problem := range s.problems() {
		r.journal.Warn(problem, problem)
	}
	if !s.trusted {
		r.journal.Warn(s.project+s.digest, "the hooks of "+s.project+" are new or changed, and do not run until you trust them; review them with /hooks")
	}

	if in.Event == hooks.PreToolUse && r.lapsed(s, in) {
		verdict = hooks.Verdict{Action: hooks.Ask, Reason: "a hook of the project's guarded this call, and has changed since it was trusted; review it with /hooks, or give it up with /hooks untrust"}
	}

	matched := s.match(in)
	verdicts := make([]hooks.Verdict, len(matched))
	var running sync.WaitGroup
	for i, h := range matched {
		if h.Async || h.AsyncRewake {
			r.c.Go("a hook of "+string(in.Event), func(ctx context.Context) error {
				r.runOne(ctx, h, s.project, in)
				return nil
			})
			continue
		}
		running.Go(func() { verdicts[i] = r.runOne(ctx, h, s.project, in) })
	}
	running.Wait()
	for _, v := range verdicts {
		verdict.Merge(v)
	}
	return verdict
}

func (r *runner) runOne(ctx context.Context, h handler, project string, in hooks.Input) hooks.Verdict {
	start := time.Now()
	in.ToolName = h.toolName
	var a answer
	process, err := r.process(h, project, in)
	if err == nil {
		var out hooks.Output
		if out, err = process.Run(ctx, in); err == nil {
			a, err = read(in, out)
		}
	}
	switch {
	case ctx.Err() != nil:
		return hooks.Verdict{}
	case err != nil && h.OnFailure == "block":
		a.Verdict = hooks.Verdict{Action: hooks.Block, Reason: fmt.Sprintf("the hook %s failed: %v", h, err)}
	case err != nil:
		r.journal.Warn(h.String(), fmt.Sprintf("the %s hook %s failed open: %v; see /hooks", in.Event, h, err))
	}
	if a.notice != "" {
		r.c.Logger().Warn(a.notice)
	}
	r.journal.Record(in.Event, h.String(), start, a.Verdict, err)
	return a.Verdict
}

func (r *runner) process(h handler, project string, in hooks.Input) (p hooks.Process, err error) {
	p = hooks.Process{Dir: in.Workspace, Env: map[string]string{}, Timeout: time.Duration(r.config.DefaultTimeoutMs) * time.Millisecond}
	if h.Timeout > 0 {
		p.Timeout = time.Duration(min(h.Timeout, maxTimeout.Seconds()) * float64(time.Second))
	} else if in.Event == hooks.UserPromptSubmit {
		p.Timeout = min(p.Timeout, promptTimeout)
	}
	maps.Copy(p.Env, r.launch.Env)
	var placeholders []string
	for variable, value := range r.variables(project) {
		p.Env[variable] = value
		placeholders = append(placeholders, "${"+variable+"}", value)
	}

	// A shell expands the variables itself, so that a path never becomes code.
	programs, search := []string{"bash", "sh"}, map[string]string{"PATH": hooks.TrustedPath(r.launch, in.Workspace)}
	switch expand := strings.NewReplacer(placeholders...).Replace; {
	case h.Args != nil:
		programs, search = []string{expand(h.Command)}, p.Env
		for _, arg := range h.Args {
			p.Args = append(p.Args, expand(arg))
		}
	case h.Shell == "powershell":
		programs = []string{"pwsh", "powershell"}
		p.Args = []string{"-NoProfile", "-NonInteractive", "-Command", strings.ReplaceAll(h.Command, "${CLAUDE_", "${env:CLAUDE_")}
	default:
		p.Args = []string{"-c", h.Command}
	}
	for _, program := range programs {
		if p.Program, err = subprocess.LookPath(program, p.Dir, search); err == nil {
			break
		}
	}
	return p, err
}

func (r *runner) variables(project string) map[string]string {
	variables := map[string]string{"CLAUDE_PROJECT_DIR": project}
	if r.config.PluginRoot != "" {
		variables["CLAUDE_PLUGIN_ROOT"] = r.launch.Abs(r.config.PluginRoot)
	}
	return variables
}

// translate adds what Claude Code's hooks expect beyond the common input: its
// names for more tools, and absolute paths.
func translate(in hooks.Input) hooks.Input {
	in.ToolName = cmp.Or(map[string]string{
		"glob": "Glob", "grep": "Grep", "todo_write": "TodoWrite", "web_fetch": "WebFetch", "web_search": "WebSearch",
		"subagent": "Agent", "subagent_fork": "Agent", "delegate_agent": "Agent",
	}[in.ToolName], in.ToolName)

	if path := field(in, "file_path"); path != "" && slices.Contains([]string{"Read", "Write", "Edit"}, in.ToolName) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(in.Cwd, path)
		}
		in.ToolInput = maps.Clone(in.ToolInput)
		in.ToolInput["file_path"], _ = json.Marshal(filepath.Clean(path))
	}
	return in
}

// field returns a tool's argument if it is a string.
func field(in hooks.Input, key string) (text string) {
	_ = json.Unmarshal(in.ToolInput[key], &text)
	return text
}
