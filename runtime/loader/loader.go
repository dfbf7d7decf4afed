// Package loader mounts the rows of a profile and keeps them in step with its
// files.
//
// Each row has a goroutine of its own while it has something to do, so a slow
// or broken row holds up no other. Only rows whose code or config has changed
// restart, and a version that fails gives way to the last one that worked.
package loader

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/loader/patch"
	"dsh.local/runtime/loader/profile"
	"dsh.local/runtime/watch"
)

// DefaultSetupLimit is how long a row may take to set up, unless it says otherwise.
const DefaultSetupLimit = 20 * time.Second

// Options configure a [Loader].
type Options struct {
	// Stack gives the rows. With Stack.Safe, only those of Catalog are mounted.
	Stack profile.Stack

	Catalog Catalog
	Sources []Source  // asked in order about each name that Catalog lacks
	Eval    Evaluator // called only for rows that use !!js; may be nil

	// Events are the known event names, to warn a plugin that listens to a near miss.
	Events []string

	// Conceal, which may be nil, is told the secrets in each config before it is used.
	Conceal func(secrets ...string)

	Watch      bool          // apply edits as they are saved
	SetupLimit time.Duration // zero means [DefaultSetupLimit]
}

// Loader is the [Service] of one tree.
type Loader struct {
	c       *cordis.Context
	options Options
	watcher *watch.Set // nil unless watching
	drivers sync.WaitGroup

	// composing is a lock that is held from reading the stack until its rows are
	// handed out. It guards reader and runtime.
	composing chan struct{}
	reader    *profile.Reader
	runtime   patch.Layer // what plugins created and updated; it lasts for this run

	mu          sync.Mutex
	composition *profile.Composition
	nodes       map[string]*node
	required    []string
	working     int               // rows with something to do, and reads of the stack
	idle        chan struct{}     // closed when working falls to zero
	patience    time.Time         // how long the tree is waited for to settle
	providers   map[string]string // service to the row that was last seen to provide it
	warned      map[string]bool   // at the last audit
	closed      bool
}

// Start provides the loader on root and mounts the rows there, without waiting
// for them: [Loader.Await] does that. They unload when root is closed.
//
// It fails only if a patch file or manifest of the user's cannot be read. Any
// other trouble is logged, and the rest of the rows run.
func Start(root *cordis.Context, options Options) (*Loader, error) {
	options.SetupLimit = cmp.Or(options.SetupLimit, DefaultSetupLimit)
	l := &Loader{
		c: root, options: options,
		composing: make(chan struct{}, 1),
		reader:    profile.NewReader(options.Stack),
		runtime:   patch.Layer{Name: "(a plugin, at run time)", Quiet: true},
		nodes:     map[string]*node{},
		providers: map[string]string{},
	}
	composition, err := l.reader.Read(nil)
	if err != nil {
		return nil, err
	}
	l.composition = composition
	if err := Key.Provide(root, l); err != nil {
		return nil, err
	}
	root.Defer("loader", l.close) // older than the rows, so it runs after they unload
	cordis.Status.On(root, l.observe)
	if options.Watch {
		l.watcher = watch.New(root, l.filesChanged)
	}
	l.boot()
	return l, nil
}

// boot mounts the built-in rows at once and in order, and starts on the others.
func (l *Loader) boot() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.begin()
	var later []*node
	for _, n := range l.adopt(l.composition) {
		if !l.options.Catalog[n.row.Name].First {
			later = append(later, n)
		} else if l.bootRow(n); n.live != nil {
			fiber := n.live.fiber
			l.mu.Unlock()
			_ = fiber.Wait(l.c) // the kernel logs a failure
			l.mu.Lock()
		}
	}
	for _, n := range later {
		l.bootRow(n)
	}
	l.rewatch()
	l.drivers.Go(l.end)
}

