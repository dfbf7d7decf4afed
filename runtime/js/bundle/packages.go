package bundle

import (
	"encoding/json"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"dsh.local/runtime/js/hostpkg"
)

func isPath(specifier string) bool {
	return strings.HasPrefix(specifier, ".") || filepath.IsAbs(specifier)
}

// fromURL returns the path of a file: URL, and any other specifier as it is.
func fromURL(specifier string) string {
	if !strings.HasPrefix(specifier, "file:") {
		return specifier
	}
	u, err := url.Parse(specifier)
	if err != nil {
		return specifier
	}
	if rest := strings.TrimPrefix(u.Path, "/"); filepath.VolumeName(rest) != "" {
		return filepath.FromSlash(rest)
	}
	return filepath.FromSlash(u.Path)
}

// fallbackFor returns the folder that supplies what a plugin's own folders do
// not. A linked plugin's files are outside dir, and its dependencies inside.
func fallbackFor(dir, specifier string) string {
	name, _ := hostpkg.Split(specifier)
	if side := filepath.Join(dir, hostpkg.SideDir, name); !isPath(specifier) && isDir(side) {
		return side
	}
	return dir
}

// manifestsOf returns where a package's manifest may be, nearest first.
func manifestsOf(dir, name string) []string {
	var manifests []string
	for ; ; dir = filepath.Dir(dir) {
		if filepath.Base(dir) != "node_modules" {
			manifests = append(manifests, filepath.Join(dir, "node_modules", name, "package.json"))
		}
		if dir == filepath.Dir(dir) {
			return manifests
		}
	}
}

// sourcesOf returns what to load, best first, from a package whose manifest
// names built files that are not there. Many are published as source alone.
func sourcesOf(dir string, manifest []byte, subpath string) []string {
	var fields struct {
		Main    string
		Exports any
	}
	_ = json.Unmarshal(manifest, &fields) // esbuild reports a broken manifest

	built := exportTarget(fields.Exports, subpath)
	if built == "" && subpath == "." {
		built = fields.Main
	}
	var sources, stems []string
	if built = path.Clean(built); built != "." {
		sources = append(sources, filepath.Join(dir, built))
		// lib/types/a/b.js may come from src/types/a/b, src/a/b or src/b.
		for stem, more := strings.TrimSuffix(built, path.Ext(built)), true; more; {
			stems = append(stems, path.Join("src", stem), stem)
			_, stem, more = strings.Cut(stem, "/")
		}
	}
	if subpath != "." {
		stems = append(stems, path.Join("src", subpath))
	}
	stems = append(stems, path.Join("src", subpath, "index"), path.Join(subpath, "index"))

	for _, stem := range stems {
		if subpath != "." && path.Dir(strings.TrimPrefix(stem, "src/")) == "." && path.Base(stem) == "index" {
			continue // that is the package's main entry, not this one
		}
		for _, extension := range []string{".ts", ".mts", ".tsx", ".js", ".mjs"} {
			sources = append(sources, filepath.Join(dir, stem+extension))
		}
	}
	return sources
}

// exportTarget returns the file that a manifest's "exports" gives for subpath.
func exportTarget(exports any, subpath string) string {
	switch exports := exports.(type) {
	case string:
		if subpath == "." {
			return exports
		}
	case map[string]any:
		if entry, ok := exports[subpath]; ok {
			return exportTarget(entry, ".")
		}
		for _, condition := range []string{"node", "import", "default", "require"} {
			if target := exportTarget(exports[condition], subpath); target != "" {
				return target
			}
		}
	}
	return ""
}
