package subagents_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/approval"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/jobs"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/scripted"
	"dsh.local/plugins/session"
	"dsh.local/plugins/skills"
	"dsh.local/plugins/subagents"
	"dsh.local/plugins/subagents/named"
	"dsh.local/plugins/subagents/tool"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/textfile"
)

type object = map[string]any

// script plays every agent. A line "CALL tool arguments" among the newest messages
// makes that call, "HANG" stalls, and anything else is answered with the newest result.
func script(hanging chan<- struct{}) func(scripted.Request) scripted.Reply {
	return func(r scripted.Request) scripted.Reply {
		for _, m := range slices.Backward(r.Messages) {
			if m.Role == llm.RoleAssistant {
				break
			}
			for line := range strings.Lines(llm.TextOf(m.Content)) {
				if call, ok := strings.CutPrefix(line, "CALL "); ok {
					name, arguments, _ := strings.Cut(call, " ")
					return scripted.Call(name, arguments)
				} else if line == "HANG" {
					return scripted.Reply{Hang: true, Before: func(context.Context) { hanging <- struct{}{} }}
				}
			}
		}
		results := append([]string{"nothing"}, r.Results()...)
		return scripted.Reply{Text: "saw " + results[len(results)-1], Usage: &llm.Usage{InputTokens: 7, OutputTokens: 3}}
	}
}

func delegation(name, prompt string, background bool) string {
	arguments, _ := json.Marshal(object{"description": "job", "prompt": prompt, "run_in_background": background})
	return "CALL " + name + " " + string(arguments)
}

type host struct {
	*agenttest.Host
	t       *testing.T
	service subagents.Service
	named   named.Service
	hanging chan struct{}

	mu    sync.Mutex
	ended []string
}

func newHost(t *testing.T) *host { return hostWith(t, nil) }

func hostWith(t *testing.T, config any) *host {
	t.Parallel()
	h := &host{t: t, hanging: make(chan struct{}, 8)}
	h.Host = agenttest.WithModel(t, scripted.Func(script(h.hanging)))
	h.Mount(subagents.Plugin, config)
	h.Mount(tool.Delegate, object{"provider": "spawn", "backgroundMode": "continuable"}) // before its provider
	h.Mount(tool.Delegate, object{"provider": "fork", "toolName": "subagent_fork"})
	for _, plugin := range []*cordis.Plugin{
		subagents.Spawn, subagents.Fork, tool.Control, tool.List, tool.Report, jobs.Plugin, skills.Plugin, named.Plugin,
	} {
		h.Mount(plugin, nil)
	}
	for _, name := range []string{"look", "touch"} {
		h.Register(tools.Define(name, name, func(context.Context, struct{}, *tools.Call) (string, error) { return name + "ed", nil }))
	}
	subagents.Ended.On(h.Root, func(_ context.Context, end subagents.RunEnd) {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.ended = append(h.ended, end.StopReason)
	})
	h.service, _ = subagents.Key.Lookup(h.Root)
	h.named, _ = named.Key.Lookup(h.Root)
	return h
}

// settle waits for the whole team, and returns all that the parent has read.
func (h *host) settle() string {
	require.NoError(h.t, h.service.Settle(h.Context(), h.Agent()))
	return scripted.Request{Request: llm.Request{Messages: h.Agent().Session().DeriveMessages(h.Context())}}.Text()
}

func (h *host) child() subagents.Member {
	children, err := h.service.ListChildren(h.Context(), h.Agent().ID())
	require.NoError(h.t, err)
	require.NotEmpty(h.t, children)
	return children[0]
}

func (h *host) once(r subagents.Request, prompt string) subagents.Result {
	r.Parent, r.Prompt = h.Agent(), []llm.Block{llm.Text(prompt)}
	run, err := h.service.Start(h.Context(), "spawn", r)
	require.NoError(h.t, err)
	result, err := run.Result(h.Context())
	require.NoError(h.t, err)
	require.NoError(h.t, run.Dispose(h.Context()))
	return result
}

func TestSpawnStartsFreshAndForkWithTheFinishedTurns(t *testing.T) {
	for name, inherits := range map[string]bool{"subagent": false, "subagent_fork": true} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.Run("EARLIER")
			h.Agent().SelectModel(agent.Selection{Provider: "scripted", Model: "switched"})
			h.Run(delegation(name, "CALL look {}", false))
			child := h.Model.Requests()[2]
			assert.Equal(t, inherits, strings.Contains(child.Text(), "EARLIER"))
			assert.Equal(t, "switched", child.Model)
			assert.Equal(t, []string{"saw looked"}, h.Model.Last().Results())
			assert.Equal(t, []string{subagents.Completed}, h.ended)
			assert.Len(t, h.Agents.List(h.Context()), 1)
		})
	}
}

