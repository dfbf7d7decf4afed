package bundle

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"dsh.local/runtime/js/hostpkg"
)

// cacheVersion changes with the file's format, the build options or esbuild.
const cacheVersion = 5

// cachePath names a file that has one line of JSON, the Bundle, followed by its
// code. There is one per entry, so editing a plugin does not grow the cache.
func (b *Bundler) cachePath(dir string, specifiers []string) string {
	if b.CacheDir == "" {
		return ""
	}
	// A link that has been pointed elsewhere is another entry, whatever it holds.
	specifier := fromURL(specifiers[0])
	target := filepath.Join(dir, specifier)
	if name, _ := hostpkg.Split(specifier); !isPath(specifier) {
		target = filepath.Join(dir, "node_modules", name)
	} else if filepath.IsAbs(specifier) {
		target = specifier
	}
	target, _ = filepath.EvalSymlinks(target)
	b.hostOnce.Do(func() { b.hostHash = hash(fmt.Append(nil, slices.Sorted(maps.Keys(b.Host)))) })
	key := fmt.Appendln(nil, cacheVersion, dir, specifiers, target, b.hostHash)
	return filepath.Join(b.CacheDir, hash(key)+".js")
}

// readCache returns nil unless every input still has the content it had.
func readCache(path string) *Bundle {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	line, code, _ := bytes.Cut(data, []byte("\n"))
	var bundle Bundle
	if json.Unmarshal(line, &bundle) != nil || bundle.Digest != hash(code) {
		return nil
	}
	for file, was := range bundle.Inputs {
		if now, _ := readFile(file); hash(now) != was {
			return nil
		}
	}
	bundle.Code = string(code)
	return &bundle
}

// writeCache may fail or tear: a file that does not match its hash is a miss.
func writeCache(path string, bundle *Bundle) {
	if path == "" {
		return
	}
	line, err := json.Marshal(bundle)
	if err == nil && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = os.WriteFile(path, slices.Concat(line, []byte("\n"), []byte(bundle.Code)), 0o600)
	}
}

// hash returns "" for nil, which stands for a file that is absent.
func hash(data []byte) string {
	if data == nil {
		return ""
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}
