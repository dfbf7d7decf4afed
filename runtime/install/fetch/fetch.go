// Package fetch finds the exact package that a spec stands for, and gets its
// files: from a registry, a URL, a git repository or the disk. What it downloads
// it keeps in a cache, by content. It runs nothing that is in a package.
package fetch

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"

	"dsh.local/runtime/home"
	"dsh.local/runtime/install/npmrc"
	"dsh.local/runtime/install/spec"
	"dsh.local/runtime/install/unpack"
)

// Pin names one exact package, as a lock file does.
type Pin struct {
	Name    string `json:"name,omitempty"`
	Version string `json:"version,omitempty"`

	// From is a spec that cannot move. It is empty for a tarball at its usual
	// place in a registry, so that a lock file works with any mirror.
	From string `json:"from,omitempty"`

	// Integrity is the hash of a tarball. A commit needs none, and a folder has none.
	Integrity string `json:"integrity,omitempty"`
}

func (p Pin) String() string { return strings.Trim(p.Name+" "+p.Version, " ") }

// Fetcher serves one install. It is safe for concurrent use.
type Fetcher struct {
	launch  *home.Launch
	cache   string
	scratch string
	config  func() (*npmrc.Config, error)
	client  func() (*http.Client, error)
	swept   sync.Once

	mu        sync.Mutex
	documents map[string]func() (*document, error)
	opened    *http.Client
}

// New returns a fetcher that reads the .npmrc in dir, and leaves its temporary
// files in scratch for the caller to remove.
func New(launch *home.Launch, dir, cache, scratch string) *Fetcher {
	f := &Fetcher{launch: launch, cache: cache, scratch: scratch, documents: map[string]func() (*document, error){}}
	f.config = sync.OnceValues(func() (*npmrc.Config, error) { return npmrc.Load(launch, dir) })
	f.client = sync.OnceValues(func() (*http.Client, error) {
		config, err := f.config()
		if err == nil {
			f.opened, err = config.Client()
		}
		return f.opened, err
	})
	return f
}

// Close ends the connections, once no call is under way.
func (f *Fetcher) Close() {
	if f.opened != nil {
		f.opened.CloseIdleConnections()
	}
}

// Locate pins a spec. A path in it must be absolute.
func (f *Fetcher) Locate(ctx context.Context, s spec.Spec) (Pin, error) {
	switch s.Kind {
	case spec.Registry:
		pin, _, err := f.pick(ctx, s)
		return pin, err
	case spec.Git:
		commit, err := f.clone(ctx, s)
		s.Range = commit
		return Pin{From: s.String()}, err
	}
	pin := Pin{From: s.String()}
	err := f.Download(ctx, &pin)
	return pin, err
}

// Describe is [Fetcher.Locate] that also returns the package's manifest.
func (f *Fetcher) Describe(ctx context.Context, s spec.Spec) (Pin, *Manifest, error) {
	if s.Kind == spec.Registry {
		return f.pick(ctx, s)
	}
	pin, err := f.Locate(ctx, s)
	if err != nil {
		return pin, nil, err
	}
	dir, err := os.MkdirTemp(f.scratch, "look")
	if err == nil {
		_, err = f.Unpack(ctx, &pin, dir)
	}
	if err != nil {
		return pin, nil, err
	}
	m, err := ReadManifest(dir)
	if err == nil {
		pin.Name, pin.Version = m.Name, m.Version
	}
	return pin, m, err
}

// Download brings a package into the cache unless it is there, and gives the pin
// an integrity if it had none.
func (f *Fetcher) Download(ctx context.Context, pin *Pin) error {
	_, err := f.obtain(ctx, pin)
	return err
}

// Unpack is [Fetcher.Download] that also writes the package's files into dir.
func (f *Fetcher) Unpack(ctx context.Context, pin *Pin, dir string) (*unpack.Report, error) {
	path, err := f.obtain(ctx, pin)
	if err != nil {
		return nil, err
	}
	if isDir(path) {
		return unpack.Package(ctx, path, dir, f.launch.Home, f.scratch)
	}
	archive, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	return unpack.Tar(ctx, archive, dir)
}

// obtain returns the path of the package's archive in the cache, or of its folder.
func (f *Fetcher) obtain(ctx context.Context, pin *Pin) (string, error) {
	if path, ok := f.cached(pin.Integrity); ok {
		return path, nil
	}
	if pin.From == "" {
		address, err := f.usualTarball(*pin)
		if err != nil {
			return "", err
		}
		return f.download(ctx, address, pin)
	}
	s, err := spec.Parse(pin.From)
	switch {
	case err != nil:
		return "", err
	case s.Kind == spec.URL:
		return f.download(ctx, s.Target, pin)
	case s.Kind == spec.Git:
		if _, err = os.Stat(f.commitPath(s)); err != nil {
			s.Range, err = f.clone(ctx, s)
		}
		return f.commitPath(s), err
	case s.Kind != spec.File && s.Kind != spec.Link:
		return "", fmt.Errorf("%s is not a place to fetch from", pin.From)
	case isDir(s.Target):
		return s.Target, nil
	}
	archive, err := os.Open(s.Target)
	if err != nil {
		return "", err
	}
	defer archive.Close()
	return f.store(archive, pin)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