// bootRow starts a row for the first time. The caller holds the lock.
func (l *Loader) bootRow(n *node) {
	row := n.row
	switch idle := l.idleState(row); {
	case idle != "":
		n.idle = idle
	case l.builtin(row) && row.Err == nil && len(row.DisabledIf) == 0:
		code, _ := l.options.Catalog.Prepare(l.c, Request{Name: row.Name})
		n.code = &prepared{Code: code, request: Request{ID: row.ID, Name: row.Name}}
		n.tried = version{row, n.code}
		l.mount(n, &instance{version: n.tried, plugin: l.options.Catalog[row.Name].Plugin})
	default:
		l.enqueue(n).boot = true
	}
}

func (l *Loader) close(ctx context.Context) error {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	l.drivers.Wait()

	for _, n := range l.nodes {
		if n.live != nil {
			l.unload(ctx, n.live)
		}
	}
	return nil
}

func (l *Loader) builtin(row *patch.Row) bool {
	entry, ok := l.options.Catalog[row.Name]
	return ok && (!entry.Yields || l.options.Stack.Safe || !l.options.Stack.Installed(row.Name, row.Layer))
}

func (l *Loader) setupLimit(row *patch.Row) time.Duration {
	return cmp.Or(row.SetupLimit, l.options.SetupLimit)
}

// begin counts one more piece of work. The caller holds the lock.
func (l *Loader) begin() {
	if l.working++; l.idle == nil {
		l.idle = make(chan struct{})
	}
}

// end counts a piece of work as done. The last one waits for the tree to
// settle, and says what is wrong with it, before anyone is told of the calm.
func (l *Loader) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.working--; l.working > 0 {
		return
	}
	l.mu.Unlock()
	settled := l.settle(l.c) == nil
	if settled {
		l.audit()
	}
	l.mu.Lock()
	if l.working == 0 && l.idle != nil {
		close(l.idle)
		l.idle = nil
	}
}

// settle waits for the fibers, but not for ever: a setup has a limit, but a
// cleanup has none, and a plugin may keep mounting others.
func (l *Loader) settle(ctx context.Context) error {
	for last := (time.Time{}); ; {
		l.mu.Lock()
		deadline := l.patience
		l.mu.Unlock()
		if deadline.Equal(last) {
			return ctx.Err()
		}
		limited, cancel := context.WithDeadline(ctx, deadline)
		err := l.c.Settle(limited)
		cancel()
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		last = deadline
	}
}

// Await implements [Service].
func (l *Loader) Await(ctx context.Context) error {
	for {
		if err := l.settle(ctx); err != nil {
			return err
		}
		l.mu.Lock()
		idle := l.idle
		l.mu.Unlock()
		if idle == nil {
			return nil
		}
		if err := wait(ctx, idle); err != nil {
			return err
		}
	}
}

func wait(ctx context.Context, done ...chan struct{}) error {
	for _, one := range done {
		select {
		case <-one:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// observe follows the rows' fibers, which also move by themselves: when a
// service comes or goes, or a running plugin fails.
func (l *Loader) observe(ctx context.Context, change cordis.StatusChange) {
	fiber := change.Fiber
	var provides []string
	if change.New == cordis.Unloading && l.c.Err() == nil {
		provides = fiber.Inspect().Provides
	}

	l.mu.Lock()
	n := l.nodes[fiber.Owner()]
	for _, service := range provides {
		l.providers[service] = fiber.Owner()
	}
	if n == nil || n.live == nil || n.live.fiber != fiber {
		l.mu.Unlock()
		return
	}
	l.extend(n.live.row)
	announcement := Change{ID: n.id}
	switch change.New {
	case cordis.Active:
		announcement.Kind = KindLoaded
		if n.loaded {
			announcement.Kind = KindReloaded
		}
		n.loaded, n.live.worked, n.fallback = true, true, nil
	case cordis.Failed:
		announcement.Kind, announcement.Error = KindFailed, fmt.Sprint(fiber.Err())
		if n.fallback != nil {
			l.enqueue(n)
		}
	}
	l.mu.Unlock()
	if announcement.Kind != "" {
		Changed.Emit(ctx, l.c, announcement)
	}
}

// extend gives the tree time for a move of row. The caller holds the lock.
func (l *Loader) extend(row *patch.Row) {
	deadline := time.Now().Add(l.setupLimit(row) + time.Second)
	l.patience = slices.MaxFunc([]time.Time{l.patience, deadline}, time.Time.Compare)
}
