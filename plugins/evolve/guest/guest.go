// Package guest mounts a plugin that nobody trusts, for one agent.
//
// The plugin's code runs in a [cell.Cell]. Its setup there yields a [manifest],
// which is data, and an ordinary Go plugin registers what that asks for. So this
// package is the whole of what the code can do: it never holds a context, a
// service or an agent, and cannot answer any event.
package guest

import (
	"context"
	_ "embed" // for driver.js
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/prompt"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/js/cell"
)

//go:embed driver.js
var driver string

// The limits of one plugin.
const (
	patience = 5 * time.Second // for JS that does not yield
	callTime = 10 * time.Minute
	memoryMB = 256
	maxState = 64 << 10
	maxLines = 50 // of console output that are kept
	maxLine  = 1000
)

// Saved is logged when a plugin's state has changed, and read when it next starts.
var Saved = session.Type[State]{Name: "cordis/state"}

// State is the data of [Saved].
type State struct {
	Version  int             `json:"version"` // of this format
	PluginID string          `json:"pluginId"`
	State    json.RawMessage `json:"state"`
}

// Spec describes a plugin to mount.
type Spec struct {
	ID    string
	Code  string
	Agent agent.Agent

	// Replaces is the version that this one is to succeed, whose names it may
	// take. That stays in force until it is stopped.
	Replaces *Guest

	Unguarded []string // the tools that its guards have no say in
	Remedy    string   // what to do about a guard that is broken

	// Crashed, which may be nil, hears of a failure after the setup.
	Crashed func(ctx context.Context, err error)
}

// Guest is a mounted plugin.
type Guest struct {
	spec  Spec
	fiber *cordis.Fiber
	tie   *cordis.Effect

	mu       sync.Mutex
	manifest manifest
	failure  error
	lines    []string
	unsaved  json.RawMessage
	nests    map[int]tools.Nest // of its calls under way
	serial   int
}

// Check reports whether code compiles, and runs none of it.
func Check(ctx context.Context, code string) error {
	running, err := start(func(cell.Request) error { return nil })
	if err != nil {
		return err
	}
	defer running.Close()
	_, err = running.Call(ctx, "check", code)
	return err
}

func start(handle func(cell.Request) error) (*cell.Cell, error) {
	return cell.Start(cell.Options{Driver: driver, Stretch: patience, MemoryMB: memoryMB, Handle: handle})
}

// Mount starts a plugin and waits for its setup. It ends with its agent, or with
// owner. After an error nothing of it is left.
func Mount(ctx context.Context, owner *cordis.Context, spec Spec) (*Guest, error) {
	g := &Guest{spec: spec, nests: map[int]tools.Nest{}}
	if spec.Replaces != nil {
		spec.Replaces.save(ctx)
	}
	plugin := cordis.Define(spec.ID, g.setup, cordis.Inject(tools.Key, prompt.Key, commands.Key))
	g.fiber = spec.Agent.Ctx().Mount(plugin, nil, cordis.Owner(spec.ID, math.MaxInt32), cordis.SetupLimit(2*patience))
	g.tie = owner.Defer("confined plugin "+spec.ID, g.fiber.Dispose)
	untie := context.AfterFunc(spec.Agent.Ctx(), func() { _ = g.tie.Dispose(context.Background()) })

	err := g.fiber.Wait(ctx)
	if err == nil && g.fiber.State() != cordis.Active {
		err = fmt.Errorf("it needs the services %v", g.fiber.Inspect().Missing)
	}
	if err == nil {
		return g, nil
	}
	untie()
	err = errors.Join(err, g.Stop(ctx))
	if lines := g.Console(); len(lines) > 0 {
		err = fmt.Errorf("%w\nIt had printed:\n%s", err, strings.Join(lines, "\n"))
	}
	return nil, err
}

// Stop unloads the plugin.
func (g *Guest) Stop(ctx context.Context) error { return g.tie.Dispose(context.WithoutCancel(ctx)) }

// Err returns why the plugin no longer works, or nil.
func (g *Guest) Err() error {
	g.mu.Lock()
	failure := g.failure
	g.mu.Unlock()
	if failure != nil {
		return failure
	}
	return g.fiber.Err()
}

// Console returns the last lines that the plugin printed.
func (g *Guest) Console() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.lines)
}

// Provides lists what the plugin has registered, such as "tool count_words".
func (g *Guest) Provides() []string {
	if g == nil {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.manifest.labels()
}

func (g *Guest) setup(c *cordis.Context, _ cordis.NoConfig) error {
	running, err := start(g.handle)
	if err != nil {
		return err
	}
	c.Defer("process", func(context.Context) error {
		running.Close()
		return nil
	})
	raw, err := running.Call(c, "setup", map[string]any{"code": g.spec.Code, "state": g.savedState(), "maxState": maxState})
	if err != nil {
		return err
	}
	m, err := readManifest(raw)
	if err != nil {
		return err
	}
	if err := (&link{g, c, running}).register(m); err != nil {
		return err
	}
	g.mu.Lock()
	g.manifest, g.failure, g.spec.Replaces = m, nil, nil
	g.mu.Unlock()

	c.Defer("state", func(ctx context.Context) error {
		g.save(ctx)
		return nil
	})
	c.Go("watch the process", func(ctx context.Context) error {
		err := running.Wait(ctx)
		if err == nil {
			return nil
		}
		g.crash(ctx, err)
		if m.Guards > 0 {
			return nil // a gate never fails open, so it stays, and denies
		}
		return err
	})
	return nil
}

func (g *Guest) crash(ctx context.Context, err error) {
	g.mu.Lock()
	first := g.failure == nil
	g.failure = err
	g.mu.Unlock()
	if first && g.spec.Crashed != nil {
		g.spec.Crashed(ctx, err)
	}
}

// handle takes the requests of the cell, which may be anything.
func (g *Guest) handle(request cell.Request) error {
	switch {
	case request.Method == "call" && request.Reply != nil:
		return g.callTool(request)
	case request.Method == "log":
		var line string
		err := json.Unmarshal(request.Params, &line)
		g.mu.Lock()
		defer g.mu.Unlock()
		g.lines = append(g.lines[max(len(g.lines)+1-maxLines, 0):], fmt.Sprintf("%.*s", maxLine, line))
		return err
	case request.Method == "state" && len(request.Params) <= maxState:
		g.mu.Lock()
		defer g.mu.Unlock()
		g.unsaved = request.Params
		return nil
	}
	return fmt.Errorf("the code made the invalid request %.50q", request.Method)
}

func (g *Guest) savedState() json.RawMessage {
	for _, event := range slices.Backward(g.spec.Agent.Session().Records()) {
		if saved, ok := Saved.Read(event); ok && saved.PluginID == g.spec.ID {
			return saved.State
		}
	}
	return nil
}

// save logs the state if it has changed. The host chooses when, so that the code
// cannot flood the log.
func (g *Guest) save(ctx context.Context) {
	g.mu.Lock()
	state := g.unsaved
	g.unsaved = nil
	g.mu.Unlock()
	if state != nil {
		_, _ = Saved.Append(context.WithoutCancel(ctx), g.spec.Agent.Session(), State{1, g.spec.ID, state}) // fails only if the session has closed
	}
}
