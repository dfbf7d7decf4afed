package guest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dsh.local/plugins/tools"
)

const maxManifest = 64 << 10

// manifest is what a plugin's setup asked to register.
type manifest struct {
	Tools    []toolSpec
	Commands []commandSpec
	Sections []string
	Events   []string
	Guards   int
}

type toolSpec struct {
	Name, Description string
	Parameters        map[string]any
	Renders           bool
}

type commandSpec struct{ Name, Description, Hint string }

// observable lists the events that a plugin may hear, besides "tools/result".
// They are types of the log, and hold nothing that the model has not seen.
func observable() []string {
	return []string{"turn/start", "turn/end", "step/start", "step/end", "user/message", "assistant/message", "tool/call", "tool/result"}
}

func readManifest(raw json.RawMessage) (m manifest, err error) {
	if len(raw) > maxManifest {
		return m, fmt.Errorf("its descriptions, schemas and sections are over %d KiB", maxManifest>>10)
	}
	if err := json.Unmarshal(raw, &m); err != nil {
		return m, fmt.Errorf("it registered something malformed: %w", err)
	}
	for _, tool := range m.Tools {
		if err := tool.check(); err != nil {
			return m, fmt.Errorf("tool %q: %w", tool.Name, err)
		}
	}
	for _, event := range m.Events {
		if event != "tools/result" && !slices.Contains(observable(), event) {
			return m, fmt.Errorf("it cannot listen to %q, only to tools/result, %s; to deny calls, use ctx.tools.guard",
				event, strings.Join(observable(), ", "))
		}
	}
	labels := m.labels()
	for i, label := range labels {
		if slices.Contains(labels[:i], label) {
			return m, fmt.Errorf("it registers the %s twice", label)
		}
	}
	return m, nil
}

func (m manifest) labels() (labels []string) {
	for _, tool := range m.Tools {
		labels = append(labels, "tool "+tool.Name)
	}
	for _, command := range m.Commands {
		labels = append(labels, "command /"+command.Name)
	}
	for _, event := range m.Events {
		labels = append(labels, "listener "+event)
	}
	if len(m.Sections) > 0 {
		labels = append(labels, "prompt section")
	}
	if m.Guards > 0 {
		labels = append(labels, Guard)
	}
	return labels
}

// Guard is in [Guest.Provides] if the plugin may deny calls.
const Guard = "guard"

// check refuses what a provider would. A refused request would leave the model no
// step in which to mend it.
func (t toolSpec) check() error {
	if len(t.Name) > 64 || !tools.ValidName(t.Name) {
		return errors.New("a name is up to 64 letters, digits, _ or -")
	}
	if t.Parameters["type"] != "object" {
		return errors.New("its parameters must be a JSON Schema of type object")
	}
	return checkSchema(t.Parameters, 0)
}

// checkSchema admits only keywords that are quick to check: the host validates
// arguments, and a $ref could send it round in circles.
func checkSchema(node any, depth int) error {
	schema, ok := node.(map[string]any)
	if !ok || depth > 16 {
		return errors.New("each part of its schema must be an object, at most 16 deep")
	}
	var inner []any
	for keyword, value := range schema {
		name, isString := value.(string)
		list, isList := value.([]any)
		switch keyword {
		case "default", "const":
		case "description", "title":
			ok = isString
		case "type":
			ok = slices.Contains([]string{"object", "array", "string", "number", "integer", "boolean", "null"}, name)
		case "enum", "examples":
			ok = len(list) > 0
		case "required":
			ok = isList && !slices.ContainsFunc(list, func(v any) bool { _, ok := v.(string); return !ok })
		case "minimum", "maximum":
			_, ok = value.(float64)
		case "minLength", "maxLength", "minItems", "maxItems":
			n, isNumber := value.(float64)
			ok = isNumber && n == float64(uint16(n))
		case "oneOf", "anyOf":
			inner, ok = append(inner, list...), len(list) > 0
		case "items":
			inner = append(inner, value)
		case "additionalProperties":
			if _, isBool := value.(bool); !isBool {
				inner = append(inner, value)
			}
		case "properties":
			var properties map[string]any
			properties, ok = value.(map[string]any)
			for _, property := range properties {
				inner = append(inner, property)
			}
		default:
			return fmt.Errorf("its schema may not use %q", keyword)
		}
		if !ok {
			return fmt.Errorf("its schema has an invalid %q", keyword)
		}
	}
	for _, node := range inner {
		if err := checkSchema(node, depth+1); err != nil {
			return err
		}
	}
	return nil
}
