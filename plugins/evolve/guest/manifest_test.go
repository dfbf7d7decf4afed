package guest

import (
	"encoding/json"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"
)

// A schema that is admitted is one that the host can check arguments against.
func FuzzAnAdmittedSchemaCompiles(f *testing.F) {
	f.Add(`{"type": "object", "required": ["a"], "properties": {"a": {"type": "array", "minItems": 1, "items": {"enum": [1, "x"]}}}}`)
	f.Add(`{"type": "object", "additionalProperties": {"oneOf": [{"const": null}, {"default": 1, "maximum": 2.5}]}}`)
	f.Add(`{"type": "object", "properties": {"a": {"$ref": "#"}}}`)
	f.Fuzz(func(t *testing.T, parameters string) {
		m, err := readManifest([]byte(`{"tools": [{"name": "t", "parameters": ` + parameters + `}]}`))
		if err != nil {
			t.Skip()
		}
		for _, tool := range m.Tools {
			text, err := json.Marshal(tool.Parameters)
			require.NoError(t, err)
			var schema jsonschema.Schema
			require.NoError(t, json.Unmarshal(text, &schema))
			_, err = schema.Resolve(nil)
			require.NoError(t, err)
		}
	})
}
