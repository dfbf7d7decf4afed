package wire

import (
	"reflect"

	"github.com/tidwall/gjson"

	"dsh.local/runtime/shape"
)

// Value is a value whose type only one end knows in advance. It is decoded when
// the receiver says what it wants.
type Value struct {
	local reflect.Value // if it is to be sent

	conn   *Conn // if it was received
	raw    gjson.Result
	pinned bool
}

// ValueOf returns v, seen as a t, for sending.
func ValueOf(v any, t reflect.Type) Value { return Value{local: shape.Declared(v, t)} }

// Pinned returns the value such that it may be decoded many times. What it
// refers to then lasts as long as the connection.
func (v Value) Pinned() Value {
	v.pinned = true
	return v
}

// As decodes a received value. One that is absent gives nil. It implements
// [cordis.Foreign].
func (v Value) As(t reflect.Type) (any, error) {
	if v.raw.Type == gjson.Null {
		return nil, nil
	}
	out := reflect.New(t).Elem()
	if err := (&decoder{Conn: v.conn, pinned: v.pinned}).decode(v.raw, out); err != nil {
		return nil, err
	}
	return out.Interface(), nil
}
