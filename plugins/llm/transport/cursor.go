package transport

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"dsh.local/plugins/llm"
)

// Cursor reads the JSON of an event in one pass, which takes half as long as
// decoding it. A value of another kind than the one asked for counts as absent,
// since servers differ in what they send. The zero value is ready.
type Cursor struct {
	in      jsontext.Decoder
	buffer  bytes.Buffer
	data    []byte
	options []jsontext.Options
	err     error
}

// Start puts the cursor before the value in data.
func (c *Cursor) Start(data []byte) {
	c.buffer, c.data, c.err = *bytes.NewBuffer(data), data, nil
	if c.options == nil {
		c.options = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	}
	c.in.Reset(&c.buffer, c.options...)
}

// End follows the reading of that value, and fails unless data was JSON.
func (c *Cursor) End() error {
	if c.err != nil || len(bytes.TrimLeft(c.data[c.in.InputOffset():], " \t\r\n")) > 0 {
		return llm.Failf(llm.CodeMalformedResponse, "the server sent an event that is not JSON: %s", Excerpt(string(c.data)))
	}
	return nil
}

// Fields reads an object. It calls read before each value, with a name that is
// valid until the cursor moves, and skips what that leaves unread.
func (c *Cursor) Fields(read func(name []byte)) {
	for more := c.enter('{'); more && !c.leave('}'); {
		name := c.raw()
		if at := c.in.InputOffset(); c.err == nil {
			if read(name[1 : len(name)-1]); c.in.InputOffset() == at {
				c.raw()
			}
		}
	}
}

// First reads a list. It calls read to read the first item, and skips the others.
func (c *Cursor) First(read func()) {
	for more := c.enter('['); more && !c.leave(']'); read = func() { c.raw() } {
		read()
	}
}

// Text reads a string.
func (c *Cursor) Text() string {
	if c.in.PeekKind() != '"' {
		c.raw()
		return ""
	}
	if token := c.token(); c.err == nil {
		return token.String()
	}
	return ""
}

// Is reads a value, and reports whether it is the string word.
func (c *Cursor) Is(word string) bool { return string(bytes.Trim(c.raw(), `"`)) == word }

// Value reads any value, to be queried at leisure.
func (c *Cursor) Value() gjson.Result { return gjson.ParseBytes(c.raw()) }

// enter skips a value that does not start with open.
func (c *Cursor) enter(open jsontext.Kind) bool {
	if c.in.PeekKind() != open {
		c.raw()
		return false
	}
	c.token()
	return true
}

// leave also gives up after an error.
func (c *Cursor) leave(end jsontext.Kind) bool {
	if c.err == nil && c.in.PeekKind() != end {
		return false
	}
	c.token()
	return true
}

func (c *Cursor) token() (token jsontext.Token) {
	if c.err == nil {
		token, c.err = c.in.ReadToken()
	}
	return token
}

func (c *Cursor) raw() (value jsontext.Value) {
	if c.err == nil {
		value, c.err = c.in.ReadValue()
	}
	return value
}
