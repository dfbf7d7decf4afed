package tools

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// anything is the schema that every value fits.
const anything = "{}"

// Refinement says more about a tool's parameters than their Go type can.
type Refinement func(parameters *jsonschema.Schema)

// Enum limits a string parameter to values. A nested one is named by its path,
// such as "todos.status"; a list stands for its items.
func Enum(path string, values ...string) Refinement {
	return func(schema *jsonschema.Schema) {
		for name := range strings.SplitSeq(path, ".") {
			if schema = schema.Properties[name]; schema == nil {
				panic(fmt.Errorf("the tool has no parameter %q", path))
			}
			for schema.Items != nil {
				schema = schema.Items
			}
		}
		for _, value := range values {
			schema.Enum = append(schema.Enum, value)
		}
	}
}

func schemaOf[A any](refinements []Refinement) json.RawMessage {
	schema, err := jsonschema.For[A](&jsonschema.ForOptions{
		TypeSchemas: map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): {}},
	})
	if err != nil {
		panic(fmt.Errorf("the arguments of a tool have no JSON Schema: %w", err))
	}
	simplify(schema)
	for _, refine := range refinements {
		refine(schema)
	}
	encoded, err := json.Marshal(schema)
	if err != nil {
		panic(err)
	}
	return encoded
}

// simplify keeps a schema to what every provider accepts: one type for each
// value, no bare true, and properties on an object even if there are none.
func simplify(schema *jsonschema.Schema) {
	if types := slices.DeleteFunc(schema.Types, func(t string) bool { return t == "null" }); len(types) == 1 {
		schema.Type, schema.Types = types[0], nil
	}
	if schema.Type == "" && schema.Description == "" {
		schema.Description = "Any JSON value."
	}
	if extra := schema.AdditionalProperties; extra != nil && extra.Not != nil { // a struct
		schema.AdditionalProperties = nil // models add arguments, and that is harmless
		if schema.Properties == nil {
			schema.Properties = map[string]*jsonschema.Schema{}
		}
	}
	for _, property := range schema.Properties {
		simplify(property)
	}
	for _, inner := range []*jsonschema.Schema{schema.Items, schema.AdditionalProperties} {
		if inner != nil {
			simplify(inner)
		}
	}
}
