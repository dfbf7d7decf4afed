package patch

import (
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"dsh.local/runtime/secret"
)

// Dump writes the rows as YAML, with expressions unevaluated and credentials
// masked. A comment says which layer the rows under it are from, and which layers
// changed them.
func (t *Tree) Dump(w io.Writer) error { return encode(w, masked("", dump(t.top))) }

func dump(rows []*Row) *yaml.Node {
	list, last := newList(), ""
	for _, row := range rows {
		node := newMapping(slices.Clone(row.fields.Content)...)
		if row.isGroup() {
			set(node, "config", dump(row.children))
		}
		origin := "== " + row.Layer.Name
		if len(row.PatchedBy) > 0 {
			origin += ", patched by " + strings.Join(row.PatchedBy, ", ")
		}
		if origin != last {
			node.HeadComment, last = origin, origin
		}
		list.Content = append(list.Content, node)
	}
	return list
}

// masked returns a copy of node, which is under name, without its secrets.
func masked(name string, node *yaml.Node) *yaml.Node {
	out, before := *node, ""
	if node.Kind == yaml.ScalarNode && node.ShortTag() == "!!str" {
		out.Value = secret.Hide(name, node.Value)
	}
	out.Content = slices.Clone(node.Content)
	for i, child := range node.Content {
		if node.Kind == yaml.SequenceNode {
			out.Content[i] = masked(secret.Item(name, before), child)
		} else if i%2 == 1 {
			out.Content[i] = masked(before, child)
		}
		before = child.Value
	}
	return &out
}

func encode(w io.Writer, node *yaml.Node) error {
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	if err := encoder.Encode(node); err != nil {
		return err
	}
	return encoder.Close()
}
