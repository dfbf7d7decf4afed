// Package home locates the dsh home and the environment that a host was
// launched in. Plugins read both from here, never from the process, so that two
// hosts can share one.
package home

import (
	"os"
	"path/filepath"
	"strings"

	"dsh.local/runtime/cordis"
)

// Key names the service, which the host provides on the root context.
var Key = cordis.NewKey[*Launch]("launch")

// Launch is what a host was started with. It does not change.
type Launch struct {
	// Home is the dsh home. It is empty in a host that keeps nothing on disk.
	Home string

	// UserHome is the user's home. It is empty in a host that reads no ambient
	// files: no instructions, skills or .env that it was not given.
	UserHome string

	Cwd     string
	Profile string

	// Env is the inherited environment, without anything from a .env file.
	Env map[string]string `js:"-"`

	// DotEnv is what the .env files may supply, the user's before the project's.
	DotEnv []DotEnv `js:"-"`
}

// Path returns a path inside the dsh home.
func (l *Launch) Path(elements ...string) string {
	return filepath.Join(append([]string{l.Home}, elements...)...)
}

// Abs returns a path that the user wrote as an absolute one: "~" is the user's
// home, and a relative path starts from Cwd.
func (l *Launch) Abs(elements ...string) string {
	path := filepath.Join(elements...)
	if rest, ok := strings.CutPrefix(path, "~"); ok && l.UserHome != "" && (rest == "" || os.IsPathSeparator(rest[0])) {
		return filepath.Join(l.UserHome, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(l.Cwd, path)
}
