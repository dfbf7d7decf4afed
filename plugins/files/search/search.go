// Package search gives the model the tools glob and grep, which run inside the
// host, on every core.
package search

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"dsh.local/plugins/files"
	"dsh.local/plugins/prompt"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// Config is the config of the row tool-fs-search.
type Config struct {
	GlobMaxResults   int     `json:"globMaxResults"`
	GrepMaxMatches   int     `json:"grepMaxMatches"`
	GrepMaxLineBytes int     `json:"grepMaxLineBytes"`
	TimeoutMs        float64 `json:"timeoutMs"`

	// SampleOverCapGlobResults has no effect. Upstream requires it, so patches set it.
	SampleOverCapGlobResults bool `json:"sampleOverCapGlobResults"`
}

// Defaults implements the step of [cordis.DecodeConfig].
func (cfg *Config) Defaults() {
	*cfg = Config{GlobMaxResults: 100, GrepMaxMatches: 250, GrepMaxLineBytes: 400, TimeoutMs: 30_000}
}

// Validate implements the check that [cordis.DecodeConfig] makes.
func (cfg *Config) Validate() error {
	if min(cfg.GlobMaxResults, cfg.GrepMaxMatches, cfg.GrepMaxLineBytes) < 1 {
		return errors.New("globMaxResults, grepMaxMatches and grepMaxLineBytes must be at least 1")
	}
	return nil
}

// Plugin adds the tools.
var Plugin = cordis.Define("tool-fs-search", func(c *cordis.Context, cfg Config) error {
	s := searcher{c, cfg}
	for i, entry := range []struct {
		tool   *tools.Tool
		advice string
	}{
		{
			tools.Define("glob", "Find files by name, newest first. Ignored files are listed only if no others match.", s.glob),
			"Find files with glob rather than with find or ls.",
		},
		{
			tools.Define("grep", "Find the lines that match a regular expression. Binary and ignored files are skipped.", s.grep),
			"Search file contents with grep rather than with shell commands, then read around what it finds.",
		},
	} {
		entry.tool.TimeoutMs, entry.tool.ReadOnly, entry.tool.IsConcurrencySafe = cfg.TimeoutMs, true, tools.Parallel
		if _, err := tools.Key.Get(c).Register(c, entry.tool); err != nil {
			return err
		}
		if _, err := prompt.Key.Get(c).Section(c, prompt.Part{Name: "tool:" + entry.tool.Name, Order: float64(103 + i), Text: entry.advice}); err != nil {
			return err
		}
	}
	return nil
}, cordis.Inject(home.Key, sandbox.Key, tools.Key, prompt.Key))

const codeInvalidPattern = "SEARCH_INVALID_PATTERN"

type searcher struct {
	c   *cordis.Context
	cfg Config
}

// scope is where one call searches.
type scope struct {
	launch    *home.Launch
	fence     *sandbox.Fence
	workspace string
	root      string // canonical
	isDir     bool
}

func (s searcher) scope(ctx context.Context, call *tools.Call, path string) (scope, error) {
	launch, policy := home.Key.Get(s.c), sandbox.PolicyOf(ctx, s.c, call)
	sc := scope{launch: launch, fence: sandbox.NewFence(launch, policy), workspace: policy.WorkspaceRoot}
	path = sandbox.Absolute(launch, sc.workspace, path)
	if sc.root = sandbox.Canonical(path); sc.fence.Hides(sc.root) {
		return scope{}, files.Hidden(path)
	}
	info, err := os.Stat(sc.root)
	if err != nil {
		return scope{}, cordis.Errorf(files.CodeNotFound, "cannot search %q: %w", path, errors.Unwrap(err))
	}
	if sc.isDir = info.IsDir(); !sc.isDir && !info.Mode().IsRegular() {
		return scope{}, cordis.Errorf(files.CodeNotRegularFile, "cannot search %q: it is a device, a pipe or a socket", path)
	}
	return sc, nil
}

// display returns a path as read would take it: relative, if it is in the workspace.
func (sc scope) display(path string) string {
	if !sandbox.Within(sc.workspace, path) {
		return path
	}
	return cmp.Or(below(sc.workspace, path), ".")
}

// below returns the rest of a path that lies under dir, with forward slashes.
func below(dir, path string) string {
	return strings.TrimPrefix(filepath.ToSlash(path[len(dir):]), "/")
}
