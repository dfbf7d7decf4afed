// Package tools holds the tools that a model may call, and the pipeline that
// every call goes through: [PreExecute], approval, guards, [Execute],
// [PostExecute] and [Finished].
package tools

import (
	"context"
	"encoding/json"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

// Key names the service.
var Key = cordis.NewKey[Service]("tools")

// Service holds tools and runs calls. Where it takes an agent, that may be nil.
type Service interface {
	// Register adds a tool to the scope of c.
	Register(c *cordis.Context, tool *Tool) (*cordis.Effect, error)

	// Guard adds a check that runs after every allow, and can only deny.
	Guard(c *cordis.Context, guard Guard) (*cordis.Effect, error)

	// Restrict hides inherited tools from the scope of c, and denies calls to them.
	Restrict(c *cordis.Context, filter Filter) (*cordis.Effect, error)

	// Get returns the tool that an agent has under name, or nil.
	Get(name string, a agent.Agent) *Tool

	// Schemas returns an agent's tools, sorted by name.
	Schemas(a agent.Agent) []llm.ToolSchema

	// PresentAs chooses "native", "code" or "both" for the scope of c.
	PresentAs(c *cordis.Context, mode string) (*cordis.Effect, error)

	// Offer returns an agent's tools as they are presented to its model.
	Offer(a agent.Agent) Offer

	// Nest lets a call make calls of its own, which are logged under it. They end
	// with ctx, and the caller must close the nest before it returns.
	Nest(ctx cordis.Inline, parent *Call) Nest

	// Execute runs one call through the pipeline. Every failure is a result.
	Execute(ctx context.Context, input Input) Result

	// ExecuteAll runs the calls of one step. Only the tools themselves overlap;
	// every other stage takes the calls in order. The error is that of a
	// callback of the batch, after which no further tool starts.
	ExecuteAll(ctx context.Context, batch Batch) error

	// ExecutionMode says whether a call may overlap with its neighbours.
	ExecutionMode(ctx cordis.Inline, input Input) Mode
}

// Batch is the calls of one step. Begin and End are called once for each of
// them, in order, whatever goes wrong.
type Batch struct {
	Inputs []Input
	Limit  int // on the tools that run at once; zero means none

	Begin func(ctx cordis.Inline, index int) error
	End   func(ctx cordis.Inline, index int, result Result) error

	// Commit comes before tools act, once for those that start together.
	Commit func(ctx context.Context) error
}

// Mode is how a call is scheduled.
type Mode struct {
	Kind string `json:"kind"` // "parallel" or "exclusive"
}

// Guard returns a reason to deny a call, or "".
type Guard func(ctx cordis.Inline, call *Call) (string, error)

// Filter selects tools by name. A nil Allow allows all.
type Filter struct {
	Allow []string `json:"allow,omitzero"`
	Deny  []string `json:"deny,omitempty"`
}

// Tool is a tool's definition. Go code makes one with Define.
type Tool struct {
	cordis.Identity
	Name        string
	Description string
	Parameters  json.RawMessage // a JSON Schema
	Output      Output
	Execute     func(ctx context.Context, args json.RawMessage, call *Call) (json.RawMessage, error)
	TimeoutMs   float64 `json:",omitempty"`

	// IsConcurrencySafe lets a call overlap with its neighbours.
	IsConcurrencySafe func(ctx cordis.Inline, args json.RawMessage) (bool, error)

	// FinalizeContent may replace what the model is shown, last of all.
	FinalizeContent func(ctx cordis.Inline, call *Call, result Result) ([]llm.Block, error)

	// ReadOnly says that the tool changes nothing but its session's log. The log
	// is then not synced before a call, plan mode allows it, and it casts no doubt
	// on an edit of a plugin.
	ReadOnly bool `json:",omitempty"`

	// Confined says that the tool changes files only through the sandbox, other
	// calls or subagents. Plan mode allows it, since it holds all of those to reading.
	Confined bool `json:",omitempty"`

	// Yields gives the name up to any other tool that wants it. It is for
	// built-in tools that an installed plugin may well have too.
	Yields bool `json:",omitempty"`

	valueType func([]Refinement) json.RawMessage // the schema of the Go type of its value
}

// Output turns a tool's value into what the model is shown.
type Output struct {
	Schema json.RawMessage
	Render func(ctx cordis.Inline, args, value json.RawMessage) ([]llm.Block, error)

	// PresentationMeta gives data for interfaces, which is logged with the result.
	PresentationMeta func(ctx cordis.Inline, args, value json.RawMessage) (json.RawMessage, error)
}

// Input asks for a call.
type Input struct {
	CallID     string
	RootCallID string
	Name       string
	Arguments  json.RawMessage // as the model wrote them; empty means {}
	Agent      agent.Agent
	Parent     *Token `json:",omitempty"` // of the call that makes this one
}

// Call is a call on its way through the pipeline.
type Call struct {
	cordis.Identity
	_          cordis.Signal
	CallID     string
	RootCallID string
	Name       string
	Arguments  json.RawMessage `js:",frozen"` // not yet validated when PreExecute sees them
	Agent      agent.Agent     // nil outside a turn
	Token      *Token
	Parent     *Token `json:",omitempty"` // of the call that made this one; nil if the model did

	// DeferContext shows the model a message after this step's results.
	DeferContext func(m *llm.Message)

	// ConcludeTurn ends the turn after this step.
	ConcludeTurn func()
}

// Result is the outcome of a call. Only Content reaches the model.
type Result struct {
	IsError            bool            `json:"isError"`
	Value              json.RawMessage `json:"value,omitempty"`
	Error              *Failure        `json:"error,omitempty"`
	Content            []llm.Block     `json:"content"`
	Meta               json.RawMessage `json:"meta,omitempty"`
	AdditionalContexts []*llm.Message  `json:"additionalContexts,omitempty"`
	ConcludesTurn      bool            `json:"concludesTurn,omitempty"`
	By                 string          `json:"by,omitempty"` // the plugin that denied or blocked it
}

// Failure is why a call failed.
type Failure struct {
	Message string             `json:"message"`
	Info    *session.ErrorInfo `json:"info,omitempty"`
}
