// Package forge enforces the quality gates of the forge program
// (github.com/MjxUpUp/Forge) by running its hooks.
//
// The bridge fails open: a hook that gives no verdict allows, so an outage of
// forge never locks the agent out. The user is told, once for each hook.
package forge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"dsh.local/plugins/commands"
	"dsh.local/plugins/hooks"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// Package is the published bridge whose place this one takes.
const Package = "@agent_forge/forge-dsh"

// FailOpen is the contract for a hook that gives no verdict.
const FailOpen = `A block is read from "decision": "block" on standard output, never from the exit code. ` +
	"A missing program, a timeout, output that is not JSON, or no output with an exit code other than 0 allows the action. " +
	"The user is told once for each hook, and /forge-status lists the last 50 runs."

const pluginName = "forge-quality"

// testsHook runs the project's own tests after an edit of a workflow. Forge takes a
// clone with a .forge folder as set up, so that hook waits for the user's trust.
const testsHook = "workflow-test-guard"

// Config is the config of [Plugin].
type Config struct {
	// ForgeBin is a name on the PATH or an absolute path. It defaults to
	// FORGE_BIN, and then to "forge".
	ForgeBin string `json:"forgeBin"`

	TimeoutMs     int  `json:"timeoutMs"` // for one hook
	Enabled       bool `json:"enabled"`
	Debug         bool `json:"debug"` // tell of every failure, not only a hook's first
	MaxStopBlocks int  `json:"maxStopBlocks"`

	// Hooks replaces the groups of each event that it names.
	Hooks Roster `json:"hooks"`
}

// Defaults are those of the published bridge.
func (c *Config) Defaults() {
	*c = Config{TimeoutMs: 30_000, Enabled: true, MaxStopBlocks: hooks.DefaultMaxStopBlocks}
}

// Validate refuses limits under which no hook could work.
func (c *Config) Validate() error {
	if c.TimeoutMs <= 0 || c.MaxStopBlocks <= 0 {
		return errors.New("timeoutMs and maxStopBlocks must be above 0")
	}
	return nil
}

// Plugin is the bridge.
var Plugin = cordis.Define(pluginName, func(c *cordis.Context, config Config) error {
	if !config.Enabled {
		return nil
	}
	roster, err := compile(config.Hooks)
	if err != nil {
		return fmt.Errorf("invalid config: hooks: %w", err)
	}
	launch := home.Key.Get(c)
	b := &bridge{config: config, roster: roster, launch: launch, trust: hooks.Trust{Launch: launch, Bridge: pluginName}, journal: &hooks.Journal{Log: c.Logger()}}
	hooks.Bridge{Name: pluginName, Run: b.run, MaxStopBlocks: config.MaxStopBlocks}.Wire(c)

	// The gates stand whether or not there are commands.
	c.Mount(cordis.Define("forge-status", func(c *cordis.Context, _ cordis.NoConfig) error {
		_, err := commands.Key.Get(c).Register(c, b.statusCommand())
		return err
	}, cordis.Inject(commands.Key)), nil)
	return nil
}, cordis.Inject(home.Key))

type bridge struct {
	config  Config
	roster  Roster
	launch  *home.Launch
	trust   hooks.Trust
	journal *hooks.Journal
}

type payload struct {
	hooks.Input
	Agent string `json:"forge_agent"`
}

// run takes an event's hooks in order, up to the first that blocks.
func (b *bridge) run(ctx context.Context, in hooks.Input) (verdict hooks.Verdict) {
	names := b.roster.match(in)
	if len(names) == 0 {
		return verdict
	}
	process, err := b.locate(in.Workspace)
	if err != nil {
		b.journal.Record(in.Event, strings.Join(names, ", "), time.Now(), verdict, err)
		b.warn("", "no forge gate is enforced: "+err.Error())
		return verdict
	}

	for _, name := range names {
		if name == testsHook && !b.trusts(in.Cwd) { // forge goes by the cwd that it is told
			if strings.Contains(string(in.ToolInput["file_path"]), ".github") {
				b.warn(in.Cwd, untrusted(in.Cwd))
			}
			continue
		}
		start := time.Now()
		process.Args = []string{"hook", name}
		v, err := verdictOf(process.Run(ctx, payload{in, "dsh"}))
		if ctx.Err() != nil {
			break
		}
		b.journal.Record(in.Event, name, start, v, err)
		if err != nil {
			b.warn(name, fmt.Sprintf("the forge hook %s failed open: %v; see /forge-status", name, err))
		}
		if verdict.Merge(v); verdict.Action == hooks.Block {
			break
		}
	}
	return verdict
}

func (b *bridge) trusts(dir string) bool { return b.trust.Get(dir) == testsHook }

func untrusted(dir string) string {
	return fmt.Sprintf("the forge hook %s is skipped, as it would run the tests in %s outside the sandbox; to allow that: /forge-status trust", testsHook, dir)
}

func (b *bridge) warn(key, message string) {
	if b.config.Debug {
		b.journal.Log.Warn(message)
	} else {
		b.journal.Warn(key, message)
	}
}

// verdictOf reads a hook's output as [FailOpen] says.
func verdictOf(out hooks.Output, err error) (v hooks.Verdict, _ error) {
	switch {
	case err != nil, out.Stdout == "" && out.Code == 0:
		return v, err
	case out.Stdout == "":
		return v, out.Failure()
	}
	var answer struct {
		Decision, Reason   string
		HookSpecificOutput struct{ AdditionalContext string }
	}
	// A block stands even if another field has the wrong type.
	err = json.Unmarshal([]byte(out.Stdout), &answer)
	context := answer.HookSpecificOutput.AdditionalContext
	switch {
	case answer.Decision == "block":
		v = hooks.Verdict{Action: hooks.Block, Reason: cmp.Or(answer.Reason, context)}
	case err != nil:
		return v, fmt.Errorf("its output is no JSON verdict: %.100q", out.Stdout)
	case context != "":
		v.Context = []string{context}
	}
	return v, nil
}
