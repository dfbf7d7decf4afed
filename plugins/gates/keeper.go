package gates

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/loader"
)

// keeper sees to it that every call is put to every gate.
type keeper struct {
	c       *cordis.Context
	rows    loader.Service
	profile string
	memory  *memory
	door    door

	// departures counts the unloadings of plugins that gate. Each is counted
	// before its listeners go, so a consultation that sees none has missed none.
	departures atomic.Uint64
}

func keep(c *cordis.Context, rows loader.Service, profile string, memory *memory) {
	k := &keeper{c: c, rows: rows, profile: profile, memory: memory}
	cordis.Status.On(c, k.observe)
	loader.Swapping.On(c, k.swap)
	tools.Consult.On(c, awaitTool[tools.Decision](c, rows))
	tools.Consult.On(c, k.consult)
	tools.Execute.On(c, awaitTool[tools.Result](c, rows))

	for _, row := range rows.Report(c).Rows { // for those that were up before this was
		if listens := gating(row.Registered); listens || row.Required {
			k.learn(row.ID, listens)
		}
	}
}

// awaitTool makes a call of a missing tool wait for the rows that are loading,
// since the tool's own may be between two versions.
func awaitTool[R any](c *cordis.Context, rows loader.Service) func(context.Context, *tools.Call, cordis.Next[R]) (R, error) {
	return func(ctx context.Context, call *tools.Call, next cordis.Next[R]) (none R, err error) {
		if service, ok := tools.Key.Lookup(c); ok && service.Get(call.Name, call.Agent) == nil {
			if err := rows.Await(ctx); err != nil {
				return none, err
			}
		}
		return next(ctx)
	}
}

// observe looks at a plugin when it is up, and again as it goes: it may have
// registered late, or have failed half way through its setup.
func (k *keeper) observe(_ context.Context, change cordis.StatusChange) {
	if change.New != cordis.Active && change.New != cordis.Unloading {
		return
	}
	if c := change.Fiber.Context(); c == nil || c.Scope() != nil || !gating(change.Fiber.Inspect().Effects) {
		return // what applies to one agent ends with that agent
	}
	k.learn(change.Fiber.Owner(), true)
	if change.New == cordis.Unloading {
		k.departures.Add(1)
	}
}

// learn records a row that is required, or has just been seen to listen.
func (k *keeper) learn(id string, listens bool) {
	row, ok := k.rows.Inspect(id)
	if !ok || row.Name == "" {
		return
	}
	k.memory.update(id, func(g gate) gate {
		if g.Name != row.Name {
			if g.Listens && listens && row.State != loader.Active {
				return g // its row already names the plugin that replaces it
			}
			g = gate{Name: row.Name}
		}
		if g.Layer = row.Layer; listens {
			g.Listens = true
			g.Parts = slices.Compact(slices.Sorted(slices.Values(append(checkingParts(row.Children), g.Parts...))))
		}
		return g
	})
}

// swap keeps new consultations out while a gate changes, and lets those under
// way finish with the old one.
func (k *keeper) swap(ctx context.Context, swap loader.Swap, next cordis.Next[struct{}]) (struct{}, error) {
	if _, known := k.memory.all()[swap.ID]; !known && !slices.Contains(k.rows.Required(), swap.ID) {
		return next(ctx)
	}
	open := k.door.shut(ctx)
	if !swap.Removing {
		defer open()
		return next(ctx)
	}

	// The same edit may be bringing in its successor, under another id.
	defer k.c.Go("wait for a gate's successor", func(ctx context.Context) error {
		defer open()
		_ = k.rows.Await(ctx) // it fails only as this plugin unloads
		return nil
	})
	return next(ctx)
}

