// Package watch tells plugins when files change.
//
// All the sets of one tree share one watcher of the operating system. It opens
// a moment after the first path is given and closes in the background, so a
// short run never pays for it. What changed in that moment is still reported.
// If the system refuses a watch, as it does past its limits, the disk is polled.
package watch

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"dsh.local/runtime/cordis"
)

// Set is a changing set of watched paths.
type Set struct {
	hub  *hub
	wake chan struct{}

	// The hub's mutex guards these.
	targets map[string]*target
	changed map[string]bool
}

// New returns an empty set that lasts until the plugin of c unloads.
//
// changed gets the paths, as they were given to [Set.Watch], that may have
// changed, once they have been quiet for a moment. Calls do not overlap. A path
// may be reported though its content is the same, so compare before acting.
func New(c *cordis.Context, changed func(ctx context.Context, paths []string)) *Set {
	s := &Set{hub: hubOf(c.Root()), wake: make(chan struct{}, 1), changed: map[string]bool{}}
	s.hub.update(func() { s.hub.sets[s] = true })
	c.Go("watch files", func(ctx context.Context) error {
		defer s.hub.update(func() { delete(s.hub.sets, s) })
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-s.wake:
				if paths := s.take(); len(paths) > 0 {
					changed(ctx, paths)
				}
			}
		}
	})
	return s
}

// Watch replaces the set's paths, which are absolute. It does no I/O, and may
// be called just after the files were read.
//
// A path need not exist, nor need its folder. Links are followed, and a file
// may be saved by renaming another over it. A folder stands for all that is in
// it, down to four levels, except .git and node_modules.
func (s *Set) Watch(paths ...string) { s.WatchTo(maxDepth, paths...) }

// WatchTo is [Set.Watch] down to a given number of levels below a folder.
func (s *Set) WatchTo(depth int, paths ...string) {
	since := time.Now().Add(-slack)
	s.hub.update(func() {
		targets := make(map[string]*target, len(paths))
		for _, path := range paths {
			if targets[path] = s.targets[path]; targets[path] == nil || targets[path].depth != depth {
				targets[path] = &target{set: s, given: path, path: filepath.Clean(path), depth: depth, since: since}
			}
		}
		s.targets = targets
	})
}

func (s *Set) take() []string {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	paths := slices.Sorted(maps.Keys(s.changed))
	clear(s.changed)
	return paths
}

func poke(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
