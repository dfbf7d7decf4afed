package messages

import (
	"cmp"
	"encoding/json"
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/transport"
)

// Decode turns the events of a response into chunks. Deltas pass as they come;
// the ends of blocks, the usage and the finish wait for the end of the stream.
// Events and blocks of unknown types are skipped, as the protocol asks.
func Decode(events iter.Seq2[[]byte, error]) llm.Stream {
	return transport.Decode(events, func(emit func(llm.Chunk)) transport.Decoder {
		return &decoder{emit: emit, bySlot: map[int64]*part{}}
	})
}

type decoder struct {
	json transport.Cursor
	emit func(llm.Chunk)

	parts  []*part
	bySlot map[int64]*part // by the index on the wire
	size   int
	usage  *llm.Usage
	reason string
	done   bool
}

// part is a block that is arriving.
type part struct {
	index     int
	block     llm.Block
	content   strings.Builder // or a call's arguments
	signature strings.Builder
	redacted  string
}

func text(v gjson.Result, path string) string { return v.Get(path).Str }

func (d *decoder) Event(data []byte) (bool, error) {
	d.json.Start(data)
	event := d.json.Value()
	if err := d.json.End(); err != nil {
		return false, err
	}
	switch text(event, "type") {
	case "error":
		return false, transport.Reported(data)
	case "message_start":
		d.count(event.Get("message.usage"))
	case "content_block_start":
		d.open(event.Get("index").Int(), event.Get("content_block"))
	case "content_block_delta":
		if p := d.bySlot[event.Get("index").Int()]; p != nil {
			d.extend(p, event.Get("delta"))
		}
	case "message_delta":
		d.reason = cmp.Or(text(event, "delta.stop_reason"), d.reason)
		d.count(event.Get("usage"))
	case "message_stop":
		d.done = true
	}
	return d.done, llm.CheckSize(len(d.parts), d.size)
}

func (d *decoder) open(slot int64, start gjson.Result) {
	p := &part{index: len(d.parts)}
	switch text(start, "type") {
	case "text":
		p.block.Type = llm.BlockText
	case "thinking", "redacted_thinking":
		p.block.Type, p.redacted = llm.BlockReasoning, text(start, "data")
	case "tool_use":
		p.block = llm.Block{Type: llm.BlockToolCall, ID: cmp.Or(text(start, "id"), llm.NewCallID()), Name: cmp.Or(text(start, "name"), llm.UnnamedTool)}
		if input := start.Get("input"); input.IsObject() {
			p.block.Arguments = input.Raw // stands unless deltas follow
		}
	default:
		return
	}
	d.parts, d.bySlot[slot] = append(d.parts, p), p
	d.size += len(p.redacted) + len(p.block.ID) + len(p.block.Name) + len(p.block.Arguments)
	d.emit(llm.Chunk{Type: llm.ChunkBlockStart, Index: p.index, BlockType: p.block.Type})
	d.extend(p, start)
}

// extend adds what a delta, or the start of a block, brings.
func (d *decoder) extend(p *part, delta gjson.Result) {
	n, _ := p.signature.WriteString(text(delta, "signature"))
	chunk := llm.Chunk{Index: p.index}
	switch p.block.Type {
	case llm.BlockText:
		chunk.Type, chunk.Text = llm.ChunkTextDelta, text(delta, "text")
	case llm.BlockReasoning:
		chunk.Type, chunk.Text = llm.ChunkReasoningDelta, text(delta, "thinking")
	default:
		chunk.Type, chunk.ID, chunk.Name, chunk.ArgumentsDelta = llm.ChunkToolCallDelta, p.block.ID, p.block.Name, text(delta, "partial_json")
	}
	added := cmp.Or(chunk.Text, chunk.ArgumentsDelta)
	if d.size += n + len(added); added != "" {
		p.content.WriteString(added)
		d.emit(chunk)
	}
}

// count takes in token counts, which are totals and may each be missing.
func (d *decoder) count(v gjson.Result) {
	if !v.IsObject() {
		return
	}
	before := cmp.Or(d.usage, &llm.Usage{})
	d.usage = &llm.Usage{
		InputTokens:      cmp.Or(transport.Count(v, "input_tokens"), before.InputTokens),
		OutputTokens:     cmp.Or(transport.Count(v, "output_tokens"), before.OutputTokens),
		CacheReadTokens:  cmp.Or(transport.Count(v, "cache_read_input_tokens"), before.CacheReadTokens),
		CacheWriteTokens: cmp.Or(transport.Count(v, "cache_creation_input_tokens"), before.CacheWriteTokens),
		ReasoningTokens:  cmp.Or(transport.Count(v, "output_tokens_details.thinking_tokens"), before.ReasoningTokens),
	}
}

func (d *decoder) End() error {
	if !d.done && d.reason == "" {
		return transport.Unfinished()
	}
	state, sealed, called := replay{Response: ours()}, false, false
	for _, p := range d.parts {
		if p.block.Type == llm.BlockToolCall {
			p.block.Arguments, called = cmp.Or(p.content.String(), p.block.Arguments), true
		} else {
			p.block.Text = p.content.String()
		}
		s := seal{p.signature.String(), p.redacted}
		state.Blocks, sealed = append(state.Blocks, s), sealed || s != seal{}
		d.emit(llm.Chunk{Type: llm.ChunkBlockEnd, Index: p.index, Block: &p.block})
	}
	if d.usage != nil {
		d.emit(llm.Chunk{Type: llm.ChunkUsage, Usage: d.usage})
	}
	kind, err := d.finish(called)
	if err != nil {
		return err
	}
	last := llm.Chunk{Type: llm.ChunkFinish, Reason: &llm.Finish{Kind: kind}}
	if sealed {
		last.ReplayState, _ = json.Marshal(state) // strings cannot fail
	}
	d.emit(last)
	return nil
}

func (d *decoder) finish(called bool) (string, error) {
	switch d.reason {
	case "max_tokens":
		return llm.FinishMaxTokens, nil
	case "model_context_window_exceeded":
		return "", llm.Failf(llm.CodeContextWindow, "the answer ran into the end of the model's context window")
	case "refusal":
		return "", llm.Failf("REFUSAL", "the model declined to answer; reword the request or choose another model")
	case "", "end_turn", "stop_sequence", "tool_use", "pause_turn":
		if len(d.parts) == 0 && d.reason != "end_turn" { // after a result, Claude may have nothing to add
			return "", transport.Empty()
		}
		if called {
			return llm.FinishToolCalls, nil
		}
		return llm.FinishStop, nil
	}
	return "", transport.EndedEarly(d.reason)
}
