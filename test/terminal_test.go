//go:build unix

package test

import (
	"context"
	"image/color"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"charm.land/cvt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/scripted"
)

func hang(text string) scripted.Reply { return scripted.Reply{Text: text, Chunks: 3, Hang: true} }

// Plug gives every profile a plugin, and returns the path of its source.
func (u *user) Plug(id, source string) string {
	u.Patch("- insert: [{id: " + id + ", name: ./" + id + ".mjs}]\n")
	return u.Write(filepath.Join(u.Home, id+".mjs"), source)
}

func TestTerminalShowsATurn(t *testing.T) {
	u := newUser(t)
	u.Write("a.go", "package a\n\nvar size = 1\n")
	read := call("read", object{"file_path": "a.go"})
	read.Reasoning = "First look.\nThen a hidden plan."
	model := scripted.New(read,
		call("edit", object{"file_path": "a.go", "old_string": "1", "new_string": "2"}),
		bash("seq 101 120"),
		scripted.Reply{
			Text: "It is **two**.\n\n| Name | Size |\n|---|--:|\n| a | 2 |\n", Chunks: 9,
			Usage: &llm.Usage{InputTokens: 1000, CacheReadTokens: 3000},
		})
	s := u.Open(model, "--model", "deepseek-v4-pro")
	s.Type("grow it", enter)
	s.See("❯ grow it", "Thought  First look.", "- var size = 1", "+ var size = 2", "● bash seq 101 120", "16 more lines",
		"It is two.", "a    │    2", "deepseek-v4-pro", "context 4.0k", "cache 75%", idleHint)
	assert.NotContains(t, s.Text(), "hidden plan")
	assert.Equal(t, "deepseek-v4-pro", model.Last().Model)

	s.Type(ctrlO)
	s.See("│ 120")
	s.Type(pageUp)
	s.See("hidden plan", "more below")
}

func TestTerminalStreamsAndInterrupts(t *testing.T) {
	u := newUser(t)
	model := scripted.New(hang("half an answer"), say("second answer"))
	s := u.Open(model)
	s.Type("go", enter)
	s.See("half an answer", turnsHint)
	s.Type("not sent yet", enter)
	s.See("steering: not sent yet")
	s.Type(escape)
	s.See("Interrupted.", "│ ❯ not sent yet", "half an answer")
	assert.Len(t, model.Requests(), 1)
	s.Type(enter)
	s.See("second answer")
}

func TestTerminalSteersAndQueues(t *testing.T) {
	u := newUser(t)
	release := make(chan struct{})
	first := bash("true")
	first.Before = func(ctx context.Context) {
		select {
		case <-release:
		case <-ctx.Done():
		}
	}
	model := scripted.New(first, say("steered"), say("dequeued"))
	s := u.Open(model, "--", "begin")
	s.See("❯ begin", turnsHint)
	s.Type("afterwards\t", "right now", enter)
	s.See("queued: afterwards", "steering: right now")
	close(release)
	s.See("steered", "dequeued")
	requests := model.Requests()
	assert.Contains(t, requests[1].Text(), "right now")
	assert.NotContains(t, requests[1].Text(), "afterwards")
	assert.Contains(t, requests[2].Text(), "afterwards")
}

func TestTerminalAsksForApproval(t *testing.T) {
	u := newUser(t)
	u.Plug("careful", plugin(`ctx.on('tools/pre-execute', () => ({ kind: 'ask', reason: 'It writes.' }))`))
	model := scripted.New(bash("touch first"), bash("touch second"), bash("touch third"), say("unreached"))
	s := u.Open(model)
	s.Type("go", enter)
	s.See("Allow bash?", "It writes.", "$ touch first", answerHint)
	s.Type(enter, paste("y"), "n") // only the last is an answer
	s.See("$ touch second", answerHint)
	s.Type("y")
	s.See("$ touch third", answerHint)
	s.Type(escape)
	s.See("Interrupted.", idleHint)
	assert.NoFileExists(t, u.Path("first"))
	assert.FileExists(t, u.Path("second"))
	assert.NoFileExists(t, u.Path("third"))
	assert.Len(t, model.Requests(), 3)
}

