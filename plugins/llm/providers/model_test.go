package providers

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhichClaudeThinksAdaptively(t *testing.T) {
	for id, want := range map[string]bool{
		"claude-3-7-sonnet-latest": false, "claude-sonnet-4-20250514": false, "anthropic/claude-sonnet-4": false,
		"claude-opus-4@20250514": false, "claude-haiku-4.5": false, "claude-opus-4-6": true, "claude-opus-5": true, "qwen3": false,
	} {
		assert.Equal(t, want, adapts(id), id)
	}
}
