package messages_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/history"
	"dsh.local/plugins/llm/messages"
)

const thinkThenCall = `{"type":"message_start","message":{"usage":{"input_tokens":7,"output_tokens":1,"cache_read_input_tokens":100,"cache_creation_input_tokens":20}}}
{"type":"ping"}
{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}
{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"hm"}}
{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"sig"}}
{"type":"content_block_stop","index":0}
{"type":"content_block_start","index":1,"content_block":{"type":"redacted_thinking","data":"opaque"}}
{"type":"content_block_start","index":2,"content_block":{"type":"of_the_future"}}
{"type":"content_block_delta","index":2,"delta":{"type":"text_delta","text":"skipped"}}
{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"toolu_1","name":"read","input":{}}}
{"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":"{\"a\":"}}
{"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":"1}"}}
{"type":"content_block_start","index":4,"content_block":{"type":"tool_use","id":"toolu_2","name":"list","input":{}}}
{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"input_tokens":null,"output_tokens":9}}
{"type":"message_stop"}`

func decode(lines string) (*llm.Assembler, error) {
	var answer llm.Assembler
	for chunk, err := range messages.Decode(func(yield func([]byte, error) bool) {
		for line := range strings.Lines(lines) {
			if !yield([]byte(line), nil) {
				return
			}
		}
	}) {
		if err != nil {
			return nil, err
		}
		answer.Push(chunk)
	}
	return &answer, nil
}

func encode(t *testing.T, format messages.Format, request llm.Request) gjson.Result {
	pieces, err := new(history.Cache).Body(t.Context(), request, format, nil)
	require.NoError(t, err)
	body := bytes.Join(format.WithBreakpoint(pieces), nil)
	require.True(t, json.Valid(body), string(body))
	return gjson.ParseBytes(body)
}

func TestAnAnswerGoesBackWithItsSignatures(t *testing.T) {
	answer, err := decode(thinkThenCall)
	require.NoError(t, err)
	assert.Equal(t, llm.FinishToolCalls, answer.Finish().Kind)
	assert.Equal(t, &llm.Usage{InputTokens: 7, OutputTokens: 9, CacheReadTokens: 100, CacheWriteTokens: 20}, answer.Usage())

	var logged *llm.Message
	stored, err := json.Marshal(answer.Message("p", "m"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(stored, &logged))
	failed := llm.Block{Type: llm.BlockToolResult, ToolCallID: "toolu_1", IsError: true, Content: []llm.Block{llm.Text("no")}}
	request := llm.Request{
		CallConfig: llm.CallConfig{Provider: "p", Model: "m"}, System: "Be brief.",
		Messages: []*llm.Message{llm.UserText("go"), logged, llm.UserText(" "), llm.NewMessage(llm.RoleUser, nil, failed)},
	}
	body := encode(t, messages.Format{CacheTTL: "5m"}, request)
	assert.JSONEq(t, `[{"type":"text","text":"Be brief.","cache_control":{"type":"ephemeral"}}]`, body.Get("system").Raw)
	assert.JSONEq(t, `[
		{"role":"user","content":[{"type":"text","text":"go"}]},
		{"role":"assistant","content":[
			{"type":"thinking","thinking":"hm","signature":"sig"}, {"type":"redacted_thinking","data":"opaque"},
			{"type":"tool_use","id":"toolu_1","name":"read","input":{"a":1}}, {"type":"tool_use","id":"toolu_2","name":"list","input":{}}]},
		{"role":"user","content":[
			{"type":"tool_result","tool_use_id":"toolu_1","is_error":true,"content":[{"type":"text","text":"no"}]},
			{"type":"tool_result","tool_use_id":"toolu_2","content":[{"type":"text","text":"`+history.MissingResult+`"}],"cache_control":{"type":"ephemeral"}}]}
	]`, body.Get("messages").Raw)

	request.Provider = "another"
	body = encode(t, messages.Format{}, request)
	assert.JSONEq(t, `["tool_use","tool_use"]`, body.Get("messages.1.content.#.type").Raw)
	assert.JSONEq(t, body.Get("messages.1.content.#.id").Raw, body.Get("messages.2.content.#.tool_use_id").Raw)
	assert.NotContains(t, body.Raw, "cache_control")

	body = encode(t, messages.Format{Thinking: messages.DeepSeek}, request)
	assert.JSONEq(t, `{"type":"thinking","thinking":"hm","signature":""}`, body.Get("messages.1.content.0").Raw)
}

func TestEfforts(t *testing.T) {
	for _, c := range []struct {
		thinking  messages.Thinking
		effort    string
		maxTokens int
		want      string
	}{
		{messages.Adaptive, "", 0, `{"temperature":1}`},
		{messages.Adaptive, "off", 0, `{"thinking":{"type":"disabled"},"temperature":1}`},
		{messages.Adaptive, "max", 0, `{"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":"max"}}`},
		{messages.Budgeted, "high", 4096, `{"thinking":{"type":"enabled","budget_tokens":3072}}`},
		{messages.Budgeted, "high", 100, `{"temperature":1}`},
		{messages.DeepSeek, "low", 0, `{"thinking":{"type":"enabled"},"output_config":{"effort":"low"},"temperature":1}`},
	} {
		config := llm.CallConfig{ReasoningEffort: c.effort, MaxTokens: c.maxTokens, Temperature: new(1.0)}
		body := encode(t, messages.Format{Thinking: c.thinking}, llm.Request{CallConfig: config})
		assert.JSONEq(t, c.want, body.Get("{thinking,output_config,temperature}").Raw)
	}
}

func TestFailures(t *testing.T) {
	for events, code := range map[string]string{
		`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`:              llm.CodeServer,
		`{"type":"error","error":{"type":"rate_limit_error","message":"Slow down"}}`:               llm.CodeRateLimit,
		`{"type":"error","error":{"type":"authentication_error","message":"Who?"}}`:                llm.CodeAuth,
		`{"type":"error","error":{"type":"invalid_request_error","message":"prompt is too long"}}`: llm.CodeContextWindow,
		`{"type":"message_delta","delta":{"stop_reason":"refusal"}}`:                               "REFUSAL",
		`{"type":"message_start"}`: llm.CodeStreamClosed,
		`{"type":"message_stop"}`:  llm.CodeEmptyResponse,
		`<html>`:                   llm.CodeMalformedResponse,
	} {
		_, err := decode(events)
		require.Error(t, err, events)
		assert.Equal(t, code, llm.FailureOf(err).Code, events)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(thinkThenCall)
	f.Add(`{"type":"error","error":{"type":"overloaded_error"}}`)
	f.Fuzz(func(t *testing.T, lines string) {
		answer, err := decode(lines)
		if err != nil {
			require.NotEmpty(t, llm.FailureOf(err).Code)
			return
		}
		for _, block := range answer.Blocks() {
			if block.Type == llm.BlockToolCall {
				require.NotEmpty(t, block.ID)
				require.NotEmpty(t, block.Name)
			}
		}
		_, err = json.Marshal(answer.Message("p", "m"))
		require.NoError(t, err)
	})
}

func TestABlankResultSaysSo(t *testing.T) {
	x := history.Exchange{Own: true, Calls: []history.Call{{ID: "a", Result: history.Content{{Text: "\n"}}, IsError: true}}}
	sent, err := json.Marshal(messages.Format{}.Messages(x))
	require.NoError(t, err)
	assert.Equal(t, history.NoOutput, gjson.GetBytes(sent, "0.content.0.content.0.text").Str)
}
