package llm_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/llm"
	"dsh.local/runtime/cordis"
)

func start(t *testing.T) (*cordis.Context, llm.Service) {
	root := cordis.New(nil)
	t.Cleanup(func() { require.NoError(t, root.Close(context.Background())) })
	require.NoError(t, root.Mount(llm.Plugin, nil).Wait(t.Context()))
	models, _ := llm.Key.Lookup(root)
	return root, models
}

func adapterOf(stream llm.Stream) llm.Adapter {
	return llm.Adapter{Stream: func(context.Context, llm.Request) llm.Stream { return stream }}
}

func ask(ctx context.Context, t *testing.T, models llm.Service, provider string) *llm.Assembler {
	var answer llm.Assembler
	for chunk, err := range models.Stream(ctx, llm.Request{CallConfig: llm.CallConfig{Provider: provider, Model: "m"}}) {
		require.NoError(t, err)
		answer.Push(chunk)
	}
	return &answer
}

func TestEveryFailureIsAFinishChunk(t *testing.T) {
	root, models := start(t)
	for provider, stream := range map[string]llm.Stream{
		"panics": func(func(llm.Chunk, error) bool) { panic("boom") },
		"fails":  func(yield func(llm.Chunk, error) bool) { yield(llm.Chunk{}, errors.New("boom")) },
		"coded":  func(yield func(llm.Chunk, error) bool) { yield(llm.Chunk{}, cordis.Errorf("MINE", "boom")) },
		"nil":    nil,
	} {
		_, err := models.RegisterAdapter(root, []string{provider}, adapterOf(stream))
		require.NoError(t, err)
	}
	for provider, code := range map[string]string{"panics": "UNKNOWN", "fails": "UNKNOWN", "coded": "MINE", "nil": "EMPTY_RESPONSE", "absent": "NO_ADAPTER"} {
		assert.Equal(t, code, ask(t.Context(), t, models, provider).Finish().Failure.Code, provider)
	}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Equal(t, llm.FinishAborted, ask(cancelled, t, models, "fails").Finish().Kind)
}

func TestProvidersAreTakenAllOrNone(t *testing.T) {
	root, models := start(t)
	updates := 0
	llm.AdaptersUpdated.On(root, func(context.Context, struct{}) { updates++ })
	first, err := models.RegisterAdapter(root, []string{"a"}, adapterOf(nil))
	require.NoError(t, err)
	_, err = models.RegisterAdapter(root, []string{"b"}, adapterOf(nil))
	require.NoError(t, err)

	assert.Equal(t, "DUPLICATE_ADAPTER", cordis.Code(first.Replace(root, []string{"c", "b"})))
	assert.Equal(t, []llm.ProviderInfo{{ID: "a", Name: "a"}, {ID: "b", Name: "b"}}, models.ListProviders(root))
	require.NoError(t, first.Replace(root, []string{"a", "c"}))
	assert.Len(t, models.ListProviders(root), 3)
	require.NoError(t, first.Dispose(root))
	assert.Len(t, models.ListProviders(root), 1)
	assert.Equal(t, "REGISTRATION_DISPOSED", cordis.Code(first.Replace(root, []string{"a"})))
	assert.Equal(t, 4, updates)
}

func TestChunksHaveTheFieldsOfTheirType(t *testing.T) {
	for want, chunk := range map[string]llm.Chunk{
		`{"type":"text-delta","index":0,"text":""}`:                        {Type: llm.ChunkTextDelta},
		`{"type":"tool-call-delta","index":2,"id":"","argumentsDelta":""}`: {Type: llm.ChunkToolCallDelta, Index: 2},
		`{"type":"block-end","index":0,"block":{"type":"text","text":""}}`: {Type: llm.ChunkBlockEnd, Block: new(llm.Text(""))},
		`{"type":"usage","usage":{"inputTokens":0,"outputTokens":0}}`:      {Type: llm.ChunkUsage, Usage: &llm.Usage{}},
		`{"type":"finish","reason":{"kind":"stop"}}`:                       {Type: llm.ChunkFinish, Reason: &llm.Finish{Kind: "stop"}},
	} {
		encoded, err := json.Marshal(chunk)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(encoded))
	}
}

func TestAssemblerKeepsOnlyWhatCanBeSentBack(t *testing.T) {
	var answer llm.Assembler
	answer.Push(llm.Chunk{Type: llm.ChunkTextDelta, Text: "so "})
	answer.Push(llm.Chunk{Type: llm.ChunkToolCallDelta, Index: 1, ID: "x", Name: "read", ArgumentsDelta: "{"})
	answer.Push(llm.Chunk{Type: llm.ChunkToolCallDelta, Index: 1, ArgumentsDelta: "}"})
	answer.Push(llm.Chunk{Type: llm.ChunkToolCallDelta, Index: 2, ID: "x"})
	answer.Push(llm.Chunk{Type: llm.ChunkTextDelta, Text: "far"})

	blocks := answer.Blocks()
	assert.Equal(t, llm.Block{Type: llm.BlockToolCall, ID: "x", Name: "read", Arguments: "{}"}, blocks[1])
	assert.NotEqual(t, "x", blocks[2].ID)
	assert.Equal(t, llm.UnnamedTool, blocks[2].Name)
	assert.Equal(t, blocks, answer.Blocks(), "an invented id stays")
	assert.Equal(t, []llm.Block{llm.Text("so far")}, answer.InterruptedBlocks())

	answer.Push(llm.Chunk{Type: llm.ChunkFinish, Reason: &llm.Finish{Kind: llm.FinishMaxTokens}})
	assert.Equal(t, []llm.Block{llm.Text("so far")}, answer.Blocks())
}

func TestAnAdapterThatNeverEndsIsStopped(t *testing.T) {
	root, models := start(t)
	for provider, chunk := range map[string]llm.Chunk{
		"MiB":    {Type: llm.ChunkTextDelta, Text: strings.Repeat("a", 8<<20)},
		"parts":  {Type: llm.ChunkBlockEnd},
		"chunks": {Type: llm.ChunkUsage},
	} {
		_, err := models.RegisterAdapter(root, []string{provider}, adapterOf(func(yield func(llm.Chunk, error) bool) {
			for more := true; more; {
				more = yield(chunk, nil)
			}
		}))
		require.NoError(t, err)
		assert.ErrorContains(t, ask(t.Context(), t, models, provider).Finish().Failure, provider)
	}
}
