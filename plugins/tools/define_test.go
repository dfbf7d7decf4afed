package tools_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/tools"
)

type order struct {
	Command string `json:"command" jsonschema:"What to run."`
	Count   *int   `json:"count,omitempty"`
	Items   []struct {
		Status string `json:"status"`
	} `json:"items,omitempty"`
	Extra json.RawMessage `json:"extra,omitempty"`
}

func orderTool() *tools.Tool {
	run := func(_ context.Context, o order, _ *tools.Call) (order, error) { return o, nil }
	return tools.Define("order", "Orders.", run, tools.Enum("items.status", "open", "done"))
}

func TestSchemasKeepToWhatProvidersAccept(t *testing.T) {
	assert.JSONEq(t, `{"type": "object", "required": ["command"], "properties": {
		"command": {"type": "string", "description": "What to run."},
		"count": {"type": "integer"},
		"items": {"type": "array", "items": {"type": "object", "required": ["status"],
			"properties": {"status": {"type": "string", "enum": ["open", "done"]}}}},
		"extra": {"description": "Any JSON value."}}}`, string(orderTool().Parameters))

	bare := tools.Define("bare", "", func(context.Context, struct{}, *tools.Call) (string, error) { return "", nil })
	assert.JSONEq(t, `{"type": "object", "properties": {}}`, string(bare.Parameters))
}

func TestAToolGetsTheArgumentsThatAGateSees(t *testing.T) {
	h := agenttest.New(t)
	h.Register(orderTool())
	for arguments, want := range map[string]string{
		`{"command": "a && b", "Count": 1, "unknown": 1}`:                                  `{"command":"a && b"}`,
		`{"command": "", "count": 9007199254740993, "extra": [18446744073709551615, 0.5]}`: `{"command":"","count":9007199254740993,"extra":[18446744073709551615,0.5]}`,
		`{"command": "ls", "count": null, "items": null}`:                                  `{"command":"ls"}`,
		`{"command": "ls", "count": 2.0, "extra": {"a": null}}`:                            `{"command":"ls","count":2,"extra":{"a":null}}`,
	} {
		assert.Equal(t, want, shown(h.Call("order", arguments)))
	}
	assert.Contains(t, shown(h.Call("order", `{}`)), `"command"`)
	assert.Contains(t, shown(h.Call("order", `{"command": "", "items": [{"status": "lost"}]}`)), `invalid arguments: "items[].status": enum`)
}

func TestAComplaintDoesNotRepeatALongValue(t *testing.T) {
	h := agenttest.New(t)
	h.Register(orderTool())
	complaint := shown(h.Call("order", map[string]any{"command": "", "count": strings.Repeat("x", 100_000)}))
	assert.Regexp(t, `"count": type: x+\.\.\.x+ has type "string", want "integer"`, complaint)
	assert.Less(t, len(complaint), 1000)
}

func TestArgumentsWithTwoMeaningsReachNoGate(t *testing.T) {
	h, gated := agenttest.New(t), 0
	h.Register(orderTool())
	flags := echo("flags")
	flags.Parameters = []byte(`{"type": "object", "properties": {"-a": {}, "-A": {}}}`)
	h.Register(flags)
	tools.PreExecute.On(h.Root, func(ctx context.Context, _ *tools.Call, next tools.Next) (tools.Decision, error) {
		gated++
		return next(ctx)
	})
	for arguments, want := range map[string]string{
		`{"command": "ls", "command": "rm"}`:                                 "give each name once",
		`{"command": "ls", "\u0063ommand": "rm"}`:                            "give each name once",
		`{"command": "ls", "items": [{"status": "open", "status": "done"}]}`: "give each name once",
		`{"Command": "ls", "COMMAND": "ls", "command": "rm"}`:                "differ only in case",
		`{"command": "rm", "COMMAND": "ls"}`:                                 "differ only in case",
		`{"command": "ls", "items": [], "itemſ": []}`:                        "differ only in case",
	} {
		assert.Contains(t, shown(h.Call("order", arguments)), want, arguments)
	}
	assert.Zero(t, gated)
	assert.False(t, h.Call("flags", `{"-a": 1, "-A": 2}`).IsError, "the tool declares both")
	assert.False(t, h.Call("flags", `{"http_proxy": 1, "HTTP_PROXY": 2}`).IsError, "neither is a parameter")
	assert.False(t, h.Call("order", `{"command": "\ud800", "extra": {"proxy": 1, "PROXY": 2}}`).IsError)
}

// A gate that decodes the arguments with encoding/json, and an interface that
// picks from them with gjson, see the command that the tool gets.
func FuzzEveryReaderSeesTheSameCommand(f *testing.F) {
	for _, seed := range []string{`{"command": "a"}`, `{"command": "a", "Command": "b"}`, `{"command": "a", "command": "b"}`, `{"\u0063ommand": "a", "count": 1e2}`} {
		f.Add(seed)
	}
	h := agenttest.New(f)
	h.Register(orderTool())
	f.Fuzz(func(t *testing.T, arguments string) {
		result := h.Tools.Execute(t.Context(), tools.Input{CallID: "1", Name: "order", Arguments: []byte(arguments)})
		if result.IsError || !utf8.ValidString(arguments) || strings.Contains(strings.ToLower(arguments), `\ud`) {
			return // parsers replace a broken character in different ways
		}
		var got, gate struct{ Command string }
		require.NoError(t, json.Unmarshal(result.Value, &got))
		require.NoError(t, json.Unmarshal(bytes.TrimSpace([]byte(arguments)), &gate))
		assert.Equal(t, got.Command, gate.Command)
		assert.Equal(t, got.Command, gjson.Get(arguments, "command").Str)
	})
}

func TestOneToolCannotSpoilTheRequest(t *testing.T) {
	h := agenttest.New(t)
	for name, parameters := range map[string]string{"empty": `{}`, "null": `null`, "list": `{"type": "array"}`, "text": `"x"`, "a.b": ``} {
		tool := echo(name)
		tool.Parameters = []byte(parameters)
		h.Register(tool)
	}
	offered := map[string]string{}
	for _, schema := range h.Tools.Offer(h.Agent()).Schemas {
		offered[schema.Name] = gjson.GetBytes(schema.Parameters, "type").Str
	}
	assert.Equal(t, map[string]string{"empty": "object", "null": "object"}, offered)
	assert.Len(t, h.Tools.Schemas(h.Agent()), 5, "plugins still see and call them")
}

func BenchmarkOffer1000Tools(b *testing.B) {
	h := agenttest.New(b)
	for i := range 1000 {
		h.Register(echo(fmt.Sprint("tool", i)))
	}
	for b.Loop() {
		require.Len(b, h.Tools.Offer(h.Agent()).Schemas, 1000)
	}
}

func BenchmarkDefine(b *testing.B) {
	for b.Loop() {
		orderTool()
	}
}