func TestARunTakesNoAnswerThatWasTypedAhead(t *testing.T) {
	u := newUser(t)
	u.Plug("careful", plugin(`ctx.on('tools/pre-execute', () => ({ kind: 'ask', reason: 'It writes.' }))`))
	typed := make(chan struct{})
	first := bash("touch unseen")
	first.Before = func(context.Context) { <-typed }
	s := newScreen(t, u.Command(scripted.New(first, say("Left alone.")), "run", "go"))
	s.Type("y", enter)
	close(typed)
	s.See("Allow it once?")
	s.Type("n", enter)
	s.See("Left alone.")
	assert.NoFileExists(t, u.Path("unseen"))
}

func TestTerminalKeepsAPrivateCommandOutOfItsHistory(t *testing.T) {
	u := newUser(t)
	u.Plug("login", plugin(`ctx.commands.register({ name: 'login', description: 'Log in', recordInput: false,
		handler: () => ({ kind: 'success', text: 'Logged in.' }) })`, "commands"))
	s := u.Open(scripted.New(say("Welcome.")))
	s.Type("/login open-sesame", enter, "hello", enter)
	s.See("Logged in.", "Welcome.")
	history := u.Read(filepath.Join(u.Home, "native/v1/terminal-history.jsonl"))
	assert.Contains(t, history, "hello")
	assert.NotContains(t, history, "sesame")
}

func TestTerminalAsksQuestions(t *testing.T) {
	u := newUser(t)
	options := []object{{"label": "Red"}, {"label": "Green"}}
	model := scripted.New(call("ask_user_question", object{"questions": []object{
		{"id": "a", "question": "Which one?", "options": options},
		{"id": "b", "question": "Which ones?", "options": options, "multi_select": true},
	}}), say("noted"))
	s := u.Open(model, "--", "ask me")
	s.See("Which one?", "❯ Red", answerHint)
	s.Type(down, enter, " ", "Blue", enter)
	s.See("noted", "Which one? Green", "Which ones? Red, Blue")
	assert.JSONEq(t, `{"answers": [{"id": "a", "selected": ["Green"]}, {"id": "b", "selected": ["Red"], "custom": "Blue"}]}`,
		model.Last().Results()[0])
}

func TestTerminalResumes(t *testing.T) {
	u := newUser(t)
	require.Zero(t, u.RunWith(scripted.New(say("the old answer")), "run", "the old question").Code)
	model := scripted.New(say("one"), hang("two"), say("three"))
	s := u.Open(model)
	s.Type("/resume", enter)
	s.See("❯ the old question")
	s.Type(ctrlE)
	s.See("Model  the old answer")
	s.Type(escape)
	s.Lose("the old answer")
	assert.Empty(t, model.Requests())
	s.Type(enter)
	s.See("the old answer", idleHint)

	s.Type("/clear", enter)
	s.See("the model still has the conversation")
	s.Lose("the old answer")
	s.Type("more", enter)
	s.See("  one", idleHint)
	assert.Contains(t, model.Last().Text(), "the old answer")

	// Leaving in a turn ends it, and the conversation keeps its draft.
	s.Type("again", enter)
	s.See("  two")
	s.Type("/new", altEnter, "a draft", enter)
	s.Lose("  two")
	s.See(idleHint)
	s.Type("afresh", enter)
	s.See("  three", idleHint)
	assert.NotContains(t, model.Last().Text(), "the old answer")
	s.Type("/resume", enter)
	s.See("❯ the old question")
	s.Type(enter)
	s.See("Interrupted.", "│ ❯ a draft")
	s.Type(ctrlC, ctrlD)
	require.Zero(t, s.Exit())

	s = u.Open(model, "--continue")
	s.See("the old answer", "  two")
	s.Type(up, up)
	s.See("│ ❯ afresh")
}

func TestTerminalFollowsAPluginThatFailsAndRecovers(t *testing.T) {
	u := newUser(t)
	greeter := func(word string) string {
		return plugin(`ctx.commands.register({ name: 'greet', description: 'Says `+word+`',
			handler: () => ({ kind: 'success', text: '`+word+` to you' }) })`, "commands")
	}
	source := u.Plug("greeter", plugin(`throw new Error('no greeting')`))
	s := u.Open(scripted.New(say("unused")))
	s.See("✗ [greeter] failed", "no greeting")
	s.Type("/clear", enter, "/plugins", enter)
	s.See("❯ greeter", "failed", "no greeting")
	s.Type(escape, "/gre")

	u.Write(source, greeter("hello"))
	s.See("[greeter] ", "/greet  Says hello")
	u.Write(source, "export function apply( {")
	s.See("last good version keeps running")
	u.Write(source, greeter("welcome"))
	s.See("[greeter] reloaded", "Says welcome")
	s.Type(enter)
	s.See("welcome to you")

	s.Type("/plugins", enter)
	s.See("❯ greeter")
	s.Type(enter)
	s.See("Switch greeter off?")
	s.Type("y")
	s.See("disabled", "[greeter] removed")
	s.Type(escape, "/greet", enter)
	s.See("there is no command /greet", "│ ❯ /greet")
}

