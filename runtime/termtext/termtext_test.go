package termtext_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/runtime/termtext"
)

func TestEscapesAreSpelledOut(t *testing.T) {
	assert.Equal(t, "γάμμα\n\tok", termtext.Safe("γάμμα\r\n\tok"))
	assert.Equal(t, `\x1b]0;title\a \u009b2J \r \u202e`, termtext.Safe("\x1b]0;title\a \u009b2J \r \u202e"))
	assert.Equal(t, "\ufffd2J", termtext.Safe("\x9b2J"))
	assert.Equal(t, `one\ndsh: two`, termtext.Line("one\ndsh: two\n"))
	assert.Equal(t, "γάμ…", termtext.Clip("γάμμα", 4))
}

// No control character is left in text or in JSON, and the JSON means what it did.
func FuzzNothingActs(f *testing.F) {
	f.Add("\x1b[2J\u009b\r\n\u202e\xff\x7f")
	acts := func(r rune) bool { return unicode.IsControl(r) && r != '\t' || r == '\u202e' }
	f.Fuzz(func(t *testing.T, text string) {
		line := termtext.Line(text)
		assert.True(t, utf8.ValidString(line))
		assert.False(t, strings.ContainsFunc(line, acts))

		plain, err := json.Marshal(text)
		require.NoError(t, err)
		var safe strings.Builder
		_, err = termtext.JSON(&safe).Write(plain)
		require.NoError(t, err)
		assert.False(t, strings.ContainsFunc(safe.String(), acts))
		assert.JSONEq(t, string(plain), safe.String())
	})
}
