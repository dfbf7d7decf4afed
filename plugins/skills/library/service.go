package library

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"dsh.local/plugins/instructions"
	"dsh.local/plugins/skills"
	"dsh.local/plugins/skills/filesystem"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// Config is the config of [Plugin]. It should agree with the row skill-filesystem.
type Config struct {
	DshHome    string `json:"dshHome"`
	AgentsHome string `json:"agentsHome"`
}

// Plugin provides the service, and gives each conversation the skills bound to it.
var Plugin = cordis.Define("skill-library", func(c *cordis.Context, config Config) error {
	launch := home.Key.Get(c)
	s := &service{c: c, launch: launch, skills: skills.Key.Get(c), file: IndexIn(launch, "skills.json")}
	s.folders = filesystem.Config{IncludeDefaultRoots: true, DshHome: config.DshHome, AgentsHome: config.AgentsHome}
	s.managed = filesystem.Root{Path: launch.Path(folder, "managed-skills"), Source: Conversation}
	bound := &instructions.Reminder{Source: map[string]string{"kind": boundKind}, Compose: s.compose}
	bound.Start(c)
	skills.Changed.On(c, func(context.Context, struct{}) { bound.Refresh() })
	return Key.Provide(c, s)
}, cordis.Inject(skills.Key, home.Key))

type service struct {
	cordis.Identity
	c       *cordis.Context
	launch  *home.Launch
	skills  skills.Service
	file    Index
	folders filesystem.Config
	managed filesystem.Root
}

func scopeOf(root filesystem.Root) string {
	switch {
	case root.Source == Conversation:
		return Conversation
	case root.Project != "":
		return Project
	}
	return Global
}

// roots returns the folders that may be edited. The first of each scope takes
// its new skills.
func (s *service) roots(cwd string) []filesystem.Root {
	if s.file == "" {
		return nil
	}
	roots := slices.DeleteFunc(s.folders.Roots(s.launch, cwd), func(r filesystem.Root) bool { return r.Source == "bundled" })
	return append(roots, s.managed)
}

func (s *service) rootOf(path, cwd string) (filesystem.Root, error) {
	for _, root := range s.roots(cwd) {
		if root.Holds(path) {
			return root, root.Confine(path)
		}
	}
	return filesystem.Root{}, fmt.Errorf("%s is not in a folder of skills that can be edited", path)
}

func (s *service) managedPath(name string) string {
	return filepath.Join(s.managed.Path, name, filesystem.FileName)
}

func (s *service) List(ctx context.Context, cwd string) ([]Item, error) {
	entries, err := s.skills.Survey(ctx, skills.View{Cwd: cwd})
	if err != nil {
		return nil, err
	}
	content, bound, err := s.load()
	if err != nil {
		return nil, err
	}
	roots, byName := s.roots(cwd), map[string][]Item{}
	for _, entry := range entries {
		item := Item{Entry: entry}
		if i := slices.IndexFunc(roots, func(r filesystem.Root) bool { return r.Holds(entry.Path) }); i >= 0 {
			item.Scope = scopeOf(roots[i])
		}
		byName[entry.Name] = append(byName[entry.Name], item)
	}
	for name := range bound {
		item := Item{Scope: Conversation, Sessions: bound.sessions(name)}
		if file, err := s.managed.Read(s.managedPath(name)); err == nil {
			item.Entry = skills.Entry{Summary: file.Skill.Summary, Status: skills.Active}
		} else if len(item.Sessions) > 0 {
			item.Entry = skills.Entry{Summary: skills.Summary{Name: name, Path: s.managedPath(name)}, Status: skills.Invalid, Cause: err.Error()}
		} else {
			continue // another program's note about a skill that is kept elsewhere
		}
		byName[name] = append(byName[name], item)
	}
	var items []Item
	for _, name := range content.Order(slices.Sorted(maps.Keys(byName))) {
		items = append(items, byName[name]...)
	}
	return items, nil
}

func (s *service) names(ctx context.Context, cwd string) ([]string, error) {
	items, err := s.List(ctx, cwd)
	var names []string
	for _, item := range items {
		names = append(names, item.Name)
	}
	return slices.Compact(names), err
}

func (s *service) Read(_ context.Context, path, cwd string) (Draft, error) {
	root, err := s.rootOf(path, cwd)
	if err != nil {
		return Draft{}, err
	}
	file, err := root.Read(path)
	if err != nil {
		return Draft{}, fmt.Errorf("%s: %w", path, err)
	}
	draft := Draft{Definition: file.Skill, Scope: scopeOf(root), Cwd: cwd}
	if draft.Scope != Conversation {
		return draft, nil
	}
	_, bound, err := s.load()
	draft.Sessions = bound.sessions(filesystem.NameOf(path))
	return draft, err
}

func (s *service) Arrange(ctx context.Context, names []string, cwd string) error {
	known, err := s.names(ctx, cwd)
	if err != nil {
		return err
	}
	if err := CheckOrder(names, known); err != nil {
		return err
	}
	return s.edit(ctx, func(content Object, _ bindings) error {
		elsewhere := slices.DeleteFunc(content.Rank(), func(name string) bool { return slices.Contains(names, name) })
		content.Set("rank", slices.Concat(names, elsewhere))
		return nil
	})
}
