// Package skills holds instructions that a model reads on demand. Providers list
// them; the model sees names and descriptions, and loads a body when it needs it.
//
// This package has the service and what the model and the user call. Package
// filesystem provides the skills that are files, and package library edits those.
package skills

import (
	"context"
	"strings"

	"dsh.local/plugins/agent"
	"dsh.local/runtime/cordis"
)

// Key names the service.
var Key = cordis.NewKey[Service]("skills")

// Changed follows each change to what the service may list.
var Changed = cordis.NewEmit[struct{}]("skills/change", cordis.Broadcast)

// Service merges the skills of all providers. Its lists are sorted by name.
type Service interface {
	// Register adds one skill to the scope of c.
	Register(c *cordis.Context, skill Definition) (*cordis.Effect, error)

	// RegisterProvider adds the provider that create returns to the scope of c.
	RegisterProvider(c *cordis.Context, create func(cordis.Inline, Control) (Provider, error)) (*cordis.Effect, error)

	// List returns the skills in force.
	List(ctx context.Context, view View) ([]Summary, error)

	// Snapshot is List that also says whether every provider answered.
	Snapshot(ctx context.Context, view View) (Snapshot, error)

	// Get loads a skill. It returns nil if there is none of that name.
	Get(ctx context.Context, name string, view View) (*Definition, error)

	// Survey lists the shadowed and the invalid skills too.
	Survey(ctx context.Context, view View) ([]Entry, error)
}

// View says whose skills are meant.
type View struct {
	_     cordis.Signal
	Cwd   string      `json:"cwd,omitempty"` // without one, no project has skills
	Scope agent.Agent `js:"scope,omitempty" json:"-"`
}

// ViewOf returns the view of an agent, which may be nil.
func ViewOf(a agent.Agent) View {
	if a == nil {
		return View{}
	}
	return View{Cwd: a.Session().Header().Cwd, Scope: a}
}

// Ranks. Of two skills with one name, the one in the inner scope wins, and then
// the one with the lower rank.
const (
	RankProjectDsh    = 100
	RankProjectAgents = 200
	RankRuntime       = 250
	RankCustom        = 300
	RankUserDsh       = 400
	RankUserAgents    = 500
	RankBundled       = 600
)

// Summary is a skill without its body.
type Summary struct {
	Name         string        `json:"name"`
	Description  string        `json:"description"`
	WhenToUse    string        `json:"whenToUse,omitempty"`
	Invocation   *Invocation   `json:"invocation"` // given as nil, it lets everyone
	Source       string        `json:"source"`
	Provider     string        `json:"provider"`
	ResourceBase *ResourceBase `json:"resourceBase,omitempty"`
	Path         string        `json:"path,omitempty"`
}

// Invocation says who may load a skill.
type Invocation struct {
	ModelInvocable bool `json:"modelInvocable"`
	UserInvocable  bool `json:"userInvocable"`
}

// ResourceBase is where the files that a skill mentions are.
type ResourceBase struct {
	Kind        string `json:"kind"` // "directory", "url" or "opaque"
	Path        string `json:"path,omitempty"`
	URL         string `json:"url,omitempty"`
	Description string `json:"description,omitempty"`
}

// Definition is a whole skill.
type Definition struct {
	Summary
	Content  string         `json:"content"`
	Metadata map[string]any `json:"metadata,omitempty"`

	// These are shown to the model as advice. They grant and switch nothing.
	AllowedTools []string `json:"allowedTools,omitempty"`
	Model        string   `json:"model,omitempty"`
}

// Candidate is a skill as its provider lists it. A JS provider gets its own
// object back, with whatever locator it put there.
type Candidate struct {
	cordis.Identity
	Summary
	Rank    float64 `json:"rank"`
	Problem string  `json:"problem,omitempty"` // why it cannot be used
}

// Provider is a source of skills.
type Provider struct {
	Name string
	List func(ctx context.Context, view View) (Listing, error)
	Get  func(ctx context.Context, candidate *Candidate, view View) (*Definition, error)

	// Volatile has List asked every time. Otherwise its answer for a cwd is kept
	// until [Control.Invalidate].
	Volatile bool `json:",omitempty"`
}

// Listing is the answer of a provider.
type Listing struct {
	Candidates []*Candidate `js:"candidates,bare" json:"candidates"`
	Complete   *bool        `json:"complete,omitempty"` // false if some may be missing
}

// Control ties a provider to its registration.
type Control struct {
	Signal     cordis.Lifetime `js:"signal" json:"-"`
	Invalidate func(ctx cordis.Inline)
}

// Snapshot is the skills in force.
type Snapshot struct {
	Skills   []Summary `json:"skills"`
	Complete bool      `json:"complete"`
}

// Statuses of an [Entry].
const (
	Active   = "active"
	Shadowed = "shadowed"
	Invalid  = "invalid"
)

// Entry is a skill that was found, and what became of it.
type Entry struct {
	Summary
	Status string `json:"status"`
	Cause  string `json:"cause,omitempty"`
}

// MaxBytes limits the instructions of one skill. A longer one is refused, since
// half of a procedure may be worse than none.
const MaxBytes = 128 << 10

// IsName reports whether name is lower-case words and digits joined by hyphens.
func IsName(name string) bool {
	for word := range strings.SplitSeq(name, "-") {
		if word == "" || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
			return false
		}
	}
	return true
}
