package subagents

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/prompt"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

// What a child's session logs before its first turn.
var (
	// Described is in upstream's format, which has no room for more.
	Described = session.Type[Descriptor]{Name: "subagent/descriptor"}

	// Bound holds all that a resumed child is held to.
	Bound = session.Type[Terms]{Name: "subagent/terms"}
)

const descriptorVersion = 2

// Modes of a child.
const (
	ModeOneShot     = "one-shot"
	ModeContinuable = "continuable"
)

// Descriptor says what kind of child a session is. One that is not continuable
// has none of the fields after Label.
type Descriptor struct {
	Version       int           `json:"version"`
	Mode          string        `json:"mode"`
	Provider      string        `json:"provider"`
	Label         string        `json:"label,omitempty"`
	AgentProvider string        `json:"agentProvider,omitempty"`
	AgentModel    string        `json:"agentModel,omitempty"`
	Persona       string        `json:"persona,omitempty"`
	ToolFilter    *tools.Filter `json:"toolFilter,omitempty"`
}

// Terms are what a child was given, within what its parent had.
type Terms struct {
	Version    int           `json:"version"`
	Name       string        `json:"name,omitempty"`
	Options    agent.Options `json:"options"` // the rest follows the parent
	Persona    string        `json:"persona,omitempty"`
	ToolFilter *tools.Filter `json:"toolFilter,omitempty"`
	Strict     bool          `json:"strict,omitempty"` // the filter covers the child's own tools too
}

// termsOf reads the latest terms, which in a fork are not its parent's.
func termsOf(events []*session.Event) Terms {
	for _, e := range slices.Backward(events) {
		if terms, ok := Bound.Read(e); ok {
			return terms
		}
		if e.Type == Bound.Name {
			return Terms{ToolFilter: &tools.Filter{Allow: []string{}}, Strict: true} // unreadable, so it allows nothing
		}
		if d, ok := Described.Read(e); ok { // upstream started this child
			return Terms{Options: agent.Options{Provider: d.AgentProvider, Model: d.AgentModel}, Persona: d.Persona, ToolFilter: d.ToolFilter}
		}
	}
	return Terms{}
}

func permits(f *tools.Filter, name string) bool {
	return f == nil || (f.Allow == nil || slices.Contains(f.Allow, name)) && !slices.Contains(f.Deny, name)
}

// newTerms narrows what a request asks for to what its parent has.
func newTerms(registry tools.Service, r Request) Terms {
	above := termsOf(r.Parent.Session().Records())
	var filter tools.Filter
	for _, f := range []*tools.Filter{above.ToolFilter, r.ToolFilter} {
		if f == nil {
			continue
		}
		filter.Deny = append(filter.Deny, f.Deny...)
		if f.Allow != nil {
			filter.Allow = slices.DeleteFunc(append([]string{}, f.Allow...), func(name string) bool { return !permits(&filter, name) })
		}
	}
	for _, tool := range registry.Schemas(nil) {
		if permits(&filter, tool.Name) && registry.Get(tool.Name, r.Parent) == nil {
			filter.Deny = append(filter.Deny, tool.Name)
		}
	}
	terms := Terms{Version: 1, Name: r.Name, Options: r.AgentOptions, Persona: r.Persona, Strict: above.Strict || r.Name != ""}
	if filter.Allow != nil || filter.Deny != nil {
		terms.ToolFilter = &filter
	}
	return terms
}

// Tools through which a child answers. No filter takes them away.
const (
	ReportTool     = "report"
	structuredTool = "structured_output"
)

const role = "You are a subagent. Your last message is all that the agent who gave you the task will read, so put the whole answer in it. " +
	"You cannot be given more permission than that agent has: if you are refused something, say so in your answer and do not try again."

// confine applies terms to the scope of a.
func confine(c *cordis.Context, a agent.Agent, terms Terms) error {
	scoped := a.Ctx()
	passApprovalsUp(a, terms.Name)
	if f := terms.ToolFilter; f != nil {
		if err := restrict(tools.Key.Get(c), a, f, terms.Strict); err != nil {
			return err
		}
	}
	prompts, ok := prompt.Key.Lookup(c)
	if !ok {
		return nil
	}
	// A context, and not a section, so that a fork shares its parent's cached prompt.
	_, err := prompts.Context(scoped, prompt.Part{Name: "subagent:delegation", Order: 120, Text: role})
	if err == nil && terms.Persona != "" {
		_, err = prompts.Section(scoped, prompt.Part{Name: "deployment:persona", Text: terms.Persona})
	}
	return err
}

// restrict both denies and hides. The guard goes by name, so it also holds for
// tools that come later.
func restrict(registry tools.Service, a agent.Agent, f *tools.Filter, strict bool) error {
	allowed := func(name string) bool {
		own := registry.Get(name, a) != nil && registry.Get(name, a) != registry.Get(name, nil)
		// A program's calls come through here one by one.
		return permits(f, name) || name == tools.RunCode || own && (!strict || name == ReportTool || name == structuredTool)
	}
	_, err := registry.Guard(a.Ctx(), func(_ cordis.Inline, call *tools.Call) (string, error) {
		if allowed(call.Name) {
			return "", nil
		}
		return fmt.Sprintf("%s is not among the tools of this subagent", call.Name), nil
	})
	prompt.Assembling.On(a.Ctx(), func(ctx context.Context, _ prompt.Draft, next cordis.Next[*prompt.Assembly]) (*prompt.Assembly, error) {
		assembly, err := next(ctx)
		if assembly != nil {
			assembly.Tools = slices.DeleteFunc(assembly.Tools, func(tool llm.ToolSchema) bool { return !allowed(tool.Name) })
		}
		return assembly, err
	})
	hidden := []string{}
	for _, tool := range registry.Schemas(nil) {
		if !permits(f, tool.Name) {
			hidden = append(hidden, tool.Name)
		}
	}
	_, unhidden := registry.Restrict(a.Ctx(), tools.Filter{Deny: hidden})
	return errors.Join(err, unhidden)
}

// confineResumed holds a child to its terms, whoever has resumed or branched it.
// A new child has no terms in its seed that are its own, and is confined by [create].
func (s *service) confineResumed(_ context.Context, ref agent.Ref) {
	log := ref.Agent.Session()
	if log.Header().ParentSession == "" {
		return
	}
	for _, e := range slices.Backward(log.Records()) {
		if e.Type != Described.Name {
			continue
		}
		if e.Seq < log.FirstLiveSeq() {
			if err := confine(s.c, ref.Agent, termsOf(log.Records())); err != nil {
				s.c.Logger().Error("subagent "+log.ID()+" was not set up as before", "error", err)
			}
		}
		return
	}
}
