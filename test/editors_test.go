//go:build unix

package test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"dsh.local/plugins/llm/scripted"
)

// driver is a program that speaks JSON-RPC to dsh.
type driver struct {
	t      testing.TB
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	serial int
	heard  []gjson.Result
}

// Drive starts dsh as a driver's child.
func (u *user) Drive(model *scripted.Model, args ...string) *driver {
	u.t.Helper()
	d := &driver{t: u.t, cmd: u.Command(model, args...)}
	d.cmd.Stderr = u.t.Output()
	out, err := d.cmd.StdoutPipe()
	require.NoError(u.t, err)
	d.out = bufio.NewReader(out)
	d.in, err = d.cmd.StdinPipe()
	require.NoError(u.t, err)
	require.NoError(u.t, d.cmd.Start())
	u.t.Cleanup(func() { _ = d.cmd.Wait() })
	return d
}

func (d *driver) send(message object) {
	d.t.Helper()
	message["jsonrpc"] = "2.0"
	require.NoError(d.t, json.NewEncoder(d.in).Encode(message))
}

// until reads up to the first message that has value at path.
func (d *driver) until(path, value string) gjson.Result {
	d.t.Helper()
	for {
		line, err := d.out.ReadString('\n')
		require.NoError(d.t, err, "while waiting for %s to be %s", path, value)
		d.t.Log("heard", strings.TrimSpace(line))
		require.True(d.t, gjson.Valid(line))
		message := gjson.Parse(line)
		if d.heard = append(d.heard, message); message.Get(path).String() == value {
			return message
		}
	}
}

// begin sends a request, and returns a function that waits for its answer.
func (d *driver) begin(method string, params object) func() gjson.Result {
	d.t.Helper()
	d.serial++
	id := fmt.Sprint(method, "#", d.serial)
	d.send(object{"id": id, "method": method, "params": params})
	return func() gjson.Result { return d.until("id", id) }
}

func (d *driver) ask(method string, params object) gjson.Result { return d.begin(method, params)() }

// updates returns a field of each ACP update of one kind so far.
func (d *driver) updates(kind, field string) (values []string) {
	for _, message := range d.heard {
		if update := message.Get("params.update"); update.Get("sessionUpdate").Str == kind {
			values = append(values, update.Get(field).String())
		}
	}
	return values
}

func (d *driver) hangUp() {
	d.t.Helper()
	require.NoError(d.t, d.in.Close())
	_, _ = io.Copy(io.Discard, d.out)
	require.NoError(d.t, d.cmd.Wait())
}

// Editor opens an ACP session, with the MCP servers given.
func (u *user) Editor(model *scripted.Model, servers ...object) (_ *driver, id string) {
	u.t.Helper()
	d := u.Drive(model, "acp")
	require.EqualValues(u.t, 1, d.ask("initialize", object{"protocolVersion": 1}).Get("result.protocolVersion").Int())
	id = d.ask("session/new", object{"cwd": u.Work, "mcpServers": append([]object{}, servers...)}).Get("result.sessionId").Str
	require.NotEmpty(u.t, id)
	return d, id
}

func typed(id, text string, more ...object) object {
	return object{"sessionId": id, "prompt": append([]object{{"type": "text", "text": text}}, more...)}
}

func stopReason(answer gjson.Result) string { return answer.Get("result.stopReason").Str }

