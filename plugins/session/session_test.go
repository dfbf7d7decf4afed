package session_test

import (
	"context"
	"encoding/json"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

var mark = session.Type[int]{Name: "diary/mark"}

func open(t testing.TB) (*cordis.Context, session.Service, session.Session) {
	root := cordis.New(nil)
	t.Cleanup(func() { assert.NoError(t, root.Close(context.Background())) })
	require.NoError(t, root.Mount(session.Plugin, nil).Wait(root))
	sessions, _ := session.Key.Lookup(root)
	s, err := sessions.Create(root, "", session.CreateOptions{})
	require.NoError(t, err)
	return root, sessions, s
}

func add[T any](t testing.TB, s session.Session, eventType session.Type[T], data T) *session.Event {
	e, err := eventType.Append(t.Context(), s, data)
	require.NoError(t, err)
	return e
}

func texts(messages []*llm.Message) (texts []string) {
	for _, m := range messages {
		texts = append(texts, llm.TextOf(m.Content))
	}
	return texts
}

func TestEventsAreAnnouncedInOrderWhenAppendsRaceAndListenersAppend(t *testing.T) {
	root, _, s := open(t)
	var heard []int
	session.Appended.On(root, func(ctx context.Context, a session.Appending) {
		heard = append(heard, a.Event.Seq)
		if n, _ := mark.Read(a.Event); n == 7 {
			_, err := mark.Append(ctx, s, -1)
			assert.NoError(t, err)
		}
	})
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for n := range 100 {
				_, err := mark.Append(root, s, n)
				assert.NoError(t, err)
			}
		})
	}
	writers.Wait()
	assert.Len(t, heard, 808)
	assert.IsIncreasing(t, heard)
}

func TestAListenerThatAnswersItselfIsStopped(t *testing.T) {
	root, _, s := open(t)
	var last error
	session.Appended.On(root, func(ctx context.Context, _ session.Appending) { _, last = mark.Append(ctx, s, 0) })
	add(t, s, mark, 0)
	assert.ErrorContains(t, last, "keep appending")
}

func TestRecordedLeavesOutChunksWhichStillReadAsThemselves(t *testing.T) {
	root, _, s := open(t)
	var heard []string
	session.Recorded.On(root, func(_ context.Context, a session.Appending) { heard = append(heard, a.Event.Type) })
	chunk := session.Chunk{Turn: 1, Step: 2, Chunk: llm.Chunk{Type: llm.ChunkToolCallDelta, Index: 3, ID: "c", ArgumentsDelta: "{"}}
	read, _ := session.AssistantChunk.Read(add(t, s, session.AssistantChunk, chunk))
	assert.Equal(t, chunk, read)
	assert.True(t, add(t, s, mark, 1).Ignorable)
	assert.False(t, add(t, s, session.TurnStart, session.Turn{Turn: 1}).Ignorable)
	assert.Equal(t, []string{"diary/mark", "turn/start"}, heard)
}

func TestAReplacementChangesTheHistoryAndKeepsTheLog(t *testing.T) {
	root, _, s := open(t)
	for _, text := range []string{"a", "b", "c", "d"} {
		add(t, s, session.UserMessage, llm.UserText(text))
	}
	add(t, s, session.AssistantMessage, session.Answer{Message: llm.NewMessage(llm.RoleAssistant, llm.Source{"kind": "model"})})
	before := s.DeriveMessages(root)

	_, err := s.Append(root, session.UserMessage.Name, llm.UserText("b and c"), session.Replace(1, 2))
	require.NoError(t, err)
	after := s.DeriveMessages(root)
	assert.Equal(t, []string{"a", "b and c", "d"}, texts(after))
	assert.Equal(t, []string{"a", "b", "c", "d"}, texts(before))
	assert.Same(t, before[3], after[2])
	assert.Equal(t, session.Outline{Nodes: []int{0, 5, 3, 4}, ReplaceGeneration: 1}, s.Surface())
	assert.Len(t, s.Events(), 6)
}

func TestWhatWouldSpoilTheLogIsRefused(t *testing.T) {
	root, _, s := open(t)
	for range 3 {
		add(t, s, session.UserMessage, llm.UserText("a"))
	}
	appended, hello := session.Surface{SurfaceOp: json.RawMessage(session.OpAppend)}, llm.UserText("hello")
	for want, c := range map[string]struct {
		eventType string
		data      any
		surface   session.Surface
	}{
		"needs a type":      {"", 1, session.Surface{}},
		"NaN":               {"x/y", map[string]any{"n": math.NaN()}, session.Surface{}},
		"is no message":     {"x/y", 1, appended},
		"needs a surfaceOp": {"user/message", hello, session.Surface{}},
		"needs a message":   {"user/message", "hello", appended},
		"not a stretch":     {"user/message", hello, session.Replace(2, 0)},
		"lacks event 1":     {"user/message", hello, session.Replace(0, 2)},
		"only one other":    {"tool/result", session.CallResult{Message: hello}, session.Replace(0)},
		"names a packed":    {"text-chunks", 1, session.Surface{}},
	} {
		_, err := s.Append(root, c.eventType, c.data, c.surface)
		require.ErrorContains(t, err, want)
	}
	assert.Equal(t, 3, s.Seq())
}

