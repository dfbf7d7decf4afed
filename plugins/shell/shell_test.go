//go:build unix

package shell_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/jobs"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/scripted"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/shell"
	"dsh.local/plugins/tools"
)

type host struct{ *agenttest.Host }

type args = map[string]any

func newHost(t testing.TB, mode sandbox.Mode, replies ...scripted.Reply) host {
	t.Helper()
	if _, err := sandbox.SelfTest(t.Context()); mode != sandbox.FullAccess && err != nil {
		require.ErrorContains(t, err, "cannot be confined here")
		t.Skip(err)
	}
	h := host{agenttest.New(t, append(replies, scripted.Say("ok"))...)}
	h.Launch.Env["PATH"], h.Launch.Env["HOME"] = os.Getenv("PATH"), h.Launch.UserHome
	h.Mount(sandbox.Plugin, sandbox.Config{Mode: mode})
	h.Mount(jobs.Plugin, nil)
	h.Mount(jobs.Tools, nil)
	h.Mount(shell.Plugin, args{"graceMs": 50})
	h.Mount(shell.Tool, nil)
	return h
}

func (h host) text(tool string, a args) string { return llm.TextOf(h.Call(tool, a).Content) }

func (h host) bash(command string) string {
	return h.text("bash", args{"command": command, "description": "test"})
}

func background(command string) args {
	return args{"command": command, "description": "test", "run_in_background": true}
}

func TestResults(t *testing.T) {
	h := newHost(t, sandbox.FullAccess)
	for command, want := range map[string]string{
		"echo hi":                       "hi\n",
		"true":                          "(no output)",
		"cat":                           "(no output)",
		"printf a; echo b >&2; exit 3":  "a\n[stderr]\nb\n[exit code: 3]",
		"kill -9 $$":                    "(no output)\n[killed by signal: SIGKILL]",
		`printf 'a\377b'`:               "a\uFFFDb",
		"sleep 60 & echo left it going": "left it going\n",
	} {
		assert.Equal(t, want, h.bash(command), command)
	}
	assert.Contains(t, h.text("bash", args{"command": "pwd", "description": "x", "workdir": "missing"}), "no such folder")
	assert.Contains(t, h.bash("echo \x00"), "cannot hold a NUL")
	assert.Contains(t, h.bash(": "+strings.Repeat("x", 4<<20)), "put it in a file")
}

func TestLongOutputKeepsBothEnds(t *testing.T) {
	text := newHost(t, sandbox.FullAccess).bash("seq 1 500000")
	assert.Less(t, len(text), 64_100)
	assert.Regexp(t, `(?s)^1\n2\n.*bytes omitted.*\n500000\n$`, text)
}

func TestTimeoutKillsWhatIgnoresTerminate(t *testing.T) {
	h := newHost(t, sandbox.FullAccess)
	text := h.text("bash", args{"command": "trap '' TERM; sleep 60", "description": "x", "timeoutMs": 100})
	assert.Contains(t, text, "[timed out after 100ms]\n[killed by signal: ")
}

func TestCancellation(t *testing.T) {
	h := newHost(t, sandbox.FullAccess)
	service, _ := shell.Key.Lookup(h.Root)
	require.Equal(t, "(no output)", h.bash("mkfifo started"))
	ctx, cancel := context.WithCancel(h.Context())
	go func() {
		defer cancel()
		_, _ = os.ReadFile(filepath.Join(h.Launch.Cwd, "started"))
	}()
	result, err := service.Run(ctx, shell.Spec{Command: ": >started; sleep 60"})
	require.NoError(t, err)
	assert.True(t, result.Aborted)
	assert.False(t, result.TimedOut)
}

func TestSecretsLeaveTheEnvironment(t *testing.T) {
	h := newHost(t, sandbox.FullAccess)
	h.Launch.Env["DEEPSEEK_API_KEY"], h.Launch.Env["gh_token"], h.Launch.Env["EDITOR"] = "hush", "hush", "ed"
	text := h.bash("env")
	assert.NotContains(t, text, "hush")
	assert.Contains(t, text, "EDITOR=ed")
	assert.Contains(t, text, "DSH_SESSION_ID="+h.Agent().ID())
}

func TestBackgroundJobs(t *testing.T) {
	h := newHost(t, sandbox.FullAccess)
	h.bash("mkfifo gate")
	assert.Equal(t, "started background job bash-1", h.text("bash", background("cat gate; exit 2")))
	assert.Equal(t, "(no new output)\n[status: running]", h.text("job_output", args{"job_id": "bash-1", "wait": true, "timeout_ms": 1}))
	h.bash("echo through >gate")
	assert.Equal(t, "through\n[status: completed, exit code: 2]", h.text("job_output", args{"job_id": "bash-1", "wait": true}))

	h.text("bash", background("exec sleep 60"))
	assert.Equal(t, "requested cancellation of job bash-2", h.text("job_kill", args{"job_id": "bash-2"}))
	assert.Contains(t, h.text("job_output", args{"job_id": "bash-2", "wait": true}), "[status: killed, signal: SIG")
	assert.Equal(t, "bash-1 [bash] completed — cat gate; exit 2\nbash-2 [bash] killed — exec sleep 60", h.text("job_list", args{}))

	stranger := h.Create(agent.CreateOptions{}).Agent
	assert.True(t, h.Tools.Execute(h.Context(), tools.Input{CallID: "c", Name: "job_output", Arguments: []byte(`{"job_id":"bash-1"}`), Agent: stranger}).IsError)
}

func BenchmarkConfinedEcho(b *testing.B) {
	h := newHost(b, sandbox.WorkspaceWrite)
	for b.Loop() {
		require.Equal(b, "hi\n", h.bash("echo hi"))
	}
}
