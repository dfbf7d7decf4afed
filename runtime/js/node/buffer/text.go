package buffer

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/js/node/internal/interop"
)

func textCodecs(e *engine.Engine) goja.Value {
	native := codecs(e).(*goja.Object)
	// decoder(label, fatal) returns [name, decode(bytes, last)].
	engine.Set(native, "decoder", e.VM.ToValue(func(label string, fatal bool) *goja.Object {
		charset, _ := htmlindex.Get(label)
		name, err := htmlindex.Name(charset)
		if err != nil || name == "replacement" {
			panic(interop.Error(e, "RangeError", "ERR_ENCODING_NOT_SUPPORTED", "The %q encoding is not supported", label))
		}
		d := &decoder{charset: charset.NewDecoder(), isUTF8: name == "utf-8"}
		if fatal && d.isUTF8 {
			d.charset = encoding.UTF8Validator
		}
		// Other decoders only mark a fault, with a character that Unicode's own encodings can also hold.
		marksFault := fatal && !strings.HasPrefix(name, "utf-")
		return e.VM.NewArray(name, func(call goja.FunctionCall) goja.Value {
			input, last := call.Argument(0), call.Argument(1).ToBoolean()
			data, ok := interop.View(e, input)
			if !ok {
				panic(interop.InvalidType(e, "input", "an instance of ArrayBuffer or ArrayBufferView", input))
			}
			text, err := d.decode(data, last)
			if err != nil || marksFault && bytes.ContainsRune(text, utf8.RuneError) {
				panic(interop.Error(e, "TypeError", "ERR_ENCODING_INVALID_ENCODED_DATA", "The encoded data was not valid for encoding %s", name))
			}
			return e.VM.ToValue(string(text))
		})
	}))
	return native
}

// decoder turns a stream of chunks into UTF-8.
type decoder struct {
	charset transform.Transformer
	isUTF8  bool
	partial []byte // the start of a character that the last chunk cut short
}

func (d *decoder) decode(chunk []byte, last bool) ([]byte, error) {
	if len(d.partial) > 0 {
		chunk, d.partial = append(d.partial, chunk...), nil
	}
	if d.isUTF8 && utf8.Valid(chunk) {
		return chunk, nil
	}
	var text []byte
	for {
		text = slices.Grow(text, len(chunk)+2*utf8.UTFMax)
		written, read, err := d.charset.Transform(text[len(text):cap(text)], chunk, last)
		text, chunk = text[:len(text)+written], chunk[read:]
		switch {
		case errors.Is(err, transform.ErrShortDst):
			continue
		case errors.Is(err, transform.ErrShortSrc) && !last:
			d.partial = bytes.Clone(chunk)
			return text, nil
		case last || err != nil:
			d.charset.Reset()
		}
		return text, err
	}
}
