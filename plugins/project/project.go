// Package project finds the repository that work goes on in, and reads the text
// that came with it. Whoever made the repository chose where its links lead, so
// they must not bring the user's own files before a model.
package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"dsh.local/plugins/sandbox"
	"dsh.local/runtime/textfile"
)

// Root returns the nearest folder from cwd up that has .git, or else cwd.
func Root(cwd string) string { return MarkedRoot(cwd, ".git") }

// MarkedRoot is [Root] for a folder that has any of markers.
func MarkedRoot(cwd string, markers ...string) string {
	for dir := cwd; ; dir = filepath.Dir(dir) {
		for _, marker := range markers {
			if _, err := os.Lstat(filepath.Join(dir, marker)); err == nil {
				return dir
			}
		}
		if dir == filepath.Dir(dir) {
			return cwd
		}
	}
}

// Holds reports whether path, which need not exist, is in dir once the links of
// both have been followed.
func Holds(dir, path string) bool {
	return dir != "" && sandbox.Within(sandbox.Canonical(dir), sandbox.Canonical(path))
}

// Confine refuses a Markdown file of the project in root if a link leads it
// astray. Its folder may be a link to another in the project, and the file one
// to Markdown in its folder. With an empty root the file is the user's own.
func Confine(root, path string) error {
	switch folder := filepath.Dir(path); {
	case root == "":
	case !Holds(root, folder):
		return errors.New("its folder is a link that leads out of the project")
	case !Holds(folder, path):
		return errors.New("it is a link to a file outside its folder")
	case !strings.EqualFold(filepath.Ext(sandbox.Canonical(path)), ".md"):
		return errors.New("it is a link to a file that is not Markdown")
	}
	return nil
}

// Read is [textfile.ReadLimit] for a path that anything may have been put at. It
// never opens a pipe, a device or a file of /proc, which may keep it waiting.
func Read(path string, limit int64) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.New("it is not a regular file")}
	case info.Size() == 0:
		return nil, nil
	}
	return textfile.ReadLimit(path, limit)
}