func TestAContinuableChildReportsAndTakesMore(t *testing.T) {
	h := newHost(t)
	h.Run(delegation("subagent", `CALL report {"output":"HALFWAY"}`, true))
	assert.Contains(t, h.settle(), "reports:\nHALFWAY")
	child := h.child()
	assert.Equal(t, []any{"inactive", "continuable", "scripted", 10}, []any{child.Activity, child.Mode, child.Model, child.Tokens})

	assert.False(t, h.Call("send_message", object{"subagent_id": child.ID, "message": "CALL look {}"}).IsError)
	assert.Contains(t, h.settle(), "completed.\n\nsaw looked")
	assert.Contains(t, llm.TextOf(h.Call("list_agents", nil).Content), child.ID)
	team, err := h.service.Team(h.Context(), child.ID, "")
	require.NoError(t, err)
	assert.Equal(t, []string{h.Agent().ID(), child.ID}, team.Trail)

	stranger := h.Create(agent.CreateOptions{}).Agent
	_, err = h.service.Followup(h.Context(), stranger, child.ID, nil, subagents.FollowupOptions{})
	assert.Equal(t, subagents.CodeUnauthorized, cordis.Code(err))
	assert.Equal(t, subagents.CodeUnauthorized, cordis.Code(h.service.Interrupt(h.Context(), child.ID, subagents.Authority{Agent: stranger})))
}

func TestABackgroundForkIsAJob(t *testing.T) {
	h := newHost(t)
	h.Run(delegation("subagent_fork", "CALL look {}", true))
	registry, _ := jobs.Key.Lookup(h.Root)
	id := registry.List(h.Agent())[0].ID
	_, err := registry.Wait(h.Context(), id, 30_000, h.Agent())
	require.NoError(t, err)
	read, err := registry.Read(h.Context(), id, h.Agent())
	require.NoError(t, err)
	assert.Equal(t, "saw looked", read.Text)
}

func TestDepthIsLimited(t *testing.T) {
	h := newHost(t)
	prompt := "too deep"
	for range 4 {
		prompt = delegation("subagent", prompt, false)
	}
	h.Run(prompt)
	assert.Contains(t, h.settle(), "saw saw saw Error: subagents may nest only 3 deep")
}

func TestCancellationGoesDownTheTree(t *testing.T) {
	for name, background := range map[string]bool{"foreground": false, "background": true} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.Call("subagent", object{"description": "job", "prompt": delegation("subagent", "HANG", background)})
			<-h.hanging
			require.NoError(t, h.Agent().Followup(h.Context(), llm.UserText("HANG")))
			<-h.hanging
			h.Agent().Cancel(h.Context(), session.CancelCause{}, agent.CancelOptions{})
			h.settle()
			for _, a := range h.Agents.List(h.Context()) {
				assert.Equal(t, agent.Idle, a.Status())
			}
			assert.Len(t, agenttest.Logged(h.Agent(), session.TurnEnd), 1, "no child wakes the parent")
		})
	}
}

func TestAChildNeverHasMoreThanItsParent(t *testing.T) {
	h := newHost(t)
	narrow := subagents.Request{ToolFilter: &tools.Filter{Allow: []string{"look", "subagent", "not-installed"}}}
	assert.Contains(t, h.once(narrow, delegation("subagent", "CALL touch {}", false)).Text(), "saw saw Error")
	assert.Len(t, h.Model.Requests()[1].Tools, 2)

	_, err := h.Tools.Restrict(h.Agent().Ctx(), tools.Filter{Deny: []string{"touch"}})
	require.NoError(t, err)
	assert.Contains(t, h.once(subagents.Request{ToolFilter: &tools.Filter{Allow: []string{"touch"}}}, "CALL touch {}").Text(), "Error")

	tools.PreExecute.On(h.Root, func(context.Context, *tools.Call, tools.Next) (tools.Decision, error) { return tools.Deny("GATE"), nil })
	assert.Contains(t, h.once(subagents.Request{}, "CALL look {}").Text(), "GATE")

	require.NoError(t, os.Mkdir(h.Launch.Abs(".git"), 0o755))
	for _, cwd := range []string{"..", h.Launch.Home, ".git"} {
		_, err = h.service.Start(h.Context(), "spawn", subagents.Request{Parent: h.Agent(), Cwd: cwd})
		assert.ErrorContains(t, err, "must be within")
	}
}

