package chat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"dsh.local/plugins/llm"
)

const noSlot = -1

// callDelta is a piece of a tool call. Gateways leave out, blank or repeat any
// of its fields.
type callDelta struct {
	slot                int
	id, name, arguments string
	extra               string // JSON
}

func readCall(call gjson.Result) callDelta {
	function := call.Get("function")
	delta := callDelta{slot: noSlot, id: call.Get("id").Str, name: function.Get("name").Str}
	if index := call.Get("index"); index.Type != gjson.Null {
		delta.slot = int(index.Int())
	}
	delta.arguments = function.Get("arguments").String() // some send an object in place of its JSON
	if extra := call.Get("extra_content"); extra.IsObject() {
		delta.extra = extra.Raw
	}
	return delta
}

// call adds a delta to its call. The first id and name that are not empty hold.
func (d *decoder) call(delta callDelta) {
	b, blank := d.continued(delta), delta.id == "" && delta.name == "" && delta.arguments == ""
	if blank && (b == nil || delta.extra == "") {
		return
	}
	if b == nil {
		b = d.open(llm.BlockToolCall)
		b.slot, d.calls = delta.slot, append(d.calls, b)
	}
	if delta.extra != "" {
		d.state.keepExtra(slices.Index(d.calls, b), delta.extra)
	}
	b.id, b.name = cmp.Or(b.id, delta.id), cmp.Or(b.name, delta.name)
	b.content.WriteString(delta.arguments)
	d.size += len(delta.id) + len(delta.name) + len(delta.arguments) + len(delta.extra)
	d.emit(llm.Chunk{Type: llm.ChunkToolCallDelta, Index: b.index, ID: b.callID(), Name: b.name, ArgumentsDelta: delta.arguments})
}

// continued returns the call that delta belongs to, or nil if it starts one.
func (d *decoder) continued(delta callDelta) *block {
	var latest *block
	for _, b := range slices.Backward(d.calls) {
		if delta.slot != noSlot && b.slot != noSlot && b.slot != delta.slot {
			continue
		}
		if delta.id != "" && b.id == delta.id {
			return b
		}
		if latest == nil && (delta.slot == noSlot || b.slot == delta.slot) {
			latest = b
		}
	}
	if latest == nil || latest.endedBy(delta) {
		return nil
	}
	return latest
}

// endedBy reports whether delta starts another call, although it has the index
// of b or none. Some servers give every call the index 0.
func (b *block) endedBy(delta callDelta) bool {
	switch {
	case delta.name == "" || b.name == "":
		return false
	case delta.id != "" && (delta.slot == noSlot || delta.name != b.name):
		return true
	}
	opens := strings.HasPrefix(delta.arguments, "{") || delta.id != "" && delta.arguments == ""
	return opens && json.Valid([]byte(b.content.String()))
}

func (b *block) callID() string {
	if b.id == "" && b.invented == "" {
		b.invented = llm.NewCallID()
	}
	return cmp.Or(b.id, b.invented)
}
