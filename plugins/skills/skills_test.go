package skills_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/scripted"
	"dsh.local/plugins/skills"
	"dsh.local/plugins/skills/filesystem"
	"dsh.local/plugins/skills/library"
	"dsh.local/runtime/cordis"
)

type host struct {
	*agenttest.Host
	t       testing.TB
	skills  skills.Service
	library library.Service
}

func newHost(t testing.TB, replies ...scripted.Reply) *host {
	h := &host{Host: agenttest.New(t, append(replies, scripted.Say("ok"))...), t: t}
	require.NoError(t, os.Mkdir(h.Launch.Abs(".git"), 0o755))
	for _, plugin := range []*cordis.Plugin{skills.Plugin, filesystem.Plugin, skills.Tool, library.Plugin} {
		h.Mount(plugin, nil)
	}
	h.skills, _ = skills.Key.Lookup(h.Root)
	h.library, _ = library.Key.Lookup(h.Root)
	return h
}

func (h *host) write(path, header, body string) string {
	path = h.Launch.Abs(path)
	require.NoError(h.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(h.t, os.WriteFile(path, []byte("---\n"+header+"\n---\n"+body), 0o600))
	return path
}

// statuses returns "name status" for each skill that is found.
func (h *host) statuses() (list []string) {
	entries, err := h.skills.Survey(h.Context(), skills.ViewOf(h.Agent()))
	require.NoError(h.t, err)
	for _, e := range entries {
		list = append(list, e.Name+" "+e.Source+" "+e.Status)
	}
	return list
}

func (h *host) command(line string) commands.Result {
	service, _ := commands.Key.Lookup(h.Root)
	execution, err := service.Execute(h.Context(), h.Agent(), line, nil)
	require.NoError(h.t, err)
	require.NoError(h.t, h.Agent().WhenIdle(h.Context()))
	return execution.Result
}

func TestTheCatalogComesFirstAndTheBodyOnDemand(t *testing.T) {
	h := newHost(t, scripted.Call("skill", map[string]string{"name": "review", "arguments": "${SKILL_DIR}.go"}))
	path := h.write(".dsh/skills/review/SKILL.md", "description: Reviews <b>\nwhenToUse: always\nallowed-tools: [bash]", "BODY ${arguments} in ${SKILL_DIR}")
	h.write(h.Launch.Path("skills/review.md"), "description: Shadowed", "")
	h.write(".agents/skills/manual.md", "description: Hidden\ndisable-model-invocation: true", "")
	h.Run("go")

	first := h.Model.Requests()[0].Text()
	assert.Contains(t, first, "<available_skills>\n- review: Reviews &lt;b&gt; (When: always)\n</available_skills>")
	assert.NotContains(t, first, "BODY")
	assert.Contains(t, h.Model.Last().Results()[0], "BODY ${SKILL_DIR}.go in "+filepath.Dir(path))
	assert.Contains(t, h.Model.Last().Results()[0], "grants you nothing: bash")
	assert.Contains(t, h.Call("skill", `{"name":"manual"}`).Error.Message, "only the user")
	assert.Contains(t, h.Call("skill", `{"name":"reviex"}`).Error.Message, "review")
}

func TestAnEditExtendsTheConversation(t *testing.T) {
	h := newHost(t)
	h.write(".dsh/skills/a.md", "description: First", "")
	h.Run("one")
	h.Run("two")
	before := h.Model.Last()
	assert.Equal(t, 1, strings.Count(before.Text(), "<available_skills>"))

	h.write(".dsh/skills/a.md", "description: Other", "")
	h.Run("three")
	after := h.Model.Last()
	assert.Equal(t, before.Messages, after.Messages[:len(before.Messages)])
	assert.Equal(t, before.System, after.System)
	assert.Contains(t, after.Text(), "- a: Other")
}

func TestRanksAndScopesChooseAmongNamesakes(t *testing.T) {
	h := newHost(t)
	h.write("~/.agents/skills/a.md", "description: d", "")
	h.write(".agents/skills/a.md", "description: d", "")
	h.write(".dsh/skills/a.md", "name: a", "")
	_, err := h.skills.Register(h.Root, skills.Definition{Summary: skills.Summary{Name: "a", Description: "d"}})
	require.NoError(t, err)
	assert.Equal(t, []string{"a project-dsh invalid", "a project-agents active", "a runtime shadowed", "a user-agents shadowed"}, h.statuses())
	assert.Contains(t, h.command("/skills").Text, "needs a description")

	_, err = h.skills.Register(h.Agent().Ctx(), skills.Definition{Summary: skills.Summary{Name: "a", Description: "d", Source: "own"}})
	require.NoError(t, err)
	assert.Equal(t, "a own active", h.statuses()[0])
}

func TestTheUserLoadsSkills(t *testing.T) {
	h := newHost(t)
	h.write(".dsh/skills/manual.md", "description: d\ndisable-model-invocation: true", "DO ${arguments}.")
	h.write(".dsh/skills/auto.md", "description: d\nuser-invocable: false", "AUTO")
	assert.Equal(t, commands.KindError, h.command("/skill auto now").Kind)
	assert.Empty(t, h.Model.Requests())
	h.command("/skill manual two  words")
	assert.Contains(t, h.Model.Last().Text(), "DO two  words.")
	h.Run("use /manual and /auto")
	assert.Contains(t, h.Model.Last().Text(), "DO .")
	assert.NotContains(t, h.Model.Last().Text(), "AUTO")
}

func TestAProjectsLinksStayInsideIt(t *testing.T) {
	h := newHost(t)
	outside := h.write("~/private/SKILL.md", "description: SECRET", "")
	h.write("shared/good/SKILL.md", "description: d", "")
	h.write("notes.md", "description: SECRET", "")
	for link, target := range map[string]string{
		".dsh/skills/good": "shared/good", ".dsh/skills/folder": filepath.Dir(outside), ".dsh/skills/file/SKILL.md": outside,
		".dsh/skills/flat.md": "notes.md", ".agents/skills": "~", h.Launch.Path("skills/mine"): filepath.Dir(outside),
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(h.Launch.Abs(link)), 0o755))
		if err := os.Symlink(h.Launch.Abs(target), h.Launch.Abs(link)); err != nil {
			t.Skip("no links here:", err)
		}
	}
	assert.Equal(t, []string{
		"file project-dsh invalid", "flat project-dsh invalid", "folder project-dsh invalid", "good project-dsh active",
		"mine user-dsh active", "skills project-agents invalid",
	}, h.statuses())
	_, err := h.library.Save(h.Context(), library.Draft{Definition: draft("folder", "").Definition, Scope: library.Project, Cwd: h.Launch.Cwd})
	assert.ErrorContains(t, err, "leads out of the project")
}

