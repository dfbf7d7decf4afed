package secrets_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/settings/secrets"
)

// parse reads JSON in which a star is a mask.
func parse(t *testing.T, text string) (value any) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(strings.ReplaceAll(text, "*", secrets.Mask)), &value))
	return value
}

func filter() *secrets.Filter {
	return &secrets.Filter{Known: func(text string) bool { return strings.Contains(text, "known") }}
}

func TestWhatIsHiddenComesBack(t *testing.T) {
	for name, c := range map[string]struct{ schema, value, shown string }{
		"by schema":       {`{"properties": {"pin": {"writeOnly": true}}}`, `{"pin": 1234, "a": "b"}`, `{"pin": "*", "a": "b"}`},
		"in a list":       {`{"items": {"anyOf": [{}, {"properties": {"p": {"writeOnly": true}}}]}}`, `[{"p": "x"}]`, `[{"p": "*"}]`},
		"in a dictionary": {`{"additionalProperties": {"writeOnly": true}}`, `{"a": "x"}`, `{"a": "*"}`},
		"by name":         {`null`, `{"apiKey": "x", "apiKeyEnv": "X", "maxTokens": 5}`, `{"apiKey": "*", "apiKeyEnv": "X", "maxTokens": 5}`},
		"under a name":    {`null`, `{"headers": {"X-A": "x"}, "env": {"B": "y"}}`, `{"headers": {"X-A": "*"}, "env": {"B": "*"}}`},
		"by value":        {`null`, `{"args": ["-v", "--with=known"]}`, `{"args": ["-v", "*"]}`},
		"in an address":   {`null`, `{"db": "postgres://me:pw@host/db", "to": "http://host/a@b"}`, `{"db": "*", "to": "http://host/a@b"}`},
	} {
		t.Run(name, func(t *testing.T) {
			shown := filter().Hide(parse(t, c.value), parse(t, c.schema))
			require.Equal(t, parse(t, c.shown), shown)
			restored, err := secrets.Restore(shown, parse(t, c.value))
			require.NoError(t, err)
			assert.Equal(t, parse(t, c.value), restored)
		})
	}
}

func TestDefaultsAreHidden(t *testing.T) {
	const schema = `{"default": {"token": "x"}, "properties": {"token": {"default": "x"}, "a": {"writeOnly": true, "default": "x"}, "b": {"default": "b"}}}`
	assert.Equal(t, parse(t, strings.ReplaceAll(schema, `"x"`, `"*"`)), filter().HideDefaults(parse(t, schema)))
}

func TestASecretDoesNotMoveToAnotherItem(t *testing.T) {
	old := `{"servers": [{"url": "a", "key": "1"}, {"url": "b", "key": "2"}]}`
	_, err := secrets.Restore(parse(t, `{"servers": [{"url": "b", "key": "*"}]}`), parse(t, old))
	assert.ErrorContains(t, err, "servers: key: a hidden value has moved")
}

func TestASecretDoesNotStayBehindWhenItsItemMoves(t *testing.T) {
	const old = `[{"host": "a", "key": "of a"}, {"host": "b", "key": "of b"}]`
	_, err := secrets.Restore(parse(t, `[{"host": "b", "key": "*"}, {"host": "a", "key": "*"}]`), parse(t, old))
	require.ErrorContains(t, err, "type it again")

	restored, err := secrets.Restore(parse(t, `[{"host": "a", "key": "*"}, {"host": "c", "key": "*"}]`), parse(t, old))
	require.NoError(t, err)
	assert.Equal(t, parse(t, strings.Replace(old, `"b"`, `"c"`, 1)), restored)
}
