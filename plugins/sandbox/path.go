package sandbox

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"dsh.local/runtime/home"
	"dsh.local/runtime/textfile"
)

// Canonical resolves the links in a clean absolute path, as a write to it would.
// A [Fence] judges only such paths.
func Canonical(path string) string { return textfile.Canonical(path) }

// Absolute returns path as an absolute one: "~" is the user's home, and a
// relative path starts at dir.
func Absolute(launch *home.Launch, dir, path string) string {
	switch {
	case launch.UserHome != "" && (path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")):
		return filepath.Join(launch.UserHome, path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Within reports whether path is dir or lies under it. Both are clean.
func Within(dir, path string) bool {
	const separator = string(filepath.Separator)
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" { // their file systems ignore case
		dir, path = strings.ToLower(dir), strings.ToLower(path)
	}
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || strings.HasPrefix(rest, separator) || strings.HasSuffix(dir, separator))
}

func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(dir, path) })
}

// holdsAny reports whether one of paths is dir or lies under it.
func holdsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return Within(dir, path) })
}