func TestAnEditorFollowsATurnAndLoadsItLater(t *testing.T) {
	u := newUser(t)
	d, id := u.Editor(scripted.New(
		call("todo_write", object{"todos": []object{{"content": "Write it", "status": "in_progress"}}}),
		call("write", object{"file_path": "a.txt", "content": "hello", "command": "ls"}),
		scripted.Reply{Reasoning: "hm", Text: "abc", Chunks: 3}))
	assert.Equal(t, "end_turn", stopReason(d.ask("session/prompt", typed(id, "write a file"))))
	assert.Equal(t, []string{"a", "b", "c"}, d.updates("agent_message_chunk", "content.text"))
	assert.Equal(t, []string{"hm"}, d.updates("agent_thought_chunk", "content.text"))
	assert.Equal(t, []string{"Write it"}, d.updates("plan", "entries.0.content"))
	assert.Equal(t, []string{"", u.Path("a.txt")}, d.updates("tool_call", `content.#(type=="diff").path`))
	assert.Equal(t, []string{"in_progress", "completed", "in_progress", "completed"}, d.updates("tool_call_update", "status"))
	assert.Equal(t, "write a.txt", d.updates("tool_call", "title")[1])
	assert.Equal(t, "hello", u.Read("a.txt"))
	d.hangUp()

	model := scripted.New(say("again"))
	d = u.Drive(model, "acp")
	assert.Contains(t, d.ask("session/load", object{"sessionId": id, "cwd": u.Root}).Get("error.message").Str, "belongs to the folder")
	require.True(t, d.ask("session/load", object{"sessionId": id, "cwd": u.Work}).Get("result").Exists())
	assert.Equal(t, []string{"write a file"}, d.updates("user_message_chunk", "content.text"))
	assert.Equal(t, []string{"abc"}, d.updates("agent_message_chunk", "content.text"))
	assert.Len(t, d.updates("tool_call", "title"), 2)
	assert.Equal(t, "end_turn", stopReason(d.ask("session/prompt", typed(id, "go on"))))
	assert.Contains(t, model.Last().Text(), "write a file")
	assert.True(t, d.ask("session/close", object{"sessionId": id}).Get("result").Exists())
	d.hangUp()
}

func TestAnEditorIsAskedForPermission(t *testing.T) {
	u := newUser(t)
	outside := func(name string) scripted.Reply {
		return call("write", object{"file_path": filepath.Join(u.Root, name), "content": "x", "sandbox_permissions": "danger-full-access", "justification": "it belongs there"})
	}
	d, id := u.Editor(scripted.New(outside("reject-once"), outside("allow-once"), say("ok")))
	answer := d.begin("session/prompt", typed(id, "write outside"))
	for _, option := range []string{"reject-once", "allow-once"} {
		request := d.until("method", "session/request_permission")
		assert.Contains(t, request.Get("params.toolCall.title").Str, option)
		d.send(object{"id": request.Get("id").Value(), "result": object{"outcome": object{"outcome": "selected", "optionId": option}}})
	}
	assert.Equal(t, "end_turn", stopReason(answer()))
	assert.NoFileExists(t, filepath.Join(u.Root, "reject-once"))
	assert.FileExists(t, filepath.Join(u.Root, "allow-once"))
	d.hangUp()
}

func TestAnEditorShowsQuestionsAsAForm(t *testing.T) {
	u := newUser(t)
	model := scripted.New(call("ask_user_question", object{"questions": []object{
		{"id": "db", "question": "Which store?", "options": []object{{"label": "SQLite"}, {"label": "Files"}}},
		{"id": "why", "question": "Why?"},
	}}), say("ok"))
	d, id := u.Editor(model)
	d.ask("initialize", object{"protocolVersion": 1, "clientCapabilities": object{"elicitation": object{"form": object{}}}})
	answer := d.begin("session/prompt", typed(id, "ask me"))
	form := d.until("method", "elicitation/create")
	assert.Equal(t, `["SQLite","Files"]`, form.Get("params.requestedSchema.properties.q001_choice.oneOf.#.const").Raw)
	d.send(object{"id": form.Get("id").Value(), "result": object{"action": "accept", "content": object{"q001_choice": "Files", "q002_words": "plain"}}})
	assert.Equal(t, "end_turn", stopReason(answer()))
	assert.JSONEq(t, `{"answers": [{"id": "db", "selected": ["Files"]}, {"id": "why", "selected": [], "custom": "plain"}]}`, model.Last().Results()[0])
	d.hangUp()
}

