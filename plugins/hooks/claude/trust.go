package claude

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dsh.local/plugins/hooks"
	"dsh.local/plugins/sandbox"
)

const (
	codeLength = 16       // how much of a digest the user types
	maxHashed  = 64 << 20 // bytes of a project's scripts
)

// lapsed reports whether a trusted hook would have run for in, had it not been
// changed or removed while this host was running. The model can do either, and
// must not get past a gate by that.
func (r *runner) lapsed(now *settings, in hooks.Input) bool {
	kept, _ := r.standing.Load(now.project)
	was, ok := kept.(*settings)
	return ok && was.digest != now.digest && was.digest == r.trust.Get(now.project) &&
		!was.disabled() && len(was.matchIn(was.owns, in)) > 0
}

func (s *settings) code() string { return s.digest[:codeLength] }

// seal computes the digest of the project's hooks and of the scripts that they
// name. Other settings, which Claude Code rewrites often, are no part of it.
func (s *settings) seal(workspace string, variables map[string]string) {
	if !slices.ContainsFunc(s.owns, func(f *file) bool { return len(f.Hooks) > 0 || f.DisableAllHooks != nil && *f.DisableAllHooks }) {
		return
	}
	digest := sha256.New()
	for _, f := range s.owns {
		if len(f.Hooks) > 0 || f.DisableAllHooks != nil {
			_ = json.NewEncoder(digest).Encode(f) // it was read from JSON
		}
		for _, groups := range f.Hooks {
			for _, g := range groups {
				for _, h := range g.Hooks {
					s.scripts = append(s.scripts, h.scripts(s.project, workspace, variables)...)
				}
			}
		}
	}
	slices.Sort(s.scripts)
	s.scripts = slices.Compact(s.scripts)
	room := int64(maxHashed)
	for _, path := range s.scripts {
		room -= sealScript(digest, path, room)
	}
	s.digest = fmt.Sprintf("%x", digest.Sum(nil))
}

// sealScript adds a script to digest, and returns how much of it was read. That is
// never more than its size, as a link may lead to a file of /proc that has no end.
// One that exceeds room counts by its size and time.
func sealScript(digest io.Writer, path string, room int64) (read int64) {
	script, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer script.Close()
	info, err := script.Stat()
	if err != nil {
		return 0
	}
	fmt.Fprintf(digest, "%q %d\n", path, info.Size())
	if info.Size() > room {
		fmt.Fprintln(digest, info.ModTime().UnixNano())
		return 0
	}
	read, _ = io.CopyN(digest, script, info.Size())
	return read
}

// scripts returns the programs inside project that the command names. It goes
// by the words, so it cannot see what those programs run in turn.
func (h handler) scripts(project, workspace string, variables map[string]string) (paths []string) {
	unquoted := strings.NewReplacer(`"`, "", "'", "").Replace(h.Command)
	words := slices.Concat(split(unquoted, " \t\n;&|()<>=`"), split(h.Command, `"'`), h.Args)
	for _, word := range words {
		path := os.Expand(word, func(variable string) string {
			variable, _, _ = strings.Cut(variable, ":-")
			return variables[variable]
		})
		if !filepath.IsAbs(path) {
			path = filepath.Join(workspace, path)
		}
		if !sandbox.Within(project, filepath.Clean(path)) {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || isSource(path)) {
			paths = append(paths, filepath.Clean(path))
		}
	}
	return paths
}

func isSource(path string) bool {
	return slices.Contains(strings.Fields(".sh .bash .zsh .py .js .mjs .cjs .ts .mts .rb .pl .php .lua .go .ps1 .cmd .bat .exe"), filepath.Ext(path))
}
