package search_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/files/search"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/tools"
)

type args = map[string]string

type host struct{ *agenttest.Host }

func newHost(t testing.TB, tree map[string]string) host {
	t.Helper()
	h := host{agenttest.New(t)}
	for name, content := range tree {
		path := filepath.Join(h.Launch.Cwd, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	}
	h.Mount(sandbox.Plugin, nil)
	h.Mount(search.Plugin, nil)
	return h
}

func (h host) text(tool string, a args) string { return llm.TextOf(h.Call(tool, a).Content) }

func (h host) glob(pattern string) []string {
	return strings.Split(h.text("glob", args{"pattern": pattern}), "\n")
}

func TestGrep(t *testing.T) {
	h := newHost(t, map[string]string{
		"a.go": "hay\nneedle\n", "sub/b.txt": "\uFEFFneedle\r\nhay\r\nneedle", "blob": "needle\n\x00", ".env": "needle\n", ".git/x": "needle\n",
		"long": strings.Repeat("hay\n", 100_000) + strings.Repeat("x", 300_000) + "pin" + strings.Repeat("x", 900) + "\npin\n",
	})
	assert.Equal(t, "Found 3 matches\n\na.go\nLine 2: needle\n\nsub/b.txt\nLine 1: needle\nLine 3: needle", h.text("grep", args{"pattern": "^ne+dle$"}))
	assert.Equal(t, "Found 1 match\n\na.go\nLine 2: needle", h.text("grep", args{"pattern": "needle", "include": "*.{go,c}"}))
	assert.NotContains(t, h.text("grep", args{"pattern": "needle", "include": "!*.go"}), "a.go")
	assert.Contains(t, h.text("grep", args{"pattern": "needle", "path": ".env"}), "Found 1 match")
	assert.Regexp(t, `Line 100001: x{100}pinx+ \(line truncated\)\nLine 100002: pin$`, h.text("grep", args{"pattern": "pin"}))
	assert.Contains(t, h.text("grep", args{"pattern": "hay"}), "Found 250 of 100002 matches\n\na.go\n")
	assert.Equal(t, "No matches found", h.text("grep", args{"pattern": "thread"}))
	assert.Contains(t, h.text("grep", args{"pattern": "a(?=b)"}), "RE2")
	assert.Contains(t, h.text("grep", args{"pattern": "a", "path": "nowhere"}), "cannot search")
}

func TestGrepReadsWhatItCanAndSaysWhatItCannot(t *testing.T) {
	h := newHost(t, map[string]string{"wide": "\xFF\xFEa\x00\r\x00\n\x00k\x00\xE9\x00", "blob": "k\x00", ".env.example": "k", ".env.local": "k"})
	assert.Equal(t, "Found 2 matches\n\n.env.example\nLine 1: k\n\nwide\nLine 2: ké", h.text("grep", args{"pattern": "k"}))
	assert.Contains(t, h.text("grep", args{"pattern": "k", "path": "blob"}), `cannot search "blob": it is a binary file`)
}

func TestASlowPatternCanBeStoppedWithinALine(t *testing.T) {
	h := newHost(t, map[string]string{"short": strings.Repeat("x", 200_000) + "pin", "long": strings.Repeat("x", 20<<20) + "pin"})
	assert.Regexp(t, `Line 1: x+pin \(line truncated\)`, h.text("grep", args{"pattern": "y{0,30}pin", "path": "short"}))

	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond) // the whole line would take many minutes
	defer cancel()
	result := h.Tools.Execute(ctx, tools.Input{CallID: "1", Name: "grep", Arguments: []byte(`{"pattern": ".{0,1000}.{0,1000}pin", "path": "long"}`)})
	assert.Contains(t, llm.TextOf(result.Content), "aborted")
}

