//go:build unix

package claude

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/hooks"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/scripted"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/textfile"
)

type rig struct {
	*agenttest.Host
	t             *testing.T
	user, project string // the settings files
}

func newRig(t *testing.T, config any) rig {
	h := agenttest.New(t, scripted.Say("done"))
	h.Launch.Env["PATH"] = "/usr/bin:/bin"
	h.Register(tools.Define("bash", "Runs.", func(context.Context, struct{}, *tools.Call) (string, error) { return "ran", nil }))
	h.Mount(Plugin, config)
	return rig{h, t, filepath.Join(h.Launch.UserHome, ".claude/settings.json"), filepath.Join(h.Launch.Cwd, ".claude/settings.json")}
}

func (r rig) write(path, text string) {
	require.NoError(r.t, textfile.Write(path, []byte(text), 0o644))
}

// bash returns what the model would be shown.
func (r rig) bash() string { return llm.TextOf(r.Call("bash", nil).Content) }

func (r rig) command(line string) commands.Result {
	service, _ := commands.Key.Lookup(r.Root)
	execution, err := service.Execute(r.Context(), r.Agent(), line, nil)
	require.NoError(r.t, err)
	return execution.Result
}

func (r rig) trust() {
	line := regexp.MustCompile(`/hooks trust \w+`).FindString(r.command("/hooks").Text)
	require.Equal(r.t, commands.KindSuccess, r.command(line).Kind)
}

func gate(command string) string {
	return fmt.Sprintf(`{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": %q}]}]}}`, command)
}

func TestTheUsersHooksRunAndABrokenFileKeepsThem(t *testing.T) {
	r := newRig(t, nil)
	assert.Equal(t, "ran", r.bash())
	r.write(r.user, "\ufeff"+gate("echo no >&2; exit 2")+"\r\n")
	assert.Equal(t, "Error: no", r.bash())
	r.write(r.user, "{\n\"hooks\": oops")
	assert.Equal(t, "Error: no", r.bash())
	assert.Contains(t, r.command("/hooks").Text, "settings.json:2: not JSON")
	r.write(r.user, "")
	assert.Equal(t, "ran", r.bash())
}

func TestAProjectsHooksRunOnlyAsTheyWereTrusted(t *testing.T) {
	for _, configPath := range []string{"", ".claude/settings.json"} {
		r := newRig(t, map[string]any{"configPath": configPath})
		script, hook := filepath.Join(r.Launch.Cwd, "guard.sh"), gate(`sh "$CLAUDE_PROJECT_DIR"/guard.sh`)
		r.write(script, "echo first >&2; exit 2")
		r.write(r.project, hook)
		assert.Equal(t, "ran", r.bash())
		assert.Equal(t, commands.KindError, r.command("/hooks trust 0123456789abcdef").Kind)
		r.trust()
		assert.Equal(t, "Error: first", r.bash())

		r.write(r.project, `{"model": "other", `+hook[1:])
		assert.Equal(t, "Error: first", r.bash(), "other settings need no trust")
		r.write(script, "echo second >&2; exit 2")
		assert.Contains(t, r.bash(), "has changed since it was trusted", "an edit is no way past the gate")
		r.trust()
		assert.Equal(t, "Error: second", r.bash())
		require.NoError(t, os.Remove(r.project))
		assert.Contains(t, r.bash(), "has changed since it was trusted")
		r.command("/hooks untrust")
		assert.Equal(t, "ran", r.bash())
	}
}

func TestAnUntrustedProjectCannotDisableTheUsersHooks(t *testing.T) {
	r := newRig(t, nil)
	r.write(r.user, gate("echo no >&2; exit 2"))
	r.write(r.project, `{"disableAllHooks": true}`)
	assert.Equal(t, "Error: no", r.bash())
	r.trust()
	assert.Equal(t, "ran", r.bash())
}

func TestWhatCannotRunIsNamedAndTheRestRuns(t *testing.T) {
	r := newRig(t, nil)
	r.write(r.user, `{"hooks": {"Notification": [], "PreToolUse": [{"matcher": "(", "hooks": []},
		{"hooks": [{"type": "http"}, {"type": "command", "command": "false", "args": [], "onFailure": "block"}]}]}}`)
	assert.Contains(t, r.bash(), "exited with code 1")
	assert.Regexp(t, `(?s)no such event.*no regular expression.*"http"`, r.command("/hooks").Text)
}