func TestAnEditorWithoutFormsApprovesAPlan(t *testing.T) {
	u := newUser(t)
	d, id := u.Editor(scripted.New(call("exit_plan_mode", object{"plan": "# Write it"}), call("write", object{"file_path": "a.txt", "content": "x"}), say("ok")))
	answer := d.begin("session/prompt", typed(id, "/plan a file"))
	request := d.until("method", "session/request_permission")
	assert.Equal(t, "# Write it", request.Get("params.toolCall.content.0.content.text").Str)
	d.send(object{"id": request.Get("id").Value(), "result": object{"outcome": object{"outcome": "selected", "optionId": "allow-once"}}})
	assert.Equal(t, "end_turn", stopReason(answer()))
	assert.FileExists(t, u.Path("a.txt"))
	d.hangUp()
}

func TestAnEditorsPromptLastsAsLongAsItsSubagents(t *testing.T) {
	u := newUser(t)
	require.Zero(t, u.Run("plugin", "--profile", "acp", "add", "file:"+u.Package("gate", plugin(
		`ctx.on('tools/pre-execute', (exec, next) => exec.name === 'bash' ? { kind: 'ask', reason: 'a command' } : next())`))).Code)
	d, id := u.Editor(scripted.Func(func(r scripted.Request) scripted.Reply {
		switch {
		case !strings.Contains(r.Text(), "PARENT"):
			return bash("touch made")
		case len(r.Results()) == 0:
			return call("subagent", object{"description": "the job", "prompt": "work"})
		}
		return say("waiting")
	}))
	answer := d.begin("session/prompt", typed(id, "PARENT"))
	request := d.until("method", "session/request_permission")
	assert.Equal(t, id, request.Get("params.sessionId").Str)
	assert.Equal(t, `the subagent "the job" asks: a command`, request.Get("params.toolCall.content.0.content.text").Str)
	if len(d.updates("agent_message_chunk", "content.text")) == 0 {
		d.until("params.update.content.text", "waiting")
	}
	d.send(object{"method": "session/cancel", "params": object{"sessionId": id}})
	assert.Equal(t, "cancelled", stopReason(answer()))
	assert.Contains(t, d.updates("tool_call_update", "status"), "failed", "the question is withdrawn first")
	assert.NoFileExists(t, u.Path("made"))
	d.hangUp()
}

func TestAnEditorIsToldWhyAPromptIsRefused(t *testing.T) {
	u := newUser(t)
	u.Write(filepath.Join(u.Root, "hooks.json"), `{"UserPromptSubmit": [{"hooks": [{"command": "echo not today >&2; exit 2"}]}]}`)
	u.Patch(fmt.Sprintf("- insert: [{id: hooks, name: '@deepseek-ai/dsh-hooks-claude-code', config: {configPath: %q}}]", filepath.Join(u.Root, "hooks.json")))
	d, id := u.Editor(scripted.New())
	assert.Equal(t, "refusal", stopReason(d.ask("session/prompt", typed(id, "hello"))))
	assert.Contains(t, strings.Join(d.updates("agent_message_chunk", "content.text"), ""), "not today")
	d.hangUp()
}

func TestAnEditorCancelsATurn(t *testing.T) {
	u := newUser(t)
	d, id := u.Editor(scripted.New(scripted.Reply{Text: "well", Hang: true}, say("ok")))
	answer := d.begin("session/prompt", typed(id, "think"))
	d.until("params.update.content.text", "well")
	assert.Contains(t, d.ask("session/prompt", typed(id, "hurry")).Get("error.message").Str, "still answering")
	d.send(object{"method": "session/cancel", "params": object{"sessionId": id}})
	assert.Equal(t, "cancelled", stopReason(answer()))
	assert.Equal(t, "end_turn", stopReason(d.ask("session/prompt", typed(id, "once more"))))
	d.hangUp()
}

