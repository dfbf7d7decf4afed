package session

import (
	"encoding/json"
	"fmt"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"dsh.local/runtime/cordis"
)

// Event is one line of a log. It is shared by pointer and never changed.
type Event struct {
	cordis.Constant
	Type string `json:"type"`
	Seq  int    `json:"seq"`
	Time int64  `json:"time"` // in Unix milliseconds
	Data any    `json:"data"` // read it with [Type.Read]
	Surface
	Ignorable bool `json:"ignorable,omitempty"` // a reader that does not know Type may skip it
}

// Surface says how an event changes the history that the model sees.
type Surface struct {
	// SurfaceOp is [OpAppend], or {"op":"replace","start":seq,"end":seq}.
	SurfaceOp       json.RawMessage `json:"surfaceOp,omitempty"`
	SourceEventSeqs []int           `json:"sourceEventSeqs,omitempty"`
}

// OpAppend puts an event's message at the end of the history.
const OpAppend = `"append"`

// Replace returns the surface of an event whose message takes the place of
// nodes, which are neighbours in [Outline.Nodes]. There must be at least one.
func Replace(nodes ...int) Surface {
	op := fmt.Appendf(nil, `{"op":"replace","start":%d,"end":%d}`, nodes[0], nodes[len(nodes)-1])
	return Surface{SurfaceOp: op, SourceEventSeqs: slices.Clone(nodes)}
}

// Replaces reports whether e takes the place of earlier messages.
func (e *Event) Replaces() bool { return e.SurfaceOp != nil && string(e.SurfaceOp) != OpAppend }

// Type is a type of event whose data is a T.
type Type[T any] struct {
	Name    string
	Surface bool // its events are messages of the history
}

// Append adds an event of this type to s.
func (t Type[T]) Append(ctx cordis.Inline, s Session, data T) (*Event, error) {
	var surface Surface
	if t.Surface {
		surface.SurfaceOp = json.RawMessage(OpAppend)
	}
	return s.Append(ctx, t.Name, data, surface)
}

// Read returns the data of e if it is of this type, whether it was appended by
// Go, by another language, or read from disk.
func (t Type[T]) Read(e *Event) (data T, ok bool) {
	if e.Type != t.Name {
		return data, false
	}
	switch held := e.Data.(type) {
	case interface{ Value() T }:
		return held.Value(), true
	case T:
		return held, true
	}
	return decode[T](e.Data)
}

func decode[T any](held any) (T, bool) {
	var data T
	encoded, raw := held.(json.RawMessage)
	if !raw {
		var err error
		if encoded, err = json.Marshal(held); err != nil {
			return data, false
		}
	}
	ok := Unmarshal(encoded, &data) == nil
	return data, ok
}

// Unmarshal is json.Unmarshal at several times its speed, which decides how long
// a large session takes to resume.
func Unmarshal(data []byte, v any) error {
	return jsonv2.Unmarshal(data, v,
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsonv2.MatchCaseInsensitiveNames(true))
}

// Last returns the data of the newest event of this type.
func (t Type[T]) Last(events []*Event) (data T, ok bool) {
	for _, e := range slices.Backward(events) {
		if data, ok := t.Read(e); ok {
			return data, true
		}
	}
	return data, false
}
