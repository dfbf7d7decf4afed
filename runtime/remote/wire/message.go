package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// maxMessageBytes bounds one message.
const maxMessageBytes = 256 << 20

// message is a line that has arrived. It is a call, a reply, a cancel or a release.
// Its values stay text until their types are known.
type message struct {
	call   uint64 // a number that the caller chose
	ref    uint64
	method string // if ref is a handle
	args   []gjson.Result
	parent uint64 // the receiver's own call, on behalf of which this is made

	reply         uint64
	result, error gjson.Result

	cancel  uint64
	release []gjson.Result // references that are no longer held
}

// readMessage is the one place where what arrives is validated.
func readMessage(r *bufio.Reader) (m message, err error) {
	line, err := r.ReadSlice('\n')
	for parts := [][]byte{}; errors.Is(err, bufio.ErrBufferFull); {
		if parts = append(parts, bytes.Clone(line)); len(parts)*r.Size() > maxMessageBytes {
			return m, fmt.Errorf("a message is over the limit of %d MiB", maxMessageBytes>>20)
		}
		if line, err = r.ReadSlice('\n'); err == nil {
			line = slices.Concat(append(parts, line)...)
		}
	}
	if err != nil {
		return m, err
	}
	if !isValid(line) {
		return m, errors.New("a message is not JSON")
	}
	for key, value := range gjson.ParseBytes(line).ForEach {
		switch key.Str {
		case "call":
			m.call = value.Uint()
		case "ref":
			m.ref = value.Uint()
		case "method":
			m.method = value.Str
		case "args":
			m.args = value.Array()
		case "parent":
			m.parent = value.Uint()
		case "reply":
			m.reply = value.Uint()
		case "result":
			m.result = value
		case "error":
			m.error = value
		case "cancel":
			m.cancel = value.Uint()
		case "release":
			m.release = value.Array()
		}
	}
	return m, nil
}

// isValid also bounds nesting, at 10,000, and so the recursion of all that reads the text.
func isValid(text jsontext.Value) bool {
	return text.IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// begin starts a message whose first member has a number.
func (c *Conn) begin(key string, n uint64) *encoder {
	e := &encoder{Conn: c, out: append(make([]byte, 0, 256), '{')}
	e.number(key, n)
	return e
}

// key starts a member of the object that is open.
func (e *encoder) key(name string) {
	e.comma()
	e.text(name)
	e.out = append(e.out, ':')
}

func (e *encoder) comma() {
	if last := e.out[len(e.out)-1]; last != '{' && last != '[' {
		e.out = append(e.out, ',')
	}
}

func (e *encoder) text(s string) {
	e.out, _ = jsontext.AppendQuote(e.out, s) // it mends invalid UTF-8, as encoding/json does
}

// number and label write a member, unless it is empty.
func (e *encoder) number(key string, n uint64) {
	if n != 0 {
		e.key(key)
		e.out = strconv.AppendUint(e.out, n, 10)
	}
}

func (e *encoder) label(key, s string) {
	if s != "" {
		e.key(key)
		e.text(s)
	}
}

// send ends the message and writes it. One that the other end would refuse fails
// here, where that costs one call and not the connection.
func (e *encoder) send() error {
	e.out = append(e.out, "}\n"...)
	line := e.out
	if len(line) > maxMessageBytes {
		return fmt.Errorf("a value of %d MiB is over the limit of %d MiB for one call", len(line)>>20, maxMessageBytes>>20)
	}
	if len(line) > 20_000 && !isValid(line) { // a shorter one cannot nest so deep
		return errors.New("a value is nested more than 10,000 deep")
	}
	e.writing.Lock()
	defer e.writing.Unlock()
	_, _ = e.stream.Write(line) // a broken stream also ends Run, which leads to the real reason
	return nil
}