func TestAHostWithoutAUserHomeReadsNoSkills(t *testing.T) {
	h := newHost(t)
	h.write(".dsh/skills/a.md", "description: d", "")
	h.write(h.Launch.Path("skills/b.md"), "description: d", "")
	h.Launch.UserHome = ""
	assert.Empty(t, h.statuses())
}

func TestAProviderIsAskedAgainOnlyWhenItSaysSo(t *testing.T) {
	h := newHost(t)
	h.write(".dsh/skills/a.md", "description: d", "")
	var control skills.Control
	var failure error
	asked := 0
	effect, err := h.skills.RegisterProvider(h.Root, func(_ cordis.Inline, given skills.Control) (skills.Provider, error) {
		control = given
		return skills.Provider{
			Name: "remote",
			List: func(context.Context, skills.View) (skills.Listing, error) { asked++; return skills.Listing{}, failure },
			Get:  func(context.Context, *skills.Candidate, skills.View) (*skills.Definition, error) { return nil, nil },
		}, nil
	})
	require.NoError(t, err)
	h.statuses()
	h.statuses()
	assert.Equal(t, 1, asked)

	failure = errors.New("down")
	control.Invalidate(h.Context())
	h.Run("go")
	assert.Contains(t, h.Model.Last().Text(), "- a: d", "the others are still listed")
	require.NoError(t, effect.Dispose(h.Context()))
	assert.Error(t, control.Signal.Context.Err())
}

func draft(name, scope string) library.Draft {
	return library.Draft{Scope: scope, Definition: skills.Definition{Summary: skills.Summary{Name: name, Description: "d"}, Content: "BODY of " + name}}
}

func TestTheLibraryEditsSkills(t *testing.T) {
	h := newHost(t)
	ctx, cwd := h.Context(), h.Launch.Cwd
	names := func() (list []string) {
		items, err := h.library.List(ctx, cwd)
		require.NoError(t, err)
		for _, item := range items {
			list = append(list, item.Name+" "+item.Scope)
		}
		return list
	}
	path, err := h.library.Save(ctx, draft("b", library.Global))
	require.NoError(t, err)
	h.write(filepath.Join(filepath.Dir(path), "notes.txt"), "", "")
	_, err = h.library.Save(ctx, draft("a", library.Global))
	require.NoError(t, err)
	_, err = h.library.Save(ctx, draft("a", library.Global))
	assert.Equal(t, library.CodeDuplicate, cordis.Code(err))

	moved, err := h.library.Read(ctx, path, cwd)
	require.NoError(t, err)
	moved.Name, moved.Scope = "c", library.Project
	preview, err := h.library.Preview(moved)
	require.NoError(t, err)
	assert.Equal(t, h.Launch.Abs(".dsh/skills/c/SKILL.md"), preview)
	_, err = h.library.Save(ctx, moved)
	require.NoError(t, err)
	assert.Equal(t, []string{"c project", "a global"}, names())

	require.Error(t, h.library.Arrange(ctx, []string{"a"}, cwd))
	require.NoError(t, h.library.Arrange(ctx, []string{"a", "c"}, cwd))
	assert.Equal(t, []string{"a global", "c project"}, names())

	require.Error(t, h.library.Delete(ctx, h.write("README.md", "", ""), cwd))
	require.NoError(t, h.library.Delete(ctx, preview, cwd))
	assert.Equal(t, []string{"a global"}, names())
	assert.FileExists(t, h.Launch.Abs(".dsh/skills/c/notes.txt"))
}

