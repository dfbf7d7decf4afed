// Package bundle turns a plugin and all that it imports (ESM, CommonJS,
// TypeScript, JSON) into one script that goja can run, without running any of it.
//
// The value of [Bundle.Code] is a function:
//
//	async function (__host, require, __meta, __done, ...helpers)
//
// It calls __host(name) for each module that the host supplies, require for a
// specifier that is computed at run time, __meta(file) for a file's import.meta,
// and finally __done with the entry's namespace. For several entries, __done gets
// a list of functions, each of which imports one.
//
// The value of [Bundle.Helpers] is the function that returns those helpers:
//
//	function (require, __shared)
//
// Before they make a namespace for a CommonJS module they call __shared(exports),
// which may return one to use instead.
package bundle

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"
)

// Bundler builds bundles. It is safe for concurrent use.
type Bundler struct {
	// Host maps each specifier that the host supplies to the name of its module.
	Host map[string]string

	// CacheDir keeps bundles between runs. Empty means no cache.
	CacheDir string

	hostOnce sync.Once
	hostHash string // of the specifiers in Host
}

// Bundle is a plugin's code.
type Bundle struct {
	Entry    string            // the file that the first specifier named
	CommonJS bool              // the entry's exports are the namespace's default
	Inputs   map[string]string // each file that was consulted, to its hash; "" if absent
	Missing  []string          // imports that throw if the code reaches them
	Digest   string            // equal for bundles that run the same code
	Helpers  string
	Code     string `json:"-"`
}

// Files returns the files whose change, or appearance, would change the bundle.
func (b *Bundle) Files() []string { return slices.Sorted(maps.Keys(b.Inputs)) }

// Build bundles what the specifiers name when they are imported from dir. On an
// error the bundle has no code, but still lists the files that were consulted.
func (b *Bundler) Build(dir string, specifiers ...string) (*Bundle, error) {
	cached := b.cachePath(dir, specifiers)
	if bundle := readCache(cached); bundle != nil {
		return bundle, nil
	}
	bundle, err := b.build(dir, specifiers, true)
	if err == nil && straySuper(bundle.Code) {
		// This fails if there is a top-level await. The engine then points at the super.
		if lowered, err := b.build(dir, specifiers, false); err == nil {
			bundle = lowered
		}
	}
	if err == nil {
		writeCache(cached, bundle)
	}
	return bundle, err
}

// entrySource has no exports, so that no module syntax is left in the output.
func entrySource(specifiers []string) string {
	if len(specifiers) == 1 {
		return "import * as plugin from " + strconv.Quote(fromURL(specifiers[0])) + "; __done(plugin)"
	}
	var imports []string
	for _, specifier := range specifiers {
		imports = append(imports, "() => import("+strconv.Quote(specifier)+")")
	}
	return "__done([" + strings.Join(imports, ", ") + "])"
}

func (b *Bundler) build(dir string, specifiers []string, keepAsync bool) (*Bundle, error) {
	first := fromURL(specifiers[0])
	root := filepath.VolumeName(dir) + string(filepath.Separator)
	g := &graph{host: b.Host, first: first, fallback: fallbackFor(dir, first), bundle: &Bundle{Inputs: map[string]string{}}}
	result := api.Build(api.BuildOptions{
		Stdin:     &api.StdinOptions{Contents: entrySource(specifiers), Sourcefile: entryName, ResolveDir: dir},
		Bundle:    true,
		Format:    api.FormatESModule,
		Platform:  api.PlatformNode,
		Target:    api.ES2022,
		KeepNames: true,
		Supported: map[string]bool{
			"top-level-await": true, "async-await": keepAsync, "async-generator": false, "for-await": false,
			"dynamic-import": false, "regexp-match-indices": false, "hashbang": false,
		},
		Define: map[string]string{
			"import.meta": metaVariable, "__dirname": metaVariable + ".dirname", "__filename": metaVariable + ".filename",
		},
		Banner:         map[string]string{"js": "{"},
		Footer:         map[string]string{"js": "})"},
		LegalComments:  api.LegalCommentsNone,
		Sourcemap:      api.SourceMapInline,
		SourcesContent: api.SourcesContentExclude,
		SourceRoot:     filepath.ToSlash(root),
		AbsWorkingDir:  root,
		Outfile:        filepath.Join(root, "bundle.js"), // never written; it makes the map's paths absolute
		Metafile:       true,
		LogLevel:       api.LogLevelSilent,
		Plugins:        []api.Plugin{{Name: "dsh", Setup: g.setup}},
	})
	if len(result.Errors) > 0 {
		return g.bundle, describe(result.Errors, root)
	}

	var meta struct {
		Inputs map[string]struct{ Format string }
	}
	if err := json.Unmarshal([]byte(result.Metafile), &meta); err != nil {
		return g.bundle, err
	}
	g.bundle.CommonJS = meta.Inputs[filepath.ToSlash(strings.TrimPrefix(g.bundle.Entry, root))].Format != "esm"
	g.bundle.Helpers, g.bundle.Code = separate(string(result.OutputFiles[0].Contents))
	g.bundle.Digest = hash([]byte(g.bundle.Code))
	slices.Sort(g.bundle.Missing)
	return g.bundle, nil
}

// describe puts the first of esbuild's messages on one line.
func describe(messages []api.Message, root string) error {
	text := messages[0].Text
	if at := messages[0].Location; at != nil && filepath.Base(at.File) != entryName {
		text += fmt.Sprintf(" (%s:%d:%d)", filepath.Join(root, strings.TrimPrefix(at.File, root)), at.Line, at.Column+1)
	}
	if more := len(messages) - 1; more > 0 {
		text += fmt.Sprintf(", and %d more", more)
	}
	return errors.New(text)
}
