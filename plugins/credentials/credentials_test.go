package credentials_test

import (
	"context"
	"encoding/json"
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/credentials"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

type rig struct {
	credentials.Service
	root  *cordis.Context
	fiber *cordis.Fiber
	path  string
}

func start(t *testing.T, stored string, launch home.Launch) *rig {
	t.Helper()
	launch.Home = t.TempDir()
	r := &rig{root: cordis.New(nil), path: launch.Path(".credentials.yaml")}
	t.Cleanup(func() { assert.NoError(t, r.root.Close(context.Background())) })
	require.NoError(t, os.WriteFile(r.path, []byte(stored), 0o600))
	require.NoError(t, home.Key.Provide(r.root, &launch))
	r.fiber = r.root.Mount(credentials.Plugin, nil)
	require.NoError(t, r.root.Settle(t.Context()))
	r.Service, _ = credentials.Key.Lookup(r.root)
	return r
}

func (r *rig) text(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile(r.path)
	require.NoError(t, err)
	return string(text)
}

func TestPrecedence(t *testing.T) {
	r := start(t, "version: 1\nrefs: {A: file, B: file}\n", home.Launch{
		Env: map[string]string{"A": "env", "B": ""},
		DotEnv: []home.DotEnv{
			{Source: home.SourceProject, Values: map[string]string{"B": "project-env", "C": "project-env", "D": "project-env"}},
			{Source: home.SourceUser, Values: map[string]string{"D": "user-env"}},
		},
	})
	for ref, source := range map[string]string{"A": "env", "B": "file", "C": "project-env", "D": "user-env"} {
		secret, err := r.Resolve(t.Context(), ref)
		require.NoError(t, err)
		assert.Equal(t, &credentials.Secret{Value: source, Source: source}, secret)
	}
	info, err := r.Describe(t.Context(), "E")
	require.NoError(t, err)
	assert.Equal(t, credentials.Info{Writable: true}, info)
	require.ErrorContains(t, r.Set(t.Context(), "A", "x"), "comes from the environment")
}

func TestAFlatFileStaysFlatUntilARecordIsStored(t *testing.T) {
	r := start(t, "# work\nA: one\n", home.Launch{})
	var heard []string
	for _, event := range []cordis.Emit[string]{credentials.ReferenceUpdated, credentials.Updated, credentials.RecordUpdated} {
		event.On(r.root, func(_ context.Context, name string) { heard = append(heard, name) })
	}
	require.NoError(t, r.Set(t.Context(), "B", "123"))
	assert.Equal(t, "# work\nA: one\nB: \"123\"\n", r.text(t))

	_, err := r.ModifyRecord(t.Context(), "app/login", func(context.Context, *credentials.Record) (*credentials.Record, error) {
		return &credentials.Record{Kind: credentials.KindGrant, Payload: json.RawMessage(`{"n":1}`)}, nil
	})
	require.NoError(t, err)
	assert.Contains(t, r.text(t), "refs:\n  # work\n  A: one\n")
	entries, err := r.ListRecords(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []credentials.RecordEntry{{Key: "app/login", Kind: "grant"}}, entries)

	require.NoError(t, r.DeleteRecord(t.Context(), "app/login"))
	require.NoError(t, r.Unset(t.Context(), "A"))
	require.Error(t, r.Set(t.Context(), "C", ""))
	assert.Equal(t, []string{"B", "B", "app/login", "app/login", "A", "A"}, heard)
}

func TestABadFileIsRefusedWithoutShowingItsSecrets(t *testing.T) {
	for text, cause := range map[string]string{
		"A=hush\n":                          "expected a mapping",
		"A=hush: x\n":                       "a name has more than",
		"A: 12345\n":                        "A must be text",
		"version: 2\n":                      "version",
		"refs: {A: hush}\n":                 "version: 1",
		"version: 1\nA: hush\n":             `unknown key "A"`,
		"version: 1\nrecords: {a/b: hush}":  "record a/b",
		"version: 1\nrecords: {a/b: null}":  "record a/b",
		"version: 1\nrefs: {A: \"hush}\n\n": "yaml",
	} {
		err := start(t, text, home.Launch{}).fiber.Err()
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), "hush")
	}
}

func TestAFileThatOthersCanReadIsRefused(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no permission bits")
	}
	r := start(t, "A: one\n", home.Launch{})
	require.NoError(t, os.Chmod(r.path, 0o644))
	r.fiber.Restart()
	require.ErrorContains(t, r.fiber.Wait(t.Context()), "chmod 600")
}
