package storage

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func open(t *testing.T, dir string) Unit {
	t.Helper()
	unit, err := (&folder{path: dir}).Open(t.Context(), Descriptor{Name: "notes", Version: 1, Tables: []string{"items"}})
	require.NoError(t, err)
	return unit
}

func TestWritersLoseNothingOfEachOther(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for i := range 8 {
		unit := open(t, dir)
		writers.Go(func() { assert.NoError(t, unit.PutRecord(t.Context(), "items", strconv.Itoa(i), json.RawMessage("1"))) })
	}
	writers.Wait()
	doc, err := open(t, dir).LoadAll(t.Context())
	require.NoError(t, err)
	assert.Len(t, *doc.Tables["items"], 8)
}

func TestAChangeKeepsTablesThatItDoesNotKnow(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "notes.json")
	require.NoError(t, os.WriteFile(path, []byte("\ufeff"+`{"unit": {"name": "notes", "version": 1},`+"\r\n"+`"tables": {"later": {"k": [1]}}}`), 0o600))
	unit := open(t, dir)
	require.NoError(t, unit.PutRecord(t.Context(), "items", "a\"\n", json.RawMessage("null")))
	require.Error(t, unit.PutRecord(t.Context(), "items", "b", json.RawMessage("{")))
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.JSONEq(t, `{"unit": {"name": "notes", "version": 1}, "global": null, "tables": {"later": {"k": [1]}, "items": {"a\"\n": null}}}`, string(saved))
}

func TestAFileThatIsNotUnderstoodIsLeftAlone(t *testing.T) {
	const header = `{"unit": {"name": "notes", "version": 1}`
	for _, text := range []string{"", "[]", header + "}", header + `, "tables": {"items": []}}`, header + `, "tables": {}`} {
		dir := t.TempDir()
		path := filepath.Join(dir, "notes.json")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		require.ErrorContains(t, open(t, dir).SetGlobal(t.Context(), json.RawMessage("1")), path)
		saved, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, text, string(saved))
	}
}

func FuzzDocument(f *testing.F) {
	f.Add(`{"unit": {"name": "notes", "version": 1}, "global": [1], "tables": {"items": {"a\u0000\"": {"b": 1.50}}, "none": {}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		doc, ok := decode([]byte(text))
		if !ok || len(doc.Global) == 0 || !utf8.ValidString(text) {
			return
		}
		written, err := doc.encode()
		require.NoError(t, err)
		again, ok := decode(written)
		require.True(t, ok)
		assert.Equal(t, doc, again)
	})
}
