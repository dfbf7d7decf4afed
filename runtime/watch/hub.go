package watch

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"dsh.local/runtime/cordis"
)

const (
	delay    = 200 * time.Millisecond // before the watcher opens
	quiet    = 10 * time.Millisecond  // after the last event of a burst
	patience = 500 * time.Millisecond // with a burst that does not end
	slack    = 2 * time.Second        // for coarse timestamps, and between a read and its Watch
)

var key = cordis.NewKey[*hub]("internal/watch")

// hub is the one watcher of a tree.
type hub struct {
	log  *slog.Logger
	wake chan struct{} // the sets or their paths have changed

	mu   sync.Mutex
	sets map[*Set]bool

	// The rest belongs to the goroutine of run.
	system   *system
	interval time.Duration // between looks at the disk, while the system will not watch all
	targets  []*target
	dirty    map[*target]bool
	polling  bool
	warned   bool
}

func newHub(root *cordis.Context) *hub {
	return &hub{
		log: root.LoggerFor("watch"), wake: make(chan struct{}, 1), sets: map[*Set]bool{},
		system: newSystem(), interval: 2 * time.Second, dirty: map[*target]bool{},
	}
}

// hubOf returns the hub of a tree, which the first caller starts.
func hubOf(root *cordis.Context) *hub {
	h := newHub(root)
	if key.Provide(root, h) == nil {
		root.Go("file watcher", h.run)
	} else if first, ok := key.Lookup(root); ok {
		return first
	}
	return h
}

func (h *hub) update(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
	poke(h.wake)
}

func (h *hub) run(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-time.After(delay):
	}
	defer h.system.close()

	var (
		settled, poll <-chan time.Time
		deadline      time.Time
	)
	for {
		if poll == nil && h.polling {
			poll = time.After(h.interval)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-settled:
			h.arm() // before the report, so that nothing after it is missed
			h.report()
			settled = nil
			continue
		case <-poll:
			poll = nil
			poke(h.wake)
			continue
		case <-h.wake:
			if h.arm(); len(h.dirty) == 0 {
				continue
			}
		case <-h.system.heard:
			if !h.mark(h.system.take()) {
				continue
			}
		}
		if settled == nil {
			deadline = time.Now().Add(patience)
		}
		settled = time.After(min(quiet, time.Until(deadline)))
	}
}

// mark notes the targets that events concern, or all if some events were lost.
func (h *hub) mark(names []string, lost bool) (some bool) {
	for _, t := range h.targets {
		if lost || slices.ContainsFunc(names, t.concerns) {
			h.dirty[t], some = true, true
		}
	}
	return some
}

func (h *hub) report() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for t := range h.dirty {
		t.set.changed[t.given] = true
		poke(t.set.wake)
	}
	clear(h.dirty)
}

// arm watches the folders that the targets need now, and no others.
func (h *hub) arm() {
	h.mu.Lock()
	h.targets = nil
	for s := range h.sets {
		h.targets = slices.AppendSeq(h.targets, maps.Values(s.targets))
	}
	maps.DeleteFunc(h.dirty, func(t *target, _ bool) bool { return t.set.targets[t.given] != t })
	h.mu.Unlock()

	// A folder may gain a subfolder just before its watch begins: look again.
	var refusal error
	for again := true; again; {
		s := newSurvey()
		for _, t := range h.targets {
			s.locate(t)
		}
		again, refusal = h.system.follow(s.folders)
	}
	polled := h.polling
	h.polling = refusal != nil
	for _, t := range h.targets {
		before := t.fingerprint
		if t.fingerprint = 0; h.polling || polled {
			t.fingerprint = t.look()
		}
		if !t.since.IsZero() && t.modified() || polled && before != 0 && before != t.fingerprint {
			h.dirty[t] = true
		}
		t.since = time.Time{}
	}
	if h.polling && !h.warned && !errors.Is(refusal, fs.ErrNotExist) && !errors.Is(refusal, fs.ErrPermission) && !errors.Is(refusal, errNoRoom) {
		h.warned = true
		h.log.Warn("cannot watch files, so an edit takes "+h.interval.String()+" to be noticed; raise the system's limit on file watches", "error", refusal)
	}
}