func TestGrepFindsWhatTheRegexpAloneWould(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	some := func(most int, parts ...string) (text string) {
		for range 1 + random.IntN(most) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	lines := make([]string, 200)
	for i := range lines {
		lines[i] = some(6, "a", "b", "A", "ab", "k", "\u212A", "é", "É", " ", "")
	}
	h := newHost(t, map[string]string{"f": strings.Join(lines, "\n") + "\n"})
	for range 300 {
		pattern := some(4, "a", "ab", "B", "k", "é", "(?i)", "|", "a?", "b*", "(ab)+", "(a|bk)", "(ab){0,2}", "^", "$", ".", `\b`)
		re, want := regexp.MustCompile(pattern), []string(nil)
		for i, line := range lines {
			if re.MatchString(line) {
				want = append(want, fmt.Sprintf("Line %d: %s", i+1, line))
			}
		}
		require.Equal(t, want, regexp.MustCompile(`Line .*`).FindAllString(h.text("grep", args{"pattern": pattern}), -1), pattern)
	}
}

func TestIgnoreFiles(t *testing.T) {
	h := newHost(t, map[string]string{
		".git/info/exclude": "local\n", ".gitignore": "\uFEFF# c\r\n*.log\r\n!keep.log\r\n/top\r\nbuild/\r\ngen/**\r\n!gen/kept\r\n", "src/.ignore": "skip\n",
		"local": "x", "a.log": "x", "top": "x", "src/build/out": "x", "src/skip": "x", "src/b.log": "x", "gen/made": "x",
		"keep.log": "x", "src/top": "x", "build": "x", "skip": "x", "gen/kept": "x",
	})
	assert.ElementsMatch(t, []string{".gitignore", "src/.ignore", "keep.log", "src/top", "build", "skip", "gen/kept"}, h.glob("*"))
	assert.Equal(t, "Found 1 match\n\nsrc/top\nLine 1: x", h.text("grep", args{"pattern": "x", "path": "src"}))
	assert.Contains(t, h.text("grep", args{"pattern": "x", "path": "src/build"}), "src/build/out", "it was asked for by name")
	assert.Equal(t, []string{"a.log"}, h.glob("a.*"), "nothing else matches")
}

func TestGlob(t *testing.T) {
	tree := map[string]string{"a.go": "", "src/b.go": "", "src/deep/c.go": "", "src/d.txt": ""}
	for i := range 150 {
		tree[fmt.Sprintf("many/%d.md", i)] = ""
	}
	h := newHost(t, tree)
	assert.ElementsMatch(t, []string{"a.go", "src/b.go", "src/deep/c.go"}, h.glob("*.go"))
	assert.ElementsMatch(t, []string{"src/b.go", "src/deep/c.go"}, h.glob("src/**/*.go"))
	assert.Equal(t, []string{"src/b.go"}, h.glob("*/*.go"))
	assert.Equal(t, []string{"a.go"}, h.glob("./*.go"))
	assert.Equal(t, []string{"src/d.txt"}, h.glob(filepath.Join(h.Launch.Cwd, "src", "*.txt")))
	assert.Equal(t, []string{"No files found"}, h.glob("nowhere/*"))
	assert.Contains(t, h.text("glob", args{"pattern": "*.md"}), "(Showing 100 of 150 paths")
	assert.Contains(t, h.glob("[")[0], "not a valid glob")
	assert.Contains(t, h.glob(strings.Repeat("{,}", 60) + "x")[0], "split it up")
}

func TestSecretsAreNotSearched(t *testing.T) {
	h := newHost(t, map[string]string{"home/.credentials.yaml": "KEY: hunter2\n"})
	h.Launch.Home = filepath.Join(h.Launch.Cwd, "home")
	require.NoError(t, os.Link(h.Launch.Path(".credentials.yaml"), filepath.Join(h.Launch.Cwd, "hard")))
	for _, path := range []string{"", "home", "home/.credentials.yaml", "hard"} {
		assert.NotContains(t, h.text("grep", args{"pattern": "KEY", "path": path}), "hunter2", path)
	}
}

func BenchmarkGrep5000Files(b *testing.B) {
	tree := map[string]string{}
	for i := range 5000 {
		tree[fmt.Sprintf("d%d/f%d.txt", i%100, i)] = strings.Repeat("the quick brown fox jumps over the lazy dog\n", 150) + fmt.Sprintf("func On%dEvent()\n", i)
	}
	h := newHost(b, tree)
	for name, pattern := range map[string]string{"literal": `func \w+4999Event`, "folded": `(?i)on4999event`, "no literal": `\d{4}[A-Z][a-z]{5}`} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.False(b, h.Call("grep", args{"pattern": pattern}).IsError)
			}
		})
	}
}
