package unpack_test

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/runtime/install/unpack"
)

func archive(t testing.TB, headers ...tar.Header) *bytes.Buffer {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, header := range headers {
		require.NoError(t, w.WriteHeader(&header))
	}
	return &out
}

func TestAnArchiveStaysInItsFolder(t *testing.T) {
	outer := t.TempDir()
	dir := filepath.Join(outer, "p")
	for _, name := range []string{"package/../../x", "package/../x", "../x", filepath.Join(outer, "x")} {
		_, err := unpack.Tar(t.Context(), archive(t, tar.Header{Name: name}), dir)
		require.ErrorContains(t, err, "leads out")
	}
	report, err := unpack.Tar(t.Context(), archive(t,
		tar.Header{Name: "package/up", Typeflag: tar.TypeSymlink, Linkname: ".."},
		tar.Header{Name: "package/up/x", Mode: 0o4777},
	), dir)
	require.NoError(t, err)
	assert.Equal(t, []string{"up"}, report.Skipped)
	assert.NoFileExists(t, filepath.Join(outer, "x"))
	info, err := os.Stat(filepath.Join(dir, "up", "x"))
	require.NoError(t, err)
	assert.Zero(t, info.Mode()&os.ModeSetuid)
}

func TestAHugeEntryIsRefusedUnread(t *testing.T) {
	_, err := unpack.Tar(t.Context(), archive(t, tar.Header{Name: "package/x", Size: unpack.MaxBytes + 1}), t.TempDir())
	require.ErrorIs(t, err, unpack.ErrTooLarge)
}

func TestAFolderIsNotCopiedIntoItself(t *testing.T) {
	from, secret := t.TempDir(), filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(secret, nil, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(from, "a"), nil, 0o600))
	require.NoError(t, os.Symlink("a", filepath.Join(from, "inside")))
	require.NoError(t, os.Symlink(secret, filepath.Join(from, "outside")))

	report, err := unpack.Folder(t.Context(), from, filepath.Join(from, "copy"))
	require.NoError(t, err)
	assert.Equal(t, []string{"outside"}, report.Skipped)
	assert.FileExists(t, filepath.Join(from, "copy", "inside"))
	assert.NoDirExists(t, filepath.Join(from, "copy", "copy"))
}

func filesIn(t *testing.T, dir string) (names []string) {
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			require.True(t, entry.Type().IsRegular(), name)
			names = append(names, name)
		}
		return err
	}))
	return names
}

func TestAnArchiveOfTheFolderItselfUnpacks(t *testing.T) {
	dir := t.TempDir()
	_, err := unpack.Tar(t.Context(), archive(t, tar.Header{Name: "./"}, tar.Header{Name: "./package.json"}, tar.Header{Name: "./lib/a.js"}), dir)
	require.NoError(t, err)
	assert.Equal(t, []string{"lib/a.js", "package.json"}, filesIn(t, dir))
}

func TestAPackageHasWhatNpmWouldPublish(t *testing.T) {
	const all = "README.md lib/a.js lib/a.test.js lib/data/big.bin lib/main.js package.json rows.yml secret.local src/a.ts"
	for name, c := range map[string]struct{ manifest, file, text, want string }{
		"files": {`{"files": ["./lib/", "!*.test.js"], "dsh": {"bundle": {"patch": "./rows.yml"}}}`, ".gitignore", "lib",
			"README.md lib/a.js lib/data/big.bin lib/main.js package.json rows.yml"},
		"patterns":       {`{"files": ["lib/**/*.bin", "src/*"]}`, "", "", "README.md lib/data/big.bin package.json src/a.ts"},
		"a nested list":  {`{"files": ["lib"]}`, "lib/.npmignore", "data/\r\n*.js\r\n!/A.js\r\n", "README.md lib/a.js package.json"},
		"main is needed": {`{"main": "lib/main.js"}`, ".gitignore", "# built\n/lib\n*.local\n*.md", "README.md lib/main.js package.json rows.yml src/a.ts"},
		"not built":      {`{"files": ["dist"], "exports": {".": {"import": "./dist/a.js"}}}`, "", "", all},
	} {
		from, to := t.TempDir(), t.TempDir()
		for file := range strings.FieldsSeq(all + " " + c.file) {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(from, file)), 0o700))
			text := map[string]string{"package.json": c.manifest, c.file: c.text}[file]
			require.NoError(t, os.WriteFile(filepath.Join(from, file), []byte(text), 0o600))
		}
		_, err := unpack.Package(t.Context(), from, to)
		require.NoError(t, err)
		assert.Equal(t, strings.Fields(c.want), filesIn(t, to), name)
	}
}

// Whatever an archive holds, only plain files come of it, and only in its folder.
func FuzzTar(f *testing.F) {
	f.Add([]byte{}, "package/up", "package/up/x", byte(tar.TypeSymlink))
	f.Add(archive(f, tar.Header{Name: "package/a/b"}).Bytes(), "package/a", "p//../x", byte(tar.TypeLink))
	f.Fuzz(func(t *testing.T, raw []byte, first, second string, kind byte) {
		var built bytes.Buffer
		w := tar.NewWriter(&built)
		_ = w.WriteHeader(&tar.Header{Name: first, Typeflag: kind, Linkname: ".."})
		_ = w.WriteHeader(&tar.Header{Name: second})
		outer := t.TempDir()
		for _, data := range [][]byte{raw, built.Bytes()} {
			_, _ = unpack.Tar(t.Context(), bytes.NewReader(data), filepath.Join(outer, "p"))
		}
		for _, name := range filesIn(t, outer) {
			require.True(t, strings.HasPrefix(name, "p/"), name)
		}
	})
}