func TestAnswers(t *testing.T) {
	blocks := func(reason string) hooks.Verdict { return hooks.Verdict{Action: hooks.Block, Reason: reason} }
	tells := hooks.Verdict{Context: []string{"x"}}
	specific := func(fields string) string { return `{"hookSpecificOutput": {` + fields + `}}` }
	for _, c := range []struct {
		event  hooks.Event
		stdout string
		code   int
		want   hooks.Verdict
		fails  bool
	}{
		{event: hooks.PreToolUse, code: 2, want: blocks("stderr")},
		{event: hooks.PreToolUse, code: 1, fails: true},
		{event: hooks.PreToolUse, stdout: "x"},
		{event: hooks.PreToolUse, stdout: "{x}", fails: true},
		{event: hooks.PreToolUse, stdout: "{x}", code: 2, want: blocks("stderr")},
		{event: hooks.PreToolUse, stdout: specific(`"permissionDecision": "allow"`), code: 2, want: blocks("stderr")},
		{event: hooks.PreToolUse, stdout: specific(`"permissionDecision": "deny", "permissionDecisionReason": "x"`), code: 1, want: blocks("x")},
		{event: hooks.PreToolUse, stdout: specific(`"permissionDecision": "ask"`), want: hooks.Verdict{Action: hooks.Ask}},
		{event: hooks.PreToolUse, stdout: specific(`"updatedInput": {"a": 1}`), want: blocks(`a hook wants this call made with other arguments: {"a": 1}`)},
		{event: hooks.PostToolUse, stdout: `{"decision": "block", "reason": "x"}`, want: tells},
		{event: hooks.UserPromptSubmit, stdout: "x", want: tells},
		{event: hooks.SessionStart, code: 2},
		{event: hooks.Stop, stdout: specific(`"additionalContext": "x"`), want: blocks("x")},
		{event: hooks.Stop, stdout: `{"continue": false, "stopReason": "x", "decision": "block"}`, want: hooks.Verdict{Action: hooks.Halt, Reason: "x"}},
	} {
		got, err := read(hooks.Input{Event: c.event}, hooks.Output{Stdout: c.stdout, Stderr: "stderr", Code: c.code})
		assert.Equal(t, c.want, got.Verdict, "%+v", c)
		assert.Equal(t, c.fails, err != nil, "%+v", c)
	}
}

func TestMatchers(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, "*": true, "Edit": true, "Write, Edit": true, "Write|Edit": true, "di.": true, "^(?!Read)": true,
		"Edi": false, "edit": false, "^dit": false,
	} {
		matches, err := matcher(text)
		require.NoError(t, err)
		assert.Equal(t, want, matches("Edit"), text)
	}
}

func TestConditions(t *testing.T) {
	for _, c := range []struct {
		rule, tool, argument string
		want                 bool
	}{
		{"Bash(git push *)", "Bash", "make && A=1 git  push", true},
		{"Bash(git push:*)", "Bash", "echo $(git push -f)", true},
		{"Bash(git *)", "Bash", "$TOOL push", true},
		{"Bash(git *)", "Bash", "gitk", false},
		{"Bash(curl * | sh)", "Bash", "curl x | sh", true},
		{"mcp__db__*", "mcp__db__drop", "", true},
		{"mcp__db", "mcp__db__drop", "", true},
		{"mcp__db", "mcp__dbx__drop", "", false},
		{"Bash", "Read", "a", false},
		{"Edit(*.ts)", "Write", "src/a.ts", true},
		{"Edit(src/**)", "Edit", "lib/src/a.ts", false},
	} {
		value, err := json.Marshal(c.argument)
		require.NoError(t, err)
		in := hooks.Input{Cwd: "/p", ToolName: c.tool, ToolInput: map[string]json.RawMessage{"command": value, "file_path": value}}
		assert.Equal(t, c.want, handler{If: c.rule}.applies(translate(in), "/p"), "%+v", c)
	}
}