func TestAnEditorBringsServersFilesAndImages(t *testing.T) {
	u := newUser(t)
	model := scripted.New(shout("hello"), say("ok"))
	d, id := u.Editor(model, object{"type": "http", "name": "loud", "url": serveMCP(t, shouter()), "headers": []object{}})
	var picture bytes.Buffer
	require.NoError(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3, 2))))

	assert.Equal(t, "end_turn", stopReason(d.ask("session/prompt", typed(id, "see ",
		object{"type": "resource", "resource": object{"uri": "file:///a%20b.txt", "text": "unsaved words"}},
		object{"type": "image", "mimeType": "image/png", "data": picture.Bytes()}))))
	assert.Contains(t, Tools(model.Requests()[0]), "mcp__loud__shout")
	assert.Equal(t, []string{"HELLO"}, model.Last().Results())
	assert.Contains(t, model.Last().Text(), "<attached from=\"/a b.txt\">\nunsaved words")

	d.ask("session/prompt", typed(id, "/mcp"))
	assert.Contains(t, strings.Join(d.updates("agent_message_chunk", "content.text"), ""), "loud (streamable-http): connected")
	d.hangUp()
	assert.Contains(t, u.Run("sessions", "export", id).Out, "image/png")
}

func TestAnEditorsMistakesAreAnswered(t *testing.T) {
	u := newUser(t)
	d, id := u.Editor(scripted.New(scripted.Fail(400, "no such model")))
	_, err := io.WriteString(d.in, "not JSON\r\n\n")
	require.NoError(t, err)
	d.until("error.code", "-32700")

	code := func(method string, params object) int { return int(d.ask(method, params).Get("error.code").Int()) }
	assert.Equal(t, -32601, code("session/dance", object{}))
	assert.Equal(t, -32602, code("session/new", object{"cwd": "."}))
	assert.Equal(t, -32002, code("session/load", object{"sessionId": "missing", "cwd": u.Work}))
	assert.Equal(t, -32002, code("session/prompt", typed("missing", "hello")))
	assert.Equal(t, -32602, code("session/prompt", typed(id, " ")))
	assert.Equal(t, -32602, code("session/prompt", typed(id, "see", object{"type": "image", "mimeType": "image/png", "data": []byte("broken")})))
	assert.Contains(t, d.ask("session/prompt", typed(id, "hello")).Get("error.message").Str, "no such model")
	d.hangUp()
}

func TestAScriptDrivesASessionAcrossRestarts(t *testing.T) {
	u := newUser(t)
	turn := func(text string, script ...scripted.Reply) (*scripted.Model, []string) {
		model := scripted.New(script...)
		d := u.Drive(model, "--profile", "sdk")
		assert.Contains(t, d.ask("initialize", object{"cwd": u.Work, "provider": "nobody", "model": "m"}).Get("error.message").Str, `"nobody"`)
		hello := d.ask("initialize", object{"cwd": u.Work, "provider": "deepseek-official", "model": "chosen"})
		require.Equal(t, "deepseek-harness-sdk-runtime", hello.Get("result.serverInfo.name").Str)
		d.begin("session/prompt", object{"sessionId": "mine", "contentBlocks": []object{{"type": "text", "text": text}}})
		d.until("params.status", "idle")
		assert.True(t, d.ask("shutdown", nil).Get("result").Exists())
		require.NoError(t, d.cmd.Wait())

		var seen []string
		for _, message := range d.heard {
			if seen = append(seen, message.Get("params.event.type").Str); message.Get("result.messageId").Str != "" {
				seen = append(seen, "receipt")
			}
		}
		return model, seen
	}
	model, seen := turn("first words", bash("echo hi"), say("ok"))
	assert.Subset(t, seen, []string{"receipt", "user/message", "assistant/chunk", "tool/call", "tool/result", "turn/end"})
	assert.Equal(t, "chosen", model.Last().Model)

	model, _ = turn("more", say("ok"))
	assert.Contains(t, model.Last().Text(), "first words")
}
