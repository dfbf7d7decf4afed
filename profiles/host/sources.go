package host

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"

	"dsh.local/plugins"
	"dsh.local/profiles"
	runtimesource "dsh.local/runtime"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/js"
	"dsh.local/runtime/js/hostpkg"
	"dsh.local/runtime/loader"
	"dsh.local/runtime/loader/patch"
	"dsh.local/runtime/loader/profile"
	"dsh.local/runtime/remote/gobuild"
	"dsh.local/runtime/remote/supervisor"
	"dsh.local/runtime/textfile"
)

// NewJS returns the JS host that a launch has, with every shipped package. Its
// engine starts on first use.
func NewJS(root *cordis.Context, launch *home.Launch, extra ...hostpkg.Package) *js.Host {
	options := js.Options{Packages: append(profiles.Packages(launch), extra...), Env: launch.Environ(), Cwd: launch.Cwd}
	if launch.Home != "" {
		options.CacheDir = filepath.Join(profile.NativeDir(launch.Home), "cache", "js")
		options.BaseDir = launch.Path("profiles", launch.Profile)
	}
	return js.NewHost(root, options)
}

// jsSource loads every name that is not built in.
type jsSource struct{ host *js.Host }

func (jsSource) Owns(loader.Request) bool { return true }

func (s jsSource) Prepare(ctx context.Context, r loader.Request) (*loader.Code, error) {
	family, files := familyOf(r)
	source, err := s.host.Compile(ctx, js.Request{Name: r.ID, Specifier: r.Name, Dir: r.Dir, Limit: r.Limit, Family: family})
	if source == nil {
		return nil, err
	}
	load := func(ctx context.Context) (*cordis.Plugin, func(), error) { return s.host.Load(ctx, source) }
	return &loader.Code{Files: append(files, source.Files...), Digest: source.Digest, Load: load}, err
}

// familyOf returns the entry points that a package's own bundle mounts, and the
// file that says so. The loader reports whatever is wrong with that file.
func familyOf(r loader.Request) (family, files []string) {
	name, _ := hostpkg.Split(r.Name)
	manifest, err := profile.ReadManifest(filepath.Join(r.Dir, "node_modules", name))
	if err != nil || manifest.BundlePatch() == "" {
		return nil, nil
	}
	text, _ := textfile.Read(manifest.BundlePatch())
	layer, _ := patch.Parse(name, text)
	for _, row := range patch.Compose([]patch.Layer{layer}, nil).Rows {
		if owner, _ := hostpkg.Split(row.Name); owner == name && !slices.Contains(family, row.Name) {
			family = append(family, row.Name)
		}
	}
	return family, []string{manifest.BundlePatch()}
}

// SDK returns this binary's own packages as the module that Go plugins build against.
func SDK(launch *home.Launch) *gobuild.SDK {
	return gobuild.NewSDK(filepath.Join(profile.NativeDir(launch.Home), "sdk"),
		map[string]fs.FS{"runtime": runtimesource.Source, "plugins": plugins.Source, "profiles": profiles.Source})
}

// NewGo returns the source of the Go plugins that run as child processes.
func NewGo(root *cordis.Context, launch *home.Launch) *gobuild.Source {
	source := &gobuild.Source{Root: root, Process: supervisor.Options{Dir: launch.Cwd, Events: profiles.Events()}}
	for name, value := range launch.Environ() {
		source.Process.Env = append(source.Process.Env, name+"="+value)
	}
	if launch.Home != "" {
		cache := filepath.Join(profile.NativeDir(launch.Home), "cache", "go")
		source.Builder = &gobuild.Builder{SDK: SDK(launch), CacheDir: cache, Env: source.Process.Env}
	}
	return source
}
