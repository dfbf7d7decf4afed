package memory

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A note's text arrives as it was typed, but for the space around it.
func FuzzParse(f *testing.F) {
	f.Add("two  words\n\tand --version 1")
	f.Fuzz(func(t *testing.T, text string) {
		if text = strings.TrimSpace(text); text != "" {
			require.Equal(t, Request{Action: "edit", Args: []string{"user", "a.md", text}, Version: "1"}, parse("edit user --version 1 a.md "+text+" "))
		}
	})
}
