package scripted

import (
	"context"
	"slices"
	"strings"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/transport"
	"dsh.local/runtime/cordis"
)

// Provider is the provider that [Model.Plugin] serves unless it is given others.
// Any model name will do.
const Provider = "scripted"

// Plugin returns a plugin that serves providers with the model.
func (m *Model) Plugin(providers ...string) *cordis.Plugin {
	if len(providers) == 0 {
		providers = []string{Provider}
	}
	return cordis.Define("llm-scripted", func(c *cordis.Context, _ cordis.NoConfig) error {
		_, err := llm.Key.Get(c).RegisterAdapter(c, providers, m.Adapter())
		return err
	}, cordis.Inject(llm.Key))
}

// Adapter returns the model as an adapter. Its retries wait a millisecond.
func (m *Model) Adapter() llm.Adapter {
	return llm.Adapter{
		Stream: m.stream,
		ResolveModel: func(context.Context, string, string) (llm.ModelInfo, error) {
			return llm.ModelInfo{Reasoning: &llm.Reasoning{Efforts: llm.Efforts("off", "low", "high", "max")}}, nil
		},
		ProviderRetryPolicy: func(cordis.Inline, string) (*llm.RetryPolicy, error) {
			policy := llm.DefaultRetryPolicy()
			policy.Backoff = llm.Backoff{InitialDelayMs: 1, MaxDelayMs: 1}
			return &policy, nil
		},
	}
}

func (m *Model) stream(ctx context.Context, request llm.Request) llm.Stream {
	return func(yield func(llm.Chunk, error) bool) {
		request := request
		request.Messages = slices.Clone(request.Messages)
		reply, deltas := m.answer(ctx, Request{Request: request})
		chunks, err := reply.chunks(deltas)
		for _, chunk := range chunks {
			if ctx.Err() != nil {
				err = ctx.Err()
				break
			}
			if !yield(chunk, nil) {
				return
			}
		}
		if reply.Hang {
			<-ctx.Done()
			err = ctx.Err()
		}
		if err != nil {
			yield(llm.Chunk{}, err)
		}
	}
}

// chunks frames deltas as a provider's adapter does, and returns the error that
// follows them, if any.
func (r Reply) chunks(deltas []llm.Chunk) ([]llm.Chunk, error) {
	if r.failed() {
		return nil, transport.Refusal(r.Status, r.Header, r.Text, "")
	}
	var chunks []llm.Chunk
	var answer llm.Assembler
	for i, delta := range deltas {
		if i == 0 || delta.Index != deltas[i-1].Index {
			chunks = append(chunks, llm.Chunk{Type: llm.ChunkBlockStart, Index: delta.Index, BlockType: strings.TrimSuffix(delta.Type, "-delta")})
		}
		chunks = append(chunks, delta)
		answer.Push(delta)
	}
	switch {
	case r.Cut || r.Hang:
		return chunks, llm.Failf(llm.CodeStreamClosed, "the scripted stream was cut")
	case len(deltas) == 0 && !r.MaxTokens:
		return nil, llm.Failf(llm.CodeEmptyResponse, "the scripted reply is empty")
	}
	for i, block := range answer.Blocks() {
		chunks = append(chunks, llm.Chunk{Type: llm.ChunkBlockEnd, Index: i, Block: &block})
	}
	if r.Usage != nil {
		chunks = append(chunks, llm.Chunk{Type: llm.ChunkUsage, Usage: r.Usage})
	}
	return append(chunks, llm.Chunk{Type: llm.ChunkFinish, Reason: &llm.Finish{Kind: r.finish()}}), nil
}
