package chat

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/history"
	"dsh.local/plugins/llm/transport"
)

const done = "data: [DONE]\n\n"

func delta(fields string) string { return `data: {"choices":[{"delta":{` + fields + "}}]}\n\n" }

func finish(reason string) string {
	return `data: {"choices":[{"finish_reason":"` + reason + "\"}]}\n\n"
}

func calls(pieces ...string) (stream string) {
	for _, piece := range pieces {
		stream += delta(`"tool_calls":[` + piece + `]`)
	}
	return stream + done
}

func call(id, name, arguments string) llm.Block {
	return llm.Block{Type: llm.BlockToolCall, ID: id, Name: name, Arguments: arguments}
}

func decode(stream string) (*llm.Assembler, error) {
	var answer llm.Assembler
	for chunk, err := range Decode(transport.Events(iotest.HalfReader(strings.NewReader(stream)))) {
		if err != nil {
			return &answer, err
		}
		answer.Push(chunk)
	}
	return &answer, nil
}

func TestWhatGatewaysSend(t *testing.T) {
	hi, two := []llm.Block{llm.Text("hi")}, []llm.Block{call("a", "read", "{}"), call("b", "read", `{"x":1}`)}
	for name, c := range map[string]struct {
		stream string
		want   []llm.Block
	}{
		"CRLF, BOM, comments, no space": {"\uFEFFdata:{\"choices\":[{\"delta\":{\"content\":\"hi\"}}]}\r\n\r\n: ping\r\n\r\ndata:[DONE]", hi},
		"an event over two lines":       {"data: {\"choices\":\ndata: [{\"delta\":{\"content\":\"hi\"}}]}\n\n" + done, hi},
		"lines that end in CR":          {strings.ReplaceAll(delta(`"content":"hi"`)+done, "\n", "\r"), hi},
		"two lines with CRLF":           {"event: x\r\ndata: {\"choices\":\r\ndata: [{\"delta\":{\"content\":\"hi\"}}]}\r\n\r\n" + done, hi},
		"a refusal":                     {delta(`"content":null,"refusal":"hi"`) + done, hi},
		"fields of other kinds":         {delta(`"content":7,"reasoning":{"a":[]}`) + "data: {\"choices\":[7,{}]}\n\n" + delta(`"content":"hi"`) + done, hi},
		"a finish reason and no DONE":   {delta(`"content":"hi"`) + finish("stop"), hi},
		"nulls":                         {"data: {\"error\":null,\"usage\":null,\"choices\":null}\n\n" + delta(`"content":"hi","reasoning_content":null,"tool_calls":null`) + done, hi},
		"escapes":                       {delta(`"content":"\ud83d\ude00\n"`) + done, []llm.Block{llm.Text("😀\n")}},
		"reasoning under either name": {
			delta(`"reasoning":"a"`) + delta(`"reasoning":"b","reasoning_content":"b"`) + done, []llm.Block{{Type: llm.BlockReasoning, Text: "ab"}},
		},
		"blank id and name later": {calls(`{"index":0,"id":"a","function":{"name":"read","arguments":"{"}}`,
			`{"index":0,"id":null,"function":{"name":"","arguments":"}"}}`), two[:1]},
		"a new id and the name on each delta": {calls(`{"index":0,"id":"a","function":{"name":"read","arguments":""}}`,
			`{"index":0,"id":"z","function":{"name":"read","arguments":"{}"}}`), two[:1]},
		"id and name late":    {calls(`{"index":0,"function":{"arguments":"{}"}}`, `{"index":0,"id":"a","function":{"name":"read"}}`), two[:1]},
		"arguments as object": {calls(`{"id":"b","function":{"name":"read","arguments":{"x":1}}}`), two[1:]},
		"no index": {calls(`{"id":"a","function":{"name":"read","arguments":"{"}}`, `{"function":{"arguments":"}"}}`,
			`{"id":"b","function":{"name":"read"}}`, `{"function":{"arguments":"{\"x\":1}"}}`), two},
		"one index for all": {calls(`{"index":0,"id":"a","function":{"name":"read","arguments":"{}"}}`,
			`{"index":0,"id":"b","function":{"name":"read","arguments":"{\"x\":1}"}}`), two},
		"interleaved": {calls(`{"index":0,"id":"a","function":{"name":"read"}},{"index":1,"id":"b","function":{"name":"read"}}`,
			`{"index":1,"function":{"arguments":"{\"x\":1}"}}`, `{"index":0,"function":{"arguments":"{}"}}`), two},
	} {
		t.Run(name, func(t *testing.T) {
			answer, err := decode(c.stream)
			require.NoError(t, err)
			assert.Equal(t, c.want, answer.Blocks())
		})
	}
}

func TestUsageMayComeAfterTheFinish(t *testing.T) {
	answer, err := decode(delta(`"content":"hi"`) + finish("length") +
		`data: {"usage":{"prompt_tokens":100,"completion_tokens":9,"prompt_cache_hit_tokens":64}}` + "\n\n" + done)
	require.NoError(t, err)
	assert.Equal(t, &llm.Usage{InputTokens: 36, OutputTokens: 9, CacheReadTokens: 64}, answer.Usage())
	assert.Equal(t, llm.FinishMaxTokens, answer.Finish().Kind)
}

func TestUsageMayBeInTheChoice(t *testing.T) {
	answer, err := decode(delta(`"content":"hi"`) + `data: {"choices":[{"usage":{"prompt_tokens":100,"completion_tokens":-1,` +
		`"prompt_tokens_details":{"cached_tokens":60,"cache_write_tokens":30}}}]}` + "\n\n" + done)
	require.NoError(t, err)
	assert.Equal(t, &llm.Usage{InputTokens: 10, CacheReadTokens: 60, CacheWriteTokens: 30}, answer.Usage())
}

