package tools

import (
	"errors"
	"fmt"
	"slices"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
	"dsh.local/runtime/cordis"
)

// How an agent's tools are presented to its model.
const (
	Native = "native" // each as a tool
	Code   = "code"   // as functions, with [RunCode] the only tool
	Both   = "both"
)

// Offer is an agent's tools as they are presented to its model.
type Offer struct {
	Schemas []llm.ToolSchema `json:"schemas"`
	Guide   string           `json:"guide,omitempty"` // for the prompt: the functions that code can call
}

// presentation returns the usual name of a mode.
func presentation(mode string) (string, error) {
	switch mode {
	case Native, Code, Both:
		return mode, nil
	case "ptc":
		return Code, nil
	}
	return "", fmt.Errorf("the mode of the tools must be native, code (or ptc) or both, not %q", mode)
}

func (s *service) PresentAs(c *cordis.Context, mode string) (*cordis.Effect, error) {
	if c.Scope() == nil {
		return nil, errors.New("presentAs needs an agent's ctx; for every agent, set mode on the row tools")
	}
	mode, err := presentation(mode)
	if err != nil {
		return nil, err
	}
	return s.modes.Add(c, "mode", mode)
}

func (s *service) modeOf(scope *cordis.Scope) string {
	if entry := s.modes.Get(scope, "mode"); entry != nil {
		return entry.Value
	}
	return s.config.Mode
}

func (s *service) Offer(a agent.Agent) Offer {
	offer := s.list(a).offer
	offer.Schemas = slices.Clone(offer.Schemas)
	return offer
}

// bypassesCode reports whether the call is a direct one where only code may call.
func (r *run) bypassesCode() bool {
	return r.call.Parent == nil && r.call.Name != RunCode && r.s.modeOf(agent.ScopeOf(r.call.Agent)) == Code
}
