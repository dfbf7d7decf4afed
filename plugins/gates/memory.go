package gates

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"reflect"
	"sync"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/loader/profile"
	"dsh.local/runtime/textfile"
)

// gate is what is known of a gate without loading it.
type gate struct {
	Name    string `json:"name"`
	Layer   string `json:"layer"`
	Listens bool   `json:"listens,omitempty"` // if not, it is a gate by being required

	Parts []string `json:"parts,omitempty"` // those through which it has listened, sorted
}

// memory holds the gates of a profile by row id, and keeps them between runs.
type memory struct {
	path string // empty in a host with no home
	wake chan struct{}

	mu      sync.Mutex
	gates   map[string]gate // replaced, never changed
	unsaved map[string]bool
}

func remember(c *cordis.Context, launch *home.Launch) *memory {
	m := &memory{wake: make(chan struct{}, 1), gates: map[string]gate{}, unsaved: map[string]bool{}}
	own, err := profile.Named(launch.Home, launch.Profile)
	if err != nil || launch.Home == "" {
		return m
	}
	m.path = filepath.Join(own.StateDir(), "gates.json")
	if m.gates, err = m.read(); err != nil {
		c.Logger().Warn("cannot tell which rows were gates, so one that fails to load now will not hold calls back", "error", err)
	}

	c.Defer("save gates", func(context.Context) error { return m.save() })
	c.Go("save gates as they change", func(ctx context.Context) error {
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-m.wake:
			}
			if err := m.save(); err != nil {
				c.Logger().Warn("cannot remember the gates for the next start", "error", err)
			}
		}
	})
	return m
}

func (m *memory) all() map[string]gate {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.gates
}

func (m *memory) forget(id string) { m.update(id, func(gate) gate { return gate{} }) }

// update replaces a gate with what change makes of it. The zero gate stands for none.
func (m *memory) update(id string, change func(gate) gate) {
	m.mu.Lock()
	defer m.mu.Unlock()
	g := change(m.gates[id])
	if reflect.DeepEqual(g, m.gates[id]) {
		return
	}
	m.gates, m.unsaved[id] = maps.Clone(m.gates), true
	assign(m.gates, id, g)
	select {
	case m.wake <- struct{}{}:
	default:
	}
}

func assign(gates map[string]gate, id string, g gate) {
	if gates[id] = g; g.Name == "" {
		delete(gates, id)
	}
}

func (m *memory) read() (map[string]gate, error) {
	gates := map[string]gate{}
	text, err := textfile.Read(m.path)
	if errors.Is(err, fs.ErrNotExist) {
		return gates, nil
	} else if err != nil {
		return gates, err
	}
	var saved map[string]gate
	if err := json.Unmarshal(text, &saved); err != nil {
		return gates, fmt.Errorf("%s: %w", m.path, err)
	}
	maps.Copy(gates, saved)
	return gates, nil
}

// save writes only what this host has learnt over what the file holds, since
// another may be running the same profile with other patches.
func (m *memory) save() error {
	m.mu.Lock()
	gates, unsaved := m.gates, m.unsaved
	m.unsaved = map[string]bool{}
	m.mu.Unlock()
	if len(unsaved) == 0 {
		return nil
	}

	saved, _ := m.read() // a damaged file was reported at the start, and is replaced
	for id := range unsaved {
		assign(saved, id, gates[id])
	}
	text, err := json.MarshalIndent(saved, "", "  ")
	if err != nil {
		return err
	}
	return textfile.Write(m.path, append(text, '\n'), 0o644)
}
