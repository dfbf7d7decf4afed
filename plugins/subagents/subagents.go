// Package subagents lets an agent hand work to children. A child ends with its
// parent, and never may do more than its parent may.
package subagents

import (
	"context"
	"encoding/json"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

// Key names the service.
var Key = cordis.NewKey[Service]("subagents")

// Service starts children through providers, and keeps track of them.
type Service interface {
	RegisterProvider(c *cordis.Context, provider *Provider) (*cordis.Effect, error)

	// GetProvider returns a provider, or nil.
	GetProvider(name string) *Provider

	// List returns the names of the providers.
	List(ctx cordis.Inline) []string

	// Start starts a child for one task. The caller disposes of the run.
	Start(ctx context.Context, provider string, request Request) (Run, error)

	// StartContinuable starts a child that can be sent more. Its parent gets a
	// message each time that it has finished.
	StartContinuable(ctx context.Context, spec ContinuableSpec) (Continuable, error)

	// Followup gives a continuable child another turn, resuming it if it is
	// stored. It returns the id of the message.
	Followup(ctx context.Context, parent agent.Agent, childID string, content []llm.Block, options FollowupOptions) (string, error)

	// Interrupt cancels what a child and its descendants are doing.
	Interrupt(ctx cordis.Inline, childID string, by Authority) error

	// ReportFrom sends a child's message to its parent, and returns its id.
	ReportFrom(ctx context.Context, child agent.Agent, content []llm.Block, options ReportOptions) (string, error)

	// RegisterContinuableSetup adds to the scope of each continuable child.
	RegisterContinuableSetup(c *cordis.Context, setup Setup) (*cordis.Effect, error)

	// ResolveMaxDepth returns the limit on a request that asks for depth, or for none.
	ResolveMaxDepth(depth *int) int

	// Settle returns once a is idle and none of its continuable children is at work.
	Settle(ctx context.Context, a agent.Agent) error

	// ListChildren returns the children of a session, live or stored, oldest first.
	ListChildren(ctx context.Context, id string) ([]Member, error)

	// ListDescendants is ListChildren with each child followed by its own.
	ListDescendants(ctx context.Context, id string) ([]Member, error)

	// Team returns one level of the tree that a session is in: the children of
	// parentID, or of the root if that is empty.
	Team(ctx context.Context, id, parentID string) (Team, error)
}

// Codes of the service's errors.
const (
	CodeNoProvider   = "NO_PROVIDER"
	CodeDuplicate    = "DUPLICATE_PROVIDER"
	CodeUnsupported  = "UNSUPPORTED_CAPABILITY"
	CodeTooDeep      = "DEPTH_LIMIT"
	CodeTooMany      = "SUBAGENT_LIMIT"
	CodeUnauthorized = "UNAUTHORIZED"
	CodeNotResumable = "NOT_RESUMABLE"
)

// Provider is a way to run children.
type Provider struct {
	cordis.Identity
	Name                  string
	Capabilities          Capabilities
	InheritsParentContext bool
	Start                 func(ctx context.Context, request Request) (Run, error)

	// PrepareContinuable, if set, lets the service run continuable children.
	PrepareContinuable func(ctx context.Context, birth Birth) (History, error)
}

// Capabilities are the parts of a [Request] that a provider honours.
type Capabilities struct {
	OutputSchema bool `json:"outputSchema"`
	DepthLimit   bool `json:"depthLimit"`
	ToolFilter   bool `json:"toolFilter"`
	Persona      bool `json:"persona"`
}

// Birth describes a continuable child that is about to start.
type Birth struct {
	_         cordis.Signal
	SessionID string
	Parent    agent.Agent
}

// History is what a child's session starts with.
type History struct {
	Seed []*session.Event `json:"seed,omitempty"`
}

// Request is a task for a child.
type Request struct {
	Label  string          `json:"label,omitempty"`
	Prompt []llm.Block     `json:"prompt"`
	Parent agent.Agent     `js:"parent" json:"-"`
	Signal cordis.Lifetime `js:"signal" json:"-"` // cancels a run that is not continuable

	AgentOptions agent.Options   `json:"agentOptions"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	MaxDepth     *int            `json:"maxDepth,omitempty"`
	ToolFilter   *tools.Filter   `json:"toolFilter,omitempty"`
	Persona      string          `json:"persona,omitempty"`

	// Name is that of a named agent. Its filter also covers the tools that
	// plugins add to the child alone.
	Name string `json:"name,omitempty"`

	// Cwd is a folder within the parent's.
	Cwd string `json:"cwd,omitempty"`

	// Descriptor is filled in by the service.
	Descriptor Descriptor `json:"descriptor"`
}

// Run is a child at its one task.
type Run struct {
	ID         string
	LocalAgent agent.Agent // nil if it runs elsewhere
	Result     cordis.Promise[Result]
	Dispose    func(ctx context.Context) error
}

// Result is what came of a run.
type Result struct {
	Output     []llm.Block     `json:"output"`
	Structured json.RawMessage `json:"structured,omitempty"`
	Diagnostic string          `json:"diagnostic,omitempty"`
	StopReason string          `json:"stopReason"`
}

// ContinuableSpec describes a continuable child.
type ContinuableSpec struct {
	Provider string  `json:"provider"`
	Label    string  `json:"label"`
	ChildID  string  `json:"childId,omitempty"`
	Request  Request `json:"request"`
}

// Continuable names a child that has started, and its first message.
type Continuable struct {
	ChildID   string `json:"childId"`
	MessageID string `json:"messageId"`
}

// FollowupOptions go with a message to a child.
type FollowupOptions struct {
	Source llm.Source `json:"source,omitempty"`
}

// ReportOptions go with a message to a parent.
type ReportOptions struct {
	Delivery string `json:"delivery"` // "next-step" wakes the parent; "quiet" does not
}

// Authority is who interrupts: an ancestor, or the user of an ancestor's session.
type Authority struct {
	Kind            string      `json:"kind"` // "ancestor" or "user"
	Agent           agent.Agent `js:"agent" json:"-"`
	ParentSessionID string      `json:"parentSessionId,omitempty"`
}

// Setup registers things in the scope of a child.
type Setup func(ctx cordis.Inline, child *cordis.Context) error
