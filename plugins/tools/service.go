package tools

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"dsh.local/plugins/agent"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// Plugin provides the service.
var Plugin = cordis.Define("tools", func(c *cordis.Context, config Config) error {
	if launch, ok := home.Key.Lookup(c); ok {
		config.Mode = cmp.Or(config.Mode, launch.Env["DSH_TOOLS_MODE"])
	}
	var err error
	if config.Mode, err = presentation(cmp.Or(config.Mode, Native)); err != nil {
		return fmt.Errorf("%w; correct the row's mode or DSH_TOOLS_MODE", err)
	}
	changed := func(ctx cordis.Inline) { Changed.Emit(ctx, c, struct{}{}) }
	s := &service{
		c:        c,
		config:   config,
		tools:    cordis.NewRegistry[*registered]("tool", changed),
		filters:  cordis.NewRegistry[Filter]("tool filter", changed),
		modes:    cordis.NewRegistry[string]("tool presentation", changed),
		guards:   cordis.NewRegistry[ownedGuard]("guard", nil),
		listings: map[*cordis.Scope]listing{},
	}
	s.runCode = sync.OnceValue(s.defineRunCode)
	return Key.Provide(c, s)
})

// Config is the config of [Plugin].
type Config struct {
	// MaxResultBytes caps the text of one result. The middle of a longer one is cut.
	MaxResultBytes int `json:"maxResultBytes"`

	// Mode is how tools are shown to the model. Without it, DSH_TOOLS_MODE says.
	Mode string `json:"mode"`

	// MaxParallelSubCalls limits the tools that one program runs at once.
	MaxParallelSubCalls int `json:"maxParallelSubCalls"`
}

// Defaults sets the defaults.
func (c *Config) Defaults() { *c = Config{MaxResultBytes: 200_000, MaxParallelSubCalls: 10} }

// Validate rejects limits that would leave nothing to read or to run.
func (c *Config) Validate() error {
	if c.MaxResultBytes < 1000 {
		return errors.New("maxResultBytes must be at least 1000")
	}
	if c.MaxParallelSubCalls < 1 {
		return errors.New("maxParallelSubCalls must be at least 1")
	}
	return nil
}

type service struct {
	cordis.Identity
	c       *cordis.Context
	config  Config
	tools   *cordis.Registry[*registered]
	filters *cordis.Registry[Filter]
	modes   *cordis.Registry[string]
	runCode func() *registered
	guards  *cordis.Registry[ownedGuard]
	serial  atomic.Int64 // names filters and guards

	mu       sync.Mutex
	listings map[*cordis.Scope]listing
}

type registered struct {
	*Tool
	author *cordis.Fiber
	output *validator
	unfit  error // why no model can be offered it
}

type ownedGuard struct {
	check  Guard
	author *cordis.Fiber
}

// authorOf returns the plugin that registers through c, which is not the owner
// of c when that is an agent's scope.
func authorOf(c *cordis.Context) *cordis.Fiber { return cmp.Or(cordis.Caller(c), c.Fiber()) }

func (s *service) nextName() string { return "#" + strconv.FormatInt(s.serial.Add(1), 10) }

func (s *service) Register(c *cordis.Context, tool *Tool) (*cordis.Effect, error) {
	switch {
	case tool == nil || tool.Name == "":
		return nil, errors.New("a tool must have a name")
	case tool.Name == RunCode:
		return nil, fmt.Errorf("the name %s is reserved", RunCode)
	case tool.Execute == nil:
		return nil, fmt.Errorf("tool %q must have an execute function", tool.Name)
	case tool.Output.Render == nil:
		return nil, fmt.Errorf("tool %q must declare output { schema, render }", tool.Name)
	case tool.TimeoutMs < 0 || math.IsInf(tool.TimeoutMs, 0):
		return nil, fmt.Errorf("tool %q: timeoutMs must be a positive finite number", tool.Name)
	}
	entry := &registered{Tool: tool, author: authorOf(c), output: &validator{source: &tool.Output.Schema}}
	if entry.unfit = tool.schemaFault(); entry.unfit != nil {
		c.Logger().Warn(fmt.Sprintf("the tool %q is not offered to the model, whose server would refuse every request: %v", tool.Name, entry.unfit))
	}
	if tool.Yields {
		return s.tools.AddDefault(c, tool.Name, entry)
	}
	return s.tools.Add(c, tool.Name, entry)
}

func (s *service) Guard(c *cordis.Context, guard Guard) (*cordis.Effect, error) {
	if guard == nil {
		return nil, errors.New("a guard must be a function")
	}
	return s.guards.Add(c, s.nextName(), ownedGuard{guard, authorOf(c)})
}

func (s *service) Restrict(c *cordis.Context, filter Filter) (*cordis.Effect, error) {
	if c.Scope() == nil {
		return nil, errors.New("tools can be restricted only through an agent's ctx")
	}
	if filter.Allow == nil && filter.Deny == nil {
		return nil, errors.New("a restriction needs allow, deny or both")
	}
	for _, name := range slices.Concat(filter.Allow, filter.Deny) {
		if name != RunCode && s.tools.Get(c.Scope(), name) == nil { // it stays, and reaches only what is left
			return nil, cordis.Errorf(CodeUnknownTool, "cannot restrict unknown tool %q", name)
		}
	}
	return s.filters.Add(c, s.nextName(), filter)
}

func (s *service) Get(name string, a agent.Agent) *Tool {
	if tool := s.find(name, a); tool != nil {
		return tool.Tool
	}
	return nil
}

func (s *service) find(name string, a agent.Agent) *registered {
	scope := agent.ScopeOf(a)
	if name == RunCode && s.modeOf(scope) != Native {
		return s.runCode()
	}
	entry := s.tools.Get(scope, name)
	if entry == nil || hidden(entry, s.filters.All(scope)) {
		return nil
	}
	return entry.Value
}

// hidden reports whether a filter excludes a tool that its scope inherits.
func hidden(tool *cordis.Entry[*registered], filters []*cordis.Entry[Filter]) bool {
	return slices.ContainsFunc(filters, func(f *cordis.Entry[Filter]) bool {
		inherited := !f.Owner.Scope().Contains(tool.Owner.Scope())
		allowed := f.Value.Allow == nil || slices.Contains(f.Value.Allow, tool.Name)
		return inherited && (!allowed || slices.Contains(f.Value.Deny, tool.Name))
	})
}
