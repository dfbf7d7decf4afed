package search

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"dsh.local/plugins/tools"
	"dsh.local/runtime/textfile"
)

const (
	bufferBytes  = 128 << 10
	maxLineBytes = 64 << 20
)

var (
	errBinary = errors.New("it is a binary file; a command such as grep -a can search it")
	errUTF16  = errors.New("it is UTF-16") // and the buffer starts with its mark
)

type grepArgs struct {
	Pattern string `json:"pattern" jsonschema:"RE2 syntax, matched within one line. Start with (?i) to ignore case."`
	Path    string `json:"path,omitempty" jsonschema:"The file or folder to search, if not the working directory."`
	Include string `json:"include,omitempty" jsonschema:"A glob that files must match, such as *.{c,h}."`
}

type match struct {
	Path       string `json:"path"`
	LineNumber int    `json:"lineNumber"`
	Line       string `json:"line"`
}

type report struct {
	Matches []match `json:"matches"`
	Total   int     `json:"total"`
	Skipped int     `json:"skipped,omitempty"` // files that could not be read
}

func (r report) Text() string {
	var text strings.Builder
	switch {
	case r.Total == 0:
		text.WriteString("No matches found")
	case r.Total == 1:
		text.WriteString("Found 1 match")
	case r.Total == len(r.Matches):
		fmt.Fprintf(&text, "Found %d matches", r.Total)
	default:
		fmt.Fprintf(&text, "Found %d of %d matches", len(r.Matches), r.Total)
	}
	for i, m := range r.Matches {
		if i == 0 || m.Path != r.Matches[i-1].Path {
			text.WriteString("\n\n" + m.Path)
		}
		fmt.Fprintf(&text, "\nLine %d: %s", m.LineNumber, m.Line)
	}
	if r.Total > len(r.Matches) {
		text.WriteString("\n\n(Narrow the pattern, the path or include for the rest.)")
	}
	if r.Skipped > 0 {
		fmt.Fprintf(&text, "\n\n(Files that could not be read: %d.)", r.Skipped)
	}
	return text.String()
}

// grep is one search.
type grep struct {
	scope
	cfg     Config
	matcher *matcher
	found   best[match]
	skipped atomic.Int64
	buffers sync.Pool
}

// buffers are reused from one file to the next.
type buffers struct{ text, lowered []byte }

func (s searcher) grep(ctx context.Context, args grepArgs, call *tools.Call) (report, error) {
	m, err := compile(args.Pattern)
	if err != nil {
		return report{}, err
	}
	include := parsePattern(strings.TrimPrefix(cmp.Or(args.Include, "*"), "./"))
	if err := checkGlob(include.glob); err != nil {
		return report{}, fmt.Errorf("include: %w", err)
	}
	sc, err := s.scope(ctx, call, args.Path)
	if err != nil {
		return report{}, err
	}
	g := &grep{scope: sc, cfg: s.cfg, matcher: m}
	g.buffers.New = func() any { return &buffers{text: make([]byte, bufferBytes)} }
	g.found.limit, g.found.compare = s.cfg.GrepMaxMatches, func(a, b match) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.LineNumber, b.LineNumber))
	}

	if sc.isDir {
		wantsEnv := strings.Contains(args.Include, ".env")
		err = (&walker{scope: sc, maxDepth: -1, visit: func(path string, entry fs.DirEntry) {
			if !entry.Type().IsRegular() || !wantsEnv && holdsKeys(entry.Name()) {
				return
			}
			included := args.Include == "" ||
				(include.matches(below(sc.root, path)) || include.anchored && include.matches(sc.display(path))) != include.negated
			if !included {
				return
			}
			if err := g.searchFile(ctx, path); err != nil && !errors.Is(err, errBinary) {
				g.skipped.Add(1)
			}
		}}).run(ctx)
	} else if err = g.searchFile(ctx, sc.root); err != nil {
		err = fmt.Errorf("cannot search %q: %w", args.Path, err)
	}
	return report{append([]match{}, g.found.trim()...), g.found.total, int(g.skipped.Load())}, err
}

// holdsKeys reports whether a file is one that a broad search should not sweep up.
func holdsKeys(name string) bool {
	kind, ok := strings.CutPrefix(name, ".env.")
	return name == ".env" || ok && kind != "example" && kind != "sample" && kind != "template"
}

func (g *grep) searchFile(ctx context.Context, path string) error {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	_ = file.SetReadDeadline(time.Now().Add(time.Second)) // only kernel files that wait for data take one
	b := g.buffers.Get().(*buffers)
	defer g.buffers.Put(b)

	var matches []match
	count, number := 0, 1
	search := func(block []byte, last bool) {
		counted := 0
		for start, line := range g.matcher.lines(ctx, block, &b.lowered) {
			number += bytes.Count(block[counted:start], []byte{'\n'})
			counted = start
			if count++; count <= g.cfg.GrepMaxMatches {
				matches = append(matches, match{g.display(path), number, g.matcher.excerpt(ctx, line, g.cfg.GrepMaxLineBytes)})
			}
		}
		if !last {
			number += bytes.Count(block[counted:], []byte{'\n'})
		}
	}
	if err = eachBlock(ctx, file, b, search); errors.Is(err, errUTF16) {
		err = eachBlock(ctx, textfile.UTF16(b.text).NewDecoder().Reader(io.NewSectionReader(file, 0, math.MaxInt64)), b, search)
	}
	if count > 0 && !g.fence.HidesFile(file) {
		g.found.add(count, matches...)
	}
	return err
}

// eachBlock reads a file in blocks of whole lines, and stops at one that is binary.
func eachBlock(ctx context.Context, file io.Reader, b *buffers, each func(block []byte, last bool)) error {
	for kept, mark := 0, "\uFEFF"; ctx.Err() == nil; {
		n, err := io.ReadFull(file, b.text[kept:])
		last := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !last {
			return err
		}
		filled := b.text[:kept+n]
		if mark != "" && textfile.UTF16(filled) != nil {
			return errUTF16
		} else if bytes.IndexByte(filled[kept:], 0) >= 0 {
			return errBinary
		}
		end := len(filled)
		if !last {
			end = bytes.LastIndexByte(filled, '\n') + 1
		}
		if end > 0 {
			each(bytes.TrimPrefix(filled[:end], []byte(mark)), last)
			mark = ""
		}
		if last {
			break
		}
		if kept = copy(b.text, filled[end:]); kept == len(b.text) {
			if kept >= maxLineBytes {
				return fmt.Errorf("it has a line of more than %d bytes", maxLineBytes)
			}
			b.text = slices.Grow(b.text, kept)[:2*kept]
		}
	}
	return context.Cause(ctx)
}
