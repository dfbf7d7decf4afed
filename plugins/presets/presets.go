// Package presets shapes one agent. A preset gives it a named set of plugins:
// "standard" is the profile as it runs, and any other is a folder with a list of
// rows. A [Template] gives it only a persona.
package presets

import (
	"context"
	_ "embed"

	"dsh.local/plugins/prompt"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/js/hostpkg"
)

// Key names the service.
var Key = cordis.NewKey[Service]("agentPresets")

// Standard is the preset that changes nothing.
const Standard = "standard"

// Service finds presets and mounts them. An empty id means the default, and scope
// is an agent's context.
type Service interface {
	DefaultID() string
	Roots() []Root
	List(ctx context.Context) ([]Preset, error)
	Resolve(ctx context.Context, id string) (Preset, error)

	// Read returns the text of a preset's rows.
	Read(ctx context.Context, id string) (string, error)

	// Mount gives an agent a preset in place of any that it has: it mounts the rows
	// in the scope, and hides the built-in tools whose rows the preset lacks.
	Mount(ctx context.Context, scope *cordis.Context, id string) (Preset, error)

	// ComposedPreset returns the id of the preset that a scope has.
	ComposedPreset(scope *cordis.Context) (string, bool)
}

// Preset describes one.
type Preset struct {
	ID          string  `json:"id" yaml:"-"`
	Trust       string  `json:"trust" yaml:"-"`
	Path        string  `json:"path" yaml:"-"` // of its rows; Standard has none
	Name        string  `json:"name,omitempty"`
	Description string  `json:"description,omitempty"`
	Order       float64 `json:"order,omitempty"`
	Broken      string  `json:"broken,omitempty" yaml:"-"` // why it cannot be mounted
}

// Root is a folder of presets.
type Root struct {
	Path  string `json:"path"`
	Trust string `json:"trust"` // "system" or "user"
}

// PersonaConfig is the config of [Persona].
type PersonaConfig struct {
	Text                  string `json:"text"`
	Complete              bool   `json:"complete"` // the text is the whole system prompt
	IncludeRuntimeContext bool   `json:"includeRuntimeContext"`
}

// Defaults keeps the runtime context.
func (c *PersonaConfig) Defaults() { c.IncludeRuntimeContext = true }

// Persona is the row with which a preset replaces the profile's persona.
var Persona = cordis.Define("persona", func(c *cordis.Context, config PersonaConfig) error {
	prompts := prompt.Key.Get(c)
	_, err := prompts.Section(c, prompt.Part{Name: "deployment:persona", Text: config.Text, Complete: config.Complete})
	if err == nil && !config.IncludeRuntimeContext {
		_, err = prompts.SuppressRuntimeContext(c)
	}
	return err
}, cordis.Inject(prompt.Key))

const packageName = "@deepseek-ai/dsh-agent-presets"

//go:embed package.js
var source string

// Package is what JS plugins import.
var Package = hostpkg.Package{Names: []string{packageName}, Source: source}

func (*service) JSHalf() hostpkg.Service {
	return hostpkg.Service{Package: packageName, Export: "dress"}
}
