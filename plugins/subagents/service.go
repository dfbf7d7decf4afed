package subagents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

// DefaultMaxDepth is how deep children nest unless a limit is given.
const DefaultMaxDepth = 3

// Config is the config of [Plugin].
type Config struct {
	// MaxDepth, if set, is a limit that no request can raise. Zero allows no children.
	MaxDepth *int `json:"maxDepth"`

	// MaxRunning is how many children may be at work in the host at once.
	MaxRunning int `json:"maxRunning"`
}

// Defaults leaves room for any team but one that has run away.
func (c *Config) Defaults() { c.MaxRunning = 1000 }

// Plugin provides the service.
var Plugin = cordis.Define("subagents", func(c *cordis.Context, config Config) error {
	s := &service{
		c: c, config: config, agents: agent.Key.Get(c), tools: tools.Key.Get(c),
		providers: cordis.NewRegistry[*Provider]("subagent provider", nil),
		setups:    cordis.NewRegistry[Setup]("subagent setup", nil),
		working:   map[agent.Agent]*activation{},
	}
	c.Defer("runs", func(context.Context) error {
		s.mu.Lock()
		s.closed = true
		s.mu.Unlock()
		s.runs.Wait()
		return nil
	})
	agent.Created.On(c, s.confineResumed, cordis.Prepend)
	session.Recorded.On(c, s.cascade)
	headless.Running.On(c, s.awaitTeam)
	return Key.Provide(c, s)
}, cordis.Inject(agent.Key, tools.Key))

type service struct {
	cordis.Identity
	c         *cordis.Context
	config    Config
	agents    agent.Service
	tools     tools.Service
	providers *cordis.Registry[*Provider]
	setups    *cordis.Registry[Setup]
	serial    atomic.Int64 // names setups
	runs      sync.WaitGroup

	mu      sync.Mutex
	closed  bool
	working map[agent.Agent]*activation // by continuable child
	single  int                         // how many children are at their one task
	ending  []*activation               // whose parents are being told
}

// follow waits for the result of a child's one task, and gives it to ended.
// The service does not unload before that has returned.
func (s *service) follow(run Run, ended func(Result)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return cordis.ErrInactive
	}
	s.single++
	s.runs.Go(func() {
		result := s.await(run)
		s.mu.Lock()
		s.single--
		s.mu.Unlock()
		ended(result)
	})
	return nil
}

func (s *service) running() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.single + len(s.working)
}

func (s *service) RegisterProvider(c *cordis.Context, p *Provider) (*cordis.Effect, error) {
	if p == nil || p.Name == "" || p.Start == nil {
		return nil, errors.New("a subagent provider needs a name and start")
	}
	added, err := s.providers.Add(c, p.Name, p)
	if _, taken := errors.AsType[*cordis.DuplicateError](err); taken {
		return nil, cordis.Errorf(CodeDuplicate, "%w", err)
	} else if err != nil {
		return nil, err
	}
	ProviderAdded.Emit(c, s.c, p)
	return c.Defer("subagents of "+p.Name, func(ctx context.Context) error {
		defer ProviderRemoved.Emit(ctx, s.c, p.Name)
		return added.Dispose(ctx)
	}), nil
}

func (s *service) RegisterContinuableSetup(c *cordis.Context, setup Setup) (*cordis.Effect, error) {
	if setup == nil {
		return nil, errors.New("a setup must be a function")
	}
	return s.setups.Add(c, "#"+strconv.FormatInt(s.serial.Add(1), 10), setup)
}

func (s *service) GetProvider(name string) *Provider {
	if entry := s.providers.Get(nil, name); entry != nil {
		return entry.Value
	}
	return nil
}

func (s *service) List(cordis.Inline) (names []string) {
	for _, entry := range s.providers.All(nil) {
		names = append(names, entry.Name)
	}
	return names
}

func (s *service) ResolveMaxDepth(depth *int) int {
	limit := *cmp.Or(depth, s.config.MaxDepth, new(DefaultMaxDepth))
	return min(limit, *cmp.Or(s.config.MaxDepth, &limit))
}

