package interop

import (
	"reflect"

	"github.com/dop251/goja"

	"dsh.local/runtime/js/engine"
)

// View returns the memory of a Buffer, typed array, DataView or ArrayBuffer. JS
// still has that memory, so clone it before it leaves the turn.
func View(e *engine.Engine, v goja.Value) (data []byte, ok bool) {
	object, ok := v.(*goja.Object)
	if !ok {
		return nil, false
	}
	if object.ExportType() == reflect.TypeFor[[]byte]() { // as a Buffer is, and without reflection
		data, ok = object.Export().([]byte)
		return data, ok
	}
	if object.ExportType() != reflect.TypeFor[goja.ArrayBuffer]() {
		buffer, ok := object.Get("buffer").(*goja.Object)
		if !ok || buffer.ExportType() != reflect.TypeFor[goja.ArrayBuffer]() {
			return nil, false
		}
	}
	return data, e.VM.ExportTo(v, &data) == nil
}

// Bytes returns the argument called name: a [View], or a string in encoding,
// which may be nil or undefined for UTF-8.
func Bytes(e *engine.Engine, name string, v, encoding goja.Value) []byte {
	if text, ok := v.(goja.String); ok {
		return EncodingOf(e, encoding).Bytes(text)
	}
	data, ok := View(e, v)
	if !ok {
		panic(InvalidType(e, name, "of type string or an instance of Buffer, TypedArray, or DataView", v))
	}
	return data
}

// Buffer returns a Buffer that takes over data.
func Buffer(e *engine.Engine, data []byte) *goja.Object {
	return e.Construct(e.Require("internal/bytes"), ArrayBuffer(e, data))
}

// ArrayBuffer returns an ArrayBuffer that takes over data.
func ArrayBuffer(e *engine.Engine, data []byte) goja.Value {
	if data == nil {
		data = []byte{}
	}
	return e.VM.ToValue(e.VM.NewArrayBuffer(data))
}
