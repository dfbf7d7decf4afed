package markdown

import (
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/tui/paint"
)

const document = "# Title\n\nSome *text*, `code` and [a link](https://example.com) &amp; $x^2$.\n\n" +
	"1. one\n   - nested\n\n2. two\n\n   more\n\n10. three\n\n> quoted\n\n- [x] done\n- [ ] open\n\n" +
	"```go\nfunc f() {}\n\n\n// a comment that is much too long for one line\n```\n\n" +
	"| Name | Size |\n|---|--:|\n| 字 | 1 |\n| short |\n\n    indented\n\n<b>tag</b>\n\nLast\n====\n\n---\n"

func plain(text string, width int) string {
	var out strings.Builder
	for _, line := range Render(paint.NewTheme(true), text, width) {
		out.WriteString(strings.TrimRight(ansi.Strip(line), " ") + "\n")
	}
	return out.String()
}

func TestRender(t *testing.T) {
	assert.Equal(t, `Title

Some text, code and a link (https://
example.com) & $x^2$.

1. one

   • nested

2. two

   more

3. three

▎ quoted

✓ done
○ open

│ func f() {}
│
│
│ // a comment that is much too long for
│ ↪  one line

Name  │ Size
──────┼─────
字    │    1
short │

│ indented

<b>tag</b>

Last

────────────────────────────────────────
`, plain(document, 40))
}

func TestATableWrapsAndThenBecomesRecords(t *testing.T) {
	const table = "| Key | Meaning |\n|---|---|\n| first one | a meaning of some length |"
	assert.Equal(t, "Key       │ Meaning\n──────────┼────────────────\nfirst one │ a meaning of\n          │ some length\n", plain(table, 27))
	assert.Equal(t, "Key: first one\nMeaning: a meaning\n  of some length\n", plain(table, 20))
}

func TestEveryWidthIsKept(t *testing.T) {
	deep := strings.Repeat("> - ", 40) + "deep"
	for width := 8; width < 60; width++ {
		for _, line := range Render(paint.NewTheme(true), document+deep, width) {
			require.LessOrEqual(t, paint.Width(line), width, line)
		}
	}
}

func TestAStreamLooksLikeTheWholeAtEveryPoint(t *testing.T) {
	theme := paint.NewTheme(true)
	var stream Stream
	for end := range document {
		require.Equal(t, Render(theme, document[:end], 40), stream.Render(theme, document[:end], 40), document[:end])
	}
	assert.Greater(t, stream.settled, len(document)/2)
}

func TestHighlight(t *testing.T) {
	theme := paint.NewTheme(true)
	styled := func(language, code string, style paint.Style) (texts []string) {
		var whole strings.Builder
		for _, span := range Highlight(theme, language, code) {
			if whole.WriteString(span.Text); span.Style == style {
				texts = append(texts, span.Text)
			}
		}
		require.Equal(t, code, whole.String())
		return texts
	}
	assert.Equal(t, []string{"if", "return"}, styled("go", `if iffy { return "for" } // else`, theme.Keyword))
	assert.Equal(t, []string{`"a\"b"`, "'''c\nd'''"}, styled("py", `x = "a\"b" + '''c`+"\nd''' # 'e'", theme.Literal))
	assert.Equal(t, []string{"# note"}, styled("sh", "echo $# a#b # note", theme.Muted))
	assert.Equal(t, []string{"SELECT"}, styled("SQL", "SELECT 1", theme.Keyword))
	assert.Empty(t, styled("unknown", "if 1", theme.Keyword))
}

func BenchmarkStreamOfOneLongBlock(b *testing.B) {
	theme, code := paint.NewTheme(true), "```go\n"+strings.Repeat("\tif err := run(ctx, \"name\", 42); err != nil { // why\n", 1000)
	for b.Loop() {
		new(Stream).Render(theme, code, 100)
	}
}

func FuzzRender(f *testing.F) {
	f.Add(document, uint8(20))
	f.Add("[a](&#27;[2J) &#x9b; `\x1b]52;c;eA==\a`\n\n```sh\n'\\", uint8(0))
	theme, ours := paint.NewTheme(true), regexp.MustCompile(`\x1b\[[0-9;]*m`)
	f.Fuzz(func(t *testing.T, text string, width uint8) {
		var stream Stream
		stream.Render(theme, text[:len(text)/2], int(width))
		for _, line := range append(Render(theme, text, int(width)), stream.Render(theme, text, int(width))...) {
			require.False(t, strings.ContainsFunc(ours.ReplaceAllString(line, ""), unicode.IsControl), "%q", line)
		}
	})
}

func FuzzHighlight(f *testing.F) {
	f.Add("go", "/* a */ f(\"b\\\"\", 1) // c\n`d")
	f.Add("sql", "SELECT 'İ' -- x")
	theme := paint.NewTheme(true)
	f.Fuzz(func(t *testing.T, language, code string) {
		var joined strings.Builder
		for _, span := range Highlight(theme, language, code) {
			joined.WriteString(span.Text)
		}
		require.Equal(t, code, joined.String())
	})
}
