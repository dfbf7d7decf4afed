package skills

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/instructions"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

const (
	toolName    = "skill"
	catalogKind = "skill-catalog"
)

// ToolConfig is the config of [Tool].
type ToolConfig struct {
	MaxDescription int `json:"catalogDescriptionMaxLength"` // in characters
	MaxBytes       int `json:"catalogMaxBytes"`
}

// Defaults sets the defaults.
func (c *ToolConfig) Defaults() { c.MaxDescription, c.MaxBytes = 500, 64<<10 }

// Validate rejects a length that leaves no text.
func (c *ToolConfig) Validate() error {
	if c.MaxDescription < 3 || c.MaxBytes < 256 {
		return errors.New("catalogDescriptionMaxLength must be at least 3, and catalogMaxBytes at least 256")
	}
	return nil
}

// Tool puts skills before the model and the user: the catalog, the tool skill, and
// the commands /skill and /skills.
var Tool = cordis.Define("tool-skill", func(c *cordis.Context, config ToolConfig) error {
	p := &skillTool{config: config, skills: Key.Get(c), tools: tools.Key.Get(c), log: c.Logger()}
	tool := tools.Define(toolName, "Load the instructions of a skill from the catalog. Do so before you start on a task that a skill covers.", p.load)
	tool.ReadOnly, tool.IsConcurrencySafe = true, tools.Parallel
	catalog := &instructions.Reminder{Source: map[string]string{"kind": catalogKind}, Compose: p.catalog}
	catalog.Start(c)
	Changed.On(c, func(context.Context, struct{}) { catalog.Refresh() })
	agent.PreStep.On(c, p.loadMentioned)
	c.Mount(cordis.Define("skill-commands", p.addCommands, cordis.Inject(commands.Key)), nil)
	_, err := p.tools.Register(c, tool)
	return err
}, cordis.Inject(Key, tools.Key))

type skillTool struct {
	config ToolConfig
	skills Service
	tools  tools.Service

	log     *slog.Logger
	crowded sync.Once // tells of a catalog that had to be cut
}

type loadArgs struct {
	Name      string `json:"name" jsonschema:"The skill's name, as the catalog has it."`
	Arguments string `json:"arguments,omitempty" jsonschema:"What to apply the skill to, if it takes input."`
}

func (p *skillTool) load(ctx context.Context, in loadArgs, call *tools.Call) (Definition, error) {
	skill, err := Load(ctx, p.skills, in.Name, in.Arguments, ViewOf(call.Agent))
	if err != nil {
		return Definition{}, err
	}
	if !skill.Invocation.ModelInvocable {
		return Definition{}, fmt.Errorf("only the user can load the skill %s", in.Name)
	}
	skill.Metadata = nil // it need not be JSON
	return *skill, nil
}
