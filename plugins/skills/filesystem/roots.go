package filesystem

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"dsh.local/plugins/project"
	"dsh.local/plugins/skills"
	"dsh.local/runtime/home"
	"dsh.local/runtime/textfile"
)

// FileName is the file of a skill that has a folder of its own.
const FileName = "SKILL.md"

// Root is a folder of skills.
type Root struct {
	Path    string
	Source  string
	Rank    float64
	Project string // the repository that it came with, which is not trusted; or ""
}

// Roots returns the folders that apply in cwd, which may be empty.
func (c Config) Roots(launch *home.Launch, cwd string) []Root {
	var roots []Root
	add := func(path, source string, rank float64, top string) {
		// The user's own folder is no project's, even when work goes on in their home.
		if path = launch.Abs(path); !slices.ContainsFunc(roots, func(r Root) bool { return r.Path == path }) {
			roots = append(roots, Root{path, source, rank, top})
		}
	}
	for _, dir := range c.CustomSkillDirs {
		add(dir, "custom", skills.RankCustom, "")
	}
	bundled := c.BundledSkillDir
	if c.IncludeDefaultRoots && launch.UserHome != "" {
		if dir := cmp.Or(c.DshHome, launch.Home); dir != "" {
			add(filepath.Join(dir, "skills"), "user-dsh", skills.RankUserDsh, "")
		}
		add(filepath.Join(cmp.Or(c.AgentsHome, launch.Env["DSH_AGENTS_HOME"], "~/.agents"), "skills"), "user-agents", skills.RankUserAgents, "")
		if cwd != "" {
			top := project.Root(launch.Abs(cwd))
			add(filepath.Join(top, ".dsh", "skills"), "project-dsh", skills.RankProjectDsh, top)
			add(filepath.Join(top, ".agents", "skills"), "project-agents", skills.RankProjectAgents, top)
		}
		bundled = cmp.Or(bundled, launch.Env["DSH_BUNDLED_SKILL_DIR"])
	}
	if bundled != "" {
		add(bundled, "bundled", skills.RankBundled, "")
	}
	return roots
}

// Confine refuses a path of a project's root that a link leads astray.
func (r Root) Confine(path string) error {
	if err := project.Confine(r.Project, path); err != nil {
		return fmt.Errorf("%w; link it from your own skills folder instead", err)
	}
	return nil
}

// Read reads the skill at path, which is in the root.
func (r Root) Read(path string) (*File, error) {
	if err := r.Confine(path); err != nil {
		return nil, err
	}
	return r.parse(path)
}

func (r Root) parse(path string) (*File, error) {
	data, err := project.Read(path, maxFile)
	if errors.Is(err, textfile.ErrTooLarge) {
		return nil, fmt.Errorf("it is far over the limit of %d bytes; move detail into files beside it", skills.MaxBytes)
	} else if err != nil {
		return nil, err
	}
	file, err := Parse(data, NameOf(path))
	if err != nil {
		return nil, err
	}
	file.Skill.Source, file.Skill.Path = r.Source, path
	file.Skill.ResourceBase = &skills.ResourceBase{Kind: "directory", Path: filepath.Dir(path)}
	return file, nil
}

// NameOf returns the name that a skill has from its path.
func NameOf(path string) string {
	if filepath.Base(path) == FileName {
		return filepath.Base(filepath.Dir(path))
	}
	return strings.TrimSuffix(filepath.Base(path), ".md")
}