func TestStructuredOutput(t *testing.T) {
	h := newHost(t)
	r := subagents.Request{OutputSchema: json.RawMessage(`{"type":"object","properties":{"n":{"type":"number"}},"required":["n"]}`), ToolFilter: &tools.Filter{Allow: []string{}}}
	assert.JSONEq(t, `{"n":1}`, string(h.once(r, `CALL structured_output {"n":1}`).Structured))
	assert.Equal(t, subagents.Failed, h.once(r, `CALL structured_output {"n":"one"}`).StopReason)
}

func TestANamedAgentIsCallableOnceSaved(t *testing.T) {
	h := newHost(t)
	ctx := h.Context()
	assert.Nil(t, h.Tools.Get("delegate_agent", nil))
	catalog, _ := skills.Key.Lookup(h.Root)
	_, err := catalog.Register(h.Root, skills.Definition{Summary: skills.Summary{Name: "style", Description: "d"}, Content: "SKILL BODY"})
	require.NoError(t, err)
	for _, a := range []named.Agent{
		{Name: "chief-of-staff", DisplayName: "幕僚长", Model: "big", Tools: []string{"look"}, Skills: []string{"style"}, Instructions: "BE BRIEF"},
		{Name: "checker"},
	} {
		_, err := h.named.Save(ctx, a)
		require.NoError(t, err)
	}
	assert.Contains(t, h.Call("delegate_agent", object{"agent": "ch", "prompt": "x"}).Error.Message, "chief-of-staff (幕僚长), checker")
	assert.Equal(t, "saw looked", llm.TextOf(h.Call("delegate_agent", object{"agent": "幕僚", "prompt": "CALL look {}", "wait": true}).Content))
	first := h.Model.Requests()[0]
	assert.Equal(t, "big", first.Model)
	assert.Len(t, first.Tools, 1)
	assert.Regexp(t, `(?s)SKILL BODY.*BE BRIEF.*CALL look`, first.Text())

	registry, _ := commands.Key.Lookup(h.Root)
	execution, err := registry.Execute(ctx, h.Agent(), "/chief-of-staff CALL touch {}", nil)
	require.NoError(t, err)
	assert.Contains(t, h.settle(), "saw Error")
	assert.Contains(t, execution.Result.Text, h.child().ID)
}

func TestTheFileOfNamedAgentsKeepsWhatOthersWrote(t *testing.T) {
	h := newHost(t)
	ctx, path := h.Context(), h.Launch.Path("agent-skill", "agents.json")
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(`{"version":1,"theirs":true,"rank":["2",7,"gone","2"],"agents":[
		{"id":"1","name":"a","colour":"red","order":3},{"id":"2","name":"b","allowedTools":["look"]}]}`), 0o600))
	all, err := h.named.List(ctx)
	require.NoError(t, err)
	assert.Contains(t, all[0].Problem, "allowedTools")

	all[1].Name = "c"
	_, err = h.named.Save(ctx, all[1])
	require.NoError(t, err)
	_, err = h.named.Save(ctx, named.Agent{Name: "C"})
	assert.Equal(t, named.CodeDuplicate, cordis.Code(err))
	require.Error(t, h.named.Arrange(ctx, []string{"1", "1"}))
	require.NoError(t, h.named.Arrange(ctx, []string{"1", "2"}))
	require.NoError(t, h.named.Delete(ctx, "2"))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.JSONEq(t, `{"version":1,"theirs":true,"rank":["1"],"agents":[{"id":"1","name":"c","colour":"red"}]}`, string(data))

	require.NoError(t, os.WriteFile(path, []byte("{\n,"), 0o600))
	_, err = h.named.Save(ctx, named.Agent{Name: "d"})
	assert.ErrorContains(t, err, "agents.json:2")
}

func TestAnAgentSavedByAnotherProcessBecomesCallable(t *testing.T) {
	h := newHost(t)
	changed := make(chan struct{}, 1)
	named.Changed.On(h.Root, func(context.Context, struct{}) { changed <- struct{}{} })
	require.NoError(t, textfile.Write(h.Launch.Path("agent-skill", "agents.json"), []byte(`{"agents":[{"name":"late"}]}`), 0o600))
	select {
	case <-changed:
	case <-h.Context().Done():
	}
	assert.NotNil(t, h.Tools.Get("delegate_agent", nil))
}