func TestTerminalOutlastsAReloadOfTheAgents(t *testing.T) {
	u := newUser(t)
	model := scripted.New(say("before"), say("after"))
	s := u.Open(model, "--", "one")
	s.See("  before", idleHint)
	s.Type("/reload agent", enter)
	s.See("The agent was restarted.")
	s.Type("two", enter)
	s.See("  after")
	assert.Contains(t, model.Last().Text(), "before")
}

func TestTerminalAsksForAMissingKey(t *testing.T) {
	u := newUser(t)
	delete(u.Env, "DEEPSEEK_API_KEY")
	model := scripted.New(say("hello there"))
	s := u.Open(model, "--", "hi")
	s.See("Paste your API key")
	s.Type("two words", enter)
	s.See("has a space")
	s.Type("\x15", paste(apiKey+"\r"), enter)
	s.See("Stored DEEPSEEK_API_KEY", "hello there", idleHint)
	assert.Equal(t, "Bearer "+apiKey, model.Last().Header.Get("Authorization"))
	s.Type(ctrlD)
	require.Zero(t, s.Exit())
	assert.NotContains(t, s.Raw(), apiKey)
	assert.NotContains(t, u.Read(filepath.Join(u.Home, "native/v1/terminal-history.jsonl")), apiKey)
	u.Task(say("the next run has it"))
}

func TestTerminalKeepsEscapeSequencesAsText(t *testing.T) {
	u := newUser(t)
	const title = "\x1b]0;owned\a"
	u.Plug("noisy", plugin(`console.log('log\x1b]0;owned\x07')`))
	u.Write("name"+title, "")
	s := u.Open(scripted.New(bash(`printf 'tool\033]0;%s\007' owned`), scripted.Reply{
		Reasoning: "thought" + title, Text: "text" + title + " entity&#27;]0;owned&#7;\n\n```\ncode" + title + "\n```", Chunks: 20,
	}), "--", "go")
	for _, where := range []string{"log", "tool", "thought", "text", "entity", "code"} {
		s.See(where + `\x1b]0;owned\a`)
	}
	s.Type("@na")
	s.See(`❯ name\x1b]0;owned\a`)
	s.Type("\t")
	s.See(`@name\x1b]0;owned\a`)
	assert.NotContains(t, s.Raw(), "\x1b]0;owned")
}

func TestTerminalIsRestoredOnEveryExit(t *testing.T) {
	signal := func(number syscall.Signal) func(*screen) {
		return func(s *screen) { require.NoError(t, s.cmd.Process.Signal(number)) }
	}
	for name, way := range map[string]struct {
		end  func(*screen)
		code int
	}{
		"quit":    {func(s *screen) { s.Type("/quit", enter) }, 0},
		"ctrl+d":  {func(s *screen) { s.Type(ctrlD) }, 0},
		"ctrl+c":  {func(s *screen) { s.Type(ctrlC); s.See(idleHint); s.Type(ctrlC, ctrlC, ctrlC, ctrlC) }, 0},
		"appExit": {func(s *screen) { s.Type("/bye", enter) }, 7},
		"reload":  {func(s *screen) { s.Type("/reload terminal", enter) }, 0},
		"SIGINT":  {signal(syscall.SIGINT), 130},
		"SIGTERM": {signal(syscall.SIGTERM), 0},
		"SIGHUP":  {signal(syscall.SIGHUP), 0},
		"SIGQUIT": {signal(syscall.SIGQUIT), 0},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.Plug("leaver", plugin(`ctx.commands.register({ name: 'bye', description: 'Exits',
				handler: () => (ctx.appExit(7), { kind: 'success' }) })`, "commands", "appExit"))
			s := u.Open(scripted.New(hang("in the middle")), "--", "go")
			s.See("in the middle")
			way.end(s)
			assert.Equal(t, way.code, s.Exit())
			s.See("dsh --resume session-")
			assert.Contains(t, u.Run("sessions", "search", "in the middle").Out, "in the middle")
		})
	}
}

