package session

import (
	"fmt"

	"dsh.local/plugins/llm"
)

// delta is how a session holds a [Chunk] that only adds text to a block.
// [AssistantChunk] reads it like any other chunk.
type delta struct {
	of   *strand
	text string
}

// strand is what the deltas of one block have in common.
type strand struct {
	turn, step, index int
	chunkType         string
	id, name          string // of a tool call
}

// deltaEvent is an event and its data in one allocation.
type deltaEvent struct {
	event Event
	delta delta
}

func (d *deltaEvent) set(seq int, time int64, data delta) *Event {
	d.delta = data
	d.event = Event{Type: AssistantChunk.Name, Seq: seq, Time: time, Data: &d.delta}
	return &d.event
}

// Value returns the chunk that d stands for.
func (d *delta) Value() Chunk {
	chunk := llm.Chunk{Type: d.of.chunkType, Index: d.of.index, ID: d.of.id, Name: d.of.name}
	if chunk.Type == llm.ChunkToolCallDelta {
		chunk.ArgumentsDelta = d.text
	} else {
		chunk.Text = d.text
	}
	return Chunk{Turn: d.of.turn, Step: d.of.step, Chunk: chunk}
}

// MarshalJSON writes the chunk that d stands for.
func (d *delta) MarshalJSON() ([]byte, error) {
	out := fmt.Appendf(make([]byte, 0, 128+len(d.text)), `{"turn":%d,"step":%d,"chunk":`, d.of.turn, d.of.step)
	out, err := d.Value().Chunk.AppendJSON(out)
	return append(out, '}'), err
}

// split reports false if c is no delta.
func (c Chunk) split() (of strand, text string, ok bool) {
	of = strand{turn: c.Turn, step: c.Step, index: c.Chunk.Index, chunkType: c.Chunk.Type}
	switch of.chunkType {
	case llm.ChunkTextDelta, llm.ChunkReasoningDelta:
		return of, c.Chunk.Text, true
	case llm.ChunkToolCallDelta:
		of.id, of.name = c.Chunk.ID, c.Chunk.Name
		return of, c.Chunk.ArgumentsDelta, true
	}
	return of, "", false
}

// IsDelta reports whether e is known to only add text to a block.
func (e *Event) IsDelta() bool { return e.delta() != nil }

// delta returns nil if e is no delta.
func (e *Event) delta() *delta {
	if d, ok := e.Data.(*delta); ok && e.Type == AssistantChunk.Name {
		return d
	}
	return nil
}

// continues reports whether e is a delta of the same block as first.
func (e *Event) continues(first *Event) bool {
	a, b := first.delta(), e.delta()
	return a != nil && b != nil && (a.of == b.of || *a.of == *b.of)
}
