package settings

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/logs"
)

// Secret is the place of a value whose schema has the role "secret".
type Secret struct {
	Path []string `json:"path"`
	Set  bool     `json:"set"`
}

type redacted struct {
	Value   any      `json:"value"`
	Secrets []Secret `json:"secrets"`
}

// graph is a schemastery schema in its JSON form, where nodes refer to each
// other by number.
type graph struct {
	UID  int `json:"uid"`
	Refs map[int]struct {
		Type  string             `json:"type"`
		Meta  struct{ Role any } `json:"meta"`
		Dict  map[string]int     `json:"dict"`
		Inner *int               `json:"inner"`
		List  []int              `json:"list"`
	} `json:"refs"`

	stripped []string // the secrets that strip has met
}

// redact returns value without its secrets.
func redact(schema json.RawMessage, value any) (redacted, error) {
	var g graph
	if err := json.Unmarshal(schema, &g); err != nil {
		return redacted{}, err
	}
	var out redacted
	out.Value, _ = g.strip(g.UID, value, nil, &out.Secrets)
	return out, nil
}

// conceal keeps out of the log what the schema calls a secret in a section.
func (n *namespace) conceal(ctx cordis.Inline, section map[string]any) {
	log, ok := logs.Key.Lookup(n.s.c)
	if !ok || len(section) == 0 || n.schema.ToJSON == nil {
		return
	}
	var g graph
	if schema, err := n.schema.ToJSON(ctx); err == nil && json.Unmarshal(schema, &g) == nil {
		g.strip(g.UID, section, nil, new([]Secret))
		log.Conceal(g.stripped...)
	}
}

func (d *Descriptor) redact() error {
	for _, layer := range []*any{&d.Base, &d.User, &d.Value} {
		out, err := redact(d.Schema, *layer)
		if err != nil {
			return err
		}
		*layer, d.Secrets = out.Value, out.Secrets
	}
	return nil
}

// maxDepth ends the walk of a schema that refers to itself.
const maxDepth = 32

func (g *graph) strip(id int, value any, path []string, found *[]Secret) (_ any, keep bool) {
	node := g.Refs[id]
	if node.Meta.Role == "secret" {
		*found = append(*found, Secret{Path: slices.Clone(path), Set: value != nil})
		if text, ok := value.(string); ok {
			g.stripped = append(g.stripped, text)
		}
		return nil, false
	}
	if len(path) > maxDepth {
		return nil, false
	}

	mapping, isMapping := value.(map[string]any)
	list, isList := value.([]any)
	members := node.Dict
	switch {
	case node.Type == "union" || node.Type == "intersect":
		keep = true
		for _, branch := range node.List {
			var kept bool
			value, kept = g.strip(branch, value, path, found)
			keep = keep && kept
		}
		return value, keep
	case node.Inner == nil:
	case node.Type == "transform":
		return g.strip(*node.Inner, value, path, found)
	case isList:
		list = slices.Clone(list)
		for i := range list {
			list[i], _ = g.strip(*node.Inner, list[i], append(path, strconv.Itoa(i)), found)
		}
		return list, true
	case isMapping:
		members = map[string]int{}
		for key := range mapping {
			members[key] = *node.Inner
		}
	}

	out := maps.Clone(mapping)
	for _, key := range slices.Sorted(maps.Keys(members)) {
		member, kept := g.strip(members[key], mapping[key], append(path, key), found)
		if _, present := out[key]; present && kept {
			out[key] = member
		} else {
			delete(out, key)
		}
	}
	if isMapping {
		return out, true
	}
	return value, true
}
