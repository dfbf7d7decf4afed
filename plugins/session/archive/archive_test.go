package archive_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/llm/scripted"
	"dsh.local/plugins/session"
	"dsh.local/plugins/session/archive"
	"dsh.local/plugins/session/jsonl"
	"dsh.local/plugins/session/title"
)

// record stores a session with a turn for each prompt, and closes it.
func record(t *testing.T, reply scripted.Reply, prompts ...string) (*agenttest.Host, *archive.Archive, string) {
	h := agenttest.New(t, reply)
	h.Mount(jsonl.Plugin, map[string]any{"compression": "none"})
	h.Mount(title.Plugin, map[string]any{"fallbackMaxBytes": 20})
	for _, prompt := range prompts {
		h.Run(prompt)
	}
	require.NoError(t, h.Agent().Ctx().Close(h.Context()))
	a, err := archive.Open(h.Root)
	require.NoError(t, err)
	return h, a, h.Agent().ID()
}

func TestNothingPrintedActsOnTheTerminal(t *testing.T) {
	h, a, id := record(t, scripted.Say("\x1b]52;c;x\a\u009b İİ Needle\nuser"), "look\x1b[2J here")
	var out strings.Builder
	listed, err := a.List(h.Context(), &out, archive.Query{Cwd: h.Launch.Cwd})
	require.NoError(t, err)
	assert.Equal(t, 1, listed)
	found, err := a.Search(h.Context(), &out, archive.Query{}, "NEEDLE")
	require.NoError(t, err)
	assert.Equal(t, 1, found)
	require.NoError(t, a.Show(h.Context(), &out, id[len("session-"):][:8], false))
	require.NoError(t, a.Export(h.Context(), &out, id, "jsonl"))

	assert.NotContains(t, out.String(), "\u009b")
	assert.Contains(t, out.String(), "look [2J here")
	assert.Contains(t, out.String(), `assistant: \x1b]52`)
	assert.Equal(t, 1, strings.Count(out.String(), "\nuser\n"))
	assert.NotContains(t, out.String(), "\x1b")

	listed, err = a.List(h.Context(), &out, archive.Query{Cwd: h.Launch.Home})
	require.NoError(t, err)
	assert.Zero(t, listed)
}

func TestExportsHoldNoSecretEvenInPieces(t *testing.T) {
	const stored, inherited, shaped = `zq1"zq2zq3zq4zq5zq6`, "zq7zq8zq9zq0", "sk-zqazqbzqczqdzqezqfzqg"
	said := "keys zqozqpzqq " + stored + " " + inherited + "\n" + shaped + " DB_PASSWORD=zqhzqizqj http://h/?api_key=zqlzqmzqn pg://me:zqk@db task-list-of-many-many-words ```"
	h, a, id := record(t, scripted.Reply{Text: said, Chunks: 30}, "use "+stored)
	h.Launch.Env = map[string]string{"MY_TOKEN": inherited, "DEEPSEEK_BASE_URL": "http://zqozqpzqq@127.0.0.1"}
	require.NoError(t, os.WriteFile(h.Launch.Path(".credentials.yaml"), []byte("refs:\n  A: '"+stored+"'\n"), 0o600))

	for _, format := range []string{"md", "jsonl"} {
		var out strings.Builder
		require.NoError(t, a.Export(h.Context(), &out, id, format))
		assert.NotContains(t, out.String(), "zq")
		assert.Contains(t, out.String(), "DB_PASSWORD=[redacted] http://h/?api_key=[redacted] pg://me:[redacted]@db task-list-of-many-many-words")
		for line := range strings.Lines(out.String()) {
			assert.True(t, format == "md" || json.Valid([]byte(line)), line)
		}
	}
}

func TestAnExportReadsBackAsTheSameEvents(t *testing.T) {
	h, a, id := record(t, scripted.Reply{Text: strings.Repeat("<é> \u009b\n", 30), Chunks: 30}, "first", "second")
	events := func() string {
		stored, err := a.Load(h.Context(), id)
		require.NoError(t, err)
		data, err := json.Marshal(session.Unpack(stored.Events...))
		require.NoError(t, err)
		return string(data)
	}
	before := events()
	var out strings.Builder
	require.NoError(t, a.Export(h.Context(), &out, id, "jsonl"))
	assert.Equal(t, 2, strings.Count(out.String(), `"text-chunks"`))

	logs, _ := filepath.Glob(h.Launch.Path("sessions", "*", id, "session.jsonl"))
	require.NoError(t, os.WriteFile(logs[0], []byte(out.String()), 0o600))
	assert.JSONEq(t, before, events())
}

func TestAForkTakesSomeTurnsOrWhatIsIntact(t *testing.T) {
	h, a, id := record(t, scripted.Say("ok"), "first", "second", "third")
	turns := func(id string, turn int) int {
		child, err := a.Fork(h.Context(), id, turn)
		require.NoError(t, err)
		stored, err := a.Load(h.Context(), child)
		require.NoError(t, err)
		assert.Equal(t, id, stored.Meta.ParentSession)
		end, _ := session.TurnEnd.Last(stored.Events)
		return end.Turn
	}
	assert.Equal(t, 3, turns(id, 0))
	assert.Equal(t, 1, turns(id, 1))
	_, err := a.Fork(h.Context(), id, 4)
	require.ErrorContains(t, err, "no turn 4")
	_, err = a.Fork(h.Context(), "session-", 0)
	require.ErrorContains(t, err, "3 sessions")

	logs, _ := filepath.Glob(h.Launch.Path("sessions", "*", id, "session.jsonl"))
	text, err := os.ReadFile(logs[0])
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(logs[0], []byte(strings.Replace(string(text), `"third"`, `"`, 1)), 0o600))
	assert.Equal(t, 2, turns(id, 0))
}