func TestAForkStartsFromATurnsEdge(t *testing.T) {
	root, sessions, s := open(t)
	add(t, s, session.TurnStart, session.Turn{Turn: 1})
	add(t, s, session.UserMessage, llm.UserText("a"))
	add(t, s, session.TurnEnd, session.TurnEnding{Turn: 1})
	add(t, s, session.TurnStart, session.Turn{Turn: 2})

	_, err := sessions.Fork(root, s, nil, "")
	assert.Equal(t, "OPEN_TURN", cordis.Code(err))
	_, err = sessions.Fork(root, s, new(9), "")
	assert.Equal(t, "INVALID_BOUNDARY", cordis.Code(err))
	_, err = sessions.Fork(root, s, new(2), s.ID())
	assert.Equal(t, session.CodeExists, cordis.Code(err))

	child, err := sessions.Fork(root, s.ID(), new(2), "child")
	require.NoError(t, err)
	add(t, child, session.UserMessage, llm.UserText("b"))
	assert.Equal(t, session.Meta{ParentSession: s.ID(), SeedLength: 3}, child.Header().Meta)
	assert.Equal(t, session.EndSeed.Name, child.OwnEvents(root)[0].Type)
	assert.Equal(t, []string{"a", "b"}, texts(child.DeriveMessages(root)))
	assert.Equal(t, session.TurnStart.Name, s.EventAt(3).Type)
}

func TestASessionEndsWithItsContext(t *testing.T) {
	root, sessions, _ := open(t)
	scope := root.NewScope("agent", 1)
	s, err := sessions.Create(scope, "short", session.CreateOptions{})
	require.NoError(t, err)
	var disposed session.Session
	session.Disposed.On(root, func(_ context.Context, s session.Session) { disposed = s })
	require.NoError(t, scope.Close(root))
	assert.Same(t, s, disposed)
	assert.Nil(t, sessions.Get("short"))
	_, err = mark.Append(root, s, 1)
	assert.ErrorContains(t, err, "closed")
}

func TestClosersAnswerEveryOpenCall(t *testing.T) {
	_, _, s := open(t)
	call := func(id string) llm.Block { return llm.Block{Type: llm.BlockToolCall, ID: id, Name: "bash"} }
	add(t, s, session.TurnStart, session.Turn{Turn: 4})
	add(t, s, session.StepStart, session.Step{Turn: 4, Step: 1})
	answer := llm.NewMessage(llm.RoleAssistant, llm.Source{"kind": "model"}, call("done"), call("running"), call("waiting"))
	add(t, s, session.AssistantMessage, session.Answer{Turn: 4, Step: 1, Message: answer})
	add(t, s, session.ToolCall, session.Call{CallID: "done"})
	add(t, s, session.ToolResult, session.CallResult{Message: llm.NewMessage(llm.RoleUser, llm.Source{"kind": "tool", "callId": "done"})})
	add(t, s, session.ToolCall, session.Call{CallID: "running"})

	closers := session.Closers(s.Events())
	require.Len(t, closers, 4)
	running, _ := session.ToolResult.Read(closers[0])
	waiting, _ := session.ToolResult.Read(closers[1])
	ending, _ := session.TurnEnd.Read(closers[3])
	assert.Equal(t, session.CodeToolOutcomeUnknown, running.Error.Code)
	assert.Equal(t, session.CodeToolNotStarted, waiting.Error.Code)
	assert.Equal(t, session.TurnEnding{Turn: 4, Reason: session.EndReason{Kind: session.EndInterrupted}}, ending)
	assert.Empty(t, session.Closers(append(s.Events(), closers...)))
}

func BenchmarkAppendChunk(b *testing.B) {
	root, _, s := open(b)
	chunk := session.Chunk{Turn: 1, Step: 1, Chunk: llm.Chunk{Type: llm.ChunkTextDelta, Text: "word "}}
	for b.Loop() {
		if _, err := session.AssistantChunk.Append(root, s, chunk); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAwaitListenersCoversAnEventLeftToAnotherGoroutine(t *testing.T) {
	root, _, s := open(t)
	var last atomic.Int64
	busy, release := make(chan struct{}), make(chan struct{})
	session.Recorded.On(root, func(_ context.Context, a session.Appending) {
		n, _ := mark.Read(a.Event)
		if n == 1 {
			close(busy)
			<-release
		}
		last.Store(int64(n))
	})
	go mark.Append(t.Context(), s, 1) //nolint:errcheck // the listener shows that it was added
	<-busy
	add(t, s, mark, 2)
	time.AfterFunc(10*time.Millisecond, func() { close(release) })
	session.AwaitListeners(t.Context(), s)
	assert.EqualValues(t, 2, last.Load())
}

func TestAFoldDoesNotHoldOnToAClosedSession(t *testing.T) {
	root, sessions, _ := open(t)
	reads := 0
	fold := session.NewFold(root, func(*int, []*session.Event) { reads++ })
	scope := root.NewScope("agent", 1)
	s, err := sessions.Create(scope, "", session.CreateOptions{})
	require.NoError(t, err)
	add(t, s, mark, 1)
	require.NoError(t, scope.Close(root))
	fold.Of(s)
	fold.Of(s)
	assert.Equal(t, 2, reads, "it remembered nothing")
}
