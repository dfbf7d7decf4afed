package compaction_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/compaction"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/scripted"
	"dsh.local/plugins/prompt"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tokens"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

var tooLong = scripted.Fail(400, "This model's maximum context length is exceeded")

func summarizing(r scripted.Request) bool { return r.Purpose == "compaction" }

// newHost has a tool "emit" that returns size characters, and a model with the given window.
func newHost(t *testing.T, window int, config any, script func(scripted.Request) scripted.Reply) *agenttest.Host {
	h := agenttest.WithModel(t, scripted.Func(script))
	adapter := h.Model.Adapter()
	adapter.ResolveModel = func(context.Context, string, string) (llm.ModelInfo, error) {
		return llm.ModelInfo{Context: &llm.ModelContext{ContextWindow: window}}, nil
	}
	c := h.Plugin("small")
	_, err := llm.Key.Get(c).RegisterAdapter(c, []string{"small"}, adapter)
	require.NoError(t, err)
	for _, plugin := range []*cordis.Plugin{tokens.Plugin, compaction.Pruner, compaction.Recall} {
		h.Mount(plugin, nil)
	}
	h.Mount(compaction.Plugin, config)
	h.Mount(compaction.Command, nil)
	h.Register(tools.Define("emit", "", func(_ context.Context, args struct {
		Size int `json:"size"`
	}, _ *tools.Call) (string, error) {
		return "<" + strings.Repeat("é", args.Size/2) + " needle " + strings.Repeat("x", args.Size/2) + ">", nil
	}))
	h.Agent().SelectModel(agent.Selection{Provider: "small", Model: "m"})
	return h
}

func emit(size int) scripted.Reply { return scripted.Call("emit", map[string]int{"size": size}) }

func command(t *testing.T, h *agenttest.Host, line string) commands.Result {
	service, _ := commands.Key.Lookup(h.Root)
	execution, err := service.Execute(h.Context(), h.Agent(), line, nil)
	require.NoError(t, err)
	return execution.Result
}

func TestEveryRequestFitsAndKeepsCallsWithTheirResultsAndReasoning(t *testing.T) {
	const window = 6000
	random, steps := rand.New(rand.NewPCG(1, 2)), 0
	h := newHost(t, window, nil, func(r scripted.Request) scripted.Reply {
		if summarizing(r) {
			return scripted.Say("the story so far")
		}
		if steps++; steps%25 == 0 {
			return scripted.Reply{Text: "done", Reasoning: "thought"}
		}
		reply := scripted.Reply{Reasoning: "thought"}
		for range 1 + random.IntN(3) {
			reply.Calls = append(reply.Calls, emit(random.IntN(1500)).Calls...)
		}
		return reply
	})
	var triggers []string
	compaction.Compacted.On(h.Root, func(_ context.Context, o compaction.Outcome) error {
		triggers = append(triggers, o.Trigger+" "+o.Summary)
		return nil
	})
	for range 4 {
		require.Equal(t, session.EndCompleted, h.Run("go on").Kind)
	}

	require.Greater(t, len(triggers), 5)
	assert.Equal(t, "auto the story so far", triggers[0])
	for _, r := range h.Model.Requests() {
		open, size := map[string]bool{}, 0
		for _, m := range r.Messages {
			size += tokens.Estimate(m)
			if m.Role == llm.RoleAssistant {
				require.Empty(t, open)
				require.Equal(t, "thought", m.Content[0].Text)
			}
			for _, b := range m.Content {
				switch b.Type {
				case llm.BlockToolCall:
					open[b.ID] = true
				case llm.BlockToolResult:
					require.True(t, open[b.ToolCallID], "request %d has a result with no call", r.Number)
					delete(open, b.ToolCallID)
				}
			}
		}
		require.Empty(t, open)
		require.Less(t, size, window)
	}
}

