package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"dsh.local/plugins/sandbox"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// Config is the config of the row fs-sandbox.
type Config struct {
	Cwd string `json:"cwd"` // for a caller that names none
}

// Plugin provides the service, on this machine's files.
var Plugin = cordis.Define("fs", func(c *cordis.Context, cfg Config) error {
	launch := home.Key.Get(c)
	return Key.Provide(c, &local{launch: launch, cwd: sandbox.Absolute(launch, launch.Cwd, cfg.Cwd), policies: sandbox.Key.Get(c)})
}, cordis.Inject(home.Key, sandbox.Key))

type local struct {
	launch   *home.Launch
	cwd      string
	policies sandbox.Service
	writing  sync.Mutex // held from the check of a version to the rename
}

func (l *local) SandboxMode() sandbox.Mode { return l.policies.DefaultMode() }

func (l *local) Resolve(_ context.Context, path string, options PathOptions) (Target, error) {
	if strings.TrimSpace(path) == "" {
		return Target{}, cordis.Errorf(CodeNotFound, "the path is empty")
	}
	return targetAt(l.absolute(path, options)), nil
}

func (l *local) absolute(path string, options PathOptions) string {
	return sandbox.Absolute(l.launch, cmp.Or(options.Cwd, l.cwd), path)
}

func targetAt(path string) Target {
	return Target{TargetKey: sandbox.Canonical(path), DisplayPath: path}
}

func (*local) ProcessPath(t Target) string { return t.TargetKey }

func (*local) FileURL(t Target) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(t.TargetKey), "/")}).String()
}

func (*local) Contains(parent, child Target) bool {
	return sandbox.Within(parent.TargetKey, child.TargetKey)
}

func (*local) Stat(_ context.Context, t Target) (*Info, error) { return describe(t.TargetKey, os.Stat) }

func (l *local) Lstat(_ context.Context, path string, options PathOptions) (*Info, error) {
	return describe(l.absolute(path, options), os.Lstat)
}

func describe(path string, stat func(string) (fs.FileInfo, error)) (*Info, error) {
	info, err := stat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, failure("look at", path, err)
	}
	return new(infoOf(info)), nil
}

func infoOf(info fs.FileInfo) Info {
	kind := TypeOther
	switch info.Mode().Type() {
	case 0:
		kind = TypeFile
	case fs.ModeDir:
		kind = TypeDirectory
	case fs.ModeSymlink:
		kind = TypeSymlink
	}
	return Info{Version: fmt.Sprintf("%x:%x", info.ModTime().UnixNano(), info.Size()), Type: kind, Size: info.Size()}
}

func (l *local) ListDir(ctx context.Context, t Target) ([]Entry, error) {
	if l.fence(ctx).Hides(t.TargetKey) {
		return nil, Hidden(t.DisplayPath)
	}
	found, err := os.ReadDir(t.TargetKey)
	if err != nil {
		return nil, failure("list", t.DisplayPath, err)
	}
	entries := make([]Entry, len(found))
	for i, f := range found {
		entries[i] = Entry{Name: f.Name(), Target: targetAt(filepath.Join(t.DisplayPath, f.Name())), Info: Info{Type: TypeOther}}
		if info, err := os.Stat(entries[i].Target.TargetKey); err == nil {
			entries[i].Info = infoOf(info)
		}
	}
	return entries, nil
}

// fence returns the one for reading, which is the same in every mode.
func (l *local) fence(ctx context.Context) *sandbox.Fence {
	return sandbox.NewFence(l.launch, l.policies.Resolve(ctx, sandbox.Request{Mode: sandbox.ReadOnly}))
}

// Hidden returns the error for a path that the sandbox hides.
func Hidden(path string) error {
	return cordis.Errorf(CodeSandboxDenied, "cannot open %q: it may hold secrets, so it is closed to the file tools", path)
}

// failure gives an error of the operating system its code.
func failure(verb, path string, err error) error {
	code := CodeIO
	switch {
	case cordis.Code(err) != "":
		return err
	case errors.Is(err, fs.ErrNotExist):
		code = CodeNotFound
	case errors.Is(err, fs.ErrPermission):
		code = CodePermissionDenied
	case errors.Is(err, syscall.ENOTDIR):
		code = CodeNotDirectory
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		code = CodeAborted
	}
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = onPath.Err
	}
	return cordis.Errorf(code, "cannot %s %q: %w", verb, path, err)
}
