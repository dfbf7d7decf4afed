package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/credentials"
	"dsh.local/plugins/prompt"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// Config is the config of the row sandbox-policy. Its paths may start with "~/".
type Config struct {
	Mode          Mode     `json:"mode"` // DSH_PERMISSION_MODE overrides it
	WorkspaceRoot string   `json:"workspaceRoot"`
	WritableRoots []string `json:"writableRoots"`
	HiddenPaths   []string `json:"hiddenPaths"`
}

// Plugin provides the service, and tells the model which mode is in force.
var Plugin = cordis.Define("sandbox-policy", func(c *cordis.Context, cfg Config) error {
	launch := home.Key.Get(c)
	mode, err := ParseMode(cmp.Or(launch.Env[ModeVariable], string(cfg.Mode), string(WorkspaceWrite)))
	if err != nil {
		return fmt.Errorf("%s or the key mode: %w", ModeVariable, err)
	}
	p := &policies{c: c, forced: launch.Env[ModeVariable] != "", known: map[string]*state{}}
	p.base = Policy{Mode: mode, WorkspaceRoot: Canonical(Absolute(launch, launch.Cwd, cfg.WorkspaceRoot))}
	for _, path := range cfg.WritableRoots {
		p.base.WritableRoots = append(p.base.WritableRoots, Canonical(Absolute(launch, launch.Cwd, path)))
	}
	for _, path := range cfg.HiddenPaths {
		p.base.HiddenPaths = append(p.base.HiddenPaths, Absolute(launch, launch.Cwd, path))
	}

	agent.SessionStart.On(c, p.pin)
	session.Disposed.On(c, p.forget)
	c.Mount(cordis.Define("sandbox-prompt", func(c *cordis.Context, _ cordis.NoConfig) error {
		_, err := prompt.Key.Get(c).Context(c, prompt.Part{Name: "sandbox:policy", Order: 110, TextFunc: p.describe})
		return err
	}, cordis.Inject(prompt.Key)), nil)
	c.Mount(cordis.Define("sandbox-credentials", func(c *cordis.Context, _ cordis.NoConfig) error {
		if store, ok := credentials.Key.Get(c).(interface{ Path() string }); ok && store.Path() != "" {
			p.store.Store(new(store.Path())) // and it stays hidden while the store reloads
		}
		return nil
	}, cordis.Inject(credentials.Key)), nil)
	return Key.Provide(c, p)
}, cordis.Inject(home.Key))

type policies struct {
	c      *cordis.Context
	base   Policy
	forced bool                   // the environment names the mode
	store  atomic.Pointer[string] // the credential store, which a row can move out of the home

	mu    sync.Mutex
	known map[string]*state
}

// state is what has been learnt about one session.
type state struct {
	root   string // resolved once, so that a link put in its place later leads nowhere
	seen   int    // how many events have been read
	mode   Mode
	chosen bool // by SetMode, in this process
}

func (p *policies) DefaultMode() Mode     { return p.base.Mode }
func (p *policies) WorkspaceRoot() string { return p.base.WorkspaceRoot }

func (p *policies) Resolve(ctx cordis.Inline, request Request) Policy {
	policy := p.base
	if store := p.store.Load(); store != nil {
		policy.HiddenPaths = append(slices.Clip(policy.HiddenPaths), *store)
	}
	s := request.Session
	if s == nil {
		policy.Mode = cmp.Or(request.Mode, policy.Mode)
		return policy
	}
	known := p.read(s)
	policy.SessionID, policy.WorkspaceRoot = s.ID(), known.root
	policy.Mode = cmp.Or(request.Mode, known.mode, policy.Mode)
	if parent := p.parentOf(s); parent != nil {
		ceiling := p.Resolve(ctx, Request{Session: parent}).Mode
		if cmp.Or(request.Mode, known.mode) == "" || policy.Mode.Exceeds(ceiling) {
			policy.Mode = ceiling
		}
	}
	return policy
}

func (p *policies) parentOf(s session.Session) session.Session {
	if sessions, ok := session.Key.Lookup(p.c); ok {
		return Delegator(sessions, s)
	}
	return nil
}

// Delegator returns the open session that delegated to s, or nil. A branch that
// the user made of a conversation has a parent too, but does not answer to it.
func Delegator(sessions session.Service, s session.Session) session.Session {
	h := s.Header()
	if h.ParentSession == "" || h.ParentSession == h.ID || h.SeedLength > 0 && h.DelegationDepth == 0 && h.Origin == "" {
		return nil
	}
	return sessions.Get(h.ParentSession)
}

func (p *policies) OverrideOf(s session.Session) (Mode, bool) {
	mode := p.read(s).mode
	return mode, mode != ""
}

func (p *policies) SetMode(ctx cordis.Inline, s session.Session, mode Mode) error {
	if _, err := ParseMode(string(mode)); err != nil {
		return err
	}
	if p.Resolve(ctx, Request{Session: s, Mode: mode}).Mode != mode {
		return fmt.Errorf("a child agent cannot have %s, which is more than its parent has", mode)
	}
	if _, err := ModeLogged.Append(ctx, s, ModeChange{mode}); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if known := p.known[s.ID()]; known != nil {
		known.chosen = true
	}
	return nil
}

// read catches up with the log of s.
func (p *policies) read(s session.Session) state {
	id, cwd, events := s.ID(), s.Header().Cwd, s.Records()
	p.mu.Lock()
	defer p.mu.Unlock()
	known := p.known[id]
	if known == nil {
		known = &state{root: Canonical(cmp.Or(cwd, p.base.WorkspaceRoot))}
		p.known[id] = known
	}
	for ; known.seen < len(events); known.seen++ {
		if change, ok := ModeLogged.Read(events[known.seen]); ok {
			known.mode = change.Mode
		}
	}
	return *known
}

// pin logs the mode in which a session starts. A resumed one keeps its own,
// unless this run was started with another.
func (p *policies) pin(ctx context.Context, start agent.Start) {
	s := start.Agent.Session()
	known := p.read(s)
	request := Request{Session: s}
	if p.forced && !known.chosen && start.Source == "resume" {
		request.Mode = p.base.Mode
	}
	if mode := p.Resolve(ctx, request).Mode; mode != known.mode {
		if _, err := ModeLogged.Append(ctx, s, ModeChange{mode}); err != nil {
			p.c.Logger().Error("the permission mode was not logged", "error", err)
		}
	}
}

func (p *policies) forget(_ context.Context, s session.Session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.known, s.ID())
}

func (p *policies) describe(ctx cordis.Inline, subject prompt.Subject) (string, error) {
	if subject.Agent == nil {
		return "", nil
	}
	const widen = " If the task needs more, repeat the refused call with sandbox_permissions and a justification, and the user will be asked."
	switch p.Resolve(ctx, Request{Session: subject.Agent.Session()}).Mode {
	case FullAccess:
		return "Permission mode: danger-full-access. Your commands and edits are not confined.", nil
	case WorkspaceWrite:
		return "Permission mode: workspace-write. You can change files in the working directory and in temp folders." + widen, nil
	default:
		return "Permission mode: read-only. You can read files and run commands, but not change any file." + widen, nil
	}
}
