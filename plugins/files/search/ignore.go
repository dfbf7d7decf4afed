package search

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dsh.local/plugins/sandbox"
	"dsh.local/runtime/textfile"
)

// ignores holds the patterns of one folder, and leads to those above it.
type ignores struct {
	dir      string
	patterns []pattern
	above    *ignores
}

// with adds the patterns of an ignore file, for what lies under dir.
func (ig *ignores) with(dir, text string) *ignores {
	var patterns []pattern
	for line := range strings.Lines(text) {
		if p, ok := parseIgnore(line); ok {
			patterns = append(patterns, p)
		}
	}
	if patterns == nil {
		return ig
	}
	return &ignores{dir, patterns, ig}
}

// ignored reports what the last pattern to match says.
func (ig *ignores) ignored(path string, isDir bool) bool {
	for ; ig != nil; ig = ig.above {
		relative := below(ig.dir, path)
		for i := len(ig.patterns) - 1; i >= 0; i-- {
			if p := &ig.patterns[i]; (isDir || !p.dirsOnly) && p.matches(relative) {
				return !p.negated
			}
		}
	}
	return false
}

// enter returns the patterns in force inside dir, given a test for its entries.
func (sc scope) enter(ig *ignores, dir string, has func(name string) bool) *ignores {
	if has(".git") { // a repository does not answer to the one around it
		data := sc.gitData(dir)
		ig = (*ignores)(nil).with(dir, sc.text(sc.excludesFile(dir, data))).with(dir, sc.text(filepath.Join(data, "info", "exclude")))
	}
	for _, name := range []string{".gitignore", ".ignore"} {
		if has(name) {
			ig = ig.with(dir, sc.text(filepath.Join(dir, name)))
		}
	}
	return ig
}

// text returns a regular file that is not hidden. Like git, a search carries on
// without one that it cannot read.
func (sc scope) text(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || sc.fence.Hides(sandbox.Canonical(file)) {
		return ""
	}
	text, _ := textfile.Read(file)
	return string(text)
}

// gitData returns the folder with the config of the repository at dir. In a linked
// worktree or a submodule, .git is a file that leads there.
func (sc scope) gitData(dir string) string {
	data := filepath.Join(dir, ".git")
	if elsewhere, ok := strings.CutPrefix(sc.text(data), "gitdir:"); ok {
		data = sandbox.Absolute(sc.launch, dir, strings.TrimSpace(elsewhere))
	}
	return sandbox.Absolute(sc.launch, data, strings.TrimSpace(sc.text(filepath.Join(data, "commondir"))))
}

// excludesFile returns the user's own ignore file, or "". It follows no includes.
func (sc scope) excludesFile(dir, data string) (file string) {
	configs := []string{filepath.Join(data, "config")}
	if sc.launch.UserHome != "" {
		own := filepath.Join(cmp.Or(sc.launch.Env["XDG_CONFIG_HOME"], filepath.Join(sc.launch.UserHome, ".config")), "git")
		file = filepath.Join(own, "ignore")
		configs = slices.Insert(configs, 0, filepath.Join(own, "config"), filepath.Join(sc.launch.UserHome, ".gitconfig"))
	}
	for _, config := range configs {
		if value, ok := gitSetting(sc.text(config), "core", "excludesFile"); ok {
			file = sandbox.Absolute(sc.launch, dir, value)
		}
	}
	return file
}

// gitSetting returns the last value of a key in a config file of git's.
func gitSetting(config, section, key string) (value string, found bool) {
	inside := false
	for line := range strings.Lines(config) {
		if header, ok := strings.CutPrefix(strings.TrimSpace(line), "["); ok {
			header, line, _ = strings.Cut(header, "]")
			inside = strings.EqualFold(header, section)
		}
		name, text, ok := strings.Cut(line, "=")
		if !inside || !ok || !strings.EqualFold(strings.TrimSpace(name), key) {
			continue
		}
		if quoted, ok := strings.CutPrefix(strings.TrimSpace(text), `"`); ok {
			text, _, _ = strings.Cut(quoted, `"`)
		} else if comment := strings.IndexAny(text, "#;"); comment >= 0 {
			text = text[:comment]
		}
		value, found = strings.ReplaceAll(strings.TrimSpace(text), `\\`, `\`), true
	}
	return value, found
}

// inherited returns the patterns that the root gets from the folders above it, up
// to the top of its repository. A root that they ignore was asked for by name, and
// gets none.
func (sc scope) inherited() (ig *ignores) {
	in := func(dir string) func(string) bool {
		return func(name string) bool {
			_, err := os.Lstat(filepath.Join(dir, name))
			return err == nil
		}
	}
	chain := []string{sc.root} // innermost first
	for dir := sc.root; !in(dir)(".git"); {
		if dir == filepath.Dir(dir) { // there is no repository, so stop at the workspace
			chain = chain[:slices.Index(chain, sc.workspace)+1]
			break
		}
		dir = filepath.Dir(dir)
		chain = append(chain, dir)
	}
	for i := len(chain) - 1; i > 0; i-- {
		if ig = sc.enter(ig, chain[i], in(chain[i])); ig.ignored(chain[i-1], true) {
			return nil
		}
	}
	return ig
}
