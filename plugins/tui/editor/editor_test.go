package editor

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/tui/paint"
)

func TestKeys(t *testing.T) {
	for _, c := range []struct{ before, keys, after string }{
		{"a👩‍👩‍👧|b", "backspace", "a|b"},
		{"e\u0301|", "left", "|e\u0301"},
		{"one two-three|", "ctrl+w", "one |"},
		{"one two-three|", "alt+backspace", "one two-|"},
		{"one |two\nthree", "ctrl+k ctrl+a ctrl+y", "two|one \nthree"},
		{"one\n|two", "ctrl+u", "one|two"},
		{"你好吗\nabcd|", "up", "你好|吗\nabcd"},
		{"a long li|ne\nb", "down", "a long line\nb|"},
		{"this wraps after a word|", "up", "this| wraps after a word"},
		{"a|b", "alt+enter", "a\n|b"},
	} {
		var e Editor
		e.text, e.at = strings.Replace(c.before, "|", "", 1), strings.Index(c.before, "|")
		e.View(20, 5)
		for key := range strings.FieldsSeq(c.keys) {
			require.True(t, e.Press(key), key)
		}
		assert.Equal(t, c.after, e.Before()+"|"+e.after(), c.keys)
	}
}

func TestTheCursorIsAlwaysInView(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	texts := []string{"a", "word ", "\n", "字", "\t", "👍🏽", "\x1b", "averyveryverylongword"}
	keys := []string{"left", "right", "up", "down", "home", "end", "backspace", "delete", "alt+b", "ctrl+u"}
	var e Editor
	for range 3000 {
		if random.IntN(2) == 0 {
			e.Insert(texts[random.IntN(len(texts))])
		} else {
			e.Press(keys[random.IntN(len(keys))])
		}
		width, height := 6+random.IntN(20), 1+random.IntN(5)
		lines, x, y := e.View(width, height)
		require.True(t, utf8.ValidString(e.Before()))
		require.LessOrEqual(t, len(lines), height)
		require.Less(t, y, len(lines))
		require.LessOrEqual(t, x, paint.Width(lines[y]))
		for _, line := range lines {
			require.Less(t, paint.Width(line), width)
		}
	}
}

func TestAHugeLineIsLaidOutInPiecesThatJoinUp(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 10 {
		var text strings.Builder
		for text.Len() < 5*block {
			text.WriteString(strings.Repeat([]string{"a", "字", "ab ", "👍"}[random.IntN(4)], random.IntN(block/2)))
			text.WriteString(strings.Repeat("\n", random.IntN(5)/4))
		}
		e := Editor{text: text.String(), width: 80}
		all, _ := e.rows(len(e.text))
		var joined strings.Builder
		for _, r := range all {
			require.True(t, utf8.ValidString(e.text[r.start:r.end]))
			joined.WriteString(e.text[r.start:r.end])
		}
		require.Equal(t, strings.ReplaceAll(e.text, "\n", ""), joined.String())
		for i := 0; i < len(all); i += 1 + random.IntN(30) {
			e.at = all[i].start
			near, at := e.rows(3)
			require.Equal(t, all[i-at:i-at+len(near)], near, "the rows do not depend on where the cursor is")
		}
	}
}

func TestHistoryKeepsTheDraft(t *testing.T) {
	var e Editor
	var h History
	h.Add("new")
	h.Prepend([]string{"old"})
	e.Set("draft")
	var seen []string
	for _, back := range []int{1, 1, 1, -1, -1, -1} {
		h.Step(&e, back)
		seen = append(seen, e.Text())
	}
	assert.Equal(t, []string{"new", "old", "old", "new", "draft", "draft"}, seen)
}

func TestTheHistoryFileIsPerFolderAndBounded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state", "history")
	ours, theirs := HistoryFile{path, "/a"}, HistoryFile{path, "/b"}
	require.NoError(t, ours.Append("dropped"))
	for range 30 {
		require.NoError(t, theirs.Append(strings.Repeat("x", 50_000)))
	}
	require.NoError(t, ours.Append("two\nlines"))
	entries, err := ours.Load()
	require.NoError(t, err)
	assert.Equal(t, []string{"two\nlines"}, entries)
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Less(t, info.Size(), int64(maxHistory))
}

func BenchmarkAKeyAfterAPasteOfTenMegabytes(b *testing.B) {
	for name, piece := range map[string]string{"lines": "a line of a log\n", "one line": `{"minified":123}`} {
		b.Run(name, func(b *testing.B) {
			var e Editor
			e.Insert(strings.Repeat(piece, 10<<20/len(piece)))
			for b.Loop() {
				e.Insert("x")
				e.Press("backspace")
				e.View(100, 10)
			}
		})
	}
}
