package home

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Names are well formed, and a quoted value reads back whatever follows it.
func FuzzDotEnv(f *testing.F) {
	f.Add("p#ss $word", "export A = 'x\r\ny' # z\rB=\"\\n\n=\n#C=1")
	f.Fuzz(func(t *testing.T, value, rest string) {
		for name := range parseDotEnv(rest) {
			assert.NotEmpty(t, name)
			assert.NotContains(t, name, "=")
			assert.NotContains(t, name, "\n")
		}
		if _, again := parseDotEnv(rest)["FIRST"]; !again && !strings.ContainsAny(value, "'\r\n") {
			assert.Equal(t, value, parseDotEnv("FIRST='" + value + "'\n" + rest)["FIRST"])
		}
	})
}
