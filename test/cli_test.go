//go:build unix

package test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/llm/scripted"
)

func TestUsageErrorsSayWhatToDo(t *testing.T) {
	u := newUser(t)
	for line, want := range map[string]string{
		"":                                    "Usage:",
		"doctr":                               `did you mean "doctor"`,
		"run":                                 "give a task",
		"sessions":                            "Available Commands:",
		"sessions lst":                        `did you mean "list"`,
		"help plugin instal":                  `did you mean "install"`,
		"completion tcsh":                     "bash, fish, powershell, zsh",
		"sessions list --jsn":                 `did you mean "--json"`,
		"--moedl x":                           `did you mean "--model"`,
		"run --moedl x":                       `did you mean "--model"`,
		"web --prot 0":                        `did you mean "--port"`,
		"mcp remove":                          "needs <name>",
		"profile copy web":                    "needs <new>",
		"skills all":                          `no use for "all"`,
		"replay":                              "or --file",
		"run --nope go":                       "unknown flag: --nope",
		"run --permission root go":            "workspace-write",
		"run --cwd nowhere go":                "nowhere",
		"run --patch nowhere.yml go":          "nowhere.yml",
		"run --cwd .git --continue go":        "session",
		"run --resume nobody go":              "nobody",
		"run /permision":                      `did you mean "/permission"`,
		"--profile":                           "needs an argument",
		"--profile nobody":                    "nobody",
		"--profile ../up":                     "../up",
		"--profile headless plugin list":      "flags go after the command",
		"--profile headless --dump-config go": "runs nothing",
		"run --dump-default-config --patch x": "takes no --patch",
		"run --dump-config --dump-default-config": "not both",
	} {
		r := u.Run(strings.Fields(line)...)
		assert.Equal(t, 1, r.Code, line)
		assert.Contains(t, r.Err, want, line)
		assert.Empty(t, r.Out, line)
		assert.Empty(t, r.Requests(), line)
	}
}

func TestHelpVersionAndCompletions(t *testing.T) {
	u := newUser(t)
	for line, want := range map[string]string{
		"--help":                `(?s)doctor.*--dump-config`,
		"-V":                    `^\d+\.\d+\.\d+\S*\n$`,
		"--profile headless -h": `--continue`,
		"completion bash":       `complete`,
		"__complete run --perm": `--permission`,
	} {
		r := u.Run(strings.Fields(line)...)
		assert.Zero(t, r.Code, line)
		assert.Regexp(t, want, r.Out, line)
	}
}

func TestEveryCommandHasHelpWithAnExampleWhateverTheStateOfTheHome(t *testing.T) {
	u := newUser(t)
	u.Write(filepath.Join(u.Home, "settings.yaml"), "not a mapping")
	listed := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	var visit func(path ...string)
	visit = func(path ...string) {
		help := u.Run(append(path, "--help")...)
		require.Zero(t, help.Code, help.Err)
		assert.Regexp(t, `Examples:\n  \S.*dsh|Examples:\n  dsh`, help.Out, path)
		if len(path) == 1 {
			assert.Equal(t, help.Out, u.Run("help", path[0]).Out)
		}
		_, members, _ := strings.Cut(help.Out, "Available Commands:")
		for _, member := range listed.FindAllStringSubmatch(members, -1) {
			if member[1] != "help" && member[1] != "completion" {
				visit(append(slices.Clip(path), member[1])...)
			}
		}
	}
	visit()
}

func TestCompletionNamesWhatIsThereAndRunsNoPlugin(t *testing.T) {
	u := newUser(t)
	id := strings.TrimSpace(strings.TrimPrefix(u.Task(say("ok")).Err, "dsh: session"))
	u.Install("noisy", `import fs from 'node:fs'; export const apply = () => fs.writeFileSync('ran', '')`)
	require.Zero(t, u.Run("profile", "create", "review").Code)
	for line, want := range map[string]string{
		"--profile r":                       "review",
		"run --profile w":                   "web",
		"profile copy re":                   "review",
		"plugin --profile headless remove ": "noisy",
		"sessions show ":                    id + "\tdo the task",
		"run --resume " + id[8:12]:          id[8:] + "\tdo the task",
		"run --permission ":                 "read-only\nworkspace-write\ndanger-full-access",
		"web --tru":                         "--trusted-host\talso answer to these hosts, each a host or host:port",
	} {
		choices, _, _ := strings.Cut(u.Run(strings.Split("__complete "+line, " ")...).Out, "\n:")
		assert.Equal(t, want, choices, line)
	}
	assert.NoFileExists(t, u.Path("ran"))
}

func TestWhereATaskComesFrom(t *testing.T) {
	u := newUser(t)
	for line, want := range map[string]string{
		"--profile headless run the tests": "run the tests",
		"run -- --safe is a flag":          "--safe is a flag",
		"run /tmp is full":                 "/tmp is full",
		"run":                              "piped",
		"run review -":                     "review\n\npiped",
	} {
		u.Stdin = strings.NewReader("piped\n")
		r := u.Run(strings.Fields(line)...)
		require.Zero(t, r.Code, r.Err)
		assert.Equal(t, want, r.Last().Messages[0].Content[0].Text)
	}
}

func TestACommandRunsWithoutTheModel(t *testing.T) {
	r := newUser(t).Run("run", "--permission", "read-only", "/permission")
	assert.Zero(t, r.Code, r.Err)
	assert.Contains(t, r.Out, "mode: read-only")
	assert.Empty(t, r.Requests())
}

