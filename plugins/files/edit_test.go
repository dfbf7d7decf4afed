package files

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// An edit does to the text what a plain replacement would, whatever the line
// ends, and every byte before the first match and after the last stays.
func FuzzEdit(f *testing.F) {
	f.Add("a\r\nb\nc\r\n", "b\nc", "b\nx\nc")
	f.Add("a\nb\r\na\n", "a", "\n")
	f.Add("\r\n\r\n", "\n", "")
	f.Fuzz(func(t *testing.T, stored, old, replacement string) {
		if strings.Contains(toLF(stored)+toLF(old)+toLF(replacement), "\r") {
			t.Skip("a lone CR can join an LF")
		}
		got, err := Edit{old, replacement, true}.apply(Target{}, stored)
		text := toLF(stored)
		if old = toLF(old); old == "" || !strings.Contains(text, old) {
			require.Error(t, err)
			return
		}
		require.NoError(t, err)
		require.Equal(t, strings.ReplaceAll(text, old, toLF(replacement)), toLF(got))

		lines := strings.SplitAfter(stored, "\n")
		before, _, _ := strings.Cut(text, old)
		first := strings.Count(before, "\n")
		last := strings.Count(text[:strings.LastIndex(text, old)+len(old)], "\n")
		require.True(t, strings.HasPrefix(got, strings.Join(lines[:first], "")))
		require.True(t, strings.HasSuffix(got, strings.Join(lines[last+1:], "")))
		if !strings.Contains(stored, "\r") {
			require.NotContains(t, got, "\r")
		}
	})
}

// The lines shown as changed are whole, and putting one for the other makes the change.
func FuzzChangedLines(f *testing.F) {
	f.Add("1\n2\n3\n4\n5\n6\n7\n8\n9\n", "1\n2\n3\n4\nfive\n6\n7\n8\n9\n")
	f.Add("\n\n\n\n\na", "\n\n\n\n\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		oldText, newText := changedLines(before, after)
		for at := range len(before) - len(oldText) + 1 {
			if (at == 0 || before[at-1] == '\n') && strings.HasPrefix(before[at:], oldText) && before[:at]+newText+before[at+len(oldText):] == after {
				return
			}
		}
		t.Fatalf("%q to %q does not make the change", oldText, newText)
	})
}

func TestChangedLinesHaveThreeAround(t *testing.T) {
	oldText, newText := changedLines("1\n2\n3\n4\n5\n6\n7\n8\n9\n", "1\n2\n3\n4\nfive\n6\n7\n8\n9\n")
	require.Equal(t, "2\n3\n4\n5\n6\n7\n8\n", oldText)
	require.Equal(t, "2\n3\n4\nfive\n6\n7\n8\n", newText)
}

func BenchmarkEdit10MB(b *testing.B) {
	stored := strings.Repeat("the quick brown fox jumps over the lazy dog\r\n", 220_000)
	for b.Loop() {
		_, err := Edit{"lazy", "very\nlazy", true}.apply(Target{}, stored)
		require.NoError(b, err)
	}
}
