// Package agenttest runs the real loop against a scripted model, for the tests
// of plugins.
//
//	h := agenttest.New(t, scripted.Call("greet", nil), scripted.Say("done"))
//	h.Mount(greeter.Plugin, nil)
//	h.Run("say hello")
//	assert.Equal(t, []string{"hello"}, h.Model.Last().Results())
package agenttest

import (
	"context"
	"encoding/json"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/agent/loop"
	"dsh.local/plugins/approval"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/scripted"
	"dsh.local/plugins/prompt"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// patience bounds each wait, so that a hang fails one test and not the run.
const patience = 30 * time.Second

// Host is a tree with sessions in memory, models, tools, the prompt, approvals,
// commands and the loop. It ends with its test.
type Host struct {
	Root   *cordis.Context
	Launch *home.Launch // with a fresh home, user's home and cwd
	Model  *scripted.Model
	Tools  tools.Service
	Agents agent.Service

	t     testing.TB
	first agent.Agent
}

// New returns a host whose model gives replies in order, then repeats the last.
func New(t testing.TB, replies ...scripted.Reply) *Host {
	t.Helper()
	return WithModel(t, scripted.New(replies...))
}

// WithModel returns a host whose default model is model.
func WithModel(t testing.TB, model *scripted.Model) *Host {
	t.Helper()
	h := &Host{
		Root:   cordis.New(slog.New(slog.NewTextHandler(t.Output(), nil))),
		Launch: &home.Launch{Home: t.TempDir(), UserHome: t.TempDir(), Cwd: t.TempDir(), Profile: "test", Env: map[string]string{}},
		Model:  model,
		t:      t,
	}
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		require.NoError(t, h.Root.Close(ctx))
	})
	require.NoError(t, home.Key.Provide(h.Root, h.Launch))
	require.NoError(t, agent.DefaultModelKey.Provide(h.Root, scriptedDefault{}))
	for _, plugin := range []*cordis.Plugin{
		session.Plugin, llm.Plugin, model.Plugin(), tools.Plugin, prompt.ServicePlugin, prompt.Plugin, approval.Plugin, commands.Plugin, loop.Plugin,
	} {
		h.Mount(plugin, nil)
	}
	h.Tools, _ = tools.Key.Lookup(h.Root)
	h.Agents, _ = agent.Key.Lookup(h.Root)
	return h
}

type scriptedDefault struct{}

func (scriptedDefault) CurrentSelection(cordis.Inline) agent.Selection {
	return agent.Selection{Provider: "scripted", Model: "scripted"}
}

func (scriptedDefault) SaveSelection(context.Context, agent.Selection) error {
	return cordis.Errorf("READ_ONLY", "the default model of a test is fixed")
}

// Context returns a context for one wait.
func (h *Host) Context() context.Context {
	ctx, cancel := context.WithTimeout(h.t.Context(), patience)
	h.t.Cleanup(cancel)
	return ctx
}

// Mount starts a plugin, and fails the test unless it becomes active.
func (h *Host) Mount(plugin *cordis.Plugin, config any) *cordis.Fiber {
	h.t.Helper()
	fiber := h.Root.Mount(plugin, config)
	require.NoError(h.t, h.Root.Settle(h.Context()))
	require.NoError(h.t, fiber.Err())
	require.Equal(h.t, cordis.Active, fiber.State(), "%s waits for %v", plugin.Name, fiber.Inspect().Missing)
	return fiber
}

// Plugin mounts an empty plugin and returns its context, to register things
// under its name.
func (h *Host) Plugin(name string) *cordis.Context {
	h.t.Helper()
	setup := func(*cordis.Context, cordis.NoConfig) error { return nil }
	return h.Mount(cordis.Define(name, setup, cordis.Inject(tools.Key, prompt.Key, session.Key, llm.Key)), nil).Context()
}

// Register adds a tool for every agent.
func (h *Host) Register(tool *tools.Tool) {
	h.t.Helper()
	_, err := h.Tools.Register(h.Root, tool)
	require.NoError(h.t, err)
}

// Create starts another agent.
func (h *Host) Create(options agent.CreateOptions) agent.Handle {
	h.t.Helper()
	handle, err := h.Agents.Create(h.Context(), h.Root, options)
	require.NoError(h.t, err)
	return handle
}

// Agent returns the agent of Run and Call, which starts on first use.
func (h *Host) Agent() agent.Agent {
	h.t.Helper()
	if h.first == nil {
		h.first = h.Create(agent.CreateOptions{}).Agent
	}
	return h.first
}

// Run sends the user's text, and returns how the last turn that followed ended.
func (h *Host) Run(text string) session.EndReason {
	h.t.Helper()
	require.NoError(h.t, h.Agent().Followup(h.t.Context(), llm.UserText(text)))
	return h.Wait(h.Agent())
}

// Wait waits until a is idle, and returns how its last turn ended.
func (h *Host) Wait(a agent.Agent) session.EndReason {
	h.t.Helper()
	require.NoError(h.t, a.WhenIdle(h.Context()))
	ending, ok := session.TurnEnd.Latest(a.Session())
	require.True(h.t, ok, "no turn has ended")
	return ending.Reason
}

// Call sends one call through the pipeline, without the model. A string of
// arguments is taken as JSON text.
func (h *Host) Call(name string, arguments any) tools.Result {
	h.t.Helper()
	text, isText := arguments.(string)
	raw := []byte(text)
	if !isText && arguments != nil {
		var err error
		raw, err = json.Marshal(arguments)
		require.NoError(h.t, err)
	}
	return h.Tools.Execute(h.Context(), tools.Input{CallID: llm.NewCallID(), Name: name, Arguments: raw, Agent: h.Agent()})
}

// Logged returns the data of each event of one type in the log of a.
func Logged[T any](a agent.Agent, eventType session.Type[T]) []T {
	var all []T
	for _, event := range a.Session().Events() {
		if data, ok := eventType.Read(event); ok {
			all = append(all, data)
		}
	}
	return all
}
