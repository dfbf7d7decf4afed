// Package patch reads layers of patches and composes them into a list of rows.
//
// A layer is a YAML list. An item with "insert" adds rows; any other names a row
// by id and replaces each key that it gives. Layers stay YAML nodes until the
// end, which keeps key order, line numbers and !!js expressions.
package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"dsh.local/runtime/suggest"
)

// Layer is one list of patches.
type Layer struct {
	Name string // a bundle's name or a file's path, for messages
	Dir  string // the folder of its file, if it has one

	// Quiet marks a layer that the user did not write. Its harmless mistakes,
	// such as patching a row that this profile lacks, are [Problem.Minor].
	Quiet bool

	items []*yaml.Node
}

// Parse reads the text of a layer. A text with no items is an empty layer.
func Parse(name string, text []byte) (Layer, error) {
	layer := Layer{Name: name}
	decoder := yaml.NewDecoder(bytes.NewReader(withoutEmptyList(text)))
	for budget := maxNodes; ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return layer, nil
		} else if err != nil {
			return layer, fmt.Errorf("%s: %s%s", name, strings.TrimPrefix(err.Error(), "yaml: "), suggest.YAML(text))
		}
		list, err := normalize(document.Content[0], &budget, 0)
		if err != nil {
			return layer, fmt.Errorf("%s: %w", name, err)
		}
		if list.Kind != yaml.SequenceNode && !isNull(list) {
			return layer, fmt.Errorf(`%s: line %d: expected a list; start each item with "- "`, name, list.Line)
		}
		for _, item := range list.Content {
			if item.Kind == yaml.MappingNode {
				layer.items = append(layer.items, item)
			} else if !isNull(item) {
				return layer, fmt.Errorf(`%s: line %d: expected an item such as "- id: name"`, name, item.Line)
			}
		}
	}
}

// withoutEmptyList blanks the "[]" that upstream puts in a new patch file, under
// which people add their items.
func withoutEmptyList(text []byte) []byte {
	if !bytes.Contains(text, []byte("[]")) {
		return text
	}
	var kept []byte
	for line := range bytes.Lines(text) {
		if code, _, _ := bytes.Cut(line, []byte("#")); string(bytes.TrimRight(code, " \t\r\n")) == "[]" {
			line = []byte("\n")
		}
		kept = append(kept, line...)
	}
	return kept
}

// Split separates the items that insert rows from those that change them.
func (l Layer) Split() (inserts, changes Layer) {
	inserts, changes = l, l
	inserts.items = slices.DeleteFunc(slices.Clone(l.items), func(item *yaml.Node) bool { return get(item, "insert") == nil })
	changes.items = slices.DeleteFunc(slices.Clone(l.items), func(item *yaml.Node) bool { return get(item, "insert") != nil })
	return inserts, changes
}

// Problem is a mistake that the rest of the profile can live with.
type Problem struct {
	Text  string `json:"text"`
	Minor bool   `json:"minor,omitempty"` // worth showing only to someone who asks
}
