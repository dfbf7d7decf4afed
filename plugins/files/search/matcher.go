package search

import (
	"bytes"
	"context"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"dsh.local/runtime/cordis"
)

// maxClues is how many alternatives are worth looking for one by one.
const maxClues = 32

// matcher finds matching lines. A regexp is slow, and a substring search is fast,
// so it tries the regexp only on lines that hold a clue: text that a match must have.
type matcher struct {
	re     *regexp.Regexp
	clues  [][]byte // every match holds one of them; nil if none is known
	folded bool     // they are in lower case, and are sought in lowered text
	costly bool     // as .{0,200} is, which takes minutes over a minified file
}

func compile(pattern string) (*matcher, error) {
	if pattern == "" {
		return nil, cordis.Errorf(codeInvalidPattern, "pattern is empty")
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, cordis.Errorf(codeInvalidPattern, "%w; the syntax is RE2, with no look-around or back-references", err)
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	m := &matcher{re: re, costly: len(program.Inst) > 32}
	clues := cluesOf(tree)
	m.folded = slices.ContainsFunc(clues, func(c clue) bool { return c.folded })
	for _, c := range clues {
		text := []byte(c.text)
		if m.folded {
			text = appendLower(nil, text)
		}
		m.clues = append(m.clues, text)
	}
	return m, nil
}

type clue struct {
	text   string
	folded bool
}

func cluesOf(re *syntax.Regexp) (clues []clue) {
	switch re.Op {
	case syntax.OpLiteral:
		folded := re.Flags&syntax.FoldCase != 0
		// U+FFFD matches any invalid byte, and K and S fold to letters outside ASCII.
		unsure := func(r rune) bool {
			return r == utf8.RuneError || folded && (strings.ContainsRune("KkSs", r) || r >= utf8.RuneSelf && unicode.SimpleFold(r) != r)
		}
		for piece := range strings.FieldsFuncSeq(string(re.Rune), unsure) {
			if len(piece) > strength(clues) {
				clues = []clue{{piece, folded}}
			}
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpRepeat, syntax.OpConcat:
		if re.Op == syntax.OpRepeat && re.Min == 0 {
			return nil
		}
		for _, sub := range re.Sub {
			if other := cluesOf(sub); strength(other) > strength(clues) {
				clues = other
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			other := cluesOf(sub)
			if clues = append(clues, other...); other == nil || len(clues) > maxClues {
				return nil
			}
		}
	}
	return clues
}

// strength is the length of the shortest clue.
func strength(clues []clue) int {
	if len(clues) == 0 {
		return 0
	}
	return len(slices.MinFunc(clues, func(a, b clue) int { return len(a.text) - len(b.text) }).text)
}

// appendLower lowers ASCII only, so that offsets stay the same.
func appendLower(dst, text []byte) []byte {
	dst = append(dst, text...)
	for i, c := range dst {
		if c-'A' <= 'Z'-'A' {
			c += 'a' - 'A'
		}
		dst[i] = c
	}
	return dst
}

// lines yields each matching line of block, without its line end, and its offset.
func (m *matcher) lines(ctx context.Context, block []byte, scratch *[]byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		haystack := block
		if m.folded {
			*scratch = appendLower((*scratch)[:0], block)
			haystack = *scratch
		}
		var next [maxClues]int // where each clue was last found
		for from := 0; from < len(block); {
			at := from
			if m.clues != nil {
				at = len(block)
			}
			for i, clue := range m.clues {
				if next[i] < from || from == 0 {
					next[i] = from + indexOrEnd(haystack[from:], clue)
				}
				at = min(at, next[i])
			}
			if at == len(block) {
				return
			}
			start := from + bytes.LastIndexByte(block[from:at], '\n') + 1
			end := at + indexOrEnd(block[at:], []byte{'\n'})
			if line := bytes.TrimSuffix(block[start:end], []byte{'\r'}); m.matches(ctx, line) && !yield(start, line) {
				return
			}
			from = end + 1
		}
	}
}

func (m *matcher) matches(ctx context.Context, line []byte) bool {
	if m.isSlowOn(line) {
		return m.re.MatchReader(&untilDone{ctx, bytes.NewReader(line)})
	}
	return m.re.Match(line)
}

// start returns where a line that matches does so.
func (m *matcher) start(ctx context.Context, line []byte) int {
	if !m.isSlowOn(line) {
		return m.re.FindIndex(line)[0]
	} else if found := m.re.FindReaderIndex(&untilDone{ctx, bytes.NewReader(line)}); found != nil {
		return found[0]
	}
	return 0
}

func (m *matcher) isSlowOn(line []byte) bool { return m.costly && len(line) > bufferBytes }

// untilDone is text that ends early with its context, which is the only way to
// stop a regexp.
type untilDone struct {
	ctx  context.Context
	text *bytes.Reader
}

func (u *untilDone) ReadRune() (r rune, size int, err error) {
	if err := u.ctx.Err(); err != nil {
		return 0, 0, err
	}
	return u.text.ReadRune()
}

func indexOrEnd(text, part []byte) int {
	if i := bytes.Index(text, part); i >= 0 {
		return i
	}
	return len(text)
}

// excerpt returns a matching line, or the part of a long one where it matches.
func (m *matcher) excerpt(ctx context.Context, line []byte, limit int) string {
	if len(line) <= limit {
		return string(line)
	}
	start := min(max(m.start(ctx, line)-limit/4, 0), len(line)-limit)
	return strings.ToValidUTF8(string(line[start:start+limit]), "") + " (line truncated)"
}
