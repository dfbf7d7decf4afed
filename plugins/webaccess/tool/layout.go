package tool

import (
	"slices"
	"strconv"
	"strings"
)

const (
	maxNesting = 12 // bounds what is written before each line
	maxColumns = 64 // that a merged cell can cover
)

// layout writes Markdown. Breaks, spaces and marks are only owed until text
// follows them, so an empty element leaves nothing behind.
type layout struct {
	out    strings.Builder
	boxes  []box  // outermost first
	spans  []span // at most one of each kind
	breaks int    // line ends
	space  bool
	bullet string // of an item that has no text yet
	hashes string // of such a heading
	cells  int    // that have begun since the last text
	inRow  bool   // the line is a row that has text
	grid   grid
}

// grid follows merged cells, so that those after one stay under their headings.
type grid struct {
	row, column int
	freeFrom    [maxColumns]int // the first row in which no earlier cell covers a column
}

// box is a list or a quotation.
type box struct {
	name   string
	indent string
	number int // of the next item
}

// span is inline markup. It ends with its line, even if its element does not.
type span struct {
	opening, closing string
	written          bool
}

func (l *layout) words(text string) {
	isSpace := func(r rune) bool { return r <= ' ' }
	l.space = l.space || text != "" && isSpace(rune(text[0]))
	wrote := false
	for word := range strings.FieldsFuncSeq(text, isSpace) {
		l.space = l.space || wrote
		l.write(word)
		wrote = true
	}
	l.space = l.space || wrote && isSpace(rune(text[len(text)-1]))
}

// verbatim writes lines as a paragraph of their own.
func (l *layout) verbatim(text string) {
	l.paragraph()
	l.spans = nil
	for line := range strings.SplitSeq(text, "\n") {
		if l.out.Len() > maxMarkdown {
			break
		}
		l.write(line)
		l.breaks = 1
	}
	l.breaks = 2
}

// write pays what is owed, and then writes text.
func (l *layout) write(text string) {
	switch {
	case l.breaks > 0 || l.out.Len() == 0:
		l.startLine()
	case l.space || l.cells > 0:
		l.out.WriteByte(' ')
	}
	l.inRow = l.inRow || l.cells > 0
	l.out.WriteString(strings.Repeat("| ", l.cells) + l.hashes)
	for i := range l.spans {
		if s := &l.spans[i]; !s.written {
			l.out.WriteString(s.opening)
			s.written = true
		}
	}
	l.out.WriteString(text)
	l.breaks, l.space, l.bullet, l.hashes, l.cells = 0, false, "", "", 0
}

func (l *layout) startLine() {
	if l.out.Len() > 0 {
		l.out.WriteString(strings.Repeat("\n", l.breaks))
	}
	bulleted := l.list()
	for i := range l.boxes {
		if b := &l.boxes[i]; b == bulleted && l.bullet != "" {
			l.out.WriteString(l.bullet)
		} else {
			l.out.WriteString(b.indent)
		}
	}
}

// endLine owes that many line ends, and closes the spans that have begun.
func (l *layout) endLine(breaks int) {
	if first := slices.IndexFunc(l.spans, func(s span) bool { return s.written }); first >= 0 {
		l.closeSpan(l.spans[first].opening)
	}
	l.breaks = max(l.breaks, breaks)
}

func (l *layout) newLine() { l.endLine(min(l.breaks+1, 2)) }

// paragraph starts one, unless it is the first thing in an item, a heading or a cell.
func (l *layout) paragraph() {
	if l.bullet == "" && l.hashes == "" && l.cells == 0 {
		l.endLine(2)
	}
}

// endBlock ends a paragraph. If it was a heading or a table, what that owed is dropped.
func (l *layout) endBlock(marked bool) {
	if marked {
		l.hashes, l.cells, l.inRow = "", 0, false
	}
	l.paragraph()
}

func (l *layout) heading(level int) {
	l.paragraph()
	l.hashes = strings.Repeat("#", level) + " "
}

func (l *layout) row() {
	if l.inRow {
		l.breaks = 0
	}
	l.endLine(1)
	l.cells, l.inRow = 0, false
	l.grid.row, l.grid.column = l.grid.row+1, 0
}

func (l *layout) cell(columns, rows int) {
	if l.endLine(0); l.inRow {
		l.breaks = 0
	}
	g := &l.grid
	for ; g.column < maxColumns && g.freeFrom[g.column] > g.row; g.column++ {
		l.cells++
	}
	for i := g.column; i < min(g.column+columns, maxColumns); i++ {
		g.freeFrom[i] = g.row + rows
	}
	g.column++
	l.cells++
}

// list returns the innermost list, or nil.
func (l *layout) list() *box {
	for i, b := range slices.Backward(l.boxes) {
		if b.name != "blockquote" {
			return &l.boxes[i]
		}
	}
	return nil
}

func (l *layout) enter(name string, start int) {
	b := box{name: name, number: start}
	if name == "blockquote" {
		b.indent = "> "
	}
	if name == "blockquote" || l.list() == nil {
		l.paragraph()
	}
	if len(l.boxes) < maxNesting {
		l.boxes = append(l.boxes, b)
	}
}

func (l *layout) leave(name string) {
	for i, b := range slices.Backward(l.boxes) {
		if b.name == name {
			l.boxes = l.boxes[:i]
			break
		}
	}
	if l.bullet = ""; l.list() == nil {
		l.paragraph()
	} else {
		l.endLine(1)
	}
}

func (l *layout) item() {
	if l.cells > 0 { // the bars come before the bullet
		l.write("")
	}
	l.endLine(1)
	list := l.list()
	if list == nil {
		return
	}
	if l.bullet = "- "; list.name == "ol" {
		l.bullet = strconv.Itoa(list.number) + ". "
	}
	list.number++
	list.indent = strings.Repeat(" ", len(l.bullet))
}

func (l *layout) openSpan(opening, closing string) {
	l.closeSpan(opening)
	l.spans = append(l.spans, span{opening: opening, closing: closing})
}

// closeSpan ends a span, and those inside it.
func (l *layout) closeSpan(opening string) {
	i := slices.IndexFunc(l.spans, func(s span) bool { return s.opening == opening })
	if i < 0 {
		return
	}
	for _, s := range slices.Backward(l.spans[i:]) {
		if s.written {
			l.out.WriteString(s.closing)
		}
	}
	l.spans = l.spans[:i]
}