// admit returns the provider of a request that it can carry out in full.
func (s *service) admit(ctx context.Context, name string, r Request) (*Provider, error) {
	if r.Parent == nil {
		return nil, errors.New("a subagent needs a parent")
	}
	entry := s.providers.Get(agent.ScopeOf(r.Parent), name)
	if entry == nil {
		return nil, cordis.Errorf(CodeNoProvider, "there is no subagent provider %q; there are: %s", name, strings.Join(s.List(ctx), ", "))
	}
	can := entry.Value.Capabilities
	for part, lacking := range map[string]bool{
		"outputSchema": r.OutputSchema != nil && !can.OutputSchema,
		"maxDepth":     r.MaxDepth != nil && !can.DepthLimit,
		"persona":      r.Persona != "" && !can.Persona,
		"toolFilter":   (r.ToolFilter != nil || termsOf(r.Parent.Session().Records()).ToolFilter != nil) && !can.ToolFilter,
	} {
		if lacking {
			return nil, cordis.Errorf(CodeUnsupported, "the subagent provider %s cannot honour %s", name, part)
		}
	}
	if limit := s.ResolveMaxDepth(r.MaxDepth); r.Parent.Session().Header().DelegationDepth >= limit {
		return nil, cordis.Errorf(CodeTooDeep, "subagents may nest only %d deep, so do this task yourself", limit)
	}
	if limit := s.config.MaxRunning; s.running() >= limit {
		return nil, cordis.Errorf(CodeTooMany, "%d subagents are at work already (maxRunning), so wait for some or do this task yourself", limit)
	}
	return entry.Value, context.Cause(ctx)
}

func (s *service) Start(ctx context.Context, name string, r Request) (Run, error) {
	provider, err := s.admit(ctx, name, r)
	if err != nil {
		return Run{}, err
	}
	r.Descriptor = Descriptor{Version: descriptorVersion, Mode: ModeOneShot, Provider: name, Label: r.Label}
	r.Signal.Context = cmp.Or(r.Signal.Context, context.Background())
	var run Run
	err = cordis.Protect(func() (err error) {
		if run, err = provider.Start(ctx, r); err == nil && (run.Result == nil || run.Dispose == nil) {
			err = fmt.Errorf("the subagent provider %s returned no run with result and dispose", name)
		}
		return err
	})
	if err != nil {
		return Run{}, err
	}

	info := RunInfo{
		RunID: uuid.NewString(), Provider: name, ID: run.ID, Local: run.LocalAgent != nil,
		Label: r.Label, Name: r.Name, Parent: r.Parent, Agent: run.LocalAgent,
	}
	Started.Emit(ctx, r.Parent.Ctx(), info)
	var result Result
	done := make(chan struct{})
	err = s.follow(run, func(outcome Result) {
		defer close(done)
		result = outcome
		s.announce(info, result)
	})
	if err != nil {
		return Run{}, errors.Join(err, run.Dispose(ctx))
	}
	run.Result = func(ctx context.Context) (Result, error) {
		select {
		case <-done:
			return result, nil
		case <-ctx.Done():
			return Result{}, context.Cause(ctx)
		}
	}
	return run, nil
}

// await makes a result of whatever becomes of a run.
func (s *service) await(run Run) (result Result) {
	err := cordis.Protect(func() (err error) {
		result, err = run.Result(s.c)
		return err
	})
	switch {
	case err == nil:
		return result
	case s.c.Err() != nil:
		return Result{StopReason: Aborted}
	}
	return Result{StopReason: Failed, Diagnostic: cordis.Message(err)}
}

func (s *service) announce(info RunInfo, result Result) {
	end := RunEnd{RunInfo: info, StopReason: result.StopReason, LastAssistantMessage: slices.Clone(result.Output)}
	Ended.Emit(context.WithoutCancel(s.c), info.Parent.Ctx(), end)
}

// awaitTeam keeps a headless run from ending while its children are at work.
func (s *service) awaitTeam(ctx context.Context, run *headless.Run, next cordis.Next[struct{}]) (struct{}, error) {
	if _, err := next(ctx); err != nil || run.Agent == nil {
		return struct{}{}, err
	}
	return struct{}{}, s.Settle(ctx, run.Agent)
}