func TestTerminalRefusesWhatItCannotOpen(t *testing.T) {
	u := newUser(t)
	assert.Contains(t, u.Run("--model", "any").Err, "this needs a terminal")
	s := newScreen(t, u.Command(scripted.New(say("unused")), "--resume", "nothing"))
	assert.Equal(t, 1, s.Exit())
	s.See(`"nothing"`)

	s = u.Open(scripted.New(say("unused")))
	s.Type("/new", altEnter, "a draft", enter)
	s.See("Discard the text")
	s.Type("n")
	s.See("│ ❯ a draft")
	s.Type(ctrlC, ctrlD)
	require.Zero(t, s.Exit())
	assert.NoDirExists(t, filepath.Join(u.Home, "sessions"), "an unused conversation leaves nothing")
}

func TestTerminalEditsAndCompletes(t *testing.T) {
	u := newUser(t)
	u.Write("src/parser.go", "")
	u.Write("build/parser.o", "")
	u.Write(".gitignore", "build/\n")
	u.Write(".dsh/skills/review/SKILL.md", "---\nname: review\ndescription: Reviews code\n---\nRead every line.\n")
	u.Write("templates/pirate.md", "You are a pirate.")
	model := scripted.New(say("first"), say("second"))
	s := u.Open(model, "--template", "pirate")
	s.Type("see @pars")
	s.See("❯ src/parser.go")
	assert.NotContains(t, s.Text(), "parser.o")
	s.Type(enter, altEnter, paste("a:\r\tb"), enter)
	s.See("  first", idleHint)
	assert.Contains(t, model.Last().Text(), "see @src/parser.go \na:\n\tb")
	assert.Contains(t, model.Last().System, "You are a pirate.")

	s.Type("/skill re")
	s.See("Reviews code")
	s.Type(enter, "this", enter)
	s.See("  second")
	assert.Contains(t, model.Last().Text(), "Read every line.")
}

func TestTerminalPickers(t *testing.T) {
	u := newUser(t)
	model := scripted.Func(func(r scripted.Request) scripted.Reply {
		if r.Number == 1 {
			return call("subagent", object{"description": "Count the files", "prompt": "count"})
		}
		return say("counted")
	})
	s := u.Open(model)
	s.Type("/model", enter)
	s.See("current")
	s.Type("pro", enter)
	s.See("Reasoning effort")
	s.Type("max", enter)
	s.See("deepseek-v4-pro max · workspace-write")
	s.Type("/permission", enter)
	s.See("Tools may only read")
	s.Type(up, enter)
	s.See("· read-only")
	s.Type("/new", enter)
	s.Lose("/permission")
	s.Type("delegate", enter)
	s.See("counted", "deepseek-v4-pro max · read-only")
	assert.Equal(t, "deepseek-v4-pro", model.Requests()[0].Model)
	s.Type("/agents", enter)
	s.See("└ Count the files")
	s.Type(escape, shiftTab)
	s.See("plan mode ·")
}

func TestTerminalFitsANarrowWindow(t *testing.T) {
	u := newUser(t)
	const sentence = "这个句子很长所以在狭窄的窗口里面必须换行才能看到结尾"
	s := u.Open(scripted.New(say(sentence+"\n\n| Name | Meaning | Remark |\n|---|---|---|\n| 插件 | a rather long meaning | and a long remark |")), "--", "go")
	s.See(sentence, "插件 │ a rather long meaning")
	s.Resize(30, 24)
	s.See("Name: 插件", "╭"+strings.Repeat("─", 28)+"╮")
	assert.Contains(t, strings.Join(strings.Fields(s.Text()), ""), sentence)
	s.Resize(3, 2)
	s.Type("/", enter, escape)
	s.Resize(100, 40)
	s.See(sentence)
}

func TestTerminalColours(t *testing.T) {
	const onDark, onLight = "38;2;124;156;255", "38;2;47;84;216" // the accent
	open := func(u *user, background color.Color) *screen {
		s := newScreen(u.t, u.Command(scripted.New(say("some `code`")), "--", "go"), func(e *cvt.Emulator) { e.SetBackgroundColor(background) })
		s.See("some code")
		return s
	}
	u := newUser(t)
	assert.Contains(t, open(u, color.Black).Raw(), onDark)
	light := open(u, color.White)
	light.Until("light colours", func(string) bool { return strings.Contains(light.Raw(), onLight) })
	u.Env["NO_COLOR"] = "1"
	assert.NotRegexp(t, `\x1b\[(\d+;)*[349][0-8](;\d+)*m`, open(u, color.Black).Raw())
}