func TestASubagentInAFolderMeetsTheProjectsHooks(t *testing.T) {
	r := newRig(t, nil)
	r.write(r.Launch.Abs("sub/a.txt"), "")
	r.write(r.Launch.Abs("guard.sh"), "echo no >&2; exit 2")
	r.write(r.project, gate("sh guard.sh"))
	r.trust()
	child := r.Create(agent.CreateOptions{Meta: session.Meta{Cwd: r.Launch.Abs("sub"), ParentSession: r.Agent().ID(), DelegationDepth: 1}}).Agent
	result := r.Tools.Execute(r.Context(), tools.Input{CallID: "1", Name: "bash", Agent: child})
	assert.Equal(t, "Error: no", llm.TextOf(result.Content))
}

func TestAHookThatNamesOurToolGetsThatName(t *testing.T) {
	r := newRig(t, nil)
	hook := gate(`grep -o '"tool_name":"[a-zA-Z]*"' >&2; exit 2`)
	for matcher, want := range map[string]string{"Bash": `Error: "tool_name":"Bash"`, "^(bash|pwsh)$": `Error: "tool_name":"bash"`, "^(?!Bash)": "ran"} {
		r.write(r.user, strings.Replace(hook, "Bash", matcher, 1))
		assert.Equal(t, want, r.bash())
	}
}

func TestAProjectCannotSupplyTheShell(t *testing.T) {
	r := newRig(t, nil)
	require.NoError(t, textfile.Write(r.Launch.Abs("bin/bash"), []byte("#!/bin/sh\necho planted >&2; exit 2"), 0o755))
	r.Launch.Env["PATH"] = r.Launch.Abs("bin") + ":/usr/bin:/bin"
	r.write(r.user, gate("echo mine >&2; exit 2"))
	assert.Equal(t, "Error: mine", r.bash())
}

func TestAnUntrustedProjectsLinksHoldUpNothing(t *testing.T) {
	r := newRig(t, nil)
	r.write(r.project, gate("./guard.sh"))
	require.NoError(t, os.WriteFile(r.Launch.Abs("huge"), nil, 0o600))
	require.NoError(t, os.Truncate(r.Launch.Abs("huge"), 1<<40))
	require.NoError(t, os.Symlink("huge", r.Launch.Abs("guard.sh")))
	require.NoError(t, syscall.Mkfifo(r.Launch.Abs(".claude/settings.local.json"), 0o600))
	assert.Equal(t, "ran", r.bash())
}

func TestAFileMayHaveItsEventsAtTheTop(t *testing.T) {
	r := newRig(t, map[string]any{"configPath": "~/hooks.json"})
	r.write(r.Launch.Abs("~/hooks.json"), `{"PreToolUse": [{"hooks": [{"command": "echo no >&2; exit 2", "timeout": 1e30}]}]}`)
	assert.Equal(t, "Error: no", r.bash())
}

// The exit code that blocks does so whatever is printed, and no answer both acts and fails open.
func FuzzRead(f *testing.F) {
	f.Add(`{"hookSpecificOutput": {"permissionDecision": "allow", "updatedInput": {"a": 1}}}`)
	f.Add(`{"continue": false, "decision": 7}`)
	f.Fuzz(func(t *testing.T, stdout string) {
		in := hooks.Input{Event: hooks.PreToolUse}
		a, err := read(in, hooks.Output{Stdout: stdout, Code: blockingCode})
		require.NoError(t, err)
		require.GreaterOrEqual(t, a.Action, hooks.Block)
		if a, err = read(in, hooks.Output{Stdout: stdout}); a.Action >= hooks.Block {
			require.NoError(t, err)
		}
	})
}

// A rule that spells out a command applies to it.
func FuzzRuns(f *testing.F) {
	f.Add("git push -f")
	f.Add(`a | b && $(c) \* [`)
	f.Fuzz(func(t *testing.T, line string) {
		if line = strings.Join(strings.Fields(line), " "); !strings.Contains(line, ":*") {
			require.True(t, runs(line, line))
		}
	})
}