// consult asks the gates once all are up, and again if one went meanwhile. A gate
// that is still down when the tree has settled is dead.
func (k *keeper) consult(ctx context.Context, _ *tools.Call, next tools.Next) (tools.Decision, error) {
	var (
		waited bool
		before uint64 // departures, at the last attempt
	)
	for {
		leave, err := k.door.enter(ctx)
		if err != nil {
			return tools.Decision{}, err
		}
		departures := k.departures.Load()
		settled := waited && departures == before
		decision, down := k.firstDown(settled)
		if !down {
			decision, err = next(ctx)
		}
		leave()

		switch {
		case down && settled:
			return decision, nil
		case !down && (decision.Kind == tools.KindDeny || k.departures.Load() == departures):
			return decision, err
		}
		if err := k.rows.Await(ctx); err != nil {
			return tools.Decision{}, err
		}
		waited, before = true, departures
	}
}

// firstDown looks for a gate that cannot be consulted now. Until the tree has
// settled, it may yet come up.
func (k *keeper) firstDown(settled bool) (denial tools.Decision, down bool) {
	for _, id := range k.rows.Required() {
		k.learn(id, false)
	}
	gates := k.memory.all()
	for _, id := range slices.Sorted(maps.Keys(gates)) {
		if cause := k.fault(id, gates[id], settled); cause != "" {
			reason := fmt.Sprintf("Denied: the plugin %s checks tool calls, and it is not running (%s). "+
				"No tool can run until the user mends it, removes it, or disables it with `%s`.", id, cause, k.disableCommand(id, gates[id]))
			return tools.Decision{Kind: tools.KindDeny, Reason: reason, By: id}, true
		}
	}
	return tools.Decision{}, false
}

// disableCommand names the profile, since without one the command knows only the
// plugins that every profile has. A bundle that cannot be read has no rows to name.
func (k *keeper) disableCommand(id string, known gate) string {
	if _, ok := k.rows.Inspect(id); !ok {
		id = known.Layer
	}
	if k.profile == "" {
		return "dsh plugin disable " + id
	}
	return fmt.Sprintf("dsh plugin disable %s --profile %s", id, k.profile)
}

// fault returns why a gate cannot be consulted, or "" if it can or need not be.
func (k *keeper) fault(id string, known gate, settled bool) string {
	row, ok := k.rows.Inspect(id)
	switch {
	case !ok && slices.Contains(k.rows.Broken(), known.Layer):
		return "its layer, " + known.Layer + ", cannot be read"
	case !ok:
		return "" // removed; it is remembered in case it is back next time
	case !known.Listens && !row.Required:
		k.memory.forget(id)
		return ""
	case row.State == loader.Loading:
		return "it has not finished loading"
	case row.State == loader.Failed, row.State == loader.Pending:
		return cmp.Or(row.Cause, string(row.State))
	case row.State != loader.Active:
		return "" // off on purpose
	}

	listens, checking, down := gating(row.Registered), checkingParts(row.Children), downParts(row.Children)
	stopped := slices.DeleteFunc(slices.Clone(known.Parts), func(name string) bool { return slices.Contains(checking, name) })
	silent := known.Listens && !listens
	for _, part := range down {
		checked, failed := slices.Contains(known.Parts, partName(part)), part.State == cordis.Failed
		if !settled || checked && failed || silent && (checked || failed) {
			return fmt.Sprintf("its part %s is %s", partName(part), part.State)
		}
		// The service that it waits for may be optional, or its provider may have died.
		if checked {
			if first := k.rows.Report(k.c).Rows[0]; first.State == loader.Failed {
				return fmt.Sprintf("its part %s is %s, and the row %s has failed", partName(part), part.State, first.ID)
			}
		}
		stopped = slices.DeleteFunc(stopped, func(name string) bool { return name == partName(part) })
	}
	switch {
	case !silent && len(stopped) == 0:
	case !settled:
		return "it has stopped checking"
	case silent:
		k.memory.forget(id) // it is a gate no more
	default:
		k.memory.update(id, func(g gate) gate {
			g.Parts = slices.DeleteFunc(slices.Clone(g.Parts), func(name string) bool { return slices.Contains(stopped, name) })
			return g
		})
	}
	return ""
}
