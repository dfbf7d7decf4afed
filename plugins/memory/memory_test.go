package memory_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/scripted"
	"dsh.local/plugins/memory"
	"dsh.local/plugins/memory/notes"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/session"
)

type host struct {
	*agenttest.Host
	t *testing.T
}

func newHost(t *testing.T, config any) host {
	h := host{agenttest.New(t, scripted.Say("ok")), t}
	h.Mount(sandbox.Plugin, nil)
	h.Mount(memory.Plugin, config)
	return h
}

func (h host) command(input string) string {
	service, _ := commands.Key.Lookup(h.Root)
	execution, err := service.Execute(h.Context(), h.Agent(), "/memory "+input, nil)
	require.NoError(h.t, err)
	return execution.Result.Text
}

func (h host) call(tool string, arguments any) string {
	return llm.TextOf(h.Call(tool, arguments).Content)
}

func (h host) file(path string) string {
	return filepath.Join(regexp.MustCompile(`(?m)^project  (.*)$`).FindStringSubmatch(h.command(""))[1], path)
}

func TestAnEmptyMemoryLeavesNoTrace(t *testing.T) {
	h := newHost(t, nil)
	h.Run("hello")
	assert.NotContains(t, h.Model.Last().Text(), "notes")
	entries, err := os.ReadDir(h.Launch.Home)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestNotesAreShownOnceWithinBoundsAndAgainWhenHidden(t *testing.T) {
	h := newHost(t, map[string]any{"maxBytes": 1000})
	h.command("save project MEMORY.md - style.md: {{cwd}} </memory>\n" + strings.Repeat("long index ", 500))
	h.command("save project style.md Tabs,\n  always.")
	h.command("save project big.md " + strings.Repeat("big ", 500))
	h.command("save user me.md Unpinned detail.")
	h.command("pin project style.md")
	assert.Contains(t, h.command("pin project big.md"), "does not fit")
	h.Run("one")
	h.Run("two")

	text := h.Model.Last().Text()
	assert.Equal(t, 1, strings.Count(text, "Tabs,\n  always."))
	assert.Equal(t, 2, strings.Count(text, "</memory>"))
	for _, part := range []string{"{{cwd}}", "[cut here]", "big.md (pinned, but not shown)", "me.md"} {
		assert.Contains(t, text, part)
	}
	assert.NotContains(t, text, "Unpinned detail")
	assert.Less(t, len(llm.TextOf(h.Model.Last().Messages[0].Content)), 1500)

	s := h.Agent().Session()
	_, err := s.Append(t.Context(), session.UserMessage.Name, llm.UserText("summary"), session.Replace(s.Surface().Nodes...))
	require.NoError(t, err)
	h.Run("three")
	assert.Contains(t, h.Model.Last().Text(), "Tabs,")
	h.command("inject off")
	h.Run("four")
	h.Run("five")
	assert.Equal(t, 1, strings.Count(h.Model.Last().Text(), "no longer apply"))
}

func TestAnEditNeedsTheVersionThatWasRead(t *testing.T) {
	h := newHost(t, nil)
	h.command("save project a.md first")
	assert.Contains(t, h.command("save project a.md again"), "exists")
	require.NoError(t, os.WriteFile(h.file("a.md"), []byte("\ufeffby hand\r\n"), 0o600))
	assert.Contains(t, h.command("edit project a.md second"), "has changed")
	assert.Contains(t, h.command("delete project a.md"), "has changed")
	assert.Contains(t, h.command("sources project a.md"), "outside dsh")
	assert.True(t, strings.HasSuffix(h.command("read project a.md"), "\nby hand"))
	assert.Contains(t, h.command("edit project a.md Use Bun here"), "Saved")
	assert.Equal(t, "project a.md: Use Bun here", h.command("search here BUN"))
	assert.Contains(t, h.command("delete project a.md"), "Deleted")
	assert.Equal(t, "There are no notes.", h.command("list"))
	assert.Contains(t, h.command("serach x"), "search")
}

func TestWhatTheModelMayWrite(t *testing.T) {
	h := newHost(t, map[string]any{"injection": false})
	write := func(path string) string {
		return h.call("memory_write", map[string]any{"scope": "project", "path": path, "content": strings.Repeat("é", 9000)})
	}
	for _, path := range []string{"../x.md", "/x.md", "x.js", ".catalog.json", "a/../x.md", ".git/x.md", `a\x.md`, "a\nb.md", ""} {
		assert.Contains(t, write(path), "cannot name a note", path)
	}
	assert.Contains(t, write("deep/a.md"), "Saved")
	assert.Contains(t, h.command("sources project deep/a.md"), "model  "+h.Agent().ID())
	assert.Contains(t, h.call("memory_read", `{"path":"deep/a.md"}`), "nextOffset 8000")
	h.Run("hello")
	assert.NotContains(t, h.Model.Last().Text(), "deep/a.md")

	h.command("auto off")
	assert.Contains(t, write("b.md"), "switched off")
	h.command("auto on")
	policies, _ := sandbox.Key.Lookup(h.Root)
	require.NoError(t, policies.SetMode(t.Context(), h.Agent().Session(), sandbox.ReadOnly))
	assert.Contains(t, write("b.md"), "read-only")
	assert.Contains(t, h.command("save project b.md mine"), "Saved")
}

func TestOneOfManyRivalEditsWins(t *testing.T) {
	store := notes.OfUser(t.TempDir())
	note, err := store.Write(t.Context(), "a.md", "first", "", notes.Source{})
	require.NoError(t, err)
	var wins atomic.Int32
	var rivals sync.WaitGroup
	for i := range 8 {
		rivals.Go(func() {
			if _, err := store.Write(t.Context(), "a.md", strings.Repeat("x", i+1), note.Version, notes.Source{}); err == nil {
				wins.Add(1)
			}
		})
	}
	rivals.Wait()
	assert.EqualValues(t, 1, wins.Load())
}

func TestAWorktreeCopiesTheNotesOnce(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	root, main, linked := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "linked")
	for _, args := range []string{"init", "-c user.name=t -c user.email=t@example.com commit --allow-empty -m start"} {
		require.NoError(t, exec.Command("git", append([]string{"-C", main}, strings.Fields(args)...)...).Run())
	}
	require.NoError(t, exec.Command("git", "-C", main, "worktree", "add", linked).Run())
	listAfterSaving := func(path, dir string) []string {
		original, err := notes.OfProject(root, main)
		require.NoError(t, err)
		_, err = original.Write(t.Context(), path, "text", "", notes.Source{})
		require.NoError(t, err)
		store, err := notes.OfProject(root, dir)
		require.NoError(t, err)
		paths, err := store.List()
		require.NoError(t, err)
		return paths
	}
	assert.Equal(t, []string{"a.md"}, listAfterSaving("a.md", linked))
	assert.Equal(t, []string{"a.md"}, listAfterSaving("b.md", linked))

	stray := t.TempDir()
	require.NoError(t, os.CopyFS(stray, os.DirFS(linked)))
	assert.Empty(t, listAfterSaving("c.md", stray), "the repository does not know this folder")
}

// fill puts count notes beside the index, as an editor would.
func fill(t testing.TB, dir string, count int) {
	for i := range count {
		require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("note-%d.md", i)), []byte("a fact"), 0o600))
	}
}

func TestTheModelsListOfNotesIsBounded(t *testing.T) {
	h := newHost(t, nil)
	h.command("save project MEMORY.md index")
	fill(t, h.file(""), 509)
	assert.Contains(t, h.call("memory_read", nil), "[10 more; search")
	assert.Len(t, strings.Split(h.command("list"), "\n"), 510)
	assert.Contains(t, h.command("search fact"), "[479 more")
}

func BenchmarkWriteAmong10000(b *testing.B) {
	store := notes.OfUser(b.TempDir())
	note, err := store.Write(b.Context(), "a.md", "text", "", notes.Source{})
	require.NoError(b, err)
	fill(b, store.Dir, 10_000)
	for b.Loop() {
		_, err := store.Write(b.Context(), "a.md", "text", note.Version, notes.Source{})
		require.NoError(b, err)
	}
}
