package subagents

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/approval"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

// The providers whose children run in this host.
var (
	// Spawn starts a child with an empty conversation.
	Spawn = local("spawn", false)

	// Fork starts a child with its parent's finished turns.
	Fork = local("fork", true)
)

// ProviderConfig is the config of [Spawn] and [Fork].
type ProviderConfig struct {
	ProviderName string `json:"providerName"`
}

func local(name string, inherits bool) *cordis.Plugin {
	history := func(parent agent.Agent) History {
		if inherits {
			events := session.EventsSince(parent.Session(), 0)
			for i, e := range slices.Backward(events) {
				if e.Type == session.TurnEnd.Name {
					return History{Seed: events[: i+1 : i+1]}
				}
			}
		}
		return History{}
	}
	return cordis.Define("subagent-"+name, func(c *cordis.Context, config ProviderConfig) error {
		_, err := Key.Get(c).RegisterProvider(c, &Provider{
			Name:                  cmp.Or(config.ProviderName, name),
			Capabilities:          Capabilities{OutputSchema: true, DepthLimit: true, ToolFilter: true, Persona: true},
			InheritsParentContext: inherits,
			Start:                 func(ctx context.Context, r Request) (Run, error) { return runOnce(ctx, c, r, history(r.Parent)) },
			PrepareContinuable:    func(_ context.Context, b Birth) (History, error) { return history(b.Parent), nil },
		})
		return err
	}, cordis.Inject(Key, agent.Key, tools.Key))
}

// create makes an idle child, which its parent's scope owns.
func create(ctx context.Context, c *cordis.Context, id string, r Request, history History, more agent.Setup) (agent.Handle, error) {
	parent := r.Parent.Session().Header()
	cwd, err := folderWithin(parent.Cwd, r.Cwd)
	if err != nil {
		return agent.Handle{}, err
	}
	terms, descriptor := newTerms(tools.Key.Get(c), r), r.Descriptor
	if descriptor.Mode == ModeContinuable {
		descriptor.AgentProvider, descriptor.AgentModel = r.AgentOptions.Provider, r.AgentOptions.Model
		descriptor.Persona, descriptor.ToolFilter = r.Persona, terms.ToolFilter
	}
	return agent.Key.Get(c).Create(ctx, r.Parent.Ctx(), agent.CreateOptions{
		SessionID: id, Seed: history.Seed, AgentOptions: r.AgentOptions, ParentAgent: r.Parent,
		Meta: session.Meta{
			Cwd: cwd, ParentSession: parent.ID, SeedLength: len(history.Seed), Origin: "subagent",
			DelegationDepth: parent.DelegationDepth + 1, AgentPreset: parent.AgentPreset, Ephemeral: parent.Ephemeral,
		},
		Setup: func(ctx context.Context, scoped *cordis.Context, a agent.Agent) error {
			_, undescribed := Described.Append(ctx, a.Session(), descriptor)
			_, unbound := Bound.Append(ctx, a.Session(), terms)
			if approvals, ok := approval.Key.Lookup(c); ok {
				err = approvals.SetPolicy(ctx, a, approvals.Policy(r.Parent))
			}
			return errors.Join(undescribed, unbound, err, confine(c, a, terms), more(ctx, scoped, a))
		},
	})
}

// folderWithin resolves a child's cwd. That is also its workspace, so it may be
// neither outside the parent's nor a folder such as .git that the sandbox guards.
func folderWithin(parent, cwd string) (string, error) {
	if cwd == "" {
		return parent, nil
	}
	path := cwd
	if !filepath.IsAbs(path) {
		path = filepath.Join(parent, path)
	}
	path = sandbox.Canonical(path)
	relative, err := filepath.Rel(sandbox.Canonical(parent), path)
	if err != nil || !filepath.IsLocal(relative) || relative != "." && strings.Contains("/"+filepath.ToSlash(relative), "/.") {
		return "", fmt.Errorf("a subagent's cwd must be within %s, and in no hidden folder, unlike %s", parent, cwd)
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", fmt.Errorf("a subagent's cwd must be a folder, unlike %s", path)
	}
	return path, nil
}

