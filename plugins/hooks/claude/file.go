package claude

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"dsh.local/plugins/hooks"
	"dsh.local/plugins/project"
)

// maxFile is low for a limit of ours, as a file is read at each event.
const maxFile = 1 << 20

// file is the hooks of one settings file.
type file struct {
	Hooks           map[hooks.Event][]group `json:"hooks"`
	DisableAllHooks *bool                   `json:"disableAllHooks"`

	path     string
	problems []string
}

type group struct {
	Matcher string    `json:"matcher"`
	Hooks   []handler `json:"hooks"`

	matches func(subject string) bool
}

type handler struct {
	Type        string   `json:"type"`
	Command     string   `json:"command"`
	Args        []string `json:"args"` // if given, there is no shell
	Shell       string   `json:"shell"`
	If          string   `json:"if"`
	Timeout     float64  `json:"timeout"` // in seconds
	Async       bool     `json:"async"`
	AsyncRewake bool     `json:"asyncRewake"`
	OnFailure   string   `json:"onFailure"`

	toolName string // once it has matched: as its matcher knows the tool
}

// String quotes, so that a command cannot hide from the user who reviews it.
func (h handler) String() string {
	if h.Args != nil {
		return fmt.Sprintf("%q", append([]string{h.Command}, h.Args...))
	}
	return fmt.Sprintf("%q", h.Command)
}

// readFile returns the hooks in path that can run, and notes those that cannot.
// A file that is missing or empty has none.
func readFile(path string) (*file, error) {
	f := &file{path: path}
	text, err := project.Read(path, maxFile)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(text)) == 0 {
		return f, nil
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, f); err != nil {
		return nil, explain(path, text, err)
	}
	if f.Hooks == nil && slices.ContainsFunc(hooks.Points(), func(p hooks.Point) bool { return gjson.GetBytes(text, string(p.Event)).Exists() }) {
		// A hooks.json may have the events at its top.
		if err := json.Unmarshal(text, &f.Hooks); err != nil {
			return nil, explain(path, text, err)
		}
	}
	for _, event := range slices.Sorted(maps.Keys(f.Hooks)) {
		if f.Hooks[event] = f.usable(event); len(f.Hooks[event]) == 0 {
			delete(f.Hooks, event)
		}
	}
	return f, nil
}

func explain(path string, text []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s:%d: not JSON: %w", path, line(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s:%d: %s cannot be a JSON %s", path, line(wrong.Offset), strings.Trim("settings."+wrong.Field, "."), wrong.Value)
	}
	return fmt.Errorf("%s: %w", path, err)
}

func (f *file) usable(event hooks.Event) (groups []group) {
	skip := func(format string, args ...any) {
		f.problems = append(f.problems, fmt.Sprintf("%s: a hook of %q does not run: ", f.path, event)+fmt.Sprintf(format, args...))
	}
	if !slices.ContainsFunc(hooks.Points(), func(p hooks.Point) bool { return p.Event == event }) {
		skip("dsh has no such event")
		return nil
	}
	for _, g := range f.Hooks[event] {
		var err error
		if _, matters := (hooks.Input{Event: event}).Subject(); !matters {
			g.Matcher = ""
		}
		if g.matches, err = matcher(g.Matcher); err != nil {
			skip("%v", err)
			continue
		}
		if g.Hooks == nil {
			skip(`its group has no list "hooks"`)
		}
		g.Hooks = slices.DeleteFunc(g.Hooks, func(h handler) bool {
			switch {
			case h.Type != "command" && h.Type != "":
				skip("its type is %q, and dsh runs only commands", h.Type)
			case h.Command == "":
				skip("it has no command")
			default:
				return false
			}
			return true
		})
		if len(g.Hooks) > 0 {
			groups = append(groups, g)
		}
	}
	return groups
}
