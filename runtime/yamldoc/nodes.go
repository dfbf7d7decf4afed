package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"dsh.local/runtime/suggest"
)

// Data returns a struct or a map as a mapping of JSON data, sharing nothing with it.
func Data(value any) (map[string]any, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var data map[string]any
	return data, json.Unmarshal(encoded, &data)
}

// IsSlug reports whether name matches [a-z][a-z0-9-]*, as the names of sections
// and records must.
func IsSlug(name string) bool {
	return name != "" && name[0] >= 'a' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// parse returns a document whose one node is a mapping, and its data. Errors
// give lines and never values, which may be secrets.
func parse(text []byte) (*yaml.Node, map[string]any, error) {
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) // the parser doubles the lines of comments
	decoder, document := yaml.NewDecoder(bytes.NewReader(text)), &yaml.Node{}
	switch err := decoder.Decode(document); {
	case errors.Is(err, io.EOF): // nothing, or only comments
		comments := strings.TrimSpace(string(text))
		return &yaml.Node{Kind: yaml.DocumentNode, HeadComment: comments, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}, map[string]any{}, nil
	case err != nil:
		return nil, nil, fmt.Errorf("%w%s", err, suggest.YAML(text))
	}
	var more any
	if err := decoder.Decode(&more); more != nil || err != nil && !errors.Is(err, io.EOF) {
		return nil, nil, errors.New("expected one YAML document, and there is more after it")
	}

	root := document.Content[0]
	if root.ShortTag() == "!!null" {
		root.Kind, root.Tag, root.Value = yaml.MappingNode, "", ""
	}
	if root.Kind != yaml.MappingNode {
		return nil, nil, fmt.Errorf("line %d: expected a mapping, with lines such as \"name: value\"", root.Line)
	}
	keepStrings(root)
	var raw map[string]any
	if err := root.Decode(&raw); err != nil {
		return nil, nil, err
	}
	data, err := Data(raw)
	return document, data, err
}

// keepStrings makes keys and dates strings, as they are in JSON.
func keepStrings(node *yaml.Node) {
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0
		if child.Kind == yaml.ScalarNode && (isKey && child.Tag != "!!merge" || child.Tag == "!!timestamp") {
			child.Tag = "!!str"
		}
		keepStrings(child)
	}
}

// assign makes node hold value. moved are the keys and values that have left the
// mapping above; one that turns up here keeps its comments.
func assign(node *yaml.Node, value any, moved []*yaml.Node) error {
	if holds(node, value) {
		return nil
	}
	mapping, isMapping := value.(map[string]any)
	if !isMapping || node.Kind != yaml.MappingNode {
		var fresh yaml.Node
		if isMapping {
			fresh.Kind = yaml.MappingNode
		} else if err := fresh.Encode(integers(value)); err != nil {
			return err
		}
		node.Kind, node.Style, node.Tag, node.Value, node.Content, node.Alias = fresh.Kind, fresh.Style, fresh.Tag, fresh.Value, fresh.Content, nil
		if !isMapping {
			return nil
		}
	}

	var kept, left []*yaml.Node
	missing := maps.Clone(mapping)
	for pair := range slices.Chunk(slices.Concat(node.Content, moved), 2) {
		if _, wanted := missing[pair[0].Value]; wanted {
			kept = append(kept, pair...)
			delete(missing, pair[0].Value)
		} else {
			left = append(left, pair...)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(missing)) {
		kept = append(kept, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key}, &yaml.Node{})
	}
	node.Content = kept
	for pair := range slices.Chunk(kept, 2) {
		var offered []*yaml.Node
		if pair[1].IsZero() {
			offered = left
		}
		if err := assign(pair[1], mapping[pair[0].Value], offered); err != nil {
			return err
		}
	}
	return nil
}

func holds(node *yaml.Node, value any) bool {
	var held any
	if node.IsZero() || node.Decode(&held) != nil {
		return false
	}
	have, _ := json.Marshal(held)
	want, _ := json.Marshal(value)
	return bytes.Equal(have, want)
}

// integers keeps whole numbers from being written as 1e+06.
func integers(value any) any {
	switch value := value.(type) {
	case float64:
		if whole := int64(value); float64(whole) == value {
			return whole
		}
	case []any:
		out := make([]any, len(value))
		for i, item := range value {
			out[i] = integers(item)
		}
		return out
	case map[string]any:
		out := make(map[string]any, len(value))
		for key, item := range value {
			out[key] = integers(item)
		}
		return out
	}
	return value
}
