// Package secrets hides the secrets in a plugin's config before it is shown, keeps
// them out of what is said about the plugin, and puts them back when the edited
// config returns. Values and JSON Schemas are decoded JSON.
package secrets

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"

	"dsh.local/runtime/secret"
)

// Mask stands for a value that is hidden.
const Mask = "••••••••"

var telling = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(key|token|secret|passw(or)?d|passphrase|credential|authorization|cookie|webhook(_?url)?|^headers|^env)s?$`)
})

// Filter hides a value that its schema marks writeOnly, and any text that is Known,
// is an address with a secret, or is under a key with a telling name, such as apiKey.
type Filter struct {
	Known func(text string) bool
	All   bool // the schema cannot be had, so any text may be a secret

	// Hidden gathers the text that was hidden for a reason of its own, and not by All.
	Hidden []string
}

// Hide returns a copy of value with [Mask] for each secret.
func (f *Filter) Hide(value, schema any) any { return f.hide(value, branches(schema), false) }

// hide takes every schema that may describe value.
func (f *Filter) hide(value any, schemas []map[string]any, suspect bool) any {
	for _, schema := range schemas {
		if schema["writeOnly"] == true && value != nil && value != "" {
			f.Hidden = append(f.Hidden, fmt.Sprint(value))
			return Mask
		}
	}
	switch value := value.(type) {
	case map[string]any:
		out := map[string]any{}
		for key, member := range value {
			var inner []map[string]any
			for _, schema := range schemas {
				properties, _ := schema["properties"].(map[string]any)
				inner = append(inner, branches(properties[key], schema["additionalProperties"])...)
			}
			out[key] = f.hide(member, inner, suspect || telling().MatchString(key))
		}
		return out
	case []any:
		var inner []map[string]any
		for _, schema := range schemas {
			inner = append(inner, branches(schema["items"])...)
		}
		out := make([]any, len(value))
		for i, item := range value {
			out[i] = f.hide(item, inner, suspect)
		}
		return out
	case string:
		if inURL := secret.In("", value); value != "" && (suspect || inURL != nil || f.Known(value)) {
			f.Hidden = append(append(f.Hidden, value), inURL...)
			return Mask
		} else if value != "" && f.All {
			return Mask
		}
	}
	return value
}

// HideDefaults changes a schema so that its defaults, which a plugin may have read
// from the environment, show no secret. It returns the schema.
func (f *Filter) HideDefaults(schema any) any {
	f.hideDefaults(schema, false)
	return schema
}

func (f *Filter) hideDefaults(root any, suspect bool) {
	for _, schema := range branches(root) {
		if value, ok := schema["default"]; ok {
			schema["default"] = f.hide(value, branches(root), suspect)
		}
		properties, _ := schema["properties"].(map[string]any)
		for key, property := range properties {
			f.hideDefaults(property, suspect || telling().MatchString(key))
		}
		f.hideDefaults(schema["items"], suspect)
		f.hideDefaults(schema["additionalProperties"], suspect)
	}
}

// branches returns schemas with their alternatives and parts.
func branches(schemas ...any) (all []map[string]any) {
	for _, candidate := range schemas {
		if schema, ok := candidate.(map[string]any); ok {
			all = append(all, schema)
			for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
				members, _ := schema[keyword].([]any)
				all = append(all, branches(members...)...)
			}
		}
	}
	return all
}

// Restore changes edited so that each [Mask] is what old has in the same place, and
// returns it.
func Restore(edited, old any) (_ any, err error) {
	switch edited := edited.(type) {
	case map[string]any:
		before, _ := old.(map[string]any)
		for key := range edited {
			if edited[key], err = Restore(edited[key], before[key]); err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
		}
	case []any:
		before, _ := old.([]any)
		if shifted(edited, before) {
			before = make([]any, len(edited)) // a secret must not go to another item
		}
		for i := range edited {
			if edited[i], err = Restore(edited[i], before[i]); err != nil {
				return nil, err
			}
		}
	case string:
		if edited == Mask && old == nil {
			return nil, fmt.Errorf("a hidden value has moved, or its list has changed; type it again in place of %s", Mask)
		} else if edited == Mask {
			return old, nil
		}
	}
	return edited, nil
}

// shifted reports whether an item of a list may have left its place.
func shifted(edited, old []any) bool {
	if len(edited) != len(old) {
		return true
	}
	for i, item := range edited {
		if !stands(item, old[i]) && slices.ContainsFunc(old, func(other any) bool { return stands(item, other) }) {
			return true
		}
	}
	return false
}

// stands reports whether shown is value, but for its masks.
func stands(shown, value any) bool {
	switch shown := shown.(type) {
	case map[string]any:
		members, ok := value.(map[string]any)
		return ok && maps.EqualFunc(shown, members, stands)
	case []any:
		items, ok := value.([]any)
		return ok && slices.EqualFunc(shown, items, stands)
	}
	return shown == Mask || shown == value
}
