// Package buffer is bytes and their text: Buffer, Blob, TextEncoder, TextDecoder
// and string_decoder.
package buffer

import (
	"bytes"
	_ "embed" // for the JS
	"math"
	"unicode/utf8"

	"github.com/dop251/goja"

	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/js/node/internal/interop"
)

var (
	//go:embed buffer.js
	bufferJS string
	//go:embed numbers.js
	numbersJS string
	//go:embed blob.js
	blobJS string
	//go:embed text.js
	textJS string
	//go:embed string_decoder.js
	stringDecoderJS string
)

// Area declares the package's modules and globals.
func Area() interop.Area {
	return interop.Area{
		Modules: map[string]engine.Module{
			"node:buffer":             {Source: bufferJS, Native: codecs},
			"node:string_decoder":     {Source: stringDecoderJS, Native: codecs},
			"internal/bytes":          interop.Member("node:buffer", "Bytes"),
			"internal/buffer/numbers": {Source: numbersJS},
			"internal/blob":           {Source: blobJS},
			"internal/text":           {Source: textJS, Native: textCodecs},
		},
		Globals: map[string][]string{
			"node:buffer":   {"Buffer", "atob", "btoa"},
			"internal/blob": {"Blob", "File"},
			"internal/text": {"TextEncoder", "TextDecoder"},
		},
	}
}

// codecs takes offsets, since a view of each range would cost more than the work.
// Its functions have the shape that skips goja's reflection.
func codecs(e *engine.Engine) goja.Value {
	type call = goja.FunctionCall
	fast := func(fn func(call) any) func(call) goja.Value {
		return func(c call) goja.Value { return e.VM.ToValue(fn(c)) }
	}
	view := func(v goja.Value) []byte { return interop.Bytes(e, "buffer", v, nil) }
	return interop.Object(e, map[string]any{
		// The main name of an encoding, or "".
		"encodingName": fast(func(c call) any {
			encoding, _ := interop.ParseEncoding(c.Argument(0).String())
			return string(encoding)
		}),
		// (text, encoding)
		"encode": fast(func(c call) any {
			return interop.ArrayBuffer(e, interop.Bytes(e, "string", c.Argument(0), c.Argument(1)))
		}),
		"byteLength": fast(func(c call) any { return len(interop.Bytes(e, "string", c.Argument(0), c.Argument(1))) }),
		// (bytes, encoding, start, end)
		"decode": fast(func(c call) any {
			return interop.EncodingOf(e, c.Argument(1)).Text(e, between(view(c.Argument(0)), c.Argument(2), c.Argument(3)))
		}),
		// (target, text, encoding, start, end)
		"write": fast(func(c call) any {
			target := between(view(c.Argument(0)), c.Argument(3), c.Argument(4))
			return write(target, interop.Bytes(e, "string", c.Argument(1), c.Argument(2)), interop.EncodingOf(e, c.Argument(2)))
		}),
		// (target, at, source, start, end)
		"copy": fast(func(c call) any {
			return copy(between(view(c.Argument(0)), c.Argument(1), goja.Undefined()), between(view(c.Argument(2)), c.Argument(3), c.Argument(4)))
		}),
		// (bytes, a byte or bytes or text, offset, encoding)
		"indexOf":     fast(func(c call) any { return search(view(c.Argument(0)), needle(e, c), c.Argument(2), false) }),
		"lastIndexOf": fast(func(c call) any { return search(view(c.Argument(0)), needle(e, c), c.Argument(2), true) }),
		"compare":     fast(func(c call) any { return bytes.Compare(view(c.Argument(0)), view(c.Argument(1))) }),

		"fill": func(target, pattern goja.Value) {
			data := view(target)
			for n := copy(data, view(pattern)); 0 < n && n < len(data); {
				n += copy(data[n:], data[:n])
			}
		},
		"isUtf8": func(data goja.Value) bool { return utf8.Valid(view(data)) },
		"isAscii": func(data goja.Value) bool {
			return !bytes.ContainsFunc(view(data), func(r rune) bool { return r >= utf8.RuneSelf })
		},
	})
}

// between brings both ends within data. Without an end, it runs to the last byte.
func between(data []byte, start, end goja.Value) []byte {
	if !goja.IsUndefined(end) {
		data = data[:max(0, min(end.ToInteger(), int64(len(data))))]
	}
	return data[max(0, min(start.ToInteger(), int64(len(data)))):]
}

func needle(e *engine.Engine, c goja.FunctionCall) []byte {
	if goja.IsNumber(c.Argument(1)) {
		return []byte{byte(c.Argument(1).ToInteger())}
	}
	return interop.Bytes(e, "value", c.Argument(1), c.Argument(3))
}

// search takes a negative offset from the end, and one that is no number as all of data.
func search(data, part []byte, offset goja.Value, backwards bool) int {
	size, from := int64(len(data)), offset.ToInteger()
	if from < 0 {
		from += size
	} else if backwards && math.IsNaN(offset.ToFloat()) {
		from = size
	}
	if backwards && from < 0 && len(part) > 0 {
		return -1
	}
	if from = max(0, min(from, size)); backwards {
		return bytes.LastIndex(data[:min(from+int64(len(part)), size)], part)
	}
	if at := bytes.Index(data[from:], part); at >= 0 {
		return int(from) + at
	}
	return -1
}

// write copies as many whole characters as fit.
func write(target, text []byte, encoding interop.Encoding) int {
	n := min(len(target), len(text))
	if encoding == interop.UTF16 {
		n -= n % 2
	}
	for encoding == interop.UTF8 && n < len(text) && !utf8.RuneStart(text[n]) {
		n--
	}
	return copy(target, text[:n])
}
