package query_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/llm/scripted"
	"dsh.local/plugins/session"
	"dsh.local/plugins/session/jsonl"
	"dsh.local/plugins/session/query"
)

func TestEventsKeepTheirNumbersWhetherASessionIsOpenOrStored(t *testing.T) {
	h := agenttest.New(t, scripted.Reply{Text: "a needle in the hay", Chunks: 9})
	h.Mount(jsonl.Plugin, nil)
	h.Mount(query.Plugin, nil)
	h.Run("look")
	h.Run("again")
	s, id := h.Agent().Session(), h.Agent().ID()
	answer, count := session.AssistantMessage.Newest(s).Seq, s.Seq()
	sessions, _ := query.Key.Lookup(h.Root)

	check := func() {
		page, err := sessions.SearchEvents(h.Context(), query.Search{SessionID: id, Query: "NEEDLE  in"})
		require.NoError(t, err)
		require.Len(t, page.Items, 2)
		assert.Equal(t, answer, page.Items[0].Seq)
		assert.Equal(t, "current", page.Items[0].Surface)

		surface, err := sessions.ReadSurface(h.Context(), id)
		require.NoError(t, err)
		assert.Equal(t, answer, surface.Events[len(surface.Events)-1].Seq)
		assert.Equal(t, count-1, surface.CapturedThroughSeq)

		window, err := sessions.ReadEvent(h.Context(), query.WindowRequest{SessionID: id, Seq: answer - 5})
		require.NoError(t, err)
		assert.Equal(t, session.AssistantChunk.Name, window.Target.Type)
		all, err := sessions.ListEvents(h.Context(), id)
		require.NoError(t, err)
		assert.Len(t, all, count)
	}
	check()
	require.NoError(t, h.Agent().Ctx().Close(h.Context()))
	check()
}
