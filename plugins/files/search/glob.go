package search

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"dsh.local/plugins/files"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

type globArgs struct {
	Pattern string `json:"pattern" jsonschema:"Such as src/**/*.{ts,tsx}. Without a slash it matches names at any depth."`
	Path    string `json:"path,omitempty" jsonschema:"The folder to search, if not the working directory."`
}

type listing struct {
	Root  string   `json:"root"`
	Paths []string `json:"paths"`
	Total int      `json:"total"`
}

func (l listing) Text() string {
	text := cmp.Or(strings.Join(l.Paths, "\n"), "No files found")
	if l.Total > len(l.Paths) {
		text += fmt.Sprintf("\n\n(Showing %d of %d paths, the newest. Narrow the pattern or the path for the rest.)", len(l.Paths), l.Total)
	}
	return text
}

func checkGlob(glob string) error {
	const maxBytes, maxChoices = 4096, 4096 // a match tries every choice, and cannot be interrupted
	choices := 1
	for group := range strings.SplitSeq(glob, "{") {
		choices = min(choices*(strings.Count(group, ",")+1), maxChoices+1)
	}
	switch {
	case len(glob) > maxBytes || choices > maxChoices:
		return cordis.Errorf(codeInvalidPattern, "a glob may have %d bytes, and %d ways to choose from its braces; split it up", maxBytes, maxChoices)
	case glob == "" || !doublestar.ValidatePattern(glob):
		return cordis.Errorf(codeInvalidPattern, "%q is not a valid glob", glob)
	}
	return nil
}

func (s searcher) glob(ctx context.Context, args globArgs, call *tools.Call) (listing, error) {
	glob := filepath.ToSlash(args.Pattern)
	if err := checkGlob(glob); err != nil {
		return listing{}, err
	}
	sc, err := s.scope(ctx, call, args.Path)
	if err != nil {
		return listing{}, err
	}
	if !sc.isDir {
		return listing{}, cordis.Errorf(files.CodeNotDirectory, "cannot search %q for files: it is not a folder", args.Path)
	}
	result := listing{Root: sc.display(sc.root), Paths: []string{}}

	p, maxDepth := pattern{glob: glob, anchored: strings.Contains(glob, "/")}, -1
	if p.anchored { // walk only where it can match
		var base string
		if base, p.glob = doublestar.SplitPattern(glob); !filepath.IsAbs(base) && !strings.HasPrefix(base, "~") {
			base = filepath.Join(sc.root, base)
		}
		if sc, err = s.scope(ctx, call, base); cordis.Code(err) == files.CodeNotFound {
			return result, nil
		} else if err != nil {
			return listing{}, err
		}
		if !strings.Contains(p.glob, "**") {
			maxDepth = strings.Count(p.glob, "/")
		}
	}

	type file struct {
		path     string
		modified int64
	}
	found := best[file]{limit: s.cfg.GlobMaxResults, compare: func(a, b file) int {
		return cmp.Or(cmp.Compare(b.modified, a.modified), strings.Compare(a.path, b.path))
	}}
	w := walker{scope: sc, maxDepth: maxDepth, visit: func(path string, entry fs.DirEntry) {
		if !p.matches(below(sc.root, path)) {
			return
		}
		if info, err := entry.Info(); err == nil {
			found.add(1, file{path, info.ModTime().UnixNano()})
		}
	}}
	if err = w.run(ctx); err == nil && found.total == 0 {
		w.withIgnored = true
		err = w.run(ctx)
	}
	for _, f := range found.trim() {
		result.Paths = append(result.Paths, sc.display(f.path))
	}
	result.Total = found.total
	return result, err
}
