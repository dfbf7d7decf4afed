package modelchoice_test

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/agent/modelchoice"
	"dsh.local/plugins/settings"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

func TestASavedSelectionAppliesAtOnceAndIsKept(t *testing.T) {
	root, launch := cordis.New(nil), &home.Launch{Home: t.TempDir()}
	t.Cleanup(func() { require.NoError(t, root.Close(context.Background())) })
	require.NoError(t, home.Key.Provide(root, launch))
	require.NoError(t, root.Mount(settings.Plugin, nil).Wait(t.Context()))
	require.NoError(t, root.Mount(modelchoice.Default, nil).Wait(t.Context()))
	service, _ := agent.DefaultModelKey.Lookup(root)
	assert.Equal(t, agent.Selection{Provider: "deepseek-official", Model: "deepseek-flash"}, service.CurrentSelection(root))

	chosen := agent.Selection{Provider: "local", Model: "small", ReasoningEffort: "low"}
	require.NoError(t, service.SaveSelection(t.Context(), chosen))
	assert.Equal(t, chosen, service.CurrentSelection(root))
	saved, err := os.ReadFile(launch.Path("settings.yaml"))
	require.NoError(t, err)
	assert.Contains(t, string(saved), "model: small")
}
