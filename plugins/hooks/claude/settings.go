package claude

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dsh.local/plugins/hooks"
)

// settings are the hooks for one project as they are on disk now.
type settings struct {
	project      string
	users, owns  []*file // the user's files, and the project's own
	scripts      []string
	digest       string // of the project's hooks and scripts; empty if it has none
	trusted      bool
	readProblems []string
}

// load is called at each event, so an edit applies at once and trust is checked
// against what is about to run.
func (r *runner) load(workspace string) *settings {
	s := &settings{project: workspace}
	if r.config.ProjectDir != "" {
		s.project = r.launch.Abs(r.config.ProjectDir)
	}
	users, owns := r.paths(s.project)
	for _, path := range users {
		s.users = append(s.users, r.read(s, path))
	}
	for _, path := range owns {
		if !slices.Contains(users, path) { // the project may be the user's home
			s.owns = append(s.owns, r.read(s, path))
		}
	}
	s.seal(workspace, r.variables(s.project))
	if s.trusted = s.digest == ""; !s.trusted && s.digest == r.trust.Get(s.project) {
		s.trusted = true
		r.standing.Store(s.project, s)
	}
	return s
}

func (r *runner) paths(project string) (users, owns []string) {
	switch path := r.config.ConfigPath; {
	case filepath.IsAbs(path), strings.HasPrefix(filepath.ToSlash(path), "~/"):
		return []string{r.launch.Abs(path)}, nil
	case path != "":
		return nil, []string{filepath.Join(project, path)}
	case r.launch.UserHome == "": // the host reads no ambient files
		return nil, nil
	}
	dir := cmp.Or(r.launch.Env["CLAUDE_CONFIG_DIR"], filepath.Join(r.launch.UserHome, ".claude"))
	return []string{filepath.Join(dir, "settings.json")},
		[]string{filepath.Join(project, ".claude", "settings.json"), filepath.Join(project, ".claude", "settings.local.json")}
}

// read keeps a file's last good hooks while it is broken.
func (r *runner) read(s *settings, path string) *file {
	if _, err := os.Stat(path); err != nil && r.config.ConfigPath != "" {
		s.readProblems = append(s.readProblems, fmt.Sprintf("cannot read configPath: %v", err))
	}
	f, err := readFile(path)
	if err == nil {
		r.lastGood.Store(path, f)
		return f
	}
	if last, ok := r.lastGood.Load(path); ok {
		s.readProblems = append(s.readProblems, fmt.Sprintf("%v; its hooks run as they were before", err))
		return last.(*file)
	}
	s.readProblems = append(s.readProblems, fmt.Sprintf("%v; its hooks do not run", err))
	return &file{path: path}
}

// active returns the files that count, the most specific last.
func (s *settings) active() []*file {
	if s.trusted {
		return slices.Concat(s.users, s.owns)
	}
	return s.users
}

func (s *settings) problems() []string {
	problems := slices.Clone(s.readProblems)
	for _, f := range s.active() {
		problems = append(problems, f.problems...)
	}
	return problems
}

func (s *settings) disabled() (disabled bool) {
	for _, f := range s.active() {
		if f.DisableAllHooks != nil {
			disabled = *f.DisableAllHooks
		}
	}
	return disabled
}

// match returns the handlers for an event, each command once.
func (s *settings) match(in hooks.Input) []handler {
	if s.disabled() {
		return nil
	}
	return s.matchIn(s.active(), in)
}

func (s *settings) matchIn(files []*file, in hooks.Input) (matched []handler) {
	for _, f := range files {
		for _, g := range f.Hooks[in.Event] {
			name, fits := g.nameFor(in)
			for _, h := range g.Hooks {
				repeats := func(other handler) bool { return other.Command == h.Command && slices.Equal(other.Args, h.Args) }
				if h.toolName = name; fits && h.applies(in, s.project) && !slices.ContainsFunc(matched, repeats) {
					matched = append(matched, h)
				}
			}
		}
	}
	return matched
}
