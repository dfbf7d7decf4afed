package tools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
	"dsh.local/runtime/cordis"
)

// listing is the tools of one scope at one version of the registries.
type listing struct {
	version uint64
	schemas []llm.ToolSchema // as their plugins gave them
	offer   Offer
}

func (s *service) Schemas(a agent.Agent) []llm.ToolSchema { return slices.Clone(s.list(a).schemas) }

func (s *service) list(a agent.Agent) listing {
	scope := agent.ScopeOf(a)
	s.mu.Lock()
	defer s.mu.Unlock()
	cached, known := s.listings[scope]
	if version := s.tools.Version() + s.filters.Version() + s.modes.Version(); cached.version != version || !known {
		cached = s.newListing(scope, version)
		s.listings[scope] = cached
	}
	if !known && a != nil {
		context.AfterFunc(a.Ctx(), func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.listings, scope)
		})
	}
	return cached
}

func (s *service) newListing(scope *cordis.Scope, version uint64) listing {
	var visible []*registered
	filters := s.filters.All(scope)
	for _, entry := range s.tools.All(scope) {
		if !hidden(entry, filters) {
			visible = append(visible, entry.Value)
		}
	}
	byName := func(a, b *registered) int { return cmp.Compare(a.Name, b.Name) }
	slices.SortFunc(visible, byName)

	listed := listing{version: version}
	mode := s.modeOf(scope)
	if mode != Native {
		listed.offer.Guide = guide(mode, visible)
		visible = append(visible, s.runCode())
		slices.SortFunc(visible, byName)
	}
	for _, tool := range visible {
		listed.schemas = append(listed.schemas, tool.schema())
		if tool.unfit == nil && (mode != Code || tool.Name == RunCode) {
			listed.offer.Schemas = append(listed.offer.Schemas, typed(tool.schema()))
		}
	}
	return listed
}

func (t *Tool) schema() llm.ToolSchema {
	schema := llm.ToolSchema{Name: t.Name, Description: t.Description, Parameters: t.Parameters}
	if len(schema.Parameters) == 0 || string(schema.Parameters) == "null" {
		schema.Parameters = []byte(`{"type":"object","properties":{}}`)
	}
	return schema
}

// The model APIs refuse a whole request if one tool in it has an unusual name, or
// parameters whose type is not "object". One plugin's mistake must not do that.

// ValidName reports whether the model APIs take name for a tool's.
func ValidName(name string) bool {
	return name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == ""
}

// schemaFault returns what is wrong with a tool that [typed] does not mend.
func (t *Tool) schemaFault() error {
	if !ValidName(t.Name) {
		return errors.New("a name may have only letters, digits, _ and -")
	}
	parameters := gjson.ParseBytes(t.schema().Parameters)
	if kind := parameters.Get("type"); !parameters.IsObject() || kind.Exists() && kind.Str != "object" {
		return errors.New("its parameters must be a JSON Schema of type object")
	}
	return nil
}

// typed gives parameters that name no type the type object.
func typed(schema llm.ToolSchema) llm.ToolSchema {
	if !gjson.GetBytes(schema.Parameters, "type").Exists() {
		schema.Parameters, _ = sjson.SetBytes(schema.Parameters, "type", "object") // it fails only on a bad path
	}
	return schema
}
