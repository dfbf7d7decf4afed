package archive_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/llm/scripted"
	"dsh.local/plugins/session/archive"
	"dsh.local/plugins/session/jsonl"
)

func BenchmarkExport1000Steps(b *testing.B) {
	h := agenttest.New(b, scripted.Reply{Text: strings.Repeat("some words, ", 100), Chunks: 200})
	h.Mount(jsonl.Plugin, nil)
	for range 1000 {
		h.Run(strings.Repeat("a line of a file\n", 100))
	}
	require.NoError(b, h.Agent().Ctx().Close(h.Context()))
	a, err := archive.Open(h.Root)
	require.NoError(b, err)
	for b.Loop() {
		require.NoError(b, a.Export(h.Context(), io.Discard, h.Agent().ID(), "jsonl"))
	}
}
