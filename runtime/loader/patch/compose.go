package patch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"dsh.local/runtime/suggest"
)

// Tree is what a stack of layers comes to.
type Tree struct {
	Rows     []*Row // in order, each group before the rows inside it
	Problems []Problem

	// Disowned holds the ids that a patch disables though no row has them.
	Disowned map[string]bool

	top []*Row
}

// Include reads the file that a cordis:include row of the layer from names. Its
// error matches [io/fs.ErrNotExist] if there is none.
type Include func(path string, from *Layer) (Layer, error)

// Compose applies layers in order to an empty list. include may be nil.
func Compose(layers []Layer, include Include) *Tree {
	c := newComposer(&Tree{Disowned: map[string]bool{}}, include)
	for _, layer := range layers {
		c.apply(&layer)
	}
	c.tree.top = c.top
	c.finish(c.top, nil)
	return c.tree
}

// composer builds one space of ids: the profile's, or an included file's.
type composer struct {
	tree    *Tree
	include Include
	prefix  string // of the ids, in an included file
	depth   int

	layer *Layer // being applied
	top   []*Row
	byID  map[string]*Row
}

func newComposer(tree *Tree, include Include) *composer {
	return &composer{tree: tree, include: include, byID: map[string]*Row{}}
}

func (c *composer) apply(layer *Layer) {
	c.layer = layer
	for _, item := range layer.items {
		id, rows := textOf(get(item, "id")), get(item, "insert")
		target := c.byID[id]
		switch {
		case id == "" && rows != nil:
			c.insert(rows, nil)
		case id == "":
			c.warn(item, `the item has neither "id" nor "insert", and is skipped%s`, strayKeyHint(item))
		case target == nil:
			c.unknownID(item, id)
		case rows == nil:
			c.change(target, item)
		case target.isGroup():
			c.insert(rows, target)
		default:
			c.warn(item, "cannot insert into %q, which is no group", id)
		}
	}
}

func strayKeyHint(item *yaml.Node) string {
	for key := range pairs(item) {
		if hint := suggest.Hint(key.Value, []string{"id", "insert"}); hint != "" {
			return hint
		}
	}
	return `; a new row goes under "- insert:"`
}

func (c *composer) unknownID(item *yaml.Node, id string) {
	if disabled := get(item, "disabled"); disabled != nil {
		c.tree.Disowned[c.prefix+id] = Truthy(toJSON(disabled))
	}
	hint := suggest.Hint(id, slices.Collect(maps.Keys(c.byID)))
	if hint == "" && get(item, "name") != nil {
		hint = `; a new row goes under "- insert:"`
	}
	c.note(item, "no row has the id %q, so the item is skipped%s", id, hint)
}

func (c *composer) insert(rows *yaml.Node, group *Row) {
	if isNull(rows) {
		return
	}
	if rows.Kind != yaml.SequenceNode {
		c.warn(rows, `expected a list of rows; start each with "- "`)
		return
	}
	for _, written := range rows.Content {
		if written.Kind == yaml.MappingNode {
			c.add(written, group)
		} else {
			c.warn(written, `expected a row with an "id" and a "name"`)
		}
	}
}

func (c *composer) add(written *yaml.Node, group *Row) {
	row := &Row{Name: textOf(get(written, "name")), Layer: c.layer, ConfigLayer: c.layer, inserted: written, parent: group}
	row.fields = newMapping(slices.Clone(written.Content)...)
	same := func(old *Row) bool { return old.parent == group && sameFields(old.inserted, written) }

	// A row without an id gets one that is the same at every start.
	id := textOf(get(written, "id"))
	for n := 1; id == ""; n++ {
		if numbered := fmt.Sprintf("%s#%d", row.Name, n); c.byID[numbered] == nil || same(c.byID[numbered]) {
			id = numbered
			row.fields = newMapping(newText("id"), newText(id))
			for key, value := range pairs(written) {
				if key.Value != "id" {
					set(row.fields, key.Value, value)
				}
			}
		}
	}
	row.ID = c.prefix + id

	if old := c.byID[id]; old != nil {
		if same(old) {
			return
		}
		for outer := group; outer != nil; outer = outer.parent {
			if outer == old {
				c.warn(written, "the row %q has the id of a group around it, and is skipped", id)
				return
			}
		}
		c.warn(written, "the row %q replaces the different one that %s inserted; give one of them another id to keep both", id, old.Layer.Name)
		c.remove(old)
	}
	c.checkKeys(written)
	c.byID[id] = row
	*c.siblings(row) = append(*c.siblings(row), row)
	if row.isGroup() {
		c.insert(get(written, "config"), row)
	}
}

