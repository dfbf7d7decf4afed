package named

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// Summary says on one line how the agent runs, or why it cannot.
func (a Agent) Summary() string {
	if a.Problem != "" {
		return "invalid: " + a.Problem
	}
	allowed := "all"
	if a.Tools != nil {
		allowed = cmp.Or(strings.Join(a.Tools, ", "), "none")
	}
	return fmt.Sprintf("%s; model: %s; tools: %s; skills: %s", cmp.Or(a.Mode, "spawn"),
		strings.TrimSpace(a.Provider+" "+cmp.Or(a.Model, "the parent's")+" "+a.ReasoningEffort), allowed, cmp.Or(strings.Join(a.Skills, ", "), "none"))
}

// Move puts an agent at a position, from 1, or else last.
func Move(ctx context.Context, service Service, id string, position int) error {
	agents, err := service.List(ctx)
	if err != nil {
		return err
	}
	var ids []string
	for _, a := range agents {
		if a.ID != id {
			ids = append(ids, a.ID)
		}
	}
	return service.Arrange(ctx, slices.Insert(ids, min(position-1, len(ids)), id))
}

// Remove deletes the agent that has exactly this name.
func Remove(ctx context.Context, service Service, name string) error {
	agents, err := service.List(ctx)
	if err != nil {
		return err
	}
	for _, a := range slices.Backward(agents) { // of two with one name, the later is the invalid one
		if a.Name == name {
			return service.Delete(ctx, a.ID)
		}
	}
	return fmt.Errorf("there is no agent %q; give the whole name, as dsh agents list shows it", name)
}
