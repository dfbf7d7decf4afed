package jsonl_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

func TestPathsAreEscaped(t *testing.T) {
	dir := t.TempDir()
	h := start(t, dir, "zstd")
	for want, c := range map[string][2]string{
		"--a-b~0020c--/s":                        {"/a/b c", "s"},
		"--C-x---/~002E~002E":                    {`C:\x\`, ".."},
		"--root--/a~002Fb~007E":                  {"/", "a/b~"},
		"_no-cwd/~D83D~DE00":                     {"", "😀"},
		"--" + strings.Repeat("x", 251) + "--/s": {"/" + strings.Repeat("x", 300), "s"},
	} {
		header := session.Header{ID: c[1], Meta: session.Meta{Cwd: c[0]}}
		assert.Equal(t, filepath.Join(dir, want, "session.jsonl.zstd"), h.Locate(header).Path)
	}
}

func TestASessionComesBackAsItWas(t *testing.T) {
	encodings(t, func(t *testing.T, dir, compression string) {
		first := start(t, dir, compression)
		s := first.create("s", session.Meta{Cwd: dir})
		require.NoError(t, first.flush(s))
		assert.NoFileExists(t, first.path(s))
		first.turn(s, "one")
		first.turn(s, strings.Repeat("long ", 100_000))
		add(first, s, session.Type[int]{Name: "diary/mark"}, 1) // saved by the close
		first.stop()

		second := start(t, dir, "zstd")
		raw, err := second.ReadRaw(t.Context(), "s")
		require.NoError(t, err)
		assert.Contains(t, raw.Content, `"index":2,"id":"c","name":"read","dt":[`)
		assert.Contains(t, raw.Content, `"data":1,"ignorable":true}`)
		resumed, err := second.Resume(t.Context(), second.root, "s")
		require.NoError(t, err)
		assert.Equal(t, s.Header(), resumed.Header())
		assert.JSONEq(t, asJSON(t, s.Events()), asJSON(t, resumed.Events()[:resumed.FirstLiveSeq()]))

		second.turn(resumed, "three")
		tail, err := second.ReadFrom(t.Context(), "s", s.Seq())
		require.NoError(t, err)
		assert.JSONEq(t, asJSON(t, resumed.Events()[s.Seq():]), asJSON(t, tail.Events))
	})
}

func TestEventsAreWrittenWithoutAFlushAndAcrossAReload(t *testing.T) {
	h := start(t, t.TempDir(), "zstd")
	s := h.create("s", session.Meta{})
	h.turn(s, "one")
	h.fiber.Restart()
	require.NoError(t, h.fiber.Wait(t.Context()))
	add(h, s, session.UserMessage, llm.UserText("two"))
	assert.Eventually(t, func() bool {
		stored, err := h.ReadFrom(t.Context(), "s", 0)
		return err == nil && len(stored.Events) == s.Seq()
	}, 10*time.Second, 20*time.Millisecond)
}

func TestASessionHasOneWriter(t *testing.T) {
	dir := t.TempDir()
	first, second := start(t, dir, "zstd"), start(t, dir, "zstd")
	first.turn(first.create("s", session.Meta{}), "one")
	_, err := second.Resume(t.Context(), second.root, "s")
	assert.Equal(t, session.CodeLocked, cordis.Code(err))
	first.stop()

	namesake := second.create("s", session.Meta{Cwd: dir})
	add(second, namesake, session.UserMessage, llm.UserText("two"))
	require.ErrorContains(t, second.flush(namesake), "already stored")
	second.stop()

	third := start(t, dir, "zstd")
	_, err = third.Resume(t.Context(), third.root, "s")
	assert.NoError(t, err)
}

func TestAFailedWriteIsFinal(t *testing.T) {
	h := start(t, t.TempDir(), "none")
	s := h.create("s", session.Meta{})
	h.turn(s, "one")
	good := contents(t, h.path(s))
	require.NoError(t, os.WriteFile(h.path(s), append(good, "{}\n"...), 0o600))
	add(h, s, session.UserMessage, llm.UserText("two"))
	require.ErrorContains(t, h.flush(s), "another program has changed")

	require.NoError(t, os.WriteFile(h.path(s), good, 0o600))
	assert.Equal(t, session.CodeWriteFailed, cordis.Code(h.flush(s)))
	assert.Equal(t, good, contents(t, h.path(s)))
}

// twoTurns stores a session, and returns its log after each turn.
func twoTurns(t testing.TB, dir, compression string) (path string, one, two []byte) {
	h := start(t, dir, compression)
	defer h.stop()
	s := h.create("s", session.Meta{})
	h.turn(s, "one")
	one = contents(t, h.path(s))
	h.turn(s, "two")
	return h.path(s), one, contents(t, h.path(s))
}

func TestALogCutAnywhereKeepsWhatWasFlushed(t *testing.T) {
	encodings(t, func(t *testing.T, dir, compression string) {
		path, one, two := twoTurns(t, dir, compression)
		h := start(t, dir, compression)
		for size := len(one); size < len(two); size++ {
			require.NoError(t, os.WriteFile(path, two[:size], 0o600))
			stored, err := h.Load(t.Context(), "s")
			require.NoError(t, err, size)
			require.GreaterOrEqual(t, len(stored.Events), 15)
			require.Equal(t, -1, session.OpenTurn(stored.Events))
		}
	})
}

func TestResumingCutsATornTailAndKeepsTheOriginal(t *testing.T) {
	encodings(t, func(t *testing.T, dir, compression string) {
		path, one, two := twoTurns(t, dir, compression)
		torn := slices.Concat(two[:len(one)+20], make([]byte, 4096)) // as a power cut leaves it
		require.NoError(t, os.WriteFile(path, torn, 0o600))
		h := start(t, dir, compression)
		s, err := h.Resume(t.Context(), h.root, "s")
		require.NoError(t, err)
		h.turn(s, "three")

		kept, _ := filepath.Glob(path + ".torn-*")
		require.Len(t, kept, 1)
		assert.Equal(t, torn, contents(t, kept[0]))
		assert.Contains(t, h.logged.String(), filepath.Base(kept[0]))
		stored, err := h.ReadFrom(t.Context(), "s", 0)
		require.NoError(t, err)
		assert.Len(t, stored.Events, s.Seq())
	})
}

func TestDamageIsRefusedAndLeftAlone(t *testing.T) {
	encodings(t, func(t *testing.T, dir, compression string) {
		path, one, two := twoTurns(t, dir, compression)
		h := start(t, dir, compression)
		for name, damaged := range map[string][]byte{
			"lost bytes":  slices.Concat(one[:len(one)-9], two[len(one):]),
			"bad line":    slices.Concat(two, []byte("{oops\n"), two[len(one):]),
			"two writers": slices.Concat(two, two[len(one):]),
		} {
			require.NoError(t, os.WriteFile(path, damaged, 0o600))
			_, err := h.Resume(t.Context(), h.root, "s")
			assert.Equal(t, session.CodeDamaged, cordis.Code(err), name)
			assert.Equal(t, damaged, contents(t, path))
		}
	})
}

func TestABadLastLineThatIsWholeIsDamageAndNotATear(t *testing.T) {
	dir := t.TempDir()
	path, _, two := twoTurns(t, dir, "none")
	require.NoError(t, os.WriteFile(path, append(two, "{oops\n"...), 0o600))
	h := start(t, dir, "none")
	_, err := h.Resume(t.Context(), h.root, "s")
	assert.Equal(t, session.CodeDamaged, cordis.Code(err))
}

func TestBadLogsAreFlaggedAndHideNothing(t *testing.T) {
	dir := t.TempDir()
	h := start(t, dir, "zstd")
	h.turn(h.create("good", session.Meta{}), "one")
	for name, content := range map[string]string{
		"empty/session.jsonl.zstd":  "",
		"junk/session.jsonl.zstd":   "junk",
		"moved/session.jsonl":       `{"type":"session","version":0,"id":"other"}` + "\n",
		"later/session.jsonl":       `{"type":"session","version":4,"id":"later"}` + "\n",
		"moved-on/session.jsonl":    `{"type":"session","version":0,"id":"moved-on"}` + "\n",
		"moved-on/session.v3.jsonl": "",
	} {
		path := filepath.Join(dir, "_no-cwd", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	listings, err := h.Survey(t.Context())
	require.NoError(t, err)
	assert.Len(t, listings, 6)
	headers, err := h.List(t.Context())
	require.NoError(t, err)
	require.Len(t, headers, 1)
	assert.Equal(t, "good", headers[0].ID)

	for _, id := range []string{"later", "moved-on"} {
		_, err = h.Resume(t.Context(), h.root, id)
		assert.Equal(t, session.CodeUnsupported, cordis.Code(err))
		assert.NoFileExists(t, filepath.Join(dir, "_no-cwd", id, "session.lock"))
	}
}

func TestLatestIsTheUsersLastConversationInAFolder(t *testing.T) {
	dir := t.TempDir()
	h := start(t, dir, "zstd")
	cwd := filepath.Join(dir, "a", "b")
	_, err := h.Latest(t.Context(), cwd)
	assert.Equal(t, session.CodeNotFound, cordis.Code(err))

	old := h.create("old", session.Meta{Cwd: cwd})
	h.turn(old, "")
	require.NoError(t, os.Chtimes(h.path(old), time.Time{}, time.Now().Add(-time.Hour)))
	h.turn(h.create("wanted", session.Meta{Cwd: cwd}), "")
	h.turn(h.create("child", session.Meta{Cwd: cwd, Origin: "subagent"}), "")
	h.turn(h.create("neighbour", session.Meta{Cwd: filepath.Join(dir, "a-b")}), "")
	command := h.create("command", session.Meta{Cwd: cwd})
	add(h, command, session.Type[int]{Name: "command/run"}, 0)
	require.NoError(t, h.flush(command))

	id, err := h.Latest(t.Context(), cwd)
	require.NoError(t, err)
	assert.Equal(t, "wanted", id)
}

func FuzzRead(f *testing.F) {
	dir := f.TempDir()
	paths := map[bool]string{}
	for compressed, compression := range map[bool]string{true: "zstd", false: "none"} {
		path, _, log := twoTurns(f, filepath.Join(dir, compression), compression)
		paths[compressed] = path
		f.Add(compressed, log)
	}
	f.Fuzz(func(t *testing.T, compressed bool, log []byte) {
		path := paths[compressed]
		require.NoError(t, os.WriteFile(path, log, 0o600))
		stored, err := start(t, filepath.Join(path, "../../.."), "zstd").Load(t.Context(), "s")
		if err != nil {
			require.NotEmpty(t, cordis.Code(err), err)
		}
		var history session.History
		for i, e := range stored.Events {
			require.Equal(t, i, e.Seq)
			if history.Add(e) == nil {
				history.Messages()
			}
		}
	})
}

func TestWhatIsStoredCanBeReadBack(t *testing.T) {
	h := start(t, t.TempDir(), "zstd")
	require.NoError(t, h.Create(h.root, session.Header{ID: "s"}))
	require.ErrorContains(t, h.Append(h.root, "s", []*session.Event{{Data: 1}}), "needs a type")
	require.ErrorContains(t, h.Append(h.root, "s", []*session.Event{{Type: "text-chunks", Data: 1}}), "packed")
	require.NoError(t, h.Append(h.root, "s", []*session.Event{{Type: "x/nothing"}}))
	stored, err := h.Load(h.root, "s")
	require.NoError(t, err)
	assert.Len(t, stored.Events, 1)
}

func TestAResumedSessionGoesOnFromInsideARun(t *testing.T) {
	dir := t.TempDir()
	h := start(t, dir, "zstd")
	s := h.create("s", session.Meta{})
	add(h, s, session.TurnStart, session.Turn{Turn: 1})
	for i := range 20 {
		add(h, s, session.AssistantChunk, session.Chunk{Chunk: llm.Chunk{Type: llm.ChunkTextDelta, Text: strings.Repeat("a", i)}})
		if i%7 == 0 {
			require.NoError(t, h.flush(s))
		}
	}
	h.stop()

	h = start(t, dir, "zstd")
	rest, err := h.ReadFrom(h.root, "s", 4)
	require.NoError(t, err)
	assert.JSONEq(t, asJSON(t, s.Events()[4:]), asJSON(t, rest.Events))
	resumed, err := h.Resume(h.root, h.root, "s")
	require.NoError(t, err)
	assert.JSONEq(t, asJSON(t, s.Events()), asJSON(t, resumed.Events()[:21]))
	assert.Equal(t, session.TurnEnd.Name, resumed.EventAt(21).Type)
}

func TestALaterSurveySeesWhatHasChanged(t *testing.T) {
	dir := t.TempDir()
	h, other := start(t, dir, "zstd"), start(t, dir, "zstd")
	paths, sessions := map[string]string{}, map[string]session.Session{}
	for _, id := range []string{"same", "grown", "removed", "emptied"} {
		sessions[id] = other.create(id, session.Meta{})
		other.turn(sessions[id], "one")
		paths[id] = other.path(sessions[id])
	}
	_, err := h.Survey(t.Context())
	require.NoError(t, err)

	other.turn(sessions["grown"], "two")
	other.turn(other.create("new", session.Meta{}), "one")
	other.stop()
	require.NoError(t, os.Remove(paths["removed"]))
	require.NoError(t, os.Truncate(paths["emptied"], 0))

	want, err := start(t, dir, "zstd").Survey(t.Context())
	require.NoError(t, err)
	got, err := h.Survey(t.Context())
	require.NoError(t, err)
	assert.Len(t, got, 4)
	assert.Equal(t, want, got)
}
