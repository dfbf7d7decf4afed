package claude

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/dlclark/regexp2/v2"

	"dsh.local/plugins/hooks"
)

// matcher reads a list of exact names, or else an unanchored JS regular expression.
func matcher(text string) (func(subject string) bool, error) {
	if text == "" || text == "*" {
		return func(string) bool { return true }, nil
	}
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_- ,|", r)
	}
	if !strings.ContainsFunc(text, special) {
		names := split(text, ",|")
		return func(subject string) bool { return slices.Contains(names, subject) }, nil
	}
	pattern, err := regexp2.Compile(text, regexp2.ECMAScript)
	if err != nil {
		return nil, fmt.Errorf("its matcher is no regular expression: %w", err)
	}
	pattern.MatchTimeout = time.Second
	return func(subject string) bool {
		matched, err := pattern.MatchString(subject)
		return matched || err != nil
	}, nil
}

// nameFor reports whether the group matches, and by which name of the tool. Hooks
// written for DeepSeek Harness spell out dsh's own, and older ones call Agent Task.
func (g group) nameFor(in hooks.Input) (tool string, ok bool) {
	if subject, _ := in.Subject(); g.matches(subject) {
		return in.ToolName, true
	}
	others := []string{in.OwnName}
	if in.ToolName == "Agent" {
		others = append(others, "Task")
	}
	for _, name := range others {
		if name != "" && strings.Contains(g.Matcher, name) && g.matches(name) {
			return name, true
		}
	}
	return "", false
}

// applies tests a handler's "if", a rule such as Bash(git *) or Edit(*.ts). Where
// it cannot tell, the hook runs.
func (h handler) applies(in hooks.Input, project string) bool {
	if h.If == "" {
		return true
	}
	tool, pattern, narrowed := strings.Cut(strings.TrimSuffix(h.If, ")"), "(")
	switch {
	case !covers(tool, in.ToolName):
		return false
	case !narrowed:
		return true
	case tool == "Bash":
		return runs(pattern, field(in, "command"))
	}
	path, err := filepath.Rel(project, field(in, "file_path"))
	if err != nil || strings.HasPrefix(pattern, "~") || strings.HasPrefix(pattern, "//") {
		return true
	}
	if !strings.Contains(pattern, "/") {
		path = filepath.Base(path)
	}
	matched, err := doublestar.Match(strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/"), filepath.ToSlash(path))
	return matched || err != nil
}

// covers reports whether the name in a rule stands for a tool. Edit stands for all
// that change files, and mcp__x or mcp__x__* for those of one server.
func covers(rule, tool string) bool {
	fits, _ := doublestar.Match(rule, tool)
	return fits || rule == "Edit" && tool == "Write" || strings.HasPrefix(rule, "mcp__") && strings.HasPrefix(tool, rule+"__")
}

// runs reports whether any command of a shell line may fit pattern.
func runs(pattern, line string) bool {
	body, open := strings.CutSuffix(strings.Replace(pattern, ":*", " *", 1), " *")
	body = strings.ReplaceAll(regexp.QuoteMeta(body), `\*`, ".*")
	if open {
		body += "( .*)?"
	}
	fits, err := regexp.Compile(`^(\$.*|(\w+=\S* |(if|then|else|do|while|time|!|\{) )*` + body + `)$`)
	return err != nil || slices.ContainsFunc(append(split(line, ";&|()`\n"), line), func(command string) bool {
		return fits.MatchString(strings.Join(strings.Fields(command), " "))
	})
}

func split(text, separators string) []string {
	parts := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) })
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return parts
}
