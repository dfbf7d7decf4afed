package paint

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/rivo/uniseg"

	"dsh.local/runtime/termtext"
)

// Span is text in one style. The text may come from anyone.
type Span struct {
	Style Style
	Text  string
}

// Clean returns text as it is shown: with controls spelled out, and tabs as spaces.
func Clean(text string) string { return strings.ReplaceAll(termtext.Safe(text), "\t", "    ") }

// Line returns text in this style, on one line.
func (s Style) Line(text string) string { return s.apply(strings.ReplaceAll(Clean(text), "\n", " ")) }

// Wrap returns text in this style, as by [Wrap].
func (s Style) Wrap(text string, width int) []string { return Wrap(width, Span{s, text}) }

// Behind puts a painted line on this background, which it fills to width.
func (s Style) Behind(line string, width int) string {
	return s.apply(strings.ReplaceAll(Pad(line, width), ansi.ResetStyle, ansi.ResetStyle+string(s)))
}

func (s Style) apply(text string) string {
	if s == Plain || text == "" {
		return text
	}
	return string(s) + text + ansi.ResetStyle
}

// Wrap breaks prose into lines where Unicode allows, which in Chinese or Japanese
// is almost anywhere. A word that fits no line is cut.
func Wrap(width int, spans ...Span) []string {
	w := newWriter(width, spans)
	for line := range strings.Lines(w.text) { // the segmenter misses a line break before "-1"
		line, ends := strings.CutSuffix(line, "\n")
		for state := -1; line != ""; {
			var word string
			word, line, _, state = uniseg.FirstLineSegmentInString(line, state)
			if size := Width(strings.TrimRight(word, " ")); w.used > 0 && w.used+size > w.width && size <= w.width {
				w.endLine()
			}
			w.write(word, true)
		}
		if ends {
			w.newline()
		}
	}
	return w.finish()
}

// Cut breaks code into lines at the last column, and keeps every space. A line
// that continues another starts with mark, which counts towards width.
func Cut(width int, mark string, spans ...Span) []string {
	w := newWriter(width, spans)
	w.mark = mark
	for line := range strings.Lines(w.text) {
		line, ends := strings.CutSuffix(line, "\n")
		if w.write(line, false); ends {
			w.newline()
		}
	}
	return w.finish()
}

// writer deals the text of some spans out to lines.
type writer struct {
	width int
	mark  string
	text  string // all of it
	spans []Span // what has yet to be taken

	lines []string
	line  strings.Builder
	style Style // in force at the end of line
	used  int   // columns of line
}

func newWriter(width int, spans []Span) *writer {
	w := &writer{width: max(width, 2), spans: make([]Span, len(spans))}
	var text strings.Builder
	for i, span := range spans {
		w.spans[i] = Span{span.Style, Clean(span.Text)}
		text.WriteString(w.spans[i].Text)
	}
	w.text = text.String()
	return w
}

// write adds the next text, which has no line break.
func (w *writer) write(text string, dropSpaces bool) {
	if size := Width(text); w.used+size <= w.width {
		w.take(len(text), true)
		w.used += size
		return
	}
	for text != "" {
		cluster, size := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
		text = text[len(cluster):]
		if w.used+size > w.width {
			if dropSpaces && cluster == " " {
				w.take(1, false)
				continue
			}
			w.endLine()
			w.line.WriteString(w.mark)
			w.used = Width(w.mark)
		}
		w.take(len(cluster), true)
		w.used += size
	}
}

// take moves past n bytes of the spans.
func (w *writer) take(n int, show bool) {
	for n > 0 {
		span := &w.spans[0]
		size := min(n, len(span.Text))
		if show && size > 0 {
			w.setStyle(span.Style)
			w.line.WriteString(span.Text[:size])
		}
		if n, span.Text = n-size, span.Text[size:]; span.Text == "" {
			w.spans = w.spans[1:]
		}
	}
}

func (w *writer) setStyle(style Style) {
	if style == w.style {
		return
	}
	if w.style != Plain {
		w.line.WriteString(ansi.ResetStyle)
	}
	w.line.WriteString(string(style))
	w.style = style
}

func (w *writer) newline() {
	w.take(1, false)
	w.endLine()
}

func (w *writer) endLine() {
	w.setStyle(Plain)
	w.lines, w.used = append(w.lines, w.line.String()), 0
	w.line.Reset()
}

func (w *writer) finish() []string {
	if w.line.Len() > 0 {
		w.endLine()
	}
	return w.lines
}

// Width returns the columns that a painted line takes.
func Width(line string) int { return ansi.StringWidth(line) }

// Clip shortens a painted line to width.
func Clip(line string, width int) string { return ansi.Truncate(line, max(width, 0), "…") }

// Pad fills a painted line to width.
func Pad(line string, width int) string {
	return line + strings.Repeat(" ", max(width-Width(line), 0))
}

// Hang returns lines with first before the first, and rest before the others.
func Hang(first, rest string, lines []string) []string {
	hung := make([]string, len(lines))
	for i, line := range lines {
		hung[i], first = first+line, rest
	}
	return hung
}