func TestTheProvidersCountDecidesAndTheSummaryReusesThePrefix(t *testing.T) {
	h := newHost(t, 100_000, nil, func(r scripted.Request) scripted.Reply {
		if summarizing(r) {
			return scripted.Say("brief")
		}
		return scripted.Reply{Text: strings.Repeat("word ", 200), Usage: &llm.Usage{InputTokens: 45_000 * r.Number}}
	})
	h.Run("one")
	h.Run("two")
	require.Empty(t, agenttest.Logged(h.Agent(), compaction.Started))
	h.Run("three")

	requests := h.Model.Requests()
	require.Len(t, requests, 4)
	summary := requests[2]
	assert.Equal(t, requests[1].System, summary.System)
	assert.Equal(t, requests[1].Tools, summary.Tools)
	assert.Equal(t, requests[1].Messages[:2], summary.Messages[:2])
	assert.Contains(t, requests[3].Text(), "brief")
	assert.Contains(t, requests[3].Text(), "three")
}

func TestPruningKeepsBothEndsAndTheOriginalCanBeRead(t *testing.T) {
	h := newHost(t, 10_000, nil, func(r scripted.Request) scripted.Reply {
		if r.Number == 1 {
			return emit(40_000)
		}
		return scripted.Say("done")
	})
	h.Run("go")
	require.Len(t, h.Model.Requests(), 2, "pruning was enough")
	shown := h.Model.Last().Results()[0]
	assert.Regexp(t, `^<é+\n\[\d+ characters left out; read_context .*\]\nx+>$`, shown)

	var record, offset int
	found := llm.TextOf(h.Call("search_context", `{"query":"NEEDLE"}`).Content)
	_, err := fmt.Sscanf(found, "record %d (tool result), offset %d", &record, &offset)
	require.NoError(t, err, found)
	assert.Contains(t, shown, fmt.Sprint("record ", record))
	page := llm.TextOf(h.Call("read_context", map[string]int{"record": record, "offset": offset}).Content)
	assert.Contains(t, page, "é needle x")
	assert.Contains(t, page, "more characters")
	for _, bad := range []string{`{"record":-1}`, `{"record":0}`, fmt.Sprintf(`{"record":%d,"offset":99999}`, record)} {
		assert.True(t, h.Call("read_context", bad).IsError, bad)
	}
}

func TestAnOverflowIsRecoveredEvenIfTheSummaryOverflowsToo(t *testing.T) {
	limit := 1 << 20
	h := newHost(t, 1_000_000, nil, func(r scripted.Request) scripted.Reply {
		switch {
		case len(r.Text()) > limit:
			return tooLong
		case summarizing(r):
			return scripted.Say("brief")
		}
		return scripted.Say(strings.Repeat("word ", 2000))
	})
	c := h.Plugin("facts")
	_, err := prompt.Key.Get(c).Context(c, prompt.Part{Name: "sky", Text: "The sky is green."})
	require.NoError(t, err)
	for range 4 {
		h.Run("more")
	}
	limit = 8000
	require.Equal(t, session.EndCompleted, h.Run("the last question").Kind)
	for _, text := range []string{"brief", "the last question", "The sky is green."} {
		assert.Contains(t, h.Model.Last().Text(), text)
	}
}

func TestAPromptThatCannotFitFailsAtOnce(t *testing.T) {
	h := newHost(t, 1000, nil, func(scripted.Request) scripted.Reply { return tooLong })
	assert.Equal(t, llm.CodeContextWindow, h.Run(strings.Repeat("word ", 2000)).Error.Code)
	assert.Len(t, h.Model.Requests(), 1)
}

func TestAFailedSummaryLosesNothingAndIsNotTriedAtEveryStep(t *testing.T) {
	h := newHost(t, 20_000, nil, func(r scripted.Request) scripted.Reply {
		switch {
		case summarizing(r):
			return scripted.Fail(400, "no")
		case r.Number == 1:
			return scripted.Say(strings.Repeat("word ", 13_000))
		}
		return scripted.Say("ok")
	})
	for range 5 {
		require.Equal(t, session.EndCompleted, h.Run("next").Kind)
	}
	ends := agenttest.Logged(h.Agent(), compaction.Ended)
	require.Len(t, ends, 1)
	assert.Contains(t, ends[0].Error, "no summary")
	assert.Len(t, h.Model.Last().Messages, 9)
}

