// Package supervisor mounts a plugin that runs in a process of its own.
//
// Each run of the plugin is one process. If that dies, the run fails, which
// unwinds what it had registered and fails its calls in flight, and the plugin is
// restarted after a delay that grows while it keeps dying. One that hangs is killed.
package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/suggest"
)

const (
	firstDelay = 100 * time.Millisecond
	maxDelay   = 30 * time.Second
	healthyAge = time.Minute // a process that lives this long resets the delay
	stopLimit  = 4 * time.Second
	patience   = 15 * time.Second
)

// Options say what to run.
type Options struct {
	Name       string // whom its logs and failures are put down to
	Executable string
	Dir        string
	Env        []string

	// Patience is how long the process may leave a ping, or a call that may not
	// block, unanswered before it is killed. Zero is 15 s.
	Patience time.Duration

	// Events are the declarations that the host was compiled with.
	Events []*cordis.Event
}

type supervisor struct {
	Options
	root *cordis.Context

	mu       sync.Mutex
	unused   *process // started to learn what the plugin injects
	delay    time.Duration
	restart  *time.Timer
	released bool
}

// Load starts the executable and returns its plugin. release is called once that
// is no longer mounted.
func Load(ctx context.Context, root *cordis.Context, options Options) (plugin *cordis.Plugin, release func(), err error) {
	options.Patience = cmp.Or(options.Patience, patience)
	s := &supervisor{Options: options, root: root}
	if s.unused, err = s.start(ctx); err != nil {
		return nil, nil, err
	}
	offer := s.unused.offer
	return &cordis.Plugin{Name: offer.Name, Inject: offer.Inject, Config: suggest.WithKeys(offer.ConfigKeys), Apply: s.apply}, s.release, nil
}

func (s *supervisor) apply(c *cordis.Context, config any) (err error) {
	p := s.takeUnused()
	if p == nil || p.ctx.Err() != nil {
		if p, err = s.start(c); err != nil {
			if c.Err() == nil { // it has started before, so it may again
				s.restartLater(c.Fiber(), 0)
			}
			return err
		}
	}
	encoded, err := json.Marshal(config)
	if err != nil {
		p.kill()
		return err
	}

	p.used.Store(true)
	host := p.attach(c, s.Events)
	began := time.Now()
	unwatch := context.AfterFunc(p.ctx, func() {
		c.Fail(p.failure)
		s.restartLater(c.Fiber(), time.Since(began))
	})
	c.Defer("process", func(ctx context.Context) error {
		close(p.unwound) // this is the oldest effect, so the others are gone
		if !unwatch() {
			return nil // it has died, and that is why the plugin is unloading
		}
		return p.stop(ctx, s.root)
	})
	return p.offer.Setup(c, host, encoded)
}

func (s *supervisor) takeUnused() *process {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.unused
	s.unused = nil
	return p
}

func (s *supervisor) restartLater(fiber *cordis.Fiber, lived time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.released {
		return
	}
	if lived > healthyAge {
		s.delay = 0
	}
	s.delay = min(max(2*s.delay, firstDelay), maxDelay)
	s.root.LoggerFor(s.Name).Info(fmt.Sprintf("restarting in %s", s.delay))
	s.restart = time.AfterFunc(s.delay, func() {
		if fiber.Wait(s.root) != nil {
			fiber.Restart()
		}
	})
}

func (s *supervisor) release() {
	if p := s.takeUnused(); p != nil {
		p.kill()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.released = true; s.restart != nil {
		s.restart.Stop()
	}
}
