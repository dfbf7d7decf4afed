package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// validator checks values against a schema, which it compiles on first use.
type validator struct {
	source *json.RawMessage

	once     sync.Once
	resolved *jsonschema.Resolved
	err      error
}

func (v *validator) compile() error {
	v.once.Do(func() {
		var schema jsonschema.Schema
		if v.err = json.Unmarshal(*v.source, &schema); v.err == nil {
			v.resolved, v.err = schema.Resolve(nil)
		}
	})
	return v.err
}

// checkValue validates what a tool returned.
func (v *validator) checkValue(raw json.RawMessage) error {
	if len(*v.source) == 0 || string(*v.source) == anything {
		return nil
	}
	if v.compile() != nil {
		return nil // the tool has acted, so a schema that we cannot read must not cost its result
	}
	var value any
	if err := json.Unmarshal(raw, &value); err != nil {
		return err
	}
	return v.validate(value)
}

// decode validates arguments and stores those that the schema declares in target.
func (v *validator) decode(raw json.RawMessage, target any) error {
	if err := v.compile(); err != nil {
		return fmt.Errorf("the tool's own schema is invalid: %w", err)
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	value = withNumbers(value)
	prune(value, v.resolved.Schema())
	if err := v.validate(value); err != nil {
		return err
	}
	pruned, err := encode(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(pruned, target)
}

// withNumbers makes a number of each [json.Number] in value. An integer stays
// exact, as an id of 64 bits would not in a float64.
func withNumbers(value any) any {
	switch value := value.(type) {
	case json.Number:
		if n, err := value.Int64(); err == nil {
			return n
		} else if n, err := strconv.ParseUint(value.String(), 10, 64); err == nil {
			return n
		} else if n, err := value.Float64(); err == nil {
			return n
		}
	case []any:
		for i, item := range value {
			value[i] = withNumbers(item)
		}
	case map[string]any:
		for name, member := range value {
			value[name] = withNumbers(member)
		}
	}
	return value
}

// prune drops undeclared properties, and the nulls that models write for
// optional ones.
func prune(value any, schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			prune(item, schema.Items)
		}
	case map[string]any:
		for name, member := range value {
			switch property, declared := schema.Properties[name]; {
			case !declared && (schema.Properties == nil || schema.AdditionalProperties != nil):
				prune(member, schema.AdditionalProperties)
			case !declared, member == nil && !slices.Contains(schema.Required, name):
				delete(value, name)
			default:
				prune(member, property)
			}
		}
	}
}

// validate reports the innermost complaint, under the name of its parameter.
func (v *validator) validate(value any) error {
	const maxComplaint = 600
	err := v.resolved.Validate(value)
	if err == nil {
		return nil
	}
	complaint, path := err.Error(), ""
	for strings.HasPrefix(complaint, "validating ") {
		path, complaint, _ = strings.Cut(strings.TrimPrefix(complaint, "validating "), ": ")
	}
	if half := maxComplaint / 2; len(complaint) > maxComplaint { // it quotes the whole of a wrong value
		complaint = strings.ToValidUTF8(complaint[:half]+"..."+complaint[len(complaint)-half:], "")
	}
	if !strings.HasPrefix(path, "/") {
		return errors.New(complaint)
	}
	path = strings.NewReplacer("/properties/", ".", "/items", "[]").Replace(path)
	return fmt.Errorf("%q: %s", strings.TrimPrefix(path, "."), complaint)
}
