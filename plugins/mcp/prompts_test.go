package mcp

import (
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
)

// Binding loses nothing of what was typed but quotes and the space between arguments.
func FuzzBind(f *testing.F) {
	for _, seed := range []string{`a b c d`, `"a b" c`, `"" "`, `a "b`} {
		f.Add(seed)
	}
	bare := func(text string) string { return strings.Join(strings.Fields(strings.ReplaceAll(text, `"`, "")), "") }
	f.Fuzz(func(t *testing.T, input string) {
		input = strings.ToValidUTF8(input, "?")
		values, err := bind([]*sdk.PromptArgument{{Name: "a"}, {Name: "b"}, {Name: "c"}}, input)
		require.NoError(t, err)
		require.Equal(t, bare(input), bare(values["a"]+values["b"]+values["c"]))
	})
}

// Every provider takes the name, and it stands for one tool alone.
func FuzzToolName(f *testing.F) {
	f.Add("a.b", "a_b")
	f.Add(strings.Repeat("x", 70), strings.Repeat("x", 71))
	s := &server{config: Config{ServerName: strings.Repeat("s", MaxNameLength)}}
	f.Fuzz(func(t *testing.T, one, other string) {
		require.Regexp(t, `^[a-zA-Z0-9_-]{1,64}$`, s.toolName(one))
		require.Equal(t, one == other, s.toolName(one) == s.toolName(other))
	})
}
