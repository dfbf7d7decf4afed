package presets

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/project"
	"dsh.local/plugins/prompt"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// TemplateChosen logs a session's template, so that a resumed session keeps it.
var TemplateChosen = session.Type[Template]{Name: "template/chosen"}

const maxTemplate = 128 << 10

// Template is a Markdown file that is an agent's persona, as it was when it was loaded.
type Template struct {
	Version int    `json:"version"`
	Path    string `json:"path"`
	Text    string `json:"text"`
}

// TemplateFlag is the value of --template. Any application can declare it, and give its
// agent the result of [TemplateFlag.Setup].
type TemplateFlag string

// Declare adds the flag to set.
func (f *TemplateFlag) Declare(set *pflag.FlagSet) {
	set.StringVar((*string)(f), "template", "", "take the persona from templates/<`name`>.md, or from this Markdown file")
}

// Setup loads the template, and returns what applies it to an agent.
func (f *TemplateFlag) Setup(launch *home.Launch) (agent.Setup, error) {
	if *f == "" {
		return func(context.Context, *cordis.Context, agent.Agent) error { return nil }, nil
	}
	t, err := loadTemplate(launch, string(*f))
	if err != nil {
		return nil, fmt.Errorf("--template: %w", err)
	}
	return func(ctx context.Context, _ *cordis.Context, a agent.Agent) error {
		_, err := TemplateChosen.Append(ctx, a.Session(), t)
		return err
	}, nil
}

// loadTemplate reads a path, or else templates/<name>.md or templates/<name>/SP.md.
func loadTemplate(launch *home.Launch, name string) (Template, error) {
	paths := []string{launch.Abs(name)}
	root := ""
	if !strings.ContainsAny(name, `/\`) && filepath.Ext(name) != ".md" {
		paths = []string{launch.Abs("templates", name+".md"), launch.Abs("templates", name, "SP.md")}
		root = launch.Cwd // the repository, not the user, says where these lead
	}
	for _, path := range paths {
		if err := project.Confine(root, path); err != nil {
			return Template{}, fmt.Errorf("%s: %w; give its real path instead", path, err)
		}
		data, err := project.Read(path, maxTemplate)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return Template{}, err
		}
		text := strings.TrimSpace(strings.NewReplacer("${cwd}", launch.Cwd, "\r\n", "\n").Replace(string(data)))
		if text == "" {
			return Template{}, fmt.Errorf("%s is empty", path)
		}
		return Template{Version: 1, Path: path, Text: strings.ToValidUTF8(text, "\uFFFD")}, nil
	}
	return Template{}, fmt.Errorf("there is no %s", strings.Join(paths, ", nor "))
}

// Templates adds --template to headless runs, and gives each agent the template
// that its session has logged.
var Templates = cordis.Define("template", func(c *cordis.Context, _ cordis.NoConfig) error {
	var flag TemplateFlag
	headless.Declaring.On(c, func(_ context.Context, set *pflag.FlagSet) { flag.Declare(set) })
	headless.Running.On(c, func(ctx context.Context, run *headless.Run, next cordis.Next[struct{}]) (struct{}, error) {
		setup, err := flag.Setup(home.Key.Get(c))
		if err != nil {
			return struct{}{}, err
		}
		run.Setup = append(run.Setup, setup)
		return next(ctx)
	})
	agent.Created.On(c, func(_ context.Context, ref agent.Ref) {
		t, ok := TemplateChosen.Latest(ref.Agent.Session())
		if !ok {
			return
		}
		// It takes the identity's place; the persona of the profile or of a subagent follows it.
		if _, err := prompt.Key.Get(c).Section(ref.Agent.Ctx(), prompt.Part{Name: "harness:identity", Order: -100, Text: t.Text}); err != nil {
			c.Logger().Error("the template "+t.Path+" is not used", "error", err)
		}
	})
	return nil
}, cordis.Inject(home.Key, prompt.Key))
