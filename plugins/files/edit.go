package files

import (
	"fmt"
	"strings"

	"dsh.local/runtime/cordis"
)

// A model is shown neither byte order marks nor the CR of a CRLF. What is here
// applies its changes to text as it is stored, which may have both.

const bom = "\uFEFF"

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// plain returns stored text as the model sees it.
func plain(text string) string { return toLF(strings.TrimPrefix(text, bom)) }

// inStyleOf gives content the byte order mark of the text that it replaces, and
// CRLFs if most lines had them. Content with a CRLF of its own keeps its line ends.
func inStyleOf(old, content string) string {
	if strings.HasPrefix(old, bom) && !strings.HasPrefix(content, bom) {
		content = bom + content
	}
	if 2*strings.Count(old, "\r\n") > strings.Count(old, "\n") && !strings.Contains(content, "\r\n") {
		return strings.ReplaceAll(content, "\n", "\r\n")
	}
	return content
}

// apply edits stored text. Only the part of each match that differs from the
// replacement is rewritten, and new lines end as the line on which they start does.
func (e Edit) apply(t Target, stored string) (string, error) {
	text, old, replacement := toLF(stored), toLF(e.OldString), toLF(e.NewString)
	first := strings.Index(text, old)
	switch {
	case old == "":
		return "", cordis.Errorf(CodeEditNotFound, "the text to replace is empty")
	case first < 0:
		return "", cordis.Errorf(CodeEditNotFound, "the text to replace is not in %q; it must match exactly, white space included", t.DisplayPath)
	case !e.ReplaceAll && strings.Contains(text[first+1:], old):
		return "", cordis.Errorf(CodeAmbiguousEdit, "the text to replace occurs more than once in %q (lines %s); "+
			"include more of what surrounds it, or replace all", t.DisplayPath, linesOf(text, old))
	}
	head, tail := sharedEnds(old, replacement)
	replacement = replacement[head : len(replacement)-tail]

	var edited strings.Builder
	edited.Grow(len(stored) + len(replacement))
	copied, passed, lineEnd, ending := 0, 0, -1, "" // the numbers are offsets in stored
	for at := first; at >= 0; at = strings.Index(text, old) {
		start := advance(stored, passed, at+head)
		if start > lineEnd {
			lineEnd, ending = endOfLine(stored, start)
		}
		edited.WriteString(stored[copied:start])
		edited.WriteString(strings.ReplaceAll(replacement, "\n", ending))
		if edited.Len() > MaxFileBytes {
			return "", tooLarge("write", t, MaxFileBytes)
		}
		copied = advance(stored, start, len(old)-head-tail)
		passed, text = advance(stored, copied, tail), text[at+len(old):]
	}
	edited.WriteString(stored[copied:])
	return edited.String(), nil
}

// insertLines puts lines into stored text after the line with the given number.
// Text that has no final line end gains none.
func insertLines(stored string, after int, lines string) (string, error) {
	at, count := 0, 0
	for line := range strings.Lines(stored) {
		if count++; count <= after {
			at += len(line)
		}
	}
	if after < 0 || after > count {
		return "", fmt.Errorf("insert_line is %d, but must be from 0 to %d", after, count)
	}
	if lines = strings.TrimSuffix(toLF(lines), "\n"); at > 0 && stored[at-1] != '\n' {
		lines = "\n" + lines
	} else {
		lines += "\n"
	}
	_, ending := endOfLine(stored, max(at-1, 0))
	return stored[:at] + strings.ReplaceAll(lines, "\n", ending) + stored[at:], nil
}

// advance returns the offset in stored that is n bytes after from, where a CRLF
// counts as one.
func advance(stored string, from, n int) int {
	for n > 0 {
		before := strings.Index(stored[from:min(from+n+1, len(stored))], "\r\n")
		if before < 0 {
			break
		}
		from, n = from+before+2, n-before-1
	}
	return from + n
}

// endOfLine returns where the line that holds an offset ends, and with what. A
// last line that has no end takes after the one before it.
func endOfLine(stored string, at int) (end int, ending string) {
	end = at + strings.IndexByte(stored[at:], '\n')
	newline := end
	if end < at {
		end, newline = len(stored), strings.LastIndexByte(stored, '\n')
	}
	if newline > 0 && stored[newline-1] == '\r' {
		return end, "\r\n"
	}
	return end, "\n"
}

// sharedEnds returns how many bytes a and b have in common at the start, and how
// many of the rest at the end.
func sharedEnds(a, b string) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

// linesOf lists the first few lines of text on which part starts.
func linesOf(text, part string) string {
	const most = 10
	var lines []string
	for line := 1; ; {
		at := strings.Index(text, part)
		if at < 0 {
			return strings.Join(lines, ", ")
		}
		if len(lines) == most {
			return strings.Join(lines, ", ") + " and more"
		}
		lines = append(lines, fmt.Sprint(line+strings.Count(text[:at], "\n")))
		line += strings.Count(text[:at+1], "\n")
		text = text[at+1:]
	}
}
