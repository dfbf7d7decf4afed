package paint

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWrapBreaksWhereAReaderWould(t *testing.T) {
	assert.Equal(t, []string{"one two", "three", "", "four"}, Plain.Wrap("one two three\n\nfour\n", 7))
	assert.Equal(t, []string{"你好世", "界。再", "见"}, Plain.Wrap("你好世界。再见", 7))
	assert.Equal(t, []string{"你好", "世。"}, Plain.Wrap("你好世。", 6), "a full stop starts no line")
	assert.Equal(t, []string{"abcd", "ef"}, Plain.Wrap("abcdef", 4))
}

func TestCutKeepsSpacesAndMarksContinuations(t *testing.T) {
	assert.Equal(t, []string{"    a ", "> b c"}, Cut(6, "> ", Span{Text: "\ta b c"}))
}

func TestEachLineCarriesItsOwnStyles(t *testing.T) {
	assert.Equal(t, []string{"a \x1b[1mb\x1b[m", "\x1b[1mc\x1b[m"}, Wrap(3, Span{Text: "a "}, Span{Bold, "b c"}))
}

func TestAnyTextFitsAndLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "word", " ", "  ", "\n", "\r\n", "\t", "字", "。", "é", "e\u0301", "👩‍👩‍👧", "\x1b[2J", "\u009b", "\xff", "-"}
	for range 2000 {
		var spans []Span
		var whole strings.Builder
		for range random.IntN(20) {
			span := Span{[]Style{Plain, Bold}[random.IntN(2)], pieces[random.IntN(len(pieces))]}
			spans = append(spans, span)
			whole.WriteString(Clean(span.Text))
		}
		width := 2 + random.IntN(20)
		for _, lines := range [][]string{Wrap(width, spans...), Cut(width, "", spans...)} {
			for _, line := range lines {
				require.LessOrEqual(t, Width(line), width, "%q", spans)
				require.NotContains(t, line, "\x1b[2J")
			}
			shown := ansi.Strip(strings.Join(lines, ""))
			require.Equal(t, strings.Join(strings.Fields(whole.String()), ""), strings.Join(strings.Fields(shown), ""))
		}
	}
}

func TestALineBreakBeforeANegativeNumberIsOne(t *testing.T) {
	assert.Equal(t, []string{"returns", "-1"}, Plain.Wrap("returns\n-1", 40))
}
