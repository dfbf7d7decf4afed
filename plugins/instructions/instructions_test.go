package instructions_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/instructions"
	"dsh.local/plugins/llm/scripted"
)

func write(t *testing.T, dir string, files map[string]string) {
	for name, text := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
}

// rules runs a turn and returns the rules that the model has seen, in order.
func rules(h *agenttest.Host) []string {
	h.Run("go")
	return regexp.MustCompile(`rule:\w+`).FindAllString(h.Model.Last().Text(), -1)
}

func TestFilesComeFromTheUserThenFromTheRootDown(t *testing.T) {
	h := agenttest.New(t, scripted.Say("ok"))
	top := h.Launch.Cwd
	h.Launch.Cwd = filepath.Join(top, "repo/a/b")
	write(t, h.Launch.Home, map[string]string{"AGENTS.md": "rule:user"})
	write(t, top, map[string]string{
		"AGENTS.md": "rule:above", "repo/.git": "",
		"repo/AGENTS.md": "\ufeffrule:root\r\n{{raw}}", "repo/CLAUDE.md": "rule:root\n{{raw}}\n",
		"repo/a/AGENTS.md": "rule:overridden", "repo/a/AGENTS.override.md": "rule:override", "repo/a/AGENTS.local.md": "rule:local",
		"repo/a/b/AGENTS.md": "rule:near", "repo/a/b/AGENTS.override.md": " \n",
	})
	h.Mount(instructions.Plugin, nil)
	assert.Equal(t, []string{"rule:user", "rule:root", "rule:override", "rule:local", "rule:near"}, rules(h))
}

func TestAnEditAddsToTheConversationAndChangesNothingBefore(t *testing.T) {
	h := agenttest.New(t, scripted.Say("ok"))
	h.Mount(instructions.Plugin, nil)
	write(t, h.Launch.Cwd, map[string]string{"AGENTS.md": "rule:old"})
	assert.Equal(t, []string{"rule:old"}, rules(h))
	assert.Equal(t, []string{"rule:old"}, rules(h))
	write(t, h.Launch.Cwd, map[string]string{"AGENTS.md": "rule:new"})
	assert.Equal(t, []string{"rule:old", "rule:new"}, rules(h))
	require.NoError(t, os.Remove(filepath.Join(h.Launch.Cwd, "AGENTS.md")))
	rules(h)
	rules(h)
	assert.Equal(t, 1, strings.Count(h.Model.Last().Text(), "no longer apply"))
}

func TestLinksLeadOnlyToTheProjectsOwnText(t *testing.T) {
	h := agenttest.New(t, scripted.Say("ok"))
	cwd := h.Launch.Cwd
	write(t, h.Launch.Home, map[string]string{".credentials.yaml": "rule:key"})
	write(t, h.Launch.UserHome, map[string]string{"notes.md": "rule:private"})
	write(t, cwd, map[string]string{".env": "rule:env", ".git/config": "rule:token", "docs/guide.md": "rule:guide"})
	for link, target := range map[string]string{
		h.Launch.Path("AGENTS.md"):               ".credentials.yaml",
		filepath.Join(cwd, "AGENTS.override.md"): filepath.Join(h.Launch.UserHome, "notes.md"),
		filepath.Join(cwd, "AGENTS.md"):          "docs/guide.md",
		filepath.Join(cwd, "CLAUDE.md"):          ".env",
		filepath.Join(cwd, "AGENTS.local.md"):    ".git/config",
	} {
		require.NoError(t, os.Symlink(target, link))
	}
	h.Mount(instructions.Plugin, nil)
	assert.Equal(t, []string{"rule:guide"}, rules(h))
}

func TestTheCapSparesTheNearestFileAndIsStated(t *testing.T) {
	h := agenttest.New(t, scripted.Say("ok"))
	write(t, h.Launch.Home, map[string]string{"AGENTS.md": "rule:first rule:second"})
	write(t, h.Launch.Cwd, map[string]string{"AGENTS.md": "rule:near"})
	h.Mount(instructions.Plugin, map[string]any{"maxBytes": 20})
	assert.Equal(t, []string{"rule:first", "rule:near"}, rules(h))
	assert.Contains(t, h.Model.Last().Text(), "11 more bytes are left out")
}

func TestAHostWithoutAUserReadsNothing(t *testing.T) {
	h := agenttest.New(t, scripted.Say("ok"))
	write(t, h.Launch.Cwd, map[string]string{"AGENTS.md": "rule:near"})
	h.Launch.UserHome = ""
	h.Mount(instructions.Plugin, nil)
	assert.Empty(t, rules(h))
}

func TestTheUsersFolderMayStartWithATilde(t *testing.T) {
	h := agenttest.New(t, scripted.Say("ok"))
	write(t, h.Launch.UserHome, map[string]string{"mine/AGENTS.md": "rule:user"})
	h.Mount(instructions.Plugin, map[string]any{"dshHome": "~/mine"})
	assert.Equal(t, []string{"rule:user"}, rules(h))
}
