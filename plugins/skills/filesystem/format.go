package filesystem

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"dsh.local/plugins/skills"
)

// maxFrontMatter limits the front matter, in bytes.
const maxFrontMatter = 32 << 10

// maxFile is the size of the largest file that can hold a valid skill, in UTF-16.
const maxFile = 4 * (skills.MaxBytes + maxFrontMatter)

// File is a parsed SKILL.md: YAML front matter, then Markdown. It remembers the
// keys and comments that it has no use for, so that an edit keeps them.
type File struct {
	Skill skills.Definition
	front *yaml.Node
}

// Parse reads a file whose byte order mark has been removed. name is the
// skill's, unless the file gives one.
func Parse(data []byte, name string) (*File, error) {
	if !utf8.Valid(data) {
		return nil, errors.New("it is not UTF-8; save it in that encoding")
	}
	header, body, err := split(strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n"))
	if err != nil {
		return nil, err
	}
	f := &File{}
	if f.front, err = parseHeader(header); err != nil {
		return nil, err
	}
	f.Skill.Content = body
	if err := f.readKeys(); err != nil {
		return nil, err
	}
	f.Skill.Name = cmp.Or(f.Skill.Name, name)
	return f, f.Skill.Check()
}

// split leaves a blank line in place of each line before the header, so that
// YAML's errors have the file's line numbers.
func split(text string) (header, body string, err error) {
	start, at, blank := -1, 0, 0
	for line := range strings.Lines(text) {
		fence := strings.TrimRight(line, " \t\n") == "---"
		switch {
		case start >= 0 && fence:
			if body = strings.TrimSpace(text[at+len(line):]); len(body) > skills.MaxBytes {
				return "", "", fmt.Errorf("its body has %d bytes, and the limit is %d; move detail into files beside it", len(body), skills.MaxBytes)
			}
			if at > maxFrontMatter {
				return "", "", fmt.Errorf("its front matter has %d bytes, and the limit is %d", at, maxFrontMatter)
			}
			return strings.Repeat("\n", blank+1) + text[start:at], body, nil
		case start >= 0:
		case fence:
			start = at + len(line)
		case strings.TrimSpace(line) == "":
			blank++
		default:
			return "", "", errNoHeader
		}
		at += len(line)
	}
	if start < 0 {
		return "", "", errNoHeader
	}
	return "", "", errors.New("its front matter never ends; add a line of --- after it")
}

var errNoHeader = errors.New("it has no front matter; start it with a line of ---, then name: and description:, then --- again")

// parseHeader takes YAML as it is. Failing that, it takes prose as prose.
func parseHeader(header string) (*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(header), &document); err != nil {
		if document = (yaml.Node{}); yaml.Unmarshal([]byte(quoteProse(header)), &document) != nil {
			return nil, fmt.Errorf("its front matter is not YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
		}
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("its front matter must be lines such as description: what it is for")
	}
	return document.Content[0], nil
}

// quoteProse quotes each top-level value that YAML rejects, such as
// "Use when: releasing", along with the indented lines that continue it.
func quoteProse(header string) string {
	var entries []string
	for line := range strings.Lines(strings.ReplaceAll(header, "\u00a0", " ")) { // as pasted from a web page
		if last := len(entries) - 1; last >= 0 && strings.ContainsAny(line[:1], " \t\n-") {
			entries[last] += line
		} else {
			entries = append(entries, line)
		}
	}
	for i, entry := range entries {
		if key, value, ok := strings.Cut(entry, ":"); ok && yaml.Unmarshal([]byte(entry), new(yaml.Node)) != nil {
			entries[i] = key + ": " + strconv.Quote(strings.Join(strings.Fields(value), " ")) + "\n"
		}
	}
	return strings.Join(entries, "")
}

// canonical makes one key of whenToUse, when-to-use and when_to_use.
func canonical(key string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(key, "-", ""), "_", ""))
}