func TestReasoningGoesBackAsItCame(t *testing.T) {
	const thought = `{"type":"reasoning.encrypted","id":"a","data":"opaque"}`
	answer, err := decode(delta(`"reasoning":"hm","reasoning_details":[{"type":"reasoning.text","text":"hm"},`+thought+`]`) +
		calls(`{"id":"a","function":{"name":"read","arguments":"{}"}}`))
	require.NoError(t, err)
	sent := func(own bool) string {
		data, err := json.Marshal(Format{}.Messages(history.Exchange{Answer: answer.Message("p", "m"), Own: own, Calls: []history.Call{{ID: "a"}}})[0])
		require.NoError(t, err)
		return string(data)
	}
	assert.Contains(t, sent(true), `"reasoning":"hm","reasoning_details":[`+thought+`]`)
	assert.NotContains(t, sent(true), "reasoning_content")
	assert.NotContains(t, sent(false), "reasoning")
}

func TestACallsSignatureGoesBackWithIt(t *testing.T) {
	const (
		extra  = `"extra_content":{"google":{"thought_signature":"opaque"}}`
		first  = `"id":"a","type":"function","function":{"name":"read","arguments":"{}"}`
		second = `"id":"b","type":"function","function":{"name":"glob","arguments":"{}"}`
	)
	for name, deltas := range map[string][]string{
		"with the call": {"{" + first + "," + extra + "}", "{" + second + "}"},
		"after it":      {"{" + first + "}", "{" + extra + "}", "{" + second + "}"},
	} {
		answer, err := decode(calls(deltas...))
		require.NoError(t, err, name)
		x := history.Exchange{Answer: answer.Message("p", "m"), Calls: []history.Call{{ID: "a", Name: "read"}, {ID: "b", Name: "glob"}}}
		sent := func() string {
			data, err := json.Marshal(Format{}.Messages(x)[0])
			require.NoError(t, err)
			return string(data)
		}
		assert.NotContains(t, sent(), "opaque", "another model gets none")
		x.Own = true
		assert.Contains(t, sent(), "[{"+first+","+extra+"},{"+second+"}]", name)
	}
}

func TestBrokenStreams(t *testing.T) {
	for _, c := range []struct{ code, rest string }{
		{llm.CodeStreamClosed, ""},
		{llm.CodeStreamClosed, `data: {"choices":[{"del`},
		{llm.CodeMalformedResponse, "data: oops\n\n"},
		{llm.CodeMalformedResponse, "data: " + strings.Repeat("x", transport.MaxEvent)},
		{llm.CodeMalformedResponse, "data: {} {}\n\n"},
		{llm.CodeMalformedResponse, "data: " + strings.Repeat("[", 1<<20) + "\n\n"},
		{llm.CodeQuota, `data: {"error":{"type":"billing_error","message":"pay"}}` + "\n\n"},
		{llm.CodeServer, `data: {"error":"overloaded"}` + "\n\n" + done},
		{llm.CodeRateLimit, `data: {"error":{"message":"slow","code":429}}` + "\n\n"},
		{llm.CodeContextWindow, `data: {"error":{"message":"no","code":"context_length_exceeded"}}` + "\n\n"},
		{llm.CodeServer, finish("insufficient_system_resource") + done},
		{"CONTENT_FILTER", finish("content_filter") + done},
	} {
		answer, err := decode(delta(`"content":"hi"`) + c.rest)
		require.Error(t, err)
		assert.Equal(t, c.code, llm.FailureOf(err).Code, err)
		assert.Equal(t, "hi", llm.TextOf(answer.InterruptedBlocks()))
	}
	_, err := decode(finish("stop") + done)
	assert.Equal(t, llm.CodeEmptyResponse, llm.FailureOf(err).Code)
}

func FuzzDecode(f *testing.F) {
	f.Add(delta(`"reasoning":"a","content":"b"`) + finish("stop") + done)
	f.Add(calls(`{"index":0,"function":{"name":"read","arguments":"{"}}`, `{"id":null,"function":{"arguments":{}}}`))
	f.Add(`data: {"error":{"error":{"code":"429"}}}`)
	f.Fuzz(func(t *testing.T, stream string) {
		ends, started := 0, 0
		for chunk, err := range Decode(transport.Events(strings.NewReader(stream))) {
			require.Zero(t, ends, "nothing follows the end")
			switch {
			case err != nil || chunk.Type == llm.ChunkFinish:
				ends++
			case chunk.Type == llm.ChunkBlockStart:
				started++
			case chunk.Block != nil && chunk.Block.Type == llm.BlockToolCall:
				require.NotEmpty(t, chunk.Block.ID)
				require.NotEmpty(t, chunk.Block.Name)
			}
			require.Less(t, chunk.Index, max(started, 1))
			_, err = json.Marshal(chunk)
			require.NoError(t, err)
		}
		require.Equal(t, 1, ends)
	})
}

func BenchmarkDecode50000Deltas(b *testing.B) {
	event := `data: {"id":"930c60df-bf64-41c9-a88e-3ec75f81e00e","object":"chat.completion.chunk","created":1718345013,"model":"deepseek-flash",` +
		`"choices":[{"index":0,"delta":{"content":" word"},"logprobs":null,"finish_reason":null}]}` + "\n\n"
	stream := strings.Repeat(event, 50_000) + done
	b.SetBytes(int64(len(stream)))
	for b.Loop() {
		_, err := decode(stream)
		require.NoError(b, err)
	}
}
