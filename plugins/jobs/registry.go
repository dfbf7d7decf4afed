package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"dsh.local/plugins/agent"
	"dsh.local/runtime/cordis"
)

// Config is the config of the row jobs.
type Config struct {
	MaxConcurrentJobsPerOwner int `json:"maxConcurrentJobsPerOwner"`
}

// Defaults implements the step of [cordis.DecodeConfig].
func (cfg *Config) Defaults() { cfg.MaxConcurrentJobsPerOwner = 10 }

// Validate implements the check that [cordis.DecodeConfig] makes.
func (cfg *Config) Validate() error {
	if cfg.MaxConcurrentJobsPerOwner < 1 {
		return errors.New("maxConcurrentJobsPerOwner must be at least 1")
	}
	return nil
}

// maxFinished is how many finished jobs of one owner are kept, with their output.
const maxFinished = 200

// Plugin provides the service.
var Plugin = cordis.Define("jobs", func(c *cordis.Context, cfg Config) error {
	r := &registry{c: c, limit: cfg.MaxConcurrentJobsPerOwner, counts: map[string]int{}, active: map[string]int{}}
	agent.Disposed.On(c, func(ctx context.Context, gone agent.Ref) {
		r.abandon(ctx, func(j *job) bool { return j.OwnerSession == gone.Agent.ID() })
	})
	c.Defer("jobs", func(ctx context.Context) error {
		r.abandon(ctx, func(*job) bool { return true })
		return nil
	})
	return Key.Provide(c, r)
})

type registry struct {
	c     *cordis.Context
	limit int

	mu     sync.Mutex
	jobs   []*job
	counts map[string]int // of the jobs that have started, by kind
	active map[string]int // of those that are starting or running, by owner
}

type job struct {
	owner agent.Agent
	hooks Hooks
	done  chan struct{}

	// Guarded by the registry's mutex.
	Snapshot
	output  string
	waiters int
}

func sessionOf(a agent.Agent) string {
	if a == nil {
		return ""
	}
	return a.ID()
}

func (r *registry) Start(ctx cordis.Inline, spec Spec) (string, error) {
	if spec.Kind == "" || spec.Run == nil {
		return "", errors.New("a job needs a kind and a run function")
	}
	if err := r.reserve(sessionOf(spec.Owner)); err != nil {
		return "", err
	}
	j := &job{owner: spec.Owner, done: make(chan struct{})}
	err := cordis.Protect(func() (err error) { j.hooks, err = spec.Run(ctx); return err })
	if err == nil && (j.hooks.Cancel == nil || j.hooks.Done == nil) {
		err = errors.New("a job's run function must return cancel and done")
	}
	if err != nil {
		r.release(sessionOf(spec.Owner))
		return "", err
	}
	started := Snapshot{Kind: spec.Kind, Label: spec.Label, OwnerSession: sessionOf(spec.Owner), Status: Running, StartedAt: time.Now().UnixMilli()}

	r.mu.Lock()
	r.counts[spec.Kind]++
	started.ID = fmt.Sprintf("%s-%d", spec.Kind, r.counts[spec.Kind])
	j.Snapshot = started
	r.jobs = append(r.jobs, j)
	r.mu.Unlock()

	Changed.Emit(ctx, r.c, Change{started, j.owner})
	r.c.Go("job "+started.ID, func(ctx context.Context) error {
		r.await(ctx, j)
		return nil
	})
	return started.ID, nil
}

// reserve takes one of an owner's places before the work starts, so that calls
// which overlap cannot pass the limit together.
func (r *registry) reserve(owner string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.active[owner] >= r.limit {
		return fmt.Errorf("%d background jobs are running, which is the limit; wait for one, or stop one with job_kill", r.limit)
	}
	r.active[owner]++
	return nil
}

func (r *registry) release(owner string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.active[owner]--; r.active[owner] == 0 {
		delete(r.active, owner)
	}
}

func (r *registry) await(ctx context.Context, j *job) {
	var outcome Outcome
	if err := cordis.Protect(func() (err error) { outcome, err = j.hooks.Done(ctx); return err }); err != nil {
		outcome = Outcome{Status: Failed, Detail: cordis.Message(err)}
	}
	if ctx.Err() != nil {
		return // the registry is ending, and will cancel the job
	}
	r.release(sessionOf(j.owner)) // first, so that whoever sees it finished can start another
	r.mu.Lock()
	j.Status, j.Detail, j.output = cmp.Or(outcome.Status, Completed), outcome.Detail, outcome.Output
	j.FinishedAt = time.Now().UnixMilli()
	j.Reported = j.Reported || j.waiters > 0
	final := j.Snapshot
	r.forgetOldest(j)
	r.mu.Unlock()
	close(j.done)
	Changed.Emit(ctx, r.c, Change{final, j.owner})
}