func (f *File) readKeys() error {
	s, hidden, typable := &f.Skill, false, true
	targets := map[string]any{
		"name": &s.Name, "description": &s.Description, "whentouse": &s.WhenToUse, "model": &s.Model,
		"metadata": &s.Metadata, "allowedtools": &s.AllowedTools, "disablemodelinvocation": &hidden, "userinvocable": &typable,
	}
	for pair := range slices.Chunk(f.front.Content, 2) {
		key := canonical(pair[0].Value)
		target, known := targets[key]
		if !known {
			continue
		}
		if target == nil {
			return fmt.Errorf("line %d: %s is given twice", pair[0].Line, pair[0].Value)
		}
		targets[key] = nil
		if value := pair[1]; (key == "description" || key == "whentouse") && value.Style == 0 && value.Value != "" && isReference(value.LineComment) {
			value.Value, value.LineComment = value.Value+" "+value.LineComment, ""
		}
		if err := decode(pair[1], target); err != nil {
			return fmt.Errorf("line %d: %s %w", pair[0].Line, pair[0].Value, err)
		}
	}
	s.Invocation = &skills.Invocation{ModelInvocable: !hidden, UserInvocable: typable}
	return nil
}

// isReference tells prose such as "issue #12" from a comment, which has a space
// after its mark.
func isReference(comment string) bool { return len(comment) > 1 && comment[1] != ' ' }

func decode(node *yaml.Node, target any) error {
	if node.Tag == "!!null" {
		return nil
	}
	switch target := target.(type) {
	case *string:
		if node.Decode(target) != nil {
			return errors.New("must be text; put it in quotes")
		}
		*target = strings.TrimSpace(*target)
	case *bool:
		word := strings.ToLower(node.Value)
		if *target = slices.Contains([]string{"true", "yes", "on", "1"}, word); !*target && !slices.Contains([]string{"false", "no", "off", "0"}, word) {
			return errors.New("must be true or false")
		}
	case *[]string:
		if node.Kind != yaml.ScalarNode && node.Decode(target) != nil {
			return errors.New("must be a list of names")
		}
		*target = append(*target, toolNames(node.Value)...)
	default:
		_ = node.Decode(target) // metadata is for other programs, and no reason to refuse a skill
	}
	return nil
}

// toolNames splits at spaces and commas, but not within a rule such as Bash(git add *).
func toolNames(text string) []string {
	var names []string
	start, depth := 0, 0
	for i, r := range text + " " {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth = max(depth-1, 0)
		case i == len(text) || depth == 0 && strings.ContainsRune(", \t\n", r):
			if start < i {
				names = append(names, text[start:i])
			}
			start = i + 1
		}
	}
	return names
}

// Format returns the file with Skill as it is now. The zero File makes a new one.
func (f *File) Format() ([]byte, error) {
	if f.front == nil {
		f.front = &yaml.Node{Kind: yaml.MappingNode}
	}
	s := f.Skill
	var allowed any = s.AllowedTools
	if line := strings.Join(s.AllowedTools, " "); slices.Equal(toolNames(line), s.AllowedTools) {
		allowed = line // as the Agent Skills specification has it
	}
	err := errors.Join(
		f.set("name", s.Name, true),
		f.set("description", s.Description, true),
		f.set("whenToUse", s.WhenToUse, s.WhenToUse != ""),
		f.set("disable-model-invocation", true, s.Invocation != nil && !s.Invocation.ModelInvocable),
		f.set("user-invocable", false, s.Invocation != nil && !s.Invocation.UserInvocable),
		f.set("allowed-tools", allowed, len(s.AllowedTools) > 0),
		f.set("model", s.Model, s.Model != ""),
	)
	out := bytes.NewBufferString("---\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := errors.Join(err, encoder.Encode(f.front), encoder.Close()); err != nil {
		return nil, err
	}
	out.WriteString("---\n\n" + strings.TrimSpace(s.Content) + "\n")
	_, err = Parse(out.Bytes(), "") // never write what could not be read
	return out.Bytes(), err
}

func (f *File) set(key string, value any, present bool) error {
	pairs, i := &f.front.Content, 0
	for i < len(*pairs) && canonical((*pairs)[i].Value) != canonical(key) {
		i += 2
	}
	if i == len(*pairs) {
		*pairs = append(*pairs, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, nil)
	}
	if !present {
		*pairs = slices.Delete(*pairs, i, i+2)
		return nil
	}
	(*pairs)[i+1] = &yaml.Node{}
	return (*pairs)[i+1].Encode(value)
}
