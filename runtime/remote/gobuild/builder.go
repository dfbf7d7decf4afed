// Package gobuild builds a Go plugin into an executable, with the user's own
// toolchain, and offers such plugins to the loader.
//
// A plugin is a package that exports "var Plugin *cordis.Plugin", or a main
// package that calls remote.Serve. Nothing is written into its folder: the main
// function and the go.mod that points at the SDK exist only for the build.
package gobuild

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// keptExecutables is how many builds of one plugin stay on disk. An old one is
// needed to go back to after a bad edit.
const keptExecutables = 8

// Builder builds plugins, and keeps the results by content.
type Builder struct {
	SDK      *SDK
	CacheDir string
	Env      []string // for the go command
}

// Executable is a built plugin.
type Executable struct {
	Path   string
	Digest string   // of the sources and the SDK
	Inputs []string // the folders of its local packages, their embedded files, and go.mod
}

// Build returns the executable of the package in dir. If its sources are as they
// were at an earlier build, the toolchain is not run, nor needed. On an error the
// result still lists the inputs.
func (b *Builder) Build(ctx context.Context, dir string) (Executable, error) {
	work := filepath.Join(b.CacheDir, filepath.Base(dir)+"-"+hash([]byte(dir)))
	list := filepath.Join(work, "inputs.v1.json")

	inputs := []string{dir}
	if data, err := os.ReadFile(list); err == nil && json.Unmarshal(data, &inputs) == nil {
		if built := b.executable(work, inputs); exists(built.Path) {
			now := time.Now()
			_ = os.Chtimes(built.Path, now, now) // so that it is pruned last; a home may be read-only
			return built, nil
		}
	}
	built := Executable{Inputs: inputs}

	if err := os.MkdirAll(work, 0o700); err != nil {
		return built, err
	}
	lock := flock.New(filepath.Join(work, "lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return built, err
	}
	defer lock.Close()

	t, err := b.prepare(ctx, dir, work)
	if err != nil {
		return built, err
	}
	built = b.executable(work, t.inputs)
	staged := filepath.Join(work, "building")
	if err := t.build(ctx, staged); err != nil {
		return built, err
	}
	if b.executable(work, t.inputs).Digest != built.Digest {
		built.Path += ".edited" // the sources moved under the build, so it must not be found by their digest
	}
	encoded, err := json.Marshal(t.inputs)
	if err = errors.Join(err, os.Rename(staged, built.Path), os.WriteFile(list, encoded, 0o600)); err == nil {
		prune(work)
	}
	return built, err
}

func (b *Builder) executable(work string, inputs []string) Executable {
	content := fmt.Appendln(nil, b.SDK.Digest(), runtime.GOOS, runtime.GOARCH)
	for _, input := range inputs {
		files := []string{input}
		if entries, err := os.ReadDir(input); err == nil {
			files = nil
			for _, entry := range entries {
				if isSource(entry.Name()) {
					files = append(files, filepath.Join(input, entry.Name()))
				}
			}
		}
		for _, file := range files {
			data, _ := os.ReadFile(file) // the compiler reports one that cannot be read
			content = fmt.Appendln(content, file, hash(data))
		}
	}
	digest := hash(content)
	return Executable{Path: filepath.Join(work, "plugin-"+digest+".exe"), Digest: digest, Inputs: inputs}
}

func isSource(name string) bool {
	return slices.Contains([]string{".go", ".s", ".c", ".h"}, filepath.Ext(name)) &&
		!strings.HasSuffix(name, "_test.go") && !strings.HasPrefix(name, ".")
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// prune removes the executables that were used longest ago. It may fail freely.
func prune(work string) {
	entries, _ := os.ReadDir(work)
	var builds []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), "plugin-") {
			builds = append(builds, info)
		}
	}
	slices.SortFunc(builds, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range builds[min(len(builds), keptExecutables):] {
		_ = os.Remove(filepath.Join(work, old.Name()))
	}
}
