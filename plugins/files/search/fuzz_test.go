package search

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/stretchr/testify/require"
)

// What rules paths out quickly never rules out one that the glob matches.
func FuzzIgnorePattern(f *testing.F) {
	f.Add("**/a/*.[[:alpha:]]", "x/a/b.c")
	f.Add("a/**/b\\ ", "a/b ")
	f.Add("![]-]*", "]")
	f.Fuzz(func(t *testing.T, line, path string) {
		p, ok := parseIgnore(line)
		if !ok || !fs.ValidPath(path) || strings.Count(p.glob, "**") > 4 || strings.ContainsRune(line+path, utf8.RuneError) {
			t.Skip()
		}
		subject := path
		if !p.anchored {
			subject = path[strings.LastIndexByte(path, '/')+1:]
		}
		require.Equal(t, doublestar.MatchUnvalidated(p.glob, subject), p.matches(path))
	})
}

// A setting is found however its line is laid out, and only in its own section.
func FuzzGitSetting(f *testing.F) {
	f.Add("[core]\nexcludesFile = other", "~/a b")
	f.Fuzz(func(t *testing.T, before, value string) {
		if strings.ContainsAny(value, "\"\\\n") || value != strings.TrimSpace(value) {
			t.Skip()
		}
		got, found := gitSetting(before+"\n[CORE] excludesfile=\""+value+"\" ; why\n[other]\nexcludesFile = no\n", "core", "excludesFile")
		require.True(t, found)
		require.Equal(t, value, got)
	})
}

// Looking for clues first loses no line that the regexp matches.
func FuzzMatcher(f *testing.F) {
	f.Add(`(?i)ab|k\w+`, "xAB\r\n\u212Az\nnone")
	f.Add(`^$`, "a\n\nb\n")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		m, err := compile(pattern)
		if err != nil {
			t.Skip()
		}
		var want, got []string
		re := regexp.MustCompile(pattern)
		for line := range strings.Lines(text) {
			if line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"); re.MatchString(line) {
				want = append(want, line)
			}
		}
		for _, line := range m.lines(t.Context(), []byte(text), new([]byte)) {
			got = append(got, string(line))
		}
		require.Equal(t, want, got)
	})
}
