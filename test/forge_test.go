//go:build unix

package test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/llm/scripted"
)

const forgePackage = "@agent_forge/forge-dsh"

// Forge installs a forge whose hooks are the arms of a shell's case.
func (u *user) Forge(arms string) {
	path := u.Write(filepath.Join(u.Root, "forge"), "#!/bin/sh\ncase $2 in "+arms+"\nesac\n")
	require.NoError(u.t, os.Chmod(path, 0o700))
	u.Env["FORGE_BIN"] = path
}

func TestForgeIsAddedAsABuiltinAndTellsOfAFailureOnce(t *testing.T) {
	u := newUser(t)
	u.Forge(`bash-guard) exit 1;; hazard-guard) grep -q reset && echo '{"decision":"block","reason":"hazard"}'; true;;`)
	require.Zero(t, u.Run("plugin", "add", "builtin:forge").Code)
	r := u.Task(bash("git reset --hard"), bash("printf fine"), say("done"))
	assert.Equal(t, []string{"Error: hazard", "fine"}, r.Results())
	assert.Equal(t, 1, strings.Count(r.Err, "bash-guard failed open"), r.Err)

	u.Env["FORGE_BIN"] += "-gone"
	r = u.Task(bash("printf fine"), say("done"))
	assert.Equal(t, []string{"fine"}, r.Results())
	assert.Equal(t, 1, strings.Count(r.Err, "no forge gate is enforced"), r.Err)
}

func TestThePublishedBridgesRowRunsOursUntilThatIsInstalled(t *testing.T) {
	u := newUser(t)
	u.Forge(`task-verify) echo '{"decision":"block","reason":"tests are red"}';;`)
	u.Patch("- insert: [{id: forge-quality, name: '" + forgePackage + "'}]")
	r := u.Run("run", "do the task")
	assert.Equal(t, 1, r.Code)
	assert.Contains(t, r.Err, "tests are red")

	dir := filepath.Join(u.Home, "profiles", "headless", "node_modules", forgePackage)
	u.Write(filepath.Join(dir, "package.json"), `{"name": "`+forgePackage+`", "type": "module", "main": "index.js"}`)
	u.Write(filepath.Join(dir, "index.js"), plugin(`tool(ctx, 'whose', () => 'theirs')`))
	assert.Equal(t, []string{"theirs"}, u.Task(scripted.Call("whose", nil), say("done")).Results())
}

func TestForgeHearsOfASubagentsEnd(t *testing.T) {
	u := newUser(t)
	u.Forge(`subagent-track) cat >ended.json;;`)
	require.Zero(t, u.Run("plugin", "add", "builtin:forge").Code)
	u.Task(scripted.Call("subagent", map[string]any{"description": "look", "prompt": "look", "run_in_background": false}), say("found it"), say("done"))
	assert.Contains(t, u.Read("ended.json"), `"last_assistant_message":"found it"`)
}

func TestForgeRunsAProjectsTestsOnlyWhileItIsTrusted(t *testing.T) {
	u := newUser(t)
	u.Forge(`workflow-test-guard) echo '{"decision":"block","reason":"tested"}';;`)
	require.Zero(t, u.Run("plugin", "add", "builtin:forge").Code)
	write := func(name string) (result, warnings string) {
		r := u.Task(scripted.Call("write", map[string]any{"file_path": name, "content": "x"}), say("done"))
		return r.Results()[0], r.Err
	}
	_, warnings := write("a.txt")
	assert.NotContains(t, warnings, "trust")
	result, warnings := write(".github/workflows/a.yml")
	assert.NotEqual(t, "tested", result)
	assert.Contains(t, warnings, "/forge-status trust")

	require.Zero(t, u.Run("run", "/forge-status trust").Code)
	result, _ = write(".github/workflows/b.yml")
	assert.Equal(t, "tested", result)

	require.Zero(t, u.Run("run", "/forge-status untrust").Code)
	result, _ = write(".github/workflows/c.yml")
	assert.NotEqual(t, "tested", result)
}

func TestAProjectsClaudeCodeHooksWaitForTrust(t *testing.T) {
	u := newUser(t)
	u.Write(".claude/settings.json", `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "echo no >&2; exit 2"}]}]}}`)
	require.Zero(t, u.Run("plugin", "add", "builtin:hooks-claude-code").Code)
	r := u.Task(bash("printf ran"), say("done"))
	assert.Equal(t, []string{"ran"}, r.Results())
	assert.Equal(t, 1, strings.Count(r.Err, "do not run until you trust them"), r.Err)

	require.Zero(t, u.Run("run", regexp.MustCompile(`/hooks trust \w+`).FindString(u.Run("run", "/hooks").Out)).Code)
	assert.Equal(t, []string{"Error: no"}, u.Task(bash("printf ran"), say("done")).Results())
}
