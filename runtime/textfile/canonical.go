package textfile

import (
	"os"
	"path/filepath"
)

// maxLinks ends a chain of dangling links that loops.
const maxLinks = 40

// Canonical resolves the symbolic links in a path, whose end need not
// exist. A dangling link resolves to where a write through it would land.
func Canonical(path string) string {
	links := maxLinks
	var resolve func(path string) string
	resolve = func(path string) string {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
		parent := filepath.Dir(path)
		if parent == path {
			return path
		}
		parent = resolve(parent)
		path = filepath.Join(parent, filepath.Base(path))
		target, err := os.Readlink(path)
		if err != nil || links == 0 {
			return path
		}
		links--
		if !filepath.IsAbs(target) {
			target = filepath.Join(parent, target)
		}
		return resolve(filepath.Clean(target))
	}
	return resolve(path)
}