func TestCwdMovesTheWorkspaceAndNobodyApprovesLeavingIt(t *testing.T) {
	u := newUser(t)
	u.Write("sub/keep", "")
	escalate := call("bash", object{
		"command": "touch ../outside", "description": "Leave",
		"sandbox_permissions": "danger-full-access", "justification": "I want to",
	})
	r := u.RunWith(scripted.New(bash("touch inside"), escalate, say("ok")), "run", "--cwd", "sub", "go")
	assert.FileExists(t, u.Path("sub/inside"))
	assert.NoFileExists(t, u.Path("outside"))
	assert.Contains(t, r.Err, "no terminal to ask on")
}

func TestASessionGoesOnByIDOrAsTheLatest(t *testing.T) {
	u := newUser(t)
	id := strings.TrimSpace(strings.TrimPrefix(u.Task(say("first answer")).Err, "dsh: session"))
	u.Task(say("second answer"))
	assert.Contains(t, u.Run("run", "--continue", "more").Last().Text(), "second answer")
	assert.Contains(t, u.Run("run", "--resume", id, "more").Last().Text(), "first answer")
	assert.Contains(t, u.Run("run", "--resume", id[:16], "more").Last().Text(), "first answer")

	failed := u.RunWith(scripted.New(scripted.Fail(400, "no")), "run", "--continue", "more")
	assert.Empty(t, failed.Out, "an earlier run's answer is not this one's")
}

func TestJSONIsTheHeaderAndThenEveryEvent(t *testing.T) {
	r := newUser(t).RunWith(scripted.New(bash("true"), say("ok")), "run", "--json", "go")
	var types []string
	for line := range strings.Lines(r.Out) {
		var event struct {
			Type string
			Seq  int
		}
		require.NoError(t, json.Unmarshal([]byte(line), &event))
		assert.Equal(t, max(len(types)-1, 0), event.Seq)
		types = append(types, event.Type)
	}
	assert.Equal(t, []string{"session", "tool/call", "tool/result", "turn/end"}, slices.DeleteFunc(types, func(name string) bool {
		return name != "session" && name != "turn/end" && !strings.HasPrefix(name, "tool/")
	}))
}

func TestASignalEndsTheTurnAndLeavesTheSession(t *testing.T) {
	u := newUser(t)
	for signal, code := range map[os.Signal]int{os.Interrupt: 130, syscall.SIGTERM: 0} {
		asked := make(chan struct{})
		cmd := u.Command(scripted.New(scripted.Reply{Hang: true, Before: func(context.Context) { close(asked) }}), "run", signal.String())
		require.NoError(t, cmd.Start())
		<-asked
		require.NoError(t, cmd.Process.Signal(signal))
		_ = cmd.Wait()
		assert.Equal(t, code, cmd.ProcessState.ExitCode())
		assert.Contains(t, u.Run("run", "--continue", "more").Last().Text(), signal.String())
	}
}

func TestACleanupThatNeverEndsIsNamedAndLeft(t *testing.T) {
	u := newUser(t)
	u.Install("clingy", plugin(`ctx.effect(() => () => new Promise(() => {}))`))
	r := u.Task(say("ok"))
	assert.Equal(t, "ok\n", r.Out)
	assert.Contains(t, r.Err, "[clingy]")
	assert.Contains(t, u.Run("sessions", "list").Err, "[clingy]")
}

func TestAPluginCanBeTheApplication(t *testing.T) {
	u := newUser(t)
	u.Write(filepath.Join(u.Home, "profiles/own/package.json"), `{"dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base"]}}}`)
	assert.Contains(t, u.Run("--profile", "own", "7").Err, "no application")

	app := u.Write(filepath.Join(u.Root, "app.js"), `export const apply = ctx => { ctx.get('appExit')(Number(ctx.get('cmdlineArgs').get()[0])) }`)
	u.Patch("- insert: [{id: app, name: " + app + "}]")
	assert.Equal(t, 7, u.Run("--profile", "own", "7").Code)
}

func TestDoctorPutsCausesBeforeTheirDependents(t *testing.T) {
	u := newUser(t)
	healthy := u.Run("doctor")
	assert.Zero(t, healthy.Code, healthy.Out)
	assert.Regexp(t, `tool-bash .*tool bash`, healthy.Out)
	assert.NotContains(t, healthy.Out, apiKey)

	u.Install("client", plugin(``, "tickets"))
	u.Install("server", plugin(`ctx.provide('tickets', {}); throw new Error('out of paper')`))
	r := u.Run("doctor", "--json")
	var report struct {
		Problems []struct{ Row, Message string }
	}
	require.NoError(t, json.Unmarshal([]byte(r.Out), &report))
	assert.Equal(t, 1, r.Code)
	require.Len(t, report.Problems, 2)
	assert.Contains(t, report.Problems[0].Message, "out of paper")
	assert.Equal(t, "client", report.Problems[1].Row)
	assert.Contains(t, report.Problems[1].Message, "tickets")
}

func TestTheDemoNeedsNoKeyAndTouchesNothing(t *testing.T) {
	u := newUser(t)
	delete(u.Env, "DEEPSEEK_API_KEY")
	r := u.Run("demo")
	require.Zero(t, r.Code, r.Out+r.Err)
	assert.Regexp(t, `(?s)replayed.*FAIL.*\[policy\].*rm -rf.*PASS.*\[policy\].*git push`, r.Out)
	assert.Empty(t, r.Requests())
	assert.NoDirExists(t, u.Home)
}

func TestJSONCannotActOnATerminal(t *testing.T) {
	r := newUser(t).RunWith(scripted.New(say("a\u009b2J\u202eb")), "run", "--json", "go")
	assert.Contains(t, r.Out, `a\u009b2J\u202eb`)
	assert.NotContains(t, r.Out, "\u009b")
}
