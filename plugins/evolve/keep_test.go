package evolve

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// What is kept is the code that was approved, however it is laid out.
func FuzzKeptCodeStaysTheSame(f *testing.F) {
	for _, seed := range []string{"return {}\n", "\n  return {\n}", "\treturn {\n\t}\n", " a\nb", "!!js 1\n---\n- a: b \n\n"} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, code string) {
		if !utf8.ValidString(code) || strings.ContainsFunc(code, misleads) {
			t.Skip()
		}
		require.NoError(t, writePackage(dir, "kept-a", KeptConfig{Version: 1, Code: code}))
		text, err := os.ReadFile(filepath.Join(dir, "cordis.patch.yml"))
		require.NoError(t, err)
		var patch []struct{ Insert []struct{ Config KeptConfig } }
		require.NoError(t, yaml.Unmarshal(text, &patch), string(text))
		require.Equal(t, code, patch[0].Insert[0].Config.Code)
	})
}
