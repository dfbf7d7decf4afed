package tools_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/approval"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

type words struct {
	Text string `json:"text,omitempty"`
}

func named(name string, run func(context.Context, words) (string, error)) *tools.Tool {
	return tools.Define(name, "A tool.", func(ctx context.Context, w words, _ *tools.Call) (string, error) { return run(ctx, w) })
}

func echo(name string) *tools.Tool {
	return named(name, func(_ context.Context, w words) (string, error) { return w.Text, nil })
}

func withEcho(t *testing.T) *agenttest.Host {
	h := agenttest.New(t)
	h.Register(echo("echo"))
	return h
}

func shown(result tools.Result) string { return llm.TextOf(result.Content) }

func pass[P, R any](ctx context.Context, _ P, next cordis.Next[R]) (R, error) { return next(ctx) }

func TestStagesRunInOrder(t *testing.T) {
	h, stages := agenttest.New(t), []string(nil)
	note := func(stage string) { stages = append(stages, stage) }
	tool := named("echo", func(context.Context, words) (string, error) { note("tool"); return "", nil })
	tool.FinalizeContent = func(cordis.Inline, *tools.Call, tools.Result) ([]llm.Block, error) { note("finalize"); return nil, nil }
	h.Register(tool)
	tools.Consult.On(h.Root, func(ctx context.Context, _ *tools.Call, next tools.Next) (tools.Decision, error) {
		note("(")
		defer note(")")
		return next(ctx)
	})
	tools.PreExecute.On(h.Root, func(context.Context, *tools.Call, tools.Next) (tools.Decision, error) {
		note("pre")
		return tools.Ask(""), nil
	})
	approval.Requested.On(h.Root, func(context.Context, approval.Request, cordis.Next[approval.Outcome]) (approval.Outcome, error) {
		note("approval")
		return approval.AllowedOnce, nil
	})
	_, err := h.Tools.Guard(h.Root, func(cordis.Inline, *tools.Call) (string, error) { note("guard"); return "", nil })
	require.NoError(t, err)
	tools.PostExecute.On(h.Root, func(ctx context.Context, _ tools.Outcome, next cordis.Next[tools.Review]) (tools.Review, error) {
		note("post")
		return next(ctx)
	})
	tools.Finished.On(h.Root, func(context.Context, tools.Outcome) { note("result") })

	assert.False(t, h.Call("echo", nil).IsError)
	assert.Equal(t, "( pre ) approval ( guard ) tool post finalize result", strings.Join(stages, " "))
}

func TestWhoeverStopsACallIsNamed(t *testing.T) {
	gate := func(decision tools.Decision, err error) func(*cordis.Context) {
		return func(c *cordis.Context) {
			tools.PreExecute.On(c, func(context.Context, *tools.Call, tools.Next) (tools.Decision, error) { return decision, err })
		}
	}
	guard := func(check tools.Guard) func(*cordis.Context) {
		return func(c *cordis.Context) { _, _ = tools.Key.Get(c).Guard(c, check) }
	}
	review := func(review tools.Review) func(*cordis.Context) {
		return func(c *cordis.Context) {
			tools.PostExecute.On(c, func(context.Context, tools.Outcome, cordis.Next[tools.Review]) (tools.Review, error) {
				return review, nil
			})
		}
	}
	for want, install := range map[string]func(*cordis.Context){
		"^Error: no$":                             gate(tools.Deny("no"), nil),
		`nobody to ask \(risky\)`:                 gate(tools.Ask("risky"), nil),
		"plugin culprit: tools/pre-execute: boom": gate(tools.Allow(), errors.New("boom")),
		"culprit: tools/pre-execute: .*no valid":  gate(tools.Decision{}, nil),
		"^Error: guarded$":                        guard(func(cordis.Inline, *tools.Call) (string, error) { return "guarded", nil }),
		"culprit: guard: panic: boom":             guard(func(cordis.Inline, *tools.Call) (string, error) { panic("boom") }),
		"^try again$":                             review(tools.Review{Kind: tools.KindBlock, Feedback: []llm.Block{llm.Text("try again")}}),
		"culprit: tools/post-execute: .*no valid": review(tools.Review{}),
		"culprit: tools/execute: .*no result": func(c *cordis.Context) {
			tools.Execute.On(c, func(context.Context, *tools.Call, cordis.Next[tools.Result]) (tools.Result, error) {
				return tools.Result{}, nil
			})
		},
	} {
		t.Run(want, func(t *testing.T) {
			h := withEcho(t)
			bystander := h.Plugin("bystander")
			tools.PreExecute.On(bystander, pass)
			tools.Execute.On(bystander, pass)
			tools.PostExecute.On(bystander, pass)
			install(h.Plugin("culprit"))

			result := h.Call("echo", words{"secret"})
			assert.True(t, result.IsError)
			assert.Regexp(t, want, shown(result))
			assert.Equal(t, "culprit", result.By)
			assert.Empty(t, result.Value)
		})
	}
}

