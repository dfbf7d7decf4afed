// Package tool gives models the tools that start, steer and list subagents.
package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/google/jsonschema-go/jsonschema"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/jobs"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/subagents"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

// Config is the config of [Delegate].
type Config struct {
	Provider              string        `json:"provider"`
	ToolName              string        `json:"toolName"`
	EnableRunInBackground bool          `json:"enableRunInBackground"`
	BackgroundMode        string        `json:"backgroundMode"` // "one-shot" or "continuable"
	AgentOptions          agent.Options `json:"agentOptions"`
	Persona               string        `json:"persona"`
	ToolFilter            *tools.Filter `json:"toolFilter"`
	MaxDepth              any           `json:"maxDepth"` // a number, or "provider-managed"
}

// Defaults sets the defaults.
func (c *Config) Defaults() {
	*c = Config{ToolName: "subagent", EnableRunInBackground: true, BackgroundMode: subagents.ModeOneShot}
}

// Validate rejects what no provider could do.
func (c *Config) Validate() error {
	switch depth := c.maxDepth(); {
	case c.Provider == "":
		return errors.New("provider is required, such as spawn or fork")
	case c.BackgroundMode != subagents.ModeOneShot && c.BackgroundMode != subagents.ModeContinuable:
		return fmt.Errorf("backgroundMode is %q; use one-shot or continuable", c.BackgroundMode)
	case depth != nil && *depth < 0, depth == nil && c.MaxDepth != nil && c.MaxDepth != "provider-managed":
		return errors.New(`maxDepth must be zero or more, or "provider-managed"`)
	}
	return nil
}

func (c *Config) maxDepth() *int {
	if depth, ok := c.MaxDepth.(float64); ok {
		return new(int(depth))
	}
	return nil
}

// Delegate adds a tool that starts children through one provider, for as long as
// that provider is there.
var Delegate = cordis.Define("tool-subagent", func(c *cordis.Context, config Config) error {
	d := &delegate{c: c, config: config, subagents: subagents.Key.Get(c)}
	subagents.ProviderAdded.On(c, func(ctx context.Context, _ *subagents.Provider) {
		if err := d.offer(ctx); err != nil {
			c.Fail(err)
		}
	})
	subagents.ProviderRemoved.On(c, func(ctx context.Context, name string) {
		if name != config.Provider {
			return
		}
		if tool := d.registered.Swap(nil); tool != nil {
			_ = tool.Dispose(ctx) // taking a tool away cannot fail
		}
		d.offered.Store(false)
	})
	return d.offer(c)
}, cordis.Inject(subagents.Key, tools.Key))

type delegate struct {
	c          *cordis.Context
	config     Config
	subagents  subagents.Service
	offered    atomic.Bool
	registered atomic.Pointer[cordis.Effect]
}

// offer registers the tool, if its provider has come and nobody else is doing so.
func (d *delegate) offer(ctx context.Context) error {
	provider := d.subagents.GetProvider(d.config.Provider)
	if provider == nil || d.offered.Swap(true) {
		return nil
	}
	tool, err := tools.Key.Get(d.c).Register(d.c.With(cordis.WithCaller(ctx, d.c.Fiber())), d.define(provider))
	d.registered.Store(tool)
	return err
}

type delegateArgs struct {
	Description string `json:"description" jsonschema:"The task in three to five words, for the user."`
	Prompt      string `json:"prompt" jsonschema:"The task in full, and what to answer with."`
	Background  *bool  `json:"run_in_background,omitempty"`
}

func (d *delegate) continuable() bool {
	return d.config.EnableRunInBackground && d.config.BackgroundMode == subagents.ModeContinuable
}

func (d *delegate) define(provider *subagents.Provider) *tools.Tool {
	about := "Give a task to a subagent, and get back only its answer. It sees nothing of this conversation, so the prompt must stand alone."
	if provider.InheritsParentContext {
		about = "Give a task to a subagent that has read this conversation up to, but not including, the current turn. You get back only its answer."
	}
	tool := tools.Define(d.config.ToolName, about+" Several can work at once.", d.run, func(schema *jsonschema.Schema) {
		const key = "run_in_background"
		switch {
		case !d.config.EnableRunInBackground:
			delete(schema.Properties, key)
			schema.PropertyOrder = []string{"description", "prompt"}
		case d.continuable():
			schema.Properties[key].Description = "True by default: you get its id now and its answer in a later message. False waits for the answer."
		default:
			schema.Properties[key].Description = "True returns a job's id at once, for job_output. By default the call waits for the answer."
		}
	})
	tool.IsConcurrencySafe, tool.Confined = tools.Parallel, true
	return tool
}

