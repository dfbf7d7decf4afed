package session

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"dsh.local/plugins/llm"
)

const (
	minRun = 3    // the fewest deltas that are worth packing
	maxRun = 4096 // keeps a run quick to unpack
)

// Run is neighbouring deltas of one block, packed. Deltas are most of a log, and
// one takes a tenth as much room in a run as it does as an event.
//
// An entry is an [Event] that may also have a Run as its data. Its type is then
// that of the deltas with "-chunks" for "-delta", and its number and time are the
// first one's. Stores deal in entries, and so does a seed. No listener meets one.
type Run struct {
	text  string // {turn, step, index, id?, name?, dt, texts or args}, as it is stored
	count int
}

// IsPacked reports whether an entry of this type is a [Run].
func IsPacked(entryType string) bool {
	return entryType == "text-chunks" || entryType == "reasoning-chunks" || entryType == "tool-call-chunks"
}

// ParseRun takes the data of a stored entry, which must be valid JSON. It reports
// false if that is no run.
func ParseRun(entryType string, data []byte) (Run, bool) {
	run := Run{text: string(data)}
	gaps, texts := run.lists(entryType)
	run.count = countAll(texts, gjson.String)
	return run, run.count > 0 && countAll(gaps, gjson.Number) == run.count-1
}

// countAll returns the length of a list, or -1 unless all in it are of one kind.
func countAll(list gjson.Result, kind gjson.Type) (count int) {
	if !list.IsArray() {
		return -1
	}
	list.ForEach(func(_, item gjson.Result) bool {
		if count++; item.Type != kind {
			count = -1
		}
		return count > 0
	})
	return count
}

// lists returns the milliseconds from each delta to the next, and their texts.
func (r Run) lists(entryType string) (gaps, texts gjson.Result) {
	name := "texts"
	if entryType == "tool-call-chunks" {
		name = "args"
	}
	return gjson.Get(r.text, "dt"), gjson.Get(r.text, name)
}

// String returns the run as it is stored, in JSON.
func (r Run) String() string { return r.text }

// Next returns the number of the event that follows an entry.
func (e *Event) Next() int {
	if run, ok := e.Data.(Run); ok {
		return e.Seq + run.count
	}
	return e.Seq + 1
}

// Pack returns entries with runs in place of their deltas.
func Pack(entries []*Event) (packed []*Event) {
	for len(entries) > 0 {
		n := 1
		for n < min(len(entries), maxRun) && entries[n].continues(entries[0]) {
			n++
		}
		packed, entries = appendPacked(packed, entries[:n]), entries[n:]
	}
	return packed
}

// appendPacked appends deltas of one block as a run, unless they are too few.
func appendPacked(entries, deltas []*Event) []*Event {
	if len(deltas) < minRun {
		return append(entries, deltas...)
	}
	quote := func(out []byte, text string) []byte {
		out, _ = jsontext.AppendQuote(out, text) // it replaces what is not UTF-8
		return out
	}
	first, list := deltas[0], `],"texts":[`
	of := first.delta().of
	out := fmt.Appendf(make([]byte, 0, 64+12*len(deltas)), `{"turn":%d,"step":%d,"index":%d`, of.turn, of.step, of.index)
	if of.chunkType == llm.ChunkToolCallDelta {
		out, list = quote(append(out, `,"id":`...), of.id), `],"args":[`
	}
	if of.name != "" {
		out = quote(append(out, `,"name":`...), of.name)
	}
	out = append(out, `,"dt":[`...)
	for i, e := range deltas[1:] {
		out = append(strconv.AppendInt(out, e.Time-deltas[i].Time, 10), ',')
	}
	out = append(out[:len(out)-1], list...)
	for _, e := range deltas {
		out = append(quote(out, e.delta().text), ',')
	}
	run := Run{string(append(out[:len(out)-1], "]}"...)), len(deltas)}
	return append(entries, &Event{Type: strings.TrimSuffix(of.chunkType, "-delta") + "-chunks", Seq: first.Seq, Time: first.Time, Data: run})
}

// Unpack returns the events that entries stand for.
func Unpack(entries ...*Event) []*Event { return appendUnpacked(nil, entries) }

func appendUnpacked(events, entries []*Event) []*Event {
	if len(entries) > 0 {
		events = slices.Grow(events, max(entries[len(entries)-1].Next()-entries[0].Seq, 0))
	}
	for _, e := range entries {
		if run, ok := e.Data.(Run); ok {
			events = run.appendDeltas(events, e)
		} else {
			events = append(events, e)
		}
	}
	return events
}

func (r Run) appendDeltas(events []*Event, entry *Event) []*Event {
	number := func(name string) int { return int(gjson.Get(r.text, name).Int()) }
	of := &strand{
		turn: number("turn"), step: number("step"), index: number("index"),
		chunkType: strings.TrimSuffix(entry.Type, "-chunks") + "-delta",
	}
	if of.chunkType == llm.ChunkToolCallDelta {
		of.id, of.name = gjson.Get(r.text, "id").Str, gjson.Get(r.text, "name").Str
	}
	gaps, texts := r.lists(entry.Type)
	deltas, i := make([]deltaEvent, r.count), 0
	texts.ForEach(func(_, text gjson.Result) bool {
		events = append(events, deltas[i].set(entry.Seq+i, entry.Time, delta{of, text.Str}))
		i++
		return true
	})
	i = 0
	gaps.ForEach(func(_, gap gjson.Result) bool {
		deltas[i+1].event.Time = deltas[i].event.Time + gap.Int()
		i++
		return true
	})
	return events
}
