package spec_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/runtime/install/spec"
)

func valid() map[string]spec.Spec {
	const hub = "https://github.com/me/repo.git"
	return map[string]spec.Spec{
		"zod":                         {Kind: spec.Registry, Name: "zod", Target: "zod"},
		"chart.js@>=1 <2":             {Kind: spec.Registry, Name: "chart.js", Target: "chart.js", Range: ">=1 <2"},
		"@me/p@next":                  {Kind: spec.Registry, Name: "@me/p", Target: "@me/p", Range: "next"},
		"old@npm:@me/p@1":             {Kind: spec.Registry, Name: "old", Target: "@me/p", Range: "1"},
		"example.com/me/p@v1.2.0":     {Kind: spec.Module, Target: "example.com/me/p", Range: "v1.2.0"},
		"mine@go:example.com/p":       {Kind: spec.Module, Name: "mine", Target: "example.com/p"},
		"me/repo":                     {Kind: spec.Git, Target: hub},
		"github:me/repo#v1&path:/a/b": {Kind: spec.Git, Target: hub, Range: "v1", Subdir: "a/b"},
		"x@github:me/repo#semver:^1":  {Kind: spec.Git, Name: "x", Target: hub, Range: "semver:^1"},
		"https://github.com/me/repo":  {Kind: spec.Git, Target: "https://github.com/me/repo"},
		"me/repo#semver:%5E1::path:a": {Kind: spec.Git, Target: hub, Range: "semver:^1", Subdir: "a"},
		"gitlab:group/team/repo":      {Kind: spec.Git, Target: "https://gitlab.com/group/team/repo.git"},
		"https://www.github.com/me/repo/tree/main/a/b": {Kind: spec.Git, Target: "https://github.com/me/repo", Range: "main", Subdir: "a/b"},
		"https://github.com/me/repo/archive/v1.tar.gz": {Kind: spec.URL, Target: "https://github.com/me/repo/archive/v1.tar.gz"},
		"file://../p":                    {Kind: spec.File, Target: "../p"},
		"P.TGZ":                          {Kind: spec.File, Target: "P.TGZ"},
		"git@example.com:me/repo.git":    {Kind: spec.Git, Target: "git@example.com:me/repo.git"},
		"git+ssh://git@example.com:me/r": {Kind: spec.Git, Target: "git@example.com:me/r"},
		"git+ssh://git@example.com:22/r": {Kind: spec.Git, Target: "ssh://git@example.com:22/r"},
		"git+file:///srv/repo#main":      {Kind: spec.Git, Target: "file:///srv/repo", Range: "main"},
		"https://example.com/p.tgz":      {Kind: spec.URL, Target: "https://example.com/p.tgz"},
		"p-1.0.0.tgz":                    {Kind: spec.File, Target: "p-1.0.0.tgz"},
		"file:../p":                      {Kind: spec.File, Target: "../p"},
		"file:///my%20p":                 {Kind: spec.File, Target: "/my p"},
		"link:p":                         {Kind: spec.Link, Target: "p"},
		"./a@b":                          {Kind: spec.Link, Target: "./a@b"},
		"builtin:memory":                 {Kind: spec.Builtin, Target: "memory"},
	}
}

func invalid() []string {
	return []string{
		"", "@", "@me", "-x", "a b", "file:", "p@workspace:*", "p@npm:../x", "github:me", "ftp://example.com/p",
		"github:me/repo#--upload-pack=x", "github:me/repo#a:b", "github:me/repo#path:../x", "github:me/repo#a\nb",
		"git+ext::sh -c x", "git+--upload-pack=x", "git+ssh://-oProxyCommand=x/r", "git@-oProxyCommand=x:r",
	}
}

func TestParse(t *testing.T) {
	for text, want := range valid() {
		got, err := spec.Parse(text)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
	for _, text := range invalid() {
		_, err := spec.Parse(text)
		assert.Error(t, err, text)
	}
}

func TestRedact(t *testing.T) {
	assert.Equal(t, "no https://***@example.com/@me/p", spec.Redact("no https://me:p@ss@example.com/@me/p"))
	assert.Equal(t, "https://example.com/p.tgz?*** failed", spec.Redact("https://example.com/p.tgz?token=s3cret failed"))
	assert.Equal(t, "ssh://git@example.com/r", spec.Redact("ssh://git@example.com/r"))
}

func FuzzParse(f *testing.F) {
	for text := range valid() {
		f.Add(text)
	}
	for _, text := range invalid() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := spec.Parse(text)
		if err != nil {
			return
		}
		require.True(t, s.Name == "" || fs.ValidPath(s.Name), "the name is a folder in node_modules")
		if s.Kind != spec.Git {
			return
		}
		require.False(t, strings.HasPrefix(s.Target, "-") || strings.HasPrefix(s.Range, "-"), "git would see an option")
		require.True(t, s.Subdir == "" || fs.ValidPath(s.Subdir))

		// What the manifest saves names the same thing.
		again, err := spec.Dependency("p", s.String())
		require.NoError(t, err)
		s.Name = "p"
		require.Equal(t, s, again)
	})
}