func sameFields(a, b *yaml.Node) bool {
	for key, value := range pairs(a) {
		if !slices.Equal(toJSON(value), toJSON(get(b, key.Value))) {
			return false
		}
	}
	return len(a.Content) == len(b.Content)
}

func (c *composer) siblings(row *Row) *[]*Row {
	if row.parent == nil {
		return &c.top
	}
	return &row.parent.children
}

func (c *composer) remove(row *Row) {
	c.empty(row)
	delete(c.byID, strings.TrimPrefix(row.ID, c.prefix))
	*c.siblings(row) = slices.DeleteFunc(*c.siblings(row), func(other *Row) bool { return other == row })
}

func (c *composer) empty(group *Row) {
	for _, child := range slices.Clone(group.children) {
		c.remove(child)
	}
}

func (c *composer) change(row *Row, item *yaml.Node) {
	if name := textOf(get(item, "name")); name != "" && name != row.Name {
		c.warn(item, "the row %q is %s, not %s, so the item is skipped; to swap a plugin, disable its row and insert another", row.ID, row.Name, name)
		return
	}
	c.checkKeys(item)
	if !slices.Contains(row.PatchedBy, c.layer.Name) && c.layer.Name != row.Layer.Name {
		row.PatchedBy = append(row.PatchedBy, c.layer.Name)
	}
	config := get(item, "config")
	if config != nil {
		for key := range pairs(get(row.fields, "config")) {
			if row.dropped == nil {
				row.dropped = map[string]string{}
			}
			row.dropped[key.Value] = row.ConfigLayer.Name
		}
		row.ConfigLayer = c.layer
	}
	for key, value := range pairs(item) {
		if key.Value != "name" {
			set(row.fields, key.Value, value)
		}
	}
	if config != nil && row.isGroup() {
		c.empty(row)
		c.insert(config, row)
	}
}

func (c *composer) checkKeys(written *yaml.Node) {
	for key, value := range pairs(written) {
		isSwitch := key.Value == "disabled" || key.Value == "required"
		if isSwitch && value.Tag == "!!str" && slices.Contains([]string{"no", "off", "false"}, strings.ToLower(value.Value)) {
			c.warn(value, "%s: %q is text, which counts as true; write false, without quotes", key.Value, value.Value)
		}
		if !slices.Contains(rowKeys(), key.Value) {
			hint := cmp.Or(suggest.Hint(key.Value, rowKeys()), `; a plugin's settings go under "config"`)
			c.note(key, "%q is no key of a row, and is ignored%s", key.Value, hint)
		}
	}
}

// finish decodes rows and adds them to the tree.
func (c *composer) finish(rows []*Row, parent *Row) {
	for _, row := range rows {
		row.parent = parent
		row.decode()
		c.checkDropped(row)
		c.tree.Rows = append(c.tree.Rows, row)
		if !row.isInclude() {
			c.finish(row.children, row)
		} else if row.Err == nil && !row.Disabled {
			row.Err = c.expand(row)
		}
	}
}

// checkDropped explains the surprise that a config is replaced, not merged.
func (c *composer) checkDropped(row *Row) {
	var lost []string
	config := get(row.fields, "config")
	for key, layer := range row.dropped {
		if get(config, key) == nil && config.Tag != jsTag {
			lost = append(lost, fmt.Sprintf("%s (from %s)", key, layer))
		}
	}
	if len(lost) > 0 && !row.Disabled {
		slices.Sort(lost)
		c.report(row.ConfigLayer, config, row.ConfigLayer.Quiet,
			"this replaces the whole config of %q, and so drops %s; repeat a key to keep it, or set it to null", row.ID, strings.Join(lost, ", "))
	}
}

func (c *composer) warn(at *yaml.Node, format string, args ...any) {
	c.report(c.layer, at, false, format, args...)
}

func (c *composer) note(at *yaml.Node, format string, args ...any) {
	c.report(c.layer, at, c.layer.Quiet, format, args...)
}

func (c *composer) report(layer *Layer, at *yaml.Node, minor bool, format string, args ...any) {
	text := fmt.Sprintf("%s: line %d: %s", layer.Name, at.Line, fmt.Sprintf(format, args...))
	c.tree.Problems = append(c.tree.Problems, Problem{Text: text, Minor: minor})
}