func TestAnInterruptedChildGoesOnWhenSentMore(t *testing.T) {
	h := newHost(t)
	h.Call("subagent", object{"description": "job", "prompt": "HANG"})
	<-h.hanging
	child := h.child()
	assert.Equal(t, "running", child.Activity)
	h.Call("interrupt_agent", object{"agent_id": child.ID})
	h.settle()
	h.Call("send_message", object{"subagent_id": child.ID, "message": "CALL look {}"})
	assert.Contains(t, h.settle(), "saw looked")
	assert.Equal(t, []string{subagents.Aborted, subagents.Completed}, h.ended)
}

func TestUnloadingTheServiceEndsItsChildren(t *testing.T) {
	h := newHost(t)
	h.Call("subagent", object{"description": "job", "prompt": "HANG"})
	<-h.hanging
	require.NoError(t, h.Root.Binding(subagents.Key.Name()).Provider().Fiber().Dispose(h.Context()))
	assert.Len(t, h.Agents.List(h.Context()), 1)
}

func TestAChildsApprovalGoesToTheUserOfItsRoot(t *testing.T) {
	h := newHost(t)
	tools.PreExecute.On(h.Root, func(ctx context.Context, call *tools.Call, next tools.Next) (tools.Decision, error) {
		if call.Name == "touch" {
			return tools.Ask("it touches"), nil
		}
		return next(ctx)
	})
	assert.Contains(t, h.once(subagents.Request{}, "CALL touch {}").Text(), "nobody to ask")

	var reasons []string
	approval.Requested.On(h.Agent().Ctx(), func(_ context.Context, r approval.Request, _ cordis.Next[approval.Outcome]) (approval.Outcome, error) {
		reasons = append(reasons, r.Reason)
		return approval.AllowedOnce, nil
	})
	assert.Equal(t, "saw saw touched", h.once(subagents.Request{}, delegation("subagent", "CALL touch {}", false)).Text())
	assert.Equal(t, []string{`the subagent "job" asks: it touches`}, reasons)

	h.Run(delegation("subagent", "wait", true))
	h.settle()
	approvals, _ := approval.Key.Lookup(h.Root)
	require.NoError(t, approvals.SetPolicy(h.Context(), h.Agent(), approval.Never))
	assert.Contains(t, h.once(subagents.Request{}, "CALL touch {}").Text(), "never to ask")
	_, err := h.service.Followup(h.Context(), h.Agent(), h.child().ID, []llm.Block{llm.Text("CALL touch {}")}, subagents.FollowupOptions{})
	require.NoError(t, err)
	assert.Contains(t, h.settle(), "rejected", "a child that began while its parent could ask")
	assert.Len(t, reasons, 1)
}

func TestOnlySoManyChildrenWorkAtOnce(t *testing.T) {
	h := hostWith(t, object{"maxRunning": 2})
	request := subagents.Request{Parent: h.Agent(), Prompt: []llm.Block{llm.Text("HANG")}}
	run, err := h.service.Start(h.Context(), "spawn", request)
	require.NoError(t, err)
	_, err = h.service.StartContinuable(h.Context(), subagents.ContinuableSpec{Provider: "spawn", Request: request})
	require.NoError(t, err)
	<-h.hanging
	<-h.hanging
	_, err = h.service.Start(h.Context(), "spawn", request)
	assert.Equal(t, subagents.CodeTooMany, cordis.Code(err))

	require.NoError(t, run.Dispose(h.Context()))
	_, err = run.Result(h.Context())
	require.NoError(t, err)
	assert.Equal(t, "saw looked", h.once(subagents.Request{}, "CALL look {}").Text())
}

func BenchmarkChildrenAtOnce(b *testing.B) {
	for _, count := range []int{20, 200} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			for b.Loop() {
				h := agenttest.New(b, scripted.Say("done"))
				h.Mount(subagents.Plugin, nil)
				h.Mount(subagents.Spawn, nil)
				service, _ := subagents.Key.Lookup(h.Root)
				spec := subagents.ContinuableSpec{Provider: "spawn", Request: subagents.Request{Parent: h.Agent(), Prompt: []llm.Block{llm.Text("work")}}}
				for range count {
					_, err := service.StartContinuable(b.Context(), spec)
					require.NoError(b, err)
				}
				require.NoError(b, service.Settle(b.Context(), h.Agent()))
			}
		})
	}
}