// forgetOldest keeps the finished jobs of an owner within [maxFinished], now that
// latest has joined them. The caller holds the lock.
func (r *registry) forgetOldest(latest *job) {
	kept := 1
	for i, j := range slices.Backward(r.jobs) {
		if j == latest || j.OwnerSession != latest.OwnerSession || !j.finished() {
			continue
		}
		if kept++; kept > maxFinished {
			r.jobs = slices.Delete(r.jobs, i, i+1)
			return
		}
	}
}

// abandon cancels and forgets the jobs whose owner is going away.
func (r *registry) abandon(ctx context.Context, match func(*job) bool) {
	var running []*job
	r.mu.Lock()
	r.jobs = slices.DeleteFunc(r.jobs, func(j *job) bool {
		if match(j) && !j.finished() {
			j.Reported = true
			running = append(running, j)
		}
		return match(j)
	})
	r.mu.Unlock()
	for _, j := range running {
		if err := cordis.Protect(func() error { return j.hooks.Cancel(ctx, "its owner has ended") }); err != nil {
			r.c.Logger().Warn("a job could not be cancelled", "job", j.ID, "error", err)
		}
	}
}

func (r *registry) List(caller agent.Agent) []Snapshot {
	session, list := sessionOf(caller), []Snapshot{}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, j := range r.jobs {
		if j.OwnerSession == "" || j.OwnerSession == session {
			list = append(list, j.Snapshot)
		}
	}
	return list
}

// update finds a job, changes it under the lock, and returns its new state.
func (r *registry) update(id string, caller agent.Agent, change func(*job)) (*job, Snapshot, error) {
	session := sessionOf(caller)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, j := range r.jobs {
		if j.ID == id && (j.OwnerSession == "" || j.OwnerSession == session) {
			change(j)
			return j, j.Snapshot, nil
		}
	}
	return nil, Snapshot{}, fmt.Errorf("there is no job %q; job_list shows those there are", id)
}

func (r *registry) Get(id string, caller agent.Agent) (Snapshot, error) {
	_, state, err := r.update(id, caller, func(*job) {})
	return state, err
}

func (r *registry) Read(ctx cordis.Inline, id string, caller agent.Agent) (read Read, err error) {
	j, state, err := r.update(id, caller, func(j *job) {
		j.Reported = j.Reported || j.finished()
		read.Text = j.output
	})
	if err == nil && j.hooks.ReadOutput != nil {
		err = cordis.Protect(func() (err error) { read.Text, err = j.hooks.ReadOutput(ctx); return err })
	}
	read.Snapshot = state
	return read, err
}

func (r *registry) Kill(ctx cordis.Inline, id string, caller agent.Agent, reason string) (string, error) {
	j, state, err := r.update(id, caller, func(j *job) {
		if j.Reported = true; !j.finished() {
			j.Status = Stopping
		}
	})
	if err != nil {
		return "", err
	}
	if state.finished() {
		return AlreadyFinished, nil
	}
	Changed.Emit(ctx, r.c, Change{state, j.owner})
	return Requested, cordis.Protect(func() error { return j.hooks.Cancel(ctx, reason) })
}

func (r *registry) Wait(ctx context.Context, id string, timeoutMs float64, caller agent.Agent) (Snapshot, error) {
	j, _, err := r.update(id, caller, func(j *job) { j.waiters++ })
	if err != nil {
		return Snapshot{}, err
	}
	select {
	case <-j.done:
	case <-time.After(time.Duration(min(timeoutMs, 1e12) * float64(time.Millisecond))):
	case <-ctx.Done():
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	j.waiters--
	return j.Snapshot, context.Cause(ctx)
}

func (r *registry) OnJobDone(c *cordis.Context, listener func(context.Context, Snapshot, agent.Agent) error) *cordis.Effect {
	return onChange(c, func(ctx context.Context, change Change) error {
		if !change.Job.finished() {
			return nil
		}
		return listener(ctx, change.Job, change.Owner)
	})
}

func (r *registry) OnJobsChanged(c *cordis.Context, listener func(cordis.Inline, agent.Agent) error) *cordis.Effect {
	return onChange(c, func(ctx context.Context, change Change) error { return listener(ctx, change.Owner) })
}

func onChange(c *cordis.Context, listener func(context.Context, Change) error) *cordis.Effect {
	return Changed.On(c, func(ctx context.Context, change Change) {
		if err := listener(ctx, change); err != nil {
			c.Logger().Error("a job listener failed", "job", change.Job.ID, "error", err)
		}
	})
}