func (d *delegate) run(ctx context.Context, args delegateArgs, call *tools.Call) (Delegation, error) {
	if strings.TrimSpace(args.Prompt) == "" {
		return Delegation{}, errors.New("the prompt is empty; say what the subagent is to do")
	}
	request := subagents.Request{
		Label: args.Description, Prompt: []llm.Block{llm.Text(args.Prompt)}, Parent: call.Agent, AgentOptions: d.config.AgentOptions,
		Persona: d.config.Persona, ToolFilter: d.config.ToolFilter, MaxDepth: d.config.maxDepth(),
	}
	switch background := *cmp.Or(args.Background, new(d.continuable())); {
	case !background:
		return Foreground(ctx, d.subagents, d.config.Provider, request)
	case d.continuable():
		return Continuable(ctx, d.subagents, d.config.Provider, request)
	}
	return d.asJob(ctx, request)
}

// Delegation is the value of a tool that has started a child.
type Delegation struct {
	Kind       string      `json:"kind"` // "foreground", "background" or "continuable"
	RunID      string      `json:"runId,omitempty"`
	Output     []llm.Block `json:"output,omitempty"`
	JobID      string      `json:"jobId,omitempty"`
	SubagentID string      `json:"subagentId,omitempty"`
}

// Text is what the model is shown.
func (d Delegation) Text() string {
	switch {
	case d.JobID != "":
		return "The subagent is running as the background job " + d.JobID
	case d.SubagentID != "":
		return "Started subagent " + d.SubagentID + "\nIts answer will come as a message, so do not poll."
	}
	return subagents.Result{Output: d.Output, StopReason: subagents.Completed}.Text()
}

// Foreground runs a child to its end. Any end but the good one is an error.
func Foreground(ctx context.Context, s subagents.Service, provider string, request subagents.Request) (Delegation, error) {
	id, result, err := complete(ctx, s, provider, request)
	if err == nil && result.StopReason != subagents.Completed {
		err = cmp.Or(context.Cause(ctx), errors.New(result.Text()))
	}
	return Delegation{Kind: "foreground", RunID: id, Output: result.Output}, err
}

func complete(ctx context.Context, s subagents.Service, provider string, request subagents.Request) (string, subagents.Result, error) {
	request.Signal = cordis.Lifetime{Context: ctx}
	run, err := s.Start(ctx, provider, request)
	if err != nil {
		return "", subagents.Result{}, err
	}
	result, err := run.Result(ctx)
	return run.ID, result, errors.Join(err, run.Dispose(context.WithoutCancel(ctx)))
}

// Continuable starts a child in the background.
func Continuable(ctx context.Context, s subagents.Service, provider string, request subagents.Request) (Delegation, error) {
	started, err := s.StartContinuable(ctx, subagents.ContinuableSpec{Provider: provider, Label: request.Label, Request: request})
	return Delegation{Kind: "continuable", SubagentID: started.ChildID}, err
}

func (d *delegate) asJob(ctx context.Context, request subagents.Request) (Delegation, error) {
	registry, ok := jobs.Key.Lookup(d.c)
	if !ok {
		return Delegation{}, errors.New("there are no background jobs here; call again with run_in_background false")
	}
	id, err := registry.Start(ctx, jobs.Spec{Kind: subagents.JobKind, Label: request.Label, Owner: request.Parent,
		Run: func(cordis.Inline) (jobs.Hooks, error) {
			life, cancel := context.WithCancel(d.c)
			return jobs.Hooks{
				Cancel: func(cordis.Inline, string) error { cancel(); return nil },
				Done: func(context.Context) (jobs.Outcome, error) {
					defer cancel()
					_, result, err := complete(life, d.subagents, d.config.Provider, request)
					if life.Err() != nil {
						return jobs.Outcome{Status: jobs.Killed}, nil
					}
					return result.Outcome(), err
				},
			}, nil
		}})
	return Delegation{Kind: "background", JobID: id}, err
}
