// Package memory keeps notes from one session to the next: Markdown topics with a
// short index, for the user and for each project. They lie in the dsh home, where
// the model's file tools cannot write.
package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/instructions"
	"dsh.local/plugins/memory/notes"
	"dsh.local/plugins/project"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/loader/profile"
)

// Config is the config of [Plugin].
type Config struct {
	Injection  bool `json:"injection"`  // the model is shown the indexes and pinned notes
	AutoUpdate bool `json:"autoUpdate"` // the model may write and delete notes
	MaxBytes   int  `json:"maxBytes"`   // of the notes that are shown from one scope
}

// Defaults switches both on.
func (c *Config) Defaults() { *c = Config{Injection: true, AutoUpdate: true, MaxBytes: 8 << 10} }

// Validate refuses a bound that leaves room for nothing.
func (c *Config) Validate() error {
	if c.MaxBytes < 256 {
		return errors.New("maxBytes must be at least 256; injection: false shows nothing")
	}
	return nil
}

// Plugin adds the memory tools and /memory, and shows the model what is
// remembered. It reads nothing until a turn starts.
var Plugin = cordis.Define(name, func(c *cordis.Context, config Config) error {
	launch := home.Key.Get(c)
	if launch.Home == "" {
		return nil
	}
	m := &memory{c: c, launch: launch, maxBytes: config.MaxBytes}
	m.inject.Store(config.Injection)
	m.auto.Store(config.AutoUpdate)
	(&instructions.Reminder{Source: map[string]string{"plugin": name, "form": "catalog"}, Compose: m.compose}).Start(c)
	agent.Disposed.On(c, func(_ context.Context, ref agent.Ref) { m.managers.Delete(ref.Agent) })
	c.Mount(cordis.Define("tool-memory", m.registerTools, cordis.Inject(tools.Key, sandbox.Key)), nil)
	c.Mount(cordis.Define("command-memory", m.registerCommand, cordis.Inject(commands.Key)), nil)
	return nil
}, cordis.Inject(home.Key))

const name = "memory"

type memory struct {
	c            *cordis.Context
	launch       *home.Launch
	maxBytes     int
	inject, auto atomic.Bool
	managers     sync.Map // a *Manager for each agent in which /memory has been used
}

// place returns where a is working. It may be nil.
func (m *memory) place(a agent.Agent) Place {
	if a == nil {
		return PlaceOf(m.launch, "")
	}
	return PlaceOf(m.launch, a.Session().Header().Cwd)
}

// Place is the notes that apply in one folder.
type Place struct{ root, project string }

// PlaceOf returns the place of cwd, or of the launch's folder if that is empty.
func PlaceOf(launch *home.Launch, cwd string) Place {
	return Place{filepath.Join(profile.NativeDir(launch.Home), name), project.Root(cmp.Or(cwd, launch.Cwd))}
}

func (p Place) store(scope string) (notes.Store, error) {
	switch scope {
	case notes.User:
		return notes.OfUser(p.root), nil
	case notes.Project:
		return notes.OfProject(p.root, p.project)
	}
	return notes.Store{}, fmt.Errorf("the scope is user or project, not %q", scope)
}

// stores returns the store of a scope, or both if it is empty.
func (p Place) stores(scope string) ([]notes.Store, error) {
	store, err := p.store(cmp.Or(scope, notes.Project))
	if scope == "" {
		return []notes.Store{notes.OfUser(p.root), store}, err
	}
	return []notes.Store{store}, err
}
