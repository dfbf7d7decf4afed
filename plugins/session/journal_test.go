package session_test

import (
	"encoding/json"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
)

func encoded(t testing.TB, events ...*session.Event) string {
	data, err := json.Marshal(append([]*session.Event{}, events...))
	require.NoError(t, err)
	return string(data)
}

func answer() session.Answer {
	return session.Answer{Message: llm.NewMessage(llm.RoleAssistant, llm.Source{"kind": "model"}, llm.Text("hi"))}
}

func TestAPackedSessionGivesBackWhatWasAppended(t *testing.T) {
	root, sessions, s := open(t)
	rng, pieces := rand.New(rand.NewPCG(1, 2)), []string{"", "a ", `"\`, "\n<é>\x00", "😀"}
	var want []*session.Event
	for round := range 60 {
		count := rng.IntN(7)
		if round == 30 {
			count = 4100 // more than one run holds
		}
		chunk := []llm.Chunk{
			{Type: llm.ChunkTextDelta}, {Type: llm.ChunkReasoningDelta, Index: 1},
			{Type: llm.ChunkToolCallDelta, ID: "c", Name: "read"}, {Type: llm.ChunkToolCallDelta},
		}[rng.IntN(4)]
		for range count {
			chunk.Text, chunk.ArgumentsDelta = pieces[rng.IntN(len(pieces))], pieces[rng.IntN(len(pieces))]
			want = append(want, add(t, s, session.AssistantChunk, session.Chunk{Turn: 1, Step: round / 9, Chunk: chunk}))
		}
		if rng.IntN(3) == 0 {
			want = append(want, add(t, s, mark, round))
		}
		from := max(len(want)-rng.IntN(20), 0)
		require.Equal(t, encoded(t, want[from:]...), encoded(t, session.EventsSince(s, from)...))
		if from < len(want) {
			require.Equal(t, encoded(t, want[from]), encoded(t, s.EventAt(from)))
		}
	}
	assert.Equal(t, len(want), s.Seq())
	assert.Nil(t, s.EventAt(len(want)))
	assert.Equal(t, slices.DeleteFunc(slices.Clone(want), func(e *session.Event) bool { return e.Type != mark.Name }), s.Records())

	child, err := sessions.Fork(root, s, new(1000), "") // inside the long run
	require.NoError(t, err)
	assert.Equal(t, 1001, child.InheritedEventCount())
	assert.Equal(t, encoded(t, want[:1001]...), encoded(t, child.SnapshotEvents(0, new(1001))...))

	all := s.Events()
	assert.Equal(t, encoded(t, want...), encoded(t, all...))
	add(t, s, mark, 0)
	assert.Same(t, all[1000], s.Events()[1000], "JS compares them")
}

func TestADeltaTakesLittleMoreRoomThanItsText(t *testing.T) {
	const deltas = 100_000
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	root, _, s := open(t)
	before := heap()
	for range deltas {
		_, _ = session.AppendChunk(root, s, session.Chunk{Chunk: llm.Chunk{Type: llm.ChunkTextDelta, Text: "word "}})
	}
	assert.Less(t, (heap()-before)/deltas, 30)
	assert.Equal(t, deltas, s.Seq())
}

func TestADigestHasOnlyTheChunksOfTheUnfinishedAnswer(t *testing.T) {
	_, _, s := open(t)
	stream := func() {
		for range 4 {
			add(t, s, session.AssistantChunk, session.Chunk{Chunk: llm.Chunk{Type: llm.ChunkTextDelta, Text: "a"}})
		}
	}
	digest := func(from int) (seqs []int) {
		for _, e := range session.Digest(s, from) {
			seqs = append(seqs, e.Seq)
		}
		return seqs
	}
	add(t, s, mark, 1)
	stream()
	add(t, s, session.AssistantMessage, answer())
	stream()
	assert.Equal(t, []int{0, 5, 6, 7, 8, 9}, digest(0))
	assert.Equal(t, []int{8, 9}, digest(8))
	assert.Empty(t, digest(10))
}

func TestLatestPassesOverWhatCannotBeRead(t *testing.T) {
	_, _, s := open(t)
	_, ok := mark.Latest(s)
	assert.False(t, ok)
	add(t, s, mark, 1)
	add(t, s, mark, 2)
	add(t, s, session.Type[string]{Name: mark.Name}, "three")
	latest, _ := mark.Latest(s)
	assert.Equal(t, 2, latest)
}

func FuzzRun(f *testing.F) {
	f.Add(`{"turn":1,"step":2,"index":0,"dt":[1,-2],"texts":["a","\n","\ud83d\ude00"]}`, false)
	f.Add(`{"turn":1,"step":2,"index":0,"id":"c","name":"read","dt":[0,0],"args":["{","","}"]}`, true)
	f.Add(`{"dt":[1],"texts":["a",2]}`, false)
	f.Fuzz(func(t *testing.T, data string, call bool) {
		entry := &session.Event{Type: "text-chunks", Seq: 7}
		if call {
			entry.Type = "tool-call-chunks"
		}
		var ok bool
		if entry.Data, ok = session.ParseRun(entry.Type, []byte(data)); !ok || !json.Valid([]byte(data)) {
			return
		}
		events := session.Unpack(entry)
		require.Len(t, events, entry.Next()-entry.Seq)
		require.JSONEq(t, encoded(t, events...), encoded(t, session.Unpack(session.Pack(events)...)...))
	})
}
