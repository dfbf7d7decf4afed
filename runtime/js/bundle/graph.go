package bundle

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"

	"dsh.local/runtime/js/hostpkg"
	"dsh.local/runtime/textfile"
)

const (
	entryName    = "dsh-entry.mjs"
	metaVariable = "__dsh_meta"

	// maxFileBytes is far above the largest published bundles, such as a compiler's.
	maxFileBytes = 64 << 20
)

// graph resolves and loads the modules of one build, and records what it read.
// esbuild calls it from many goroutines.
type graph struct {
	host  map[string]string
	build api.PluginBuild
	first string // the specifier of the first entry

	// fallback is where a package is looked for that the importer does not have.
	fallback string

	mu     sync.Mutex
	bundle *Bundle
}

// delegated marks a resolution that the graph has asked of esbuild itself.
type delegated struct{}

func (g *graph) setup(build api.PluginBuild) {
	g.build = build
	build.OnResolve(api.OnResolveOptions{Filter: "^"}, g.resolve)
	build.OnLoad(api.OnLoadOptions{Filter: "^", Namespace: "file"}, g.load)
	build.OnLoad(api.OnLoadOptions{Filter: "^", Namespace: "dsh"}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		return askHost(args.Path)
	})
}

func (g *graph) resolve(args api.OnResolveArgs) (api.OnResolveResult, error) {
	if args.PluginData == (delegated{}) {
		return api.OnResolveResult{}, nil
	}
	if name, ok := g.host[args.Path]; ok {
		return api.OnResolveResult{Namespace: "dsh", Path: name, SideEffects: api.SideEffectsFalse}, nil
	}

	found := g.find(args)
	if found == "" && !isPath(args.Path) {
		args.ResolveDir = g.fallback
		found = g.find(args)
	}
	isEntry := filepath.Base(args.Importer) == entryName
	switch {
	case filepath.IsAbs(found) && filepath.Ext(found) != ".node":
		if isEntry && args.Path == g.first {
			g.bundle.Entry = found
		}
		return api.OnResolveResult{Path: found}, nil
	case found != "" || args.Kind != api.ResolveJSImportStatement && !isEntry:
		// An addon, a module of Node's that we lack, or an optional dependency:
		// the rest of the plugin may never need it.
		g.miss(args.Path)
		return api.OnResolveResult{Namespace: "dsh", Path: args.Path}, nil
	case strings.HasPrefix(args.Path, "@deepseek-ai/"):
		return api.OnResolveResult{}, fmt.Errorf("cannot find %q: dsh does not supply this package of upstream's", args.Path)
	case isPath(args.Path):
		return api.OnResolveResult{}, fmt.Errorf("cannot find the file %q", args.Path)
	}
	return api.OnResolveResult{}, fmt.Errorf("cannot find the package %q; install it, or list it in the plugin's dependencies", args.Path)
}

func (g *graph) miss(specifier string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !slices.Contains(g.bundle.Missing, specifier) {
		g.bundle.Missing = append(g.bundle.Missing, specifier)
	}
}

// askHost is a module that is whatever the host gives for a name, or throws.
func askHost(name string) (api.OnLoadResult, error) {
	return api.OnLoadResult{Contents: new("module.exports = __host(" + strconv.Quote(name) + ")")}, nil
}

// find returns the file that an import names, the name itself for one of Node's
// own modules, or "".
func (g *graph) find(args api.OnResolveArgs) string {
	specifier := fromURL(args.Path)
	// Most imports name a file exactly, and esbuild reads its folders anew each time it is asked.
	if strings.HasPrefix(specifier, ".") && filepath.Ext(specifier) != "" {
		if file, err := filepath.EvalSymlinks(filepath.Join(args.ResolveDir, specifier)); err == nil && !isDir(file) {
			return file
		}
	}
	ask := func(specifier string) string {
		return g.build.Resolve(specifier, api.ResolveOptions{
			Importer: args.Importer, ResolveDir: args.ResolveDir, Kind: args.Kind, PluginData: delegated{},
		}).Path
	}
	found := ask(specifier)
	if isPath(specifier) {
		if found == "" && filepath.IsAbs(specifier) {
			g.consult(specifier)
		} else if found == "" {
			g.consult(filepath.Join(args.ResolveDir, specifier))
		}
		return found
	}

	name, subpath := hostpkg.Split(specifier)
	for _, manifest := range manifestsOf(args.ResolveDir, name) {
		data := g.consult(manifest)
		if data == nil {
			continue
		}
		for _, candidate := range sourcesOf(filepath.Dir(manifest), data, subpath) {
			if found != "" {
				break
			}
			if g.consult(candidate) != nil {
				found = ask(candidate)
			}
		}
		break
	}
	return found
}

// consult reads a file that resolution depends on. It returns nil if there is none.
func (g *graph) consult(path string) []byte {
	data, _ := g.read(path)
	return data
}

func (g *graph) read(path string) ([]byte, error) {
	data, err := readFile(path)
	g.mu.Lock()
	defer g.mu.Unlock()
	if err == nil || isDir(nearestWatchable(path)) {
		g.bundle.Inputs[path] = hash(data)
	}
	return data, err
}

// nearestWatchable returns the folder that has to exist for the absence of path
// to be worth recording: any node_modules on the way, or else its own folder's parent.
func nearestWatchable(path string) string {
	if i := strings.LastIndex(path, "node_modules"); i >= 0 {
		return path[:i+len("node_modules")]
	}
	return filepath.Dir(filepath.Dir(path))
}

// Libraries reach the prototype of async iterators through an empty async generator,
// which esbuild would turn into a plain function. They get an object of its shape.
var emptyGenerator = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(getPrototypeOf\((?:\s|/\*.*?\*/)*)async function ?\* ?\(\) ?\{(\s*)\}`)
})

const generatorStandIn = `{ __proto__: { prototype: { __proto__: { [Symbol.asyncIterator]() { return this } } } } }`

func (g *graph) load(args api.OnLoadArgs) (api.OnLoadResult, error) {
	if filepath.Ext(args.Path) == ".node" { // matched by a pattern, as in require(`./${arch}/a.node`)
		g.miss(filepath.Base(args.Path))
		return askHost(filepath.Base(args.Path))
	}
	source, err := g.read(args.Path)
	if err != nil {
		return api.OnLoadResult{}, err
	}
	if bytes.HasPrefix(source, []byte("#!")) {
		copy(source, "//")
	}
	contents := string(source)
	if strings.Contains(contents, "async function*") || strings.Contains(contents, "async function *") {
		contents = emptyGenerator().ReplaceAllString(contents, "${1}"+generatorStandIn+"${2}") // no line moves
	}
	if filepath.Ext(args.Path) != ".json" && (strings.Contains(contents, "import.meta") ||
		strings.Contains(contents, "__dirname") || strings.Contains(contents, "__filename")) {
		// On the first line, so that no other line moves.
		contents = "var " + metaVariable + " = __meta(" + strconv.Quote(args.Path) + ");" + contents
	}
	return api.OnLoadResult{Contents: &contents, Loader: api.LoaderDefault, ResolveDir: filepath.Dir(args.Path)}, nil
}

// readFile returns nil only with an error.
func readFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	text, err := textfile.ReadLimit(path, maxFileBytes)
	if text == nil && err == nil {
		text = []byte{}
	}
	return text, err
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
