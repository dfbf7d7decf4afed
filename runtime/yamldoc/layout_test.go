package yamldoc

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/runtime/textfile"
)

const saved = `---
# Mine.

model:
    name: old
    effort:   high      # for now

paint:
    colours: [ red,  green ]

    sizes:
    - 1
    - 2
`

func TestAWriteChangesOnlyItsOwnLines(t *testing.T) {
	for _, end := range []string{"\n", "\r\n"} {
		old := []byte(strings.ReplaceAll(saved, "\n", end))
		document, data, err := parse(old)
		require.NoError(t, err)
		data["model"] = map[string]any{"name": "new", "effort": "high", "added": true}
		text, err := render(old, document, data)
		require.NoError(t, err)
		want := strings.NewReplacer("old", "new", "now\n", "now\n    added: true\n").Replace(saved)
		assert.Equal(t, strings.ReplaceAll(want, "\n", end), string(text))
	}
}

func FuzzAWriteReadsBack(f *testing.F) {
	f.Add(saved, "two\n\nlines")
	f.Add("a: &x\n  b: |\n    text\n\nc: *x\n", "")
	f.Fuzz(func(t *testing.T, old, value string) {
		text, _ := textfile.ReadFrom(strings.NewReader(old), "", textfile.Limit)
		document, data, err := parse(text)
		if err != nil || data == nil {
			return
		}
		data["added"] = map[string]any{"value": strings.ToValidUTF8(value, "")}
		if text, err := render(text, document, data); err == nil {
			_, again, err := parse(text)
			require.NoError(t, err)
			assert.Equal(t, data, again)
		}
	})
}
