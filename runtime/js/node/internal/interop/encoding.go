package interop

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"reflect"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dop251/goja"
	"golang.org/x/text/encoding/unicode"

	"dsh.local/runtime/js/engine"
)

// Encoding is one of Node's ways to write bytes as a string.
type Encoding string

// The encodings, by their main names.
const (
	UTF8      Encoding = "utf8"
	UTF16     Encoding = "utf16le"
	Latin1    Encoding = "latin1"
	ASCII     Encoding = "ascii"
	Hex       Encoding = "hex"
	Base64    Encoding = "base64"
	Base64URL Encoding = "base64url"
)

// ParseEncoding accepts every name that Node does.
func ParseEncoding(name string) (Encoding, bool) {
	switch encoding := Encoding(strings.ToLower(name)); encoding {
	case UTF8, UTF16, Latin1, ASCII, Hex, Base64, Base64URL:
		return encoding, true
	case "utf-8":
		return UTF8, true
	case "utf-16le", "ucs2", "ucs-2":
		return UTF16, true
	case "binary":
		return Latin1, true
	}
	return "", false
}

// EncodingOf returns the encoding that v names; nothing means UTF-8.
func EncodingOf(e *engine.Engine, v goja.Value) Encoding {
	if engine.IsNullish(v) || v.String() == "" {
		return UTF8
	}
	encoding, ok := ParseEncoding(v.String())
	if !ok {
		panic(Error(e, "TypeError", "ERR_UNKNOWN_ENCODING", "Unknown encoding: %s", v))
	}
	return encoding
}

// Bytes returns the bytes that text stands for. As in Node, it never fails.
func (encoding Encoding) Bytes(text goja.String) []byte {
	switch encoding {
	case Latin1, ASCII:
		data := make([]byte, text.Length())
		for i := range data {
			data[i] = byte(text.CharAt(i))
		}
		return data
	case UTF16:
		data := make([]byte, 0, 2*text.Length())
		for i := range text.Length() {
			data = binary.LittleEndian.AppendUint16(data, text.CharAt(i))
		}
		return data
	case Hex:
		data, _ := hex.DecodeString(text.String()) // what precedes the first fault
		return data
	case Base64, Base64URL:
		digits, _, _ := strings.Cut(text.String(), "=")
		if data, err := base64.RawStdEncoding.DecodeString(digits); err == nil {
			return data
		}
		digits = strings.Map(base64Digit, digits)
		if len(digits)%4 == 1 {
			digits = digits[:len(digits)-1]
		}
		data, _ := base64.RawStdEncoding.DecodeString(digits) // only whole bytes of digits are left
		return data
	default:
		return toUTF8(text)
	}
}

// toUTF8 is quicker than String for text that goja keeps as a slice of UTF-16, which
// String would first expand to runes.
func toUTF8(text goja.String) []byte {
	if reflect.TypeOf(text).Kind() != reflect.Slice {
		return []byte(text.String())
	}
	length := text.Length()
	data := make([]byte, 0, length+length/2)
	for i := 0; i < length; i++ {
		r := rune(text.CharAt(i))
		if utf16.IsSurrogate(r) && i+1 < length {
			if pair := utf16.DecodeRune(r, rune(text.CharAt(i+1))); pair != utf8.RuneError {
				r, i = pair, i+1
			}
		}
		data = utf8.AppendRune(data, r)
	}
	return data
}

// base64Digit maps both alphabets to the standard one, and drops anything else.
func base64Digit(r rune) rune {
	switch {
	case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9', r == '+', r == '/':
		return r
	case r == '-':
		return '+'
	case r == '_':
		return '/'
	}
	return -1
}

// Text returns data as a JS string.
func (encoding Encoding) Text(e *engine.Engine, data []byte) goja.Value {
	switch encoding {
	case Latin1, ASCII:
		units := make([]uint16, len(data))
		for i, b := range data {
			if encoding == ASCII {
				b &= 0x7f
			}
			units[i] = uint16(b)
		}
		return goja.StringFromUTF16(units)
	case UTF16:
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = binary.LittleEndian.Uint16(data[2*i:])
		}
		return goja.StringFromUTF16(units)
	case Hex:
		return e.VM.ToValue(hex.EncodeToString(data))
	case Base64:
		return e.VM.ToValue(base64.StdEncoding.EncodeToString(data))
	case Base64URL:
		return e.VM.ToValue(base64.RawURLEncoding.EncodeToString(data))
	default:
		if !utf8.Valid(data) {
			data, _ = unicode.UTF8.NewDecoder().Bytes(data) // replaces faults as browsers do, and cannot fail
		}
		return e.VM.ToValue(string(data))
	}
}
