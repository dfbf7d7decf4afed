package skills

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/instructions"
	"dsh.local/plugins/llm"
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
}

// Defaults sets the defaults.
func (c *ToolConfig) Defaults() { c.MaxDescription = 500 }

// Validate rejects a length that leaves no text.
func (c *ToolConfig) Validate() error {
	if c.MaxDescription < 3 {
		return errors.New("catalogDescriptionMaxLength must be at least 3")
	}
	return nil
}

// Tool puts skills before the model and the user: the catalog, the tool skill, and
// the commands /skill and /skills.
var Tool = cordis.Define("tool-skill", func(c *cordis.Context, config ToolConfig) error {
	p := &skillTool{config, Key.Get(c), tools.Key.Get(c)}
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

type catalogEntry struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

func (p *skillTool) catalog(ctx context.Context, a agent.Agent, shown string) (*llm.Message, error) {
	snapshot := Snapshot{Complete: true}
	if p.tools.Get(toolName, a) != nil {
		var err error
		// A provider's bad moment is no reason to take back what it listed before.
		if snapshot, err = p.skills.Snapshot(ctx, ViewOf(a)); err != nil || !snapshot.Complete && shown != "" {
			return nil, err
		}
	}
	var list strings.Builder
	entries := []catalogEntry{}
	for _, skill := range snapshot.Skills {
		if !skill.Invocation.ModelInvocable {
			continue
		}
		about := p.shorten(skill.Description)
		if skill.WhenToUse != "" {
			about += " (When: " + p.shorten(skill.WhenToUse) + ")"
		}
		entries = append(entries, catalogEntry{skill.Name, about})
		list.WriteString("- " + skill.Name + ": " + Escape(about) + "\n")
	}
	text := "These are the skills that you have now; any earlier list is out of date. When one fits the task, " +
		"load it with the tool skill and follow it.\n<available_skills>\n" + list.String() + "</available_skills>"
	if len(entries) == 0 {
		if shown == "" {
			return nil, nil
		}
		text = "You have no skills now; any earlier list is out of date."
	}
	return llm.NewMessage(llm.RoleUser, llm.Source{"kind": catalogKind, "form": "catalog", "entries": entries}, llm.Text(text)), nil
}

// shorten makes one line of text.
func (p *skillTool) shorten(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > p.config.MaxDescription {
		if runes := []rune(text); len(runes) > p.config.MaxDescription {
			return string(runes[:p.config.MaxDescription-1]) + "…"
		}
	}
	return text
}