func task(prompt []llm.Block) *llm.Message {
	return llm.NewMessage(llm.RoleUser, llm.Source{"kind": "user"}, prompt...)
}

func runOnce(ctx context.Context, c *cordis.Context, r Request, history History) (Run, error) {
	var structured atomic.Pointer[json.RawMessage]
	handle, err := create(ctx, c, "", r, history, func(_ context.Context, scoped *cordis.Context, _ agent.Agent) error {
		if r.OutputSchema == nil {
			return nil
		}
		_, err := tools.Key.Get(c).Register(scoped, structuredOutput(r.OutputSchema, &structured))
		return err
	})
	if err != nil {
		return Run{}, err
	}
	service, child := Key.Get(c), handle.Agent
	first := child.Session().Seq()
	if err := child.Followup(ctx, task(r.Prompt)); err != nil {
		return Run{}, errors.Join(err, handle.Dispose(ctx))
	}
	// A cancelled child is disposed of, so that nothing can wake it again.
	cancelled := cmp.Or(r.Signal.Context, context.Background())
	stop := context.AfterFunc(cancelled, func() {
		ctx := context.WithoutCancel(c)
		child.Cancel(ctx, session.CancelCause{Kind: "parent"}, agent.CancelOptions{})
		_ = handle.Dispose(ctx) // the caller's own Dispose reports this
	})

	wait := func(ctx context.Context) (Result, error) {
		defer stop()
		if err := service.Settle(ctx, child); err != nil {
			return Result{}, err
		}
		result := resultOf(session.Since(child.Session().Records(), first))
		switch value := structured.Load(); {
		case cancelled.Err() != nil:
			result.StopReason = Aborted
		case value != nil:
			result.Structured = *value
		case r.OutputSchema != nil && result.StopReason == Completed:
			result.StopReason, result.Diagnostic = Failed, "it finished without calling "+structuredTool
		}
		return result, nil
	}
	return Run{ID: child.ID(), LocalAgent: child, Result: wait, Dispose: handle.Dispose}, nil
}

func structuredOutput(schema json.RawMessage, into *atomic.Pointer[json.RawMessage]) *tools.Tool {
	tool := tools.Define(structuredTool, "Hand in your answer. You must end your task by calling this; text alone is not accepted.",
		func(_ context.Context, answer map[string]any, call *tools.Call) (string, error) {
			value, err := json.Marshal(answer)
			if err == nil {
				into.Store(new(json.RawMessage(value)))
				call.ConcludeTurn()
			}
			return "Recorded.", err
		})
	tool.Parameters, tool.ReadOnly = schema, true
	return tool
}

// resultOf reads the outcome of a run from its events.
func resultOf(events []*session.Event) Result {
	result := Result{StopReason: Aborted}
	for _, e := range slices.Backward(events) {
		if answer, ok := session.AssistantMessage.Read(e); ok && answer.Message != nil {
			if text := llm.TextOf(answer.Message.Content); text != "" {
				result.Output = []llm.Block{llm.Text(text)}
				break
			}
		}
	}
	switch end, _ := session.TurnEnd.Last(events); end.Reason.Kind {
	case session.EndCompleted:
		result.StopReason = Completed
	case session.EndMaxTokens:
		result.StopReason = MaxTokens
	case session.EndBlocked:
		result.StopReason, result.Diagnostic = Refusal, cmp.Or(end.Reason.Reason, &session.CancelCause{}).Reason
	case session.EndError:
		result.StopReason, result.Diagnostic = Failed, cmp.Or(end.Reason.Error, &llm.Failure{}).Message
	}
	return result
}

// Text says how a run ended, unless that was well, and what the child last wrote.
func (r Result) Text() string {
	output := llm.TextOf(r.Output)
	if r.StopReason == Completed {
		return cmp.Or(output, "(The subagent wrote no answer.)")
	}
	text := "The subagent did not finish (" + r.StopReason + ")"
	if r.Diagnostic != "" {
		text += ": " + r.Diagnostic
	}
	if output != "" {
		text += "\nIt last wrote:\n" + output
	}
	return text
}
