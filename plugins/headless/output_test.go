package headless

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dsh.local/plugins/session"
)

func TestAGistGoesByTheTool(t *testing.T) {
	for _, c := range []struct{ tool, arguments, want string }{
		{"bash", `{"description":"look","command":"ls"}`, "ls"},
		{"write", `{"command":"ls","file_path":"main.go","content":"x"}`, "main.go"},
		{"web_fetch", `{"path":"README.md","url":"https://example.com"}`, "https://example.com"},
		{"web_search", `{"queries":["tea"]}`, "tea"},
		{"deploy", `{"command":"ls","to":"production","n":2,"notes":"a\nb","tags":[]}`, "command: ls, to: production, n: 2"},
		{"write", `{"Command":"ls"}`, "Command: ls"},
		{"write", `{"file_path":`, `{"file_path":`},
	} {
		assert.Equal(t, c.want, Gist(session.Call{Name: c.tool, Arguments: c.arguments}))
	}
}