func TestASummaryThatIsCutOffIsAskedForAgainAndNeverUsed(t *testing.T) {
	h := newHost(t, 20_000, nil, func(r scripted.Request) scripted.Reply {
		switch {
		case summarizing(r) && strings.Contains(r.Text(), "little room"):
			return scripted.Say("short and whole")
		case summarizing(r):
			return scripted.Reply{Text: "long and unfini", MaxTokens: true}
		case r.Number == 1:
			return scripted.Say(strings.Repeat("word ", 13_000))
		}
		return scripted.Say("ok")
	})
	for range 3 {
		require.Equal(t, session.EndCompleted, h.Run("next").Kind)
	}
	assert.Contains(t, h.Model.Last().Text(), "short and whole")
	assert.NotContains(t, h.Model.Last().Text(), "unfini")
}

func TestTheCommand(t *testing.T) {
	h := newHost(t, 1000, map[string]any{"auto": false}, func(r scripted.Request) scripted.Reply {
		switch {
		case summarizing(r) && r.Tools != nil:
			return emit(1)
		case summarizing(r):
			return scripted.Say("brief")
		}
		return scripted.Say(strings.Repeat("word ", 2000))
	})
	assert.Contains(t, command(t, h, "/compact").Text, "too short")
	h.Run("one")
	h.Run("two")
	assert.Contains(t, command(t, h, "/compact the port numbers").Text, "Compacted 4 messages")
	assert.Contains(t, h.Model.Last().Text(), "the port numbers")
	assert.Nil(t, agenttest.Logged(h.Agent(), compaction.Started)[0].Turn)
	assert.Len(t, h.Agent().Session().DeriveMessages(t.Context()), 1)
}

func TestARegionMayNotPartACallFromItsResult(t *testing.T) {
	h := newHost(t, 100_000, nil, func(r scripted.Request) scripted.Reply {
		if r.Number == 1 {
			return emit(2000)
		}
		return scripted.Say("ok")
	})
	h.Run("go")
	service, _ := compaction.Key.Lookup(h.Root)
	nodes := h.Agent().Session().Surface().Nodes
	_, err := service.CompactRegion(h.Context(), nodes[0], nodes[1], h.Agent(), cordis.Signal{})
	require.ErrorContains(t, err, "part a call")
	result, err := service.CompactRegion(h.Context(), nodes[1], nodes[2], h.Agent(), cordis.Signal{})
	require.NoError(t, err)
	assert.Equal(t, nodes[1:3], result.ShadowedSeqs)
}

func TestAfterASwitchTheNewModelsWindowCountsAndTheOldModelIsLeftAlone(t *testing.T) {
	const window = 4000
	h := newHost(t, window, nil, func(r scripted.Request) scripted.Reply {
		if summarizing(r) {
			return scripted.Say("brief")
		}
		return scripted.Say(strings.Repeat("word ", 800))
	})
	for _, compact := range []func(){func() { h.Run("go on") }, func() { command(t, h, "/compact") }} {
		h.Agent().SelectModel(agent.Selection{Provider: scripted.Provider, Model: "large"})
		for range 10 {
			h.Run("more")
		}
		before := len(h.Model.Requests())
		h.Agent().SelectModel(agent.Selection{Provider: "small", Model: "m"})
		compact()

		after := h.Model.Requests()[before:]
		require.NotEmpty(t, after)
		assert.True(t, summarizing(after[0]))
		for _, r := range after {
			assert.Equal(t, "small", r.Provider)
			assert.Less(t, len(r.Text())/4, window)
		}
	}
}
