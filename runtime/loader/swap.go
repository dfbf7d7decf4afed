package loader

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/loader/patch"
	"dsh.local/runtime/secret"
)

// instance is a version that has been loaded.
type instance struct {
	version
	plugin  *cordis.Plugin
	release func()
	took    time.Duration // to load
	fiber   *cordis.Fiber // once it is mounted
	worked  bool          // it has been active; guarded by the loader's mutex
}

// replace puts want in the place of what n runs, and reports whether it stayed.
func (l *Loader) replace(ctx context.Context, n *node, want version, boot bool) (stayed bool) {
	next, err := l.load(ctx, want)
	if err != nil {
		l.setProblem(ctx, n, err)
		return false
	}
	n.described.Store(next.plugin)
	if boot {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.mount(n, next)
		return true
	}

	l.swap(ctx, Swap{ID: n.id}, func(ctx context.Context) {
		l.mu.Lock()
		old := n.live
		if old != nil && old.worked {
			n.fallback = &old.version
		}
		l.mu.Unlock()

		l.exchange(ctx, n, next)
		if stayed = !l.mustRestore(n); !stayed {
			l.restore(ctx, n)
		} else if old != nil && next.fiber.State() == cordis.Active {
			l.c.LoggerFor(n.id).Info("reloaded")
		}
	})
	return stayed
}

// mustRestore reports whether n has failed in a version that never worked, and
// has a better one to go back to.
func (l *Loader) mustRestore(n *node) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return n.fallback != nil && n.live != nil && n.live.fiber.State() == cordis.Failed
}

// restore goes back to the last good version. The kernel has said why it has to.
func (l *Loader) restore(ctx context.Context, n *node) {
	l.mu.Lock()
	good := n.fallback
	n.fallback, n.problem = nil, n.live.fiber.Err()
	l.mu.Unlock()
	if good == nil {
		return
	}

	again, err := l.load(ctx, *good)
	if err != nil {
		l.setProblem(ctx, n, fmt.Errorf("cannot go back to the last good version: %w", err))
		return
	}
	if l.exchange(ctx, n, again); again.fiber.State() == cordis.Active {
		l.c.LoggerFor(n.id).Warn("its last good version is running again")
	}
}

// retire unmounts a row that is gone or is not to run, and forgets its past.
func (l *Loader) retire(ctx context.Context, n *node, idle State) {
	forget := func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		n.idle, n.fallback, n.loaded, n.problem, n.files = idle, nil, false, nil, nil
		n.code, n.codeErr, n.read, n.changed, n.tried = nil, nil, time.Time{}, nil, version{}
		l.rewatch()
	}
	if n.live == nil {
		forget()
		return
	}
	l.swap(ctx, Swap{ID: n.id, Removing: true}, func(ctx context.Context) {
		l.exchange(ctx, n, nil)
		forget()
	})
	Changed.Emit(ctx, l.c, Change{Kind: KindRemoved, ID: n.id})
}

// swap runs change inside [Swapping], exactly once whatever the listeners do: a
// plugin must not be able to keep itself from being removed.
func (l *Loader) swap(ctx context.Context, swap Swap, change func(context.Context)) {
	once := sync.OnceFunc(func() { change(ctx) })
	_, err := Swapping.Run(ctx, l.c, swap, func(context.Context) (struct{}, error) {
		once()
		return struct{}{}, nil
	})
	if err != nil && ctx.Err() == nil {
		l.c.LoggerFor("loader").Error("failed", "error", err)
	}
	once()
}

// exchange unloads what n runs, then mounts next, if not nil, and waits for it.
func (l *Loader) exchange(ctx context.Context, n *node, next *instance) {
	if n.live != nil {
		l.unload(ctx, n.live)
	}
	l.mu.Lock()
	if n.live = nil; next == nil {
		l.mu.Unlock()
		return
	}
	l.mount(n, next)
	l.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, 2*l.setupLimit(next.row)) // for a setup and its rollback
	defer cancel()
	_ = next.fiber.Wait(ctx) // the kernel logs a failure
}

func (l *Loader) load(ctx context.Context, v version) (*instance, error) {
	limit, start := l.setupLimit(v.row), time.Now()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()

	loaded := &instance{version: v}
	err := cordis.Protect(func() (err error) {
		loaded.plugin, loaded.release, err = v.code.Load(ctx)
		return err
	})
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("loading did not finish within %s", limit)
	}
	loaded.took = time.Since(start)
	return loaded, err
}

// unload gives up on a cleanup that hangs, so that the row can still be mended.
func (l *Loader) unload(ctx context.Context, old *instance) {
	limit := l.setupLimit(old.row)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if errors.Is(old.fiber.Dispose(ctx), context.DeadlineExceeded) {
		l.c.LoggerFor("loader").Warn(fmt.Sprintf("%s did not finish unloading within %s", old.row.ID, limit))
	}
	if release := old.release; release != nil {
		old.release = nil
		release()
	}
}

// mount starts next as n. The caller holds the lock, so that the fiber is known
// by the time its first change of state is observed.
func (l *Loader) mount(n *node, next *instance) {
	c, row := l.c, next.row
	for _, isolation := range row.Isolate {
		c = c.Isolate(isolation.Service, isolation.Label)
	}
	for _, interception := range row.Intercept {
		c = c.Intercept(interception.Service, interception.Config)
	}
	l.extend(row)
	next.fiber = c.Mount(next.plugin, l.config(row),
		cordis.Owner(n.id, n.rank), cordis.Needs(row.Inject...), cordis.SetupLimit(l.setupLimit(row)))
	n.live = next
}

// config returns what a plugin is given: JSON, or nil if the row has none.
func (l *Loader) config(row *patch.Row) any {
	switch {
	case row.Config == nil:
		return nil
	case !row.Dynamic():
		return l.conceal(row.Config)
	}
	return cordis.LazyConfig(func(c *cordis.Context) (any, error) {
		config, err := row.Evaluate(func(expression string) (any, error) { return l.eval(c, expression) })
		if config == nil {
			return nil, err
		}
		return l.conceal(config), err
	})
}

// conceal keeps the secrets of a config out of the log, where its plugin or a
// complaint about it may quote them. It returns the config.
func (l *Loader) conceal(config json.RawMessage) json.RawMessage {
	var data any
	if l.options.Conceal != nil && json.Unmarshal(config, &data) == nil {
		l.options.Conceal(secret.InData("", data)...)
	}
	return config
}
