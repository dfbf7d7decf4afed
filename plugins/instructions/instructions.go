// Package instructions shows the model the AGENTS.md files that apply to its
// working folder.
//
// They go into the conversation as a message, and not into the system prompt.
// An edit then adds a message at the start of the next turn, and every request
// still extends the one before. Skills and memory do the same, with a [Reminder].
package instructions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// kind is the source of the messages that carry instructions.
const kind = "agent-instructions"

// Config says which files are instructions.
type Config struct {
	// MaxBytes caps the text of all the files together. Zero reads none.
	MaxBytes int `json:"maxBytes"`

	// DshHome holds the user's own AGENTS.md. It defaults to the dsh home.
	DshHome string `json:"dshHome"`

	// ProjectRootMarkers are the names that mark the top of a project.
	ProjectRootMarkers []string `json:"projectRootMarkers"`

	// Candidates are read in each folder, and then LocalCandidates.
	Candidates      []string `json:"instructionFileCandidates"`
	LocalCandidates []string `json:"localInstructionFileCandidates"`
}

// Defaults follows the AGENTS.md convention.
func (c *Config) Defaults() {
	*c = Config{
		MaxBytes:           64 << 10,
		ProjectRootMarkers: []string{".git"},
		Candidates:         []string{"AGENTS.md", "CLAUDE.md"},
		LocalCandidates:    []string{"AGENTS.local.md", "CLAUDE.local.md"},
	}
}

// Validate refuses a candidate that is a path.
func (c *Config) Validate() error {
	if c.MaxBytes < 0 {
		return errors.New("maxBytes cannot be negative")
	}
	for _, name := range slices.Concat(c.Candidates, c.LocalCandidates) {
		if !filepath.IsLocal(name) || strings.ContainsAny(name, `/\`) {
			return fmt.Errorf("an instruction file is named without a folder, unlike %q", name)
		}
	}
	return nil
}

// Plugin adds the instructions to a step whenever the model lacks them.
var Plugin = cordis.Define(kind, func(c *cordis.Context, config Config) error {
	launch := home.Key.Get(c)
	if launch.UserHome == "" || config.MaxBytes == 0 {
		return nil
	}
	if config.DshHome = cmp.Or(config.DshHome, launch.Home); config.DshHome != "" {
		config.DshHome = launch.Abs(config.DshHome)
	}
	f := &finder{config: config, launch: launch, log: c.Logger()}
	(&Reminder{Source: map[string]string{"kind": kind}, Compose: f.compose}).Start(c)
	return nil
}, cordis.Inject(home.Key))

func (f *finder) compose(_ context.Context, a agent.Agent, shown string) (*llm.Message, error) {
	text := render(f.find(cmp.Or(a.Session().Header().Cwd, f.launch.Cwd)), shown != "")
	if text == "" || shown != "" && body(shown) == body(text) {
		return nil, nil
	}
	return llm.NewMessage(llm.RoleUser, llm.Source{"kind": kind, "form": "instructions", "changes": []any{}}, llm.Text(text)), nil
}

// render returns an introduction of one line, then the files.
func render(files []file, update bool) string {
	var text strings.Builder
	switch {
	case len(files) == 0 && update:
		return "The instruction files shown earlier are gone, and no longer apply.\n"
	case len(files) == 0:
		return ""
	case update:
		text.WriteString("The instruction files have changed, and these replace those shown earlier. ")
	default:
		text.WriteString("These instruction files apply to your work here. ")
	}
	text.WriteString("Where they disagree the later one wins, and what the user asks for comes before them all.\n")
	for _, f := range files {
		fmt.Fprintf(&text, "\n<instructions path=%q>\n%s\n</instructions>\n", f.path, f.text)
	}
	return text.String()
}

func body(text string) string {
	_, files, _ := strings.Cut(text, "\n")
	return files
}
