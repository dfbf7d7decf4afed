package unpack

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"dsh.local/runtime/textfile"
)

// What npm leaves out of every package unless it is asked for, and what it always puts in.
const (
	litter = ".npmignore\n.gitignore\n.svn\n.hg\nCVS\n.DS_Store\n._*\n.*.swp\n*.orig\nnpm-debug.log\n" +
		"/package-lock.json\n/yarn.lock\n/pnpm-lock.yaml\n/bun.lockb"
	notices = "{readme,copying,license,licence}{,.*}"
)

// packlist says which of a folder's files npm would publish: those that the
// manifest's "files" lists, less what each folder's .npmignore, or else its
// .gitignore, names. As in npm, case does not matter.
type packlist struct {
	dir     string
	needed  []string          // files that are in, whatever else says
	listed  []rule            // nil if there is no "files"
	ignored map[string][]rule // by folder: its own rules after those of the folders above
}

// rule is a pattern for a path from the package's folder.
type rule struct {
	pattern          string
	negated, onlyDir bool
}

// readPacklist returns nil for a folder that has no manifest, or that has not been
// built: that one loads from its source, which the lists often leave out.
func readPacklist(dir string) *packlist {
	text, err := textfile.Read(filepath.Join(dir, "package.json"))
	if err != nil {
		return nil
	}
	manifest := gjson.ParseBytes(text)
	l := &packlist{dir: dir, needed: []string{"package.json"}, ignored: map[string][]rule{}}
	for _, entry := range slices.Concat(targets(manifest.Get("main")), targets(manifest.Get("exports"))) {
		isCode := strings.HasSuffix(entry, "js") || path.Ext(entry) == ""
		if isCode && !strings.Contains(entry, "*") && !l.exists(entry) && !l.exists(entry+".js") {
			return nil
		}
	}
	for _, field := range []string{"main", "bin", "dsh.bundle.patch", "dsh.executables"} {
		l.needed = append(l.needed, targets(manifest.Get(field))...)
	}
	if files := manifest.Get("files"); files.IsArray() {
		l.listed = []rule{}
		for _, item := range files.Array() {
			name, negated := strings.CutPrefix(item.Str, "!")
			name = path.Clean("./" + name)
			if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() && !negated {
				l.needed = append(l.needed, name)
			} else if negated && !strings.Contains(item.Str, "/") {
				name = "**/" + name
			}
			l.listed = append(l.listed, rule{pattern: strings.ToLower(name) + "/**", negated: negated}) // which matches name too
		}
	}
	return l
}

// targets returns the paths in a field of a manifest, however deep they are.
func targets(field gjson.Result) (paths []string) {
	if field.Str != "" {
		return []string{path.Clean(field.Str)}
	}
	if field.Type == gjson.JSON {
		for _, inner := range field.ForEach {
			paths = append(paths, targets(inner)...)
		}
	}
	return paths
}

func (l *packlist) exists(name string) bool {
	_, err := os.Stat(filepath.Join(l.dir, name))
	return err == nil
}

// has reports whether a file is in the package, or whether a folder may hold one that is.
func (l *packlist) has(name string, isDir bool) bool {
	lower := strings.ToLower(name)
	switch {
	case slices.ContainsFunc(l.needed, func(needed string) bool { return strings.HasPrefix(needed+"/", name+"/") }),
		!isDir && doublestar.MatchUnvalidated(notices, lower):
		return true
	case l.isIgnored(name, isDir):
		return false
	case l.listed == nil:
		return true
	case isDir:
		return slices.ContainsFunc(l.listed, func(r rule) bool {
			base, _ := doublestar.SplitPattern(r.pattern)
			return !r.negated && (base == "." || strings.HasPrefix(base+"/", lower+"/") || strings.HasPrefix(lower, base+"/"))
		})
	}
	return matches(l.listed, lower, false)
}

// isIgnored looks at the folders above too, since one is entered for a needed file.
func (l *packlist) isIgnored(name string, isDir bool) bool {
	parent := path.Dir(name)
	return name != "." && (matches(l.rulesIn(parent), strings.ToLower(name), isDir) || l.isIgnored(parent, true))
}

func (l *packlist) rulesIn(folder string) []rule {
	rules, known := l.ignored[folder]
	if known {
		return rules
	}
	if rules = parseRules(".", litter); folder != "." {
		rules = slices.Clip(l.rulesIn(path.Dir(folder)))
	}
	for _, file := range []string{".npmignore", ".gitignore"} {
		text, err := textfile.Read(filepath.Join(l.dir, folder, file))
		if err == nil && (folder != "." || l.listed == nil) { // "files" stands in for those at the top
			rules = append(rules, parseRules(folder, string(text))...)
			break
		}
	}
	l.ignored[folder] = rules
	return rules
}

func parseRules(folder, text string) (rules []rule) {
	for line := range strings.Lines(strings.ToLower(text)) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		var r rule
		line, r.negated = strings.CutPrefix(line, "!")
		if line, r.onlyDir = strings.CutSuffix(line, "/"); !strings.Contains(line, "/") {
			line = "**/" + line
		} else if strings.HasSuffix(line, "/**") {
			line += "/*" // what is in the folder, and not the folder
		}
		r.pattern = path.Join(strings.ToLower(folder), line)
		rules = append(rules, r)
	}
	return rules
}

// matches lets the last rule that fits decide.
func matches(rules []rule, name string, isDir bool) bool {
	for _, r := range slices.Backward(rules) {
		if (isDir || !r.onlyDir) && doublestar.MatchUnvalidated(r.pattern, name) {
			return !r.negated
		}
	}
	return false
}
