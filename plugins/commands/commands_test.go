package commands_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/session"
)

func command(name string, answer func(input string) commands.Result) *commands.Command {
	return &commands.Command{
		Descriptor: commands.Descriptor{Name: name, Description: "a test"},
		Handler: func(_ context.Context, in commands.Invocation) (commands.Result, error) {
			return answer(in.RawInput), nil
		},
	}
}

func setUp(t *testing.T, list ...*commands.Command) (*agenttest.Host, commands.Service) {
	h := agenttest.New(t)
	service, _ := commands.Key.Lookup(h.Root)
	owner := h.Plugin("owner")
	for _, c := range list {
		_, err := service.Register(owner, c)
		require.NoError(t, err)
	}
	return h, service
}

func TestACommandRunsAndIsLogged(t *testing.T) {
	secret := command("login", commands.Failure)
	secret.RecordInput = new(false)
	h, service := setUp(t, command("echo", commands.Success), secret)
	for _, line := range []string{"echo", "/", "/echo/x", "/Echo", "/other"} {
		execution, err := service.Execute(h.Context(), h.Agent(), line, nil)
		require.NoError(t, err)
		assert.Nil(t, execution, line)
	}
	execution, err := service.Execute(h.Context(), h.Agent(), "/echo a\nb", nil)
	require.NoError(t, err)
	assert.Equal(t, commands.Success(" a\nb"), execution.Result)
	_, err = service.Execute(h.Context(), h.Agent(), "/login hunter2", nil)
	require.NoError(t, err)

	runs := agenttest.Logged(h.Agent(), commands.Ran)
	assert.Equal(t, " a\nb", *runs[0].Args)
	assert.Nil(t, runs[1].Args)
	assert.Equal(t, commands.Ending{CommandID: runs[0].CommandID, Result: execution.Result}, agenttest.Logged(h.Agent(), commands.Done)[0])
}

func TestACommandIsOnDiskBeforeItsResultIsShown(t *testing.T) {
	h, service := setUp(t, command("echo", commands.Success))
	log, flushed := h.Agent().Session(), 0
	session.Flushing.On(h.Root, func(_ context.Context, s session.Session) error {
		flushed = s.Seq()
		return nil
	})
	_, err := session.HeaderChange.Append(h.Context(), log, session.RequestHeaderChange{Reason: "initial"})
	require.NoError(t, err)
	_, err = service.Execute(h.Context(), h.Agent(), "/echo", nil)
	require.NoError(t, err)
	assert.Equal(t, log.Seq(), flushed)
}

func TestABrokenCommandNamesItsPlugin(t *testing.T) {
	h, service := setUp(t,
		command("panics", func(string) commands.Result { panic("oops") }),
		command("mute", func(string) commands.Result { return commands.Result{} }))
	for _, line := range []string{"/panics", "/mute"} {
		_, err := service.Execute(h.Context(), h.Agent(), line, nil)
		require.ErrorContains(t, err, "owner")
	}
	assert.Len(t, agenttest.Logged(h.Agent(), commands.Done), 2)
}

func TestNamesAreCheckedScopedAndYielded(t *testing.T) {
	builtin, installed, own := command("memory", commands.Success), command("memory", commands.Success), command("a", commands.Success)
	builtin.Yields = true
	h, service := setUp(t, builtin, installed)
	assert.Same(t, installed, service.Find(nil, "memory"))
	for _, name := range []string{"memory", "", "9a", "a b", "aB"} {
		_, err := service.Register(h.Root, command(name, commands.Success))
		require.Error(t, err, name)
	}
	_, err := service.Register(h.Agent().Ctx(), own)
	require.NoError(t, err)
	assert.Equal(t, []commands.Descriptor{own.Descriptor, installed.Descriptor}, service.List(h.Agent()))
	assert.Nil(t, service.Find(nil, "a"))
}

func FuzzParse(f *testing.F) {
	f.Add("/goal\u00a0ship it")
	f.Add("/usr/bin is full")
	f.Fuzz(func(t *testing.T, line string) {
		if name, input, ok := commands.Parse(line); ok {
			assert.Regexp(t, `^[a-z][a-z0-9_-]*$`, name)
			assert.Equal(t, line, "/"+name+input)
		}
	})
}
