package chat

import (
	"cmp"
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/transport"
)

// Decode turns the events of a response into chunks. Deltas pass as they come;
// the ends of blocks, the usage and the finish wait for the end of the stream.
func Decode(events iter.Seq2[[]byte, error]) llm.Stream {
	return transport.Decode(events, func(emit func(llm.Chunk)) transport.Decoder { return &decoder{emit: emit} })
}

type decoder struct {
	json transport.Cursor
	emit func(llm.Chunk)

	blocks          []*block
	text, reasoning *block
	calls           []*block
	size            int

	state    replay
	usage    *llm.Usage
	reason   string
	reported error // by the server
	done     bool
}

// block is a part of the answer that is arriving.
type block struct {
	index   int
	kind    string
	content strings.Builder // or a call's arguments

	slot     int // a call's index on the wire, or noSlot
	id, name string
	invented string // the id that stands in until one comes
}

func (d *decoder) Event(data []byte) (bool, error) {
	if d.done = string(data) == transport.Done; d.done {
		return true, nil
	}
	d.json.Start(data)
	d.json.Fields(func(name []byte) {
		switch string(name) {
		case "error":
			if d.json.Value().Type != gjson.Null {
				d.reported = transport.Reported(data)
			}
		case "object":
			if d.json.Is("error") {
				d.reported = transport.Reported(data)
			}
		case "usage":
			d.count(d.json.Value())
		case "choices":
			d.json.First(func() { d.json.Fields(d.choice) })
		}
	})
	return false, cmp.Or(d.json.End(), d.reported, d.checkSize())
}

func (d *decoder) choice(field []byte) {
	switch string(field) {
	case "error":
		if problem := d.json.Value(); problem.Type != gjson.Null {
			d.reported = transport.Reported([]byte(problem.Raw))
		}
	case "usage": // where Moonshot puts it
		d.count(d.json.Value())
	case "finish_reason":
		d.reason = cmp.Or(d.json.Text(), d.reason)
	case "delta":
		d.delta()
	}
}

func (d *decoder) delta() {
	var (
		text, usual, other string
		calls              []gjson.Result
	)
	d.json.Fields(func(name []byte) {
		switch string(name) {
		case "content", "refusal":
			text += d.json.Text()
		case "reasoning_content":
			usual = d.json.Text()
		case "reasoning":
			other = d.json.Text()
		case "reasoning_details":
			d.size += d.state.keep(d.json.Value())
		case "tool_calls":
			calls = d.json.Value().Array()
		}
	})
	if usual != "" || other != "" { // some servers send it under both names
		d.state.Response.OtherReasoning = usual == ""
		d.write(&d.reasoning, llm.BlockReasoning, llm.ChunkReasoningDelta, cmp.Or(usual, other))
	}
	d.write(&d.text, llm.BlockText, llm.ChunkTextDelta, text)
	for _, call := range calls {
		if d.checkSize() == nil {
			d.call(readCall(call))
		}
	}
}

func (d *decoder) checkSize() error { return llm.CheckSize(len(d.blocks), d.size) }

func (d *decoder) open(kind string) *block {
	b := &block{index: len(d.blocks), kind: kind}
	d.blocks = append(d.blocks, b)
	d.emit(llm.Chunk{Type: llm.ChunkBlockStart, Index: b.index, BlockType: kind})
	return b
}

// write adds text to the block *b, which it opens if need be.
func (d *decoder) write(b **block, kind, chunkType, text string) {
	if text == "" {
		return
	}
	if *b == nil {
		*b = d.open(kind)
	}
	(*b).content.WriteString(text)
	d.size += len(text)
	d.emit(llm.Chunk{Type: chunkType, Index: (*b).index, Text: text})
}

// count takes the cached tokens out of the prompt's, which include them.
func (d *decoder) count(usage gjson.Result) {
	if !usage.IsObject() {
		return
	}
	count := func(path string) int { return transport.Count(usage, path) }
	read := cmp.Or(count("prompt_tokens_details.cached_tokens"), count("prompt_cache_hit_tokens"))
	written := count("prompt_tokens_details.cache_write_tokens")
	d.usage = &llm.Usage{
		InputTokens:      max(count("prompt_tokens")-read-written, 0),
		OutputTokens:     count("completion_tokens"),
		CacheReadTokens:  read,
		CacheWriteTokens: written,
		ReasoningTokens:  count("completion_tokens_details.reasoning_tokens"),
	}
}

// End closes the answer. Either a finish reason or [DONE] shows that it is whole,
// since there are servers that send only one of them.
func (d *decoder) End() error {
	if !d.done && d.reason == "" {
		return transport.Unfinished()
	}
	for _, b := range d.blocks {
		whole := llm.Block{Type: b.kind, Text: b.content.String()}
		if b.kind == llm.BlockToolCall {
			whole = llm.Block{Type: b.kind, ID: b.callID(), Name: cmp.Or(b.name, llm.UnnamedTool), Arguments: b.content.String()}
		}
		d.emit(llm.Chunk{Type: llm.ChunkBlockEnd, Index: b.index, Block: &whole})
	}
	if d.usage != nil {
		d.emit(llm.Chunk{Type: llm.ChunkUsage, Usage: d.usage})
	}
	kind, err := d.finish()
	if err == nil {
		d.emit(llm.Chunk{Type: llm.ChunkFinish, Reason: &llm.Finish{Kind: kind}, ReplayState: d.state.encode()})
	}
	return err
}

func (d *decoder) finish() (string, error) {
	switch strings.ToLower(d.reason) {
	case "length", "max_tokens":
		return llm.FinishMaxTokens, nil
	case "", "stop", "tool_calls", "function_call", "end_turn", "eos", "eos_token", "stop_sequence", "tool_use":
		if len(d.blocks) == 0 {
			return "", transport.Empty()
		}
		if len(d.calls) > 0 {
			return llm.FinishToolCalls, nil
		}
		return llm.FinishStop, nil
	case "insufficient_system_resource", "error":
		return "", llm.Failf(llm.CodeServer, "the server broke off the answer: %s", d.reason)
	}
	return "", transport.EndedEarly(d.reason)
}
