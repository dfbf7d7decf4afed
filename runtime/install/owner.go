package install

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"dsh.local/runtime/install/fetch"
	"dsh.local/runtime/install/spec"
)

// A profile may hold what pnpm installed: plugins, and beside them the
// dependencies of all of them. This file tells those folders from ours.

var errSupplied = errors.New("dsh supplies this package itself, and a second copy would not be used")

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

func (s *state) stampDir(name string) string {
	if isLink(s.PackageDir(name)) || s.lock.isRow(name) {
		return s.sideDir(name)
	}
	return s.PackageDir(name)
}

// foreign reports whether something that dsh did not install has a package's place.
func (s *state) foreign(name string) bool {
	return exists(s.PackageDir(name)) && (s.lock.isRow(name) || readStamp(s.stampDir(name)) == nil)
}

// present returns the names of all that is at the top of node_modules.
func (s *state) present() (names []string) {
	for _, pattern := range []string{"*", "@*/*"} {
		found, _ := fs.Glob(os.DirFS(s.PackageDir("")), pattern)
		names = append(names, found...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !spec.ValidName(name) })
}

// leftovers returns what dsh installed and the manifest no longer lists.
func (s *state) leftovers() []string {
	ours := slices.DeleteFunc(s.present(), s.foreign)
	return slices.DeleteFunc(slices.AppendSeq(ours, maps.Keys(s.lock.Plugins)), s.has)
}

// dependents returns the foreign packages that import the one at the top of
// node_modules, each with the range that it asks for.
func (s *state) dependents(name string) map[string]string {
	ranges := map[string]string{}
	for _, other := range s.present() {
		dir := s.PackageDir(other)
		if _, err := os.Stat(filepath.Join(dir, "node_modules", name)); err == nil || isLink(dir) || !s.foreign(other) {
			continue
		}
		if m, err := fetch.ReadManifest(dir); err == nil && m.Dependencies[name] != "" {
			ranges[other] = m.Dependencies[name]
		}
	}
	return ranges
}

// admit refuses a plugin whose place is not its to take.
func (c *change) admit(p *prepared) error {
	switch {
	case c.staged(p.name) != nil:
		return fmt.Errorf("%s is named twice", p.name)
	case c.has(p.name) && c.lock.isRow(p.name) != (p.Row != ""):
		return fmt.Errorf("another kind of plugin is installed as %s; remove it first", p.name)
	case p.Row != "":
		if c.rows()[p.name] != nil && !c.has(p.name) {
			return fmt.Errorf("the profile has a row %s already; give it another name, as in my-%[1]s@%s", p.name, spec.Redact(p.Spec))
		}
		return nil
	case c.supplied(p.name):
		return errSupplied
	case !c.foreign(p.name):
		return nil
	case !c.has(p.name):
		return fmt.Errorf("%s is there already, and dsh did not install it; move it away, or use another name, as in my-name@%s",
			c.PackageDir(p.name), spec.Redact(p.Spec))
	}
	m, err := fetch.ReadManifest(p.dir)
	if err != nil {
		return err
	}
	for other, versionRange := range c.dependents(p.name) {
		if !fetch.Satisfies(m.Version, versionRange) && c.staged(other) == nil {
			return fmt.Errorf("%s, which pnpm installed, needs %s %s in its place; update that first", other, p.name, versionRange)
		}
	}
	return nil
}