func TestASkillMovesToAnotherFileSystem(t *testing.T) {
	h := newHost(t)
	elsewhere, err := os.MkdirTemp("/dev/shm", "dsh-test-")
	if err != nil {
		t.Skip("there is no second file system:", err)
	}
	defer os.RemoveAll(elsewhere)
	h.write(h.Launch.Path("skills/a/notes.txt"), "", "")
	for _, path := range []string{"skills/a/SKILL.md", "skills/b.md"} {
		path = h.write(h.Launch.Path(path), "description: d", "BODY")
		moved, err := h.library.Read(h.Context(), path, elsewhere)
		require.NoError(t, err)
		moved.Scope = library.Project
		saved, err := h.library.Save(h.Context(), moved)
		require.NoError(t, err)
		assert.FileExists(t, saved)
		assert.NoFileExists(t, path)
	}
	assert.FileExists(t, filepath.Join(elsewhere, ".dsh/skills/a/notes.txt"))
}

func TestABoundSkillReachesItsConversationsAlone(t *testing.T) {
	h := newHost(t)
	bound := draft("tone", library.Conversation)
	bound.Sessions = []string{h.Agent().ID()}
	_, err := h.library.Save(h.Context(), bound)
	require.NoError(t, err)
	h.Run("go")
	assert.Contains(t, h.Model.Last().Text(), "BODY of tone")

	other := h.Create(agent.CreateOptions{}).Agent
	require.NoError(t, other.Followup(h.Context(), llm.UserText("go")))
	h.Wait(other)
	assert.NotContains(t, h.Model.Last().Text(), "tone")

	require.NoError(t, h.library.Bind(h.Context(), "tone", nil))
	h.Run("again")
	assert.Contains(t, h.Model.Last().Text(), "No skill is bound")
}

func TestTheCatalogStaysWithinItsLimit(t *testing.T) {
	h := newHost(t)
	for i := range 200 {
		h.write(fmt.Sprintf(".dsh/skills/s%03d.md", i), "description: "+strings.Repeat("wörd ", 100), "")
	}
	h.Run("go")
	assert.Less(t, len(h.Model.Last().Text()), 66<<10)
	assert.Contains(t, h.Model.Last().Text(), "- s199: wörd wörd")
}

func TestAProjectIsWatchedAgainAfterManyOthers(t *testing.T) {
	h := newHost(t)
	others := t.TempDir()
	for i := range 200 {
		for _, cwd := range []string{h.Launch.Cwd, filepath.Join(others, fmt.Sprint(i))} {
			_, err := h.skills.List(h.Context(), skills.View{Cwd: cwd})
			require.NoError(t, err)
		}
	}
	var changes atomic.Int32
	skills.Changed.On(h.Root, func(context.Context, struct{}) { changes.Add(1) })
	for range 2 { // the first report may be of what came before the watch
		before := changes.Load()
		h.write(".dsh/skills/a.md", "description: d", "")
		require.Eventually(t, func() bool { return changes.Load() > before }, time.Minute, 10*time.Millisecond)
	}
}

func TestAMisnamedFileIsReported(t *testing.T) {
	h := newHost(t)
	h.write(".dsh/skills/a/skill.md", "description: d", "")
	if _, err := os.Stat(h.Launch.Abs(".dsh/skills/a/SKILL.md")); err == nil {
		t.Skip("this file system ignores case")
	}
	assert.Contains(t, h.command("/skills").Text, "rename that to SKILL.md")
}

func BenchmarkListOf1000(b *testing.B) {
	h := newHost(b)
	for i := range 1000 {
		h.write(fmt.Sprintf(".dsh/skills/s%d/SKILL.md", i), "description: Does one thing well", strings.Repeat("A line of the body.\n", 200))
	}
	for b.Loop() {
		listed, err := h.skills.List(b.Context(), skills.View{Cwd: h.Launch.Cwd})
		require.NoError(b, err)
		require.Len(b, listed, 1000)
	}
}