func TestFailuresBecomeResults(t *testing.T) {
	h := withEcho(t)
	h.Register(named("panics", func(context.Context, words) (string, error) { panic("boom") }))
	slow := named("slow", func(ctx context.Context, _ words) (string, error) { <-ctx.Done(); return "", ctx.Err() })
	slow.TimeoutMs = 1
	h.Register(slow)
	wrong := echo("wrong")
	wrong.Output.Schema = json.RawMessage(`{"type":"number"}`)
	h.Register(wrong)

	for _, c := range []struct{ tool, arguments, code, text string }{
		{"nope", "", tools.CodeUnknownTool, `Error: unknown tool "nope"`},
		{"echo", `{"text": `, tools.CodeInvalidArgs, "unexpected end of JSON input"},
		{"echo", `{"text": 7}`, tools.CodeInvalidArgs, `Error: invalid arguments: "text": `},
		{"echo", `[]`, tools.CodeInvalidArgs, `want "object"`},
		{"slow", "", tools.CodeTimeout, "timed out after 1ms"},
		{"wrong", "", tools.CodeInvalidOutput, `tool "wrong" returned invalid output`},
	} {
		result := h.Call(c.tool, c.arguments)
		assert.Contains(t, shown(result), c.text)
		assert.Equal(t, c.code, result.Error.Info.Code)
	}
	assert.Contains(t, shown(h.Call("panics", nil)), "panic: boom (pipeline_test.go:")
}

func TestAReplacedValueIsRenderedAgain(t *testing.T) {
	h := withEcho(t)
	tools.Execute.On(h.Root, func(context.Context, *tools.Call, cordis.Next[tools.Result]) (tools.Result, error) {
		return tools.Result{Value: json.RawMessage(`"cached"`)}, nil
	})
	assert.Equal(t, "cached", shown(h.Call("echo", nil)))

	tools.PostExecute.On(h.Root, func(context.Context, tools.Outcome, cordis.Next[tools.Review]) (tools.Review, error) {
		return tools.Review{Kind: tools.KindAccept, Value: json.RawMessage(`"redacted"`)}, nil
	})
	assert.Equal(t, "redacted", shown(h.Call("echo", nil)))
}

func TestALongResultKeepsItsHeadAndTail(t *testing.T) {
	text := shown(withEcho(t).Call("echo", words{"start" + strings.Repeat("é", 200_000) + "end"}))
	assert.Regexp(t, `^starté+\n\[200008 bytes left out.*\]\né+end$`, text)
	assert.True(t, utf8.ValidString(text))
}

func TestARestrictionHidesOnlyInheritedTools(t *testing.T) {
	h := withEcho(t)
	h.Register(echo("other"))
	names := func(a agent.Agent) (names []string) {
		for _, schema := range h.Tools.Schemas(a) {
			names = append(names, schema.Name)
		}
		return names
	}
	scope := h.Agent().Ctx()
	_, err := h.Tools.Register(scope, echo("own"))
	require.NoError(t, err)
	assert.Equal(t, []string{"echo", "other", "own"}, names(h.Agent()))

	_, err = h.Tools.Restrict(scope, tools.Filter{Allow: []string{"other"}})
	require.NoError(t, err)
	assert.Equal(t, []string{"other", "own"}, names(h.Agent()))
	assert.Equal(t, []string{"echo", "other"}, names(nil))
	assert.True(t, h.Call("echo", nil).IsError)

	_, err = h.Tools.Restrict(scope, tools.Filter{Deny: []string{"typo"}})
	require.ErrorContains(t, err, "typo")
}

func TestAToolThatYieldsComesBack(t *testing.T) {
	h := agenttest.New(t)
	builtin, installed := echo("memory"), echo("memory")
	builtin.Yields = true
	h.Register(builtin)
	effect, err := h.Tools.Register(h.Plugin("installed"), installed)
	require.NoError(t, err)
	assert.Same(t, installed, h.Tools.Get("memory", nil))
	require.NoError(t, effect.Dispose(t.Context()))
	assert.Same(t, builtin, h.Tools.Get("memory", nil))
}

func TestARefusalByPolicyIsNotPutDownToTheUser(t *testing.T) {
	h := withEcho(t)
	tools.PreExecute.On(h.Root, func(context.Context, *tools.Call, tools.Next) (tools.Decision, error) { return tools.Ask(""), nil })
	approvals, _ := approval.Key.Lookup(h.Root)
	require.NoError(t, approvals.SetPolicy(t.Context(), h.Agent(), approval.Never))
	assert.Contains(t, shown(h.Call("echo", nil)), "this session is set never to ask")
}
