package editor

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"dsh.local/plugins/tui/paint"
)

// row is the bytes of the text that share a line of the screen.
type row struct{ start, end int }

// View returns at most height lines, and where the cursor is in them.
func (e *Editor) View(width, height int) (lines []string, x, y int) {
	e.width = width
	text := e.Text()
	rows, at := e.rows(height)
	// The cursor keeps its line on the screen while that leaves none blank.
	top := min(max(at-min(e.row, height-1), 0), max(len(rows)-height, 0))
	for _, r := range rows[top:min(top+height, len(rows))] {
		lines = append(lines, paint.Clean(text[r.start:r.end]))
	}
	e.row = at - top
	return lines, paint.Width(paint.Clean(e.text[rows[at].start:e.at])), e.row
}

// climb moves the cursor a row up or down, if there is one.
func (e *Editor) climb(step int) bool {
	rows, at := e.rows(1)
	if at+step < 0 || at+step >= len(rows) {
		return false
	}
	text, target := e.Text(), rows[at+step]
	to := target.start
	for column := paint.Width(paint.Clean(e.text[rows[at].start:e.at])); to < target.end; {
		size, width := cluster(text[to:target.end])
		wraps := to+size == target.end && target.end < len(text) && text[target.end] != '\n'
		if column -= width; column < 0 || wraps {
			break
		}
		to += size
	}
	e.at = to
	e.row = max(e.row+step, 0)
	return true
}

// rows lays out the cursor's row and at least reach rows on each side, where the
// text has them. It also returns which row has the cursor.
func (e *Editor) rows(reach int) (rows []row, at int) {
	layOut := func(start int) []row {
		return wrap(e.text[start:e.pieceEnd(start)], start, max(e.width-1, 2)) // the last column is the cursor's
	}
	rows = layOut(e.pieceStart(e.at))
	for at+1 < len(rows) && rows[at+1].start <= e.at {
		at++
	}
	for at < reach && rows[0].start > 0 {
		_, size := utf8.DecodeLastRuneInString(e.text[:rows[0].start])
		above := layOut(e.pieceStart(rows[0].start - size))
		rows, at = append(above, rows...), at+len(above)
	}
	for len(rows)-at <= reach && rows[len(rows)-1].end < len(e.text) {
		start := rows[len(rows)-1].end
		if e.text[start] == '\n' {
			start++
		}
		rows = append(rows, layOut(start)...)
	}
	return rows, at
}

// A line is laid out in pieces, so that a key costs little in one of megabytes. A
// piece ends at a line break, or at the end of a block of the text that has none.
const block = 8 << 10

// cutAt returns where a piece ends at a multiple of block, if one does.
func (e *Editor) cutAt(offset int) (int, bool) {
	if offset == 0 || offset >= len(e.text) || strings.Contains(e.text[offset-block:min(offset+utf8.UTFMax, len(e.text))], "\n") {
		return 0, false
	}
	for range utf8.UTFMax - 1 {
		if offset+1 < len(e.text) && !utf8.RuneStart(e.text[offset]) {
			offset++
		}
	}
	return offset, true
}

func (e *Editor) pieceStart(at int) int {
	for offset := at / block * block; ; offset -= block {
		if i := strings.LastIndexByte(e.text[offset:at], '\n'); i >= 0 || offset == 0 {
			return offset + i + 1
		} else if cut, ok := e.cutAt(offset); ok && cut <= at {
			return cut
		}
	}
}

func (e *Editor) pieceEnd(start int) int {
	for offset := start/block*block + block; ; offset += block {
		if line, _, ends := strings.Cut(e.text[start:min(offset, len(e.text))], "\n"); ends || offset >= len(e.text) {
			return start + len(line)
		} else if cut, ok := e.cutAt(offset); ok {
			return cut
		}
	}
}

// wrap returns the rows of a line that starts at offset, broken after spaces.
func wrap(line string, offset, width int) (rows []row) {
	start, used, space, atSpace := 0, 0, 0, 0
	for i := 0; i < len(line); {
		size, columns := cluster(line[i:])
		for used+columns > width && used > 0 {
			if space <= start || columns > 1 {
				space, atSpace = i, used
			}
			rows = append(rows, row{offset + start, offset + space})
			start, used = space, used-atSpace
		}
		if used += columns; line[i] == ' ' {
			space, atSpace = i+1, used
		}
		i += size
	}
	return append(rows, row{offset + start, offset + len(line)})
}

// cluster measures the first character of text, in bytes and in columns.
func cluster(text string) (size, columns int) {
	if ' ' <= text[0] && text[0] <= '~' && (len(text) == 1 || text[1] <= '~') {
		return 1, 1
	}
	first, _ := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
	return len(first), paint.Width(paint.Clean(first))
}
