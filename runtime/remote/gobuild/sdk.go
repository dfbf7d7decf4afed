package gobuild

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

// Module is the path of the SDK's module. Nobody can register a name in .local.
const Module = "dsh.local"

// GoVersion is the language version that the SDK is written in.
const GoVersion = "1.26.0"

// SDK is the host's own source, unpacked on demand as a Go module.
type SDK struct {
	dir     string
	folders map[string]fs.FS
	digest  func() string
}

// NewSDK returns the module made of folders, to be unpacked below dir.
func NewSDK(dir string, folders map[string]fs.FS) *SDK {
	s := &SDK{dir: dir, folders: folders}
	s.digest = sync.OnceValue(func() string {
		sum, buffer := sha256.New(), make([]byte, 32<<10)
		_ = s.walk(func(name string, content io.Reader) error { // embedded files cannot fail
			size, err := io.CopyBuffer(sum, content, buffer)
			fmt.Fprintln(sum, name, size)
			return err
		})
		return hex.EncodeToString(sum.Sum(nil)[:8])
	})
	return s
}

// walk visits the module's files in order. Every start with a Go plugin does, so
// none is read into memory.
func (s *SDK) walk(visit func(name string, content io.Reader) error) error {
	mod, sum := moduleFiles()
	errs := []error{visit("go.mod", bytes.NewReader(mod)), visit("go.sum", bytes.NewReader(sum))}
	for _, prefix := range slices.Sorted(maps.Keys(s.folders)) {
		errs = append(errs, fs.WalkDir(s.folders[prefix], ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err == nil && entry.Name() == "testdata":
				return fs.SkipDir
			case err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go"):
				return err
			}
			file, err := s.folders[prefix].Open(name)
			if err != nil {
				return err
			}
			defer file.Close()
			return visit(path.Join(prefix, name), file)
		}))
	}
	return errors.Join(errs...)
}

// moduleFiles pins each dependency to the version and the hash in this binary.
func moduleFiles() (mod, sum []byte) {
	mod = fmt.Appendf(nil, "module %s\n\ngo %s\n\nrequire (\n", Module, GoVersion)
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if dep.Replace == nil && dep.Sum != "" && dep.Path != Module {
				mod = fmt.Appendf(mod, "\t%s %s\n", dep.Path, dep.Version)
				sum = fmt.Appendln(sum, dep.Path, dep.Version, dep.Sum)
			}
		}
	}
	return append(mod, ")\n"...), sum
}

// Digest is equal for equal SDKs.
func (s *SDK) Digest() string { return s.digest() }

// Unpack returns the module's folder, writing it first if need be.
func (s *SDK) Unpack() (string, error) {
	if err := os.MkdirAll(s.dir, 0o755); err != nil {
		return "", err
	}
	// Go's build cache goes by a package's path, so homes that link to one folder share builds.
	parent, err := filepath.EvalSymlinks(s.dir)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(parent, s.Digest())
	if exists(dir) {
		return dir, nil
	}
	staged, err := os.MkdirTemp(parent, ".unpacking-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staged)
	err = s.walk(func(name string, content io.Reader) error {
		data, err := io.ReadAll(content)
		file := filepath.Join(staged, name)
		return errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, data, 0o644))
	})
	if err != nil {
		return "", err
	}
	if err := os.Rename(staged, dir); err != nil && !exists(dir) { // another process may have been first
		return "", err
	}
	return dir, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
