package plan_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/approval"
	"dsh.local/plugins/files"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/scripted"
	"dsh.local/plugins/plan"
	"dsh.local/plugins/questions"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

func newHost(t *testing.T) (*agenttest.Host, plan.Service) {
	h := agenttest.New(t, scripted.Say("ok"))
	h.Mount(sandbox.Plugin, sandbox.Config{Mode: sandbox.FullAccess})
	for _, plugin := range []*cordis.Plugin{files.Plugin, files.Tools, files.Editor, questions.Plugin} {
		h.Mount(plugin, nil)
	}
	h.Mount(plan.Plugin, plan.Config{AllowTools: []string{"lookup"}})
	for _, name := range []string{"deploy", "lookup", "bash", "send_message"} {
		h.Register(tools.Define(name, "", func(context.Context, struct{}, *tools.Call) (string, error) { return "ran", nil }))
	}
	service, _ := plan.Key.Lookup(h.Root)
	return h, service
}

func begin(t *testing.T, h *agenttest.Host, mode plan.Service) {
	outcome, err := mode.Set(t.Context(), h.Agent(), true)
	require.NoError(t, err)
	require.Equal(t, "committed", outcome)
}

func TestNothingIsWrittenWhilePlanning(t *testing.T) {
	h, mode := newHost(t)
	approval.Requested.On(h.Root, func(context.Context, approval.Request, cordis.Next[approval.Outcome]) (approval.Outcome, error) {
		return approval.AllowedOnce, nil
	})
	begin(t, h, mode)
	path := filepath.Join(h.Launch.Cwd, "new.txt")
	create := map[string]any{"command": "create", "path": path, "file_text": "x"}

	assert.Equal(t, "plan-mode", h.Call("write", map[string]any{"file_path": path, "content": "x"}).By)
	assert.True(t, h.Call("str_replace_editor", create).IsError)
	create["sandbox_permissions"], create["justification"] = sandbox.FullAccess, "please"
	assert.True(t, h.Call("str_replace_editor", create).IsError)
	assert.True(t, h.Call("deploy", nil).IsError)
	assert.True(t, h.Call("bash", nil).IsError, "a plugin's own shell is in no sandbox")
	assert.True(t, h.Call("send_message", nil).IsError, "and this one may go to a chat")
	assert.False(t, h.Call("lookup", nil).IsError)

	child := h.Create(agent.CreateOptions{Meta: session.Meta{ParentSession: h.Agent().ID(), DelegationDepth: 1}}).Agent
	assert.True(t, h.Tools.Execute(h.Context(), tools.Input{CallID: "1", Name: "deploy", Agent: child}).IsError)
	_, err := mode.Set(t.Context(), child, false)
	require.Error(t, err)
	_, err = os.Stat(path)
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestOnlyAnApprovalEndsIt(t *testing.T) {
	h, mode := newHost(t)
	exit := func() string { return llm.TextOf(h.Call("exit_plan_mode", `{"plan":"# Do it"}`).Content) }
	assert.Contains(t, exit(), "not on")
	begin(t, h, mode)
	assert.Contains(t, exit(), "nobody can review")

	answer := questions.Answer{Custom: "add tests"}
	user, _ := questions.Key.Lookup(h.Root)
	_, err := user.RegisterProvider(h.Root, questions.Provider{Ask: func(_ context.Context, r questions.Request) (questions.Reply, error) {
		assert.Equal(t, "# Do it", r.Questions[0].Detail)
		return questions.Reply{Answers: []questions.Answer{answer}}, nil
	}})
	require.NoError(t, err)
	assert.Contains(t, exit(), "add tests")
	assert.True(t, mode.Get(h.Agent()).Active)

	answer = questions.Answer{Selected: []string{"Approve"}}
	assert.Contains(t, exit(), "approved the plan")
	assert.False(t, h.Call("deploy", nil).IsError)
}

func TestSwitchingExtendsTheLastRequest(t *testing.T) {
	h, mode := newHost(t)
	h.Run("one")
	before := h.Model.Last()
	begin(t, h, mode)
	h.Run("two")
	after := h.Model.Last()
	assert.Contains(t, after.Text(), "Plan mode is on")
	assert.Equal(t, before.System, after.System)
	assert.Equal(t, before.Tools, after.Tools)
	assert.Equal(t, before.Messages, after.Messages[:len(before.Messages)])
}
