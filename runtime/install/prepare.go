package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dsh.local/runtime/install/fetch"
	"dsh.local/runtime/install/spec"
	"dsh.local/runtime/install/tree"
	"dsh.local/runtime/install/unpack"
	"dsh.local/runtime/suggest"
)

// prepared is a plugin in the stage.
type prepared struct {
	entry
	name     string
	dir      string // for node_modules: a folder or a link
	side     string // for the side folder, if it needs one
	warnings []string
}

// prepare stages what s names, or if locked is not nil, exactly what that records.
// A path in s must be absolute.
func (c *change) prepare(ctx context.Context, s spec.Spec, locked *entry) (*prepared, error) {
	c.report(Event{Step: Resolving, Subject: cmp.Or(s.Name, spec.Redact(s.Target))})
	p := &prepared{name: s.Name, entry: entry{Spec: s.String()}}
	if s.Kind == spec.Builtin {
		return p, c.builtin(p, s.Target)
	}
	if s.Kind == spec.Module {
		return p, c.goPackage(ctx, p, s, locked)
	}

	onDisk := s.Kind == spec.Link || s.Kind == spec.File && !spec.IsTarball(s.Target)
	if onDisk {
		if _, err := os.Stat(s.Target); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Target, errors.Unwrap(err))
		}
		if claimed, err := c.offer(ctx, p, Build{Source: s.Target, Root: s.Target, Linked: s.Kind == spec.Link}); claimed {
			return p, err
		}
	}
	source, files, err := c.obtain(ctx, p, s, locked)
	if err != nil {
		return nil, err
	}
	if s.Kind == spec.Registry && (s.Range == "" || !fetch.Satisfies(p.Version, s.Range)) {
		s.Range = "^" + p.Version // in place of a tag, as pnpm saves it
		p.Spec = s.String()
	}
	if onDisk {
		source = s.Target
	} else if claimed, err := c.offer(ctx, p, Build{Source: source, Root: source}); claimed {
		return p, err
	}

	m, err := fetch.ReadManifest(source)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("it has no package.json or Go files; name a package's folder (in a repository, with #path:/folder), or a .js or .ts file")
	} else if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), p.dir+string(filepath.Separator)))
	}
	if p.name = cmp.Or(p.name, m.Name, filepath.Base(s.Target)); !spec.ValidName(p.name) {
		return nil, fmt.Errorf("%q is not a valid package name; give it one, as in my-plugin@%s", p.name, spec.Redact(p.Spec))
	}
	if s.Kind == spec.Git && m.Prepare {
		m.Scripts = append(m.Scripts, "prepare")
	}
	p.note(p.name, m, files)
	if m.Browser {
		p.warn(noBrowser)
	}

	folder := ""
	if onDisk {
		folder = s.Target
	}
	return p, c.addDependencies(ctx, p, m, folder, s.Kind == spec.Link, locked)
}

// obtain puts the package's own files in the stage, or a link to them.
func (c *change) obtain(ctx context.Context, p *prepared, s spec.Spec, locked *entry) (dir string, files *unpack.Report, err error) {
	p.dir = c.stage.path()
	if s.Kind == spec.Link {
		if info, err := os.Stat(s.Target); err == nil && !info.IsDir() {
			return "", nil, errors.New("it is neither a folder nor a .js or .ts file")
		}
		p.From = s.String()
		return p.dir, &unpack.Report{}, os.Symlink(s.Target, p.dir)
	}
	if locked != nil {
		if p.Pin = locked.Pin; s.Kind == spec.File {
			p.From = s.String() // a relative path has moved with the profile
		}
	} else if p.Pin, err = c.fetcher.Locate(ctx, s); err != nil {
		return "", nil, err
	} else if notice := c.fetcher.Deprecation(ctx, p.Pin); notice != "" {
		p.warn(fmt.Sprintf("%s is deprecated: %s", p.Pin, notice))
	}
	files, err = c.fetcher.Unpack(ctx, &p.Pin, p.dir)
	return p.dir, files, err
}

// addDependencies stages the packages that a plugin needs, and stamps the result.
// Those of a linked plugin go beside it: its folder is its author's.
func (c *change) addDependencies(ctx context.Context, p *prepared, m *fetch.Manifest, folder string, linked bool, locked *entry) (err error) {
	c.adoptPeers(m)
	dir := p.dir
	if linked {
		maps.DeleteFunc(m.Dependencies, func(name, _ string) bool { return resolvesFrom(folder, name) })
		p.side = c.stage.path()
		dir = p.side
	}
	if p.Wants = m.Dependencies; locked != nil && maps.Equal(locked.Wants, p.Wants) {
		p.Packages = locked.Packages
	} else {
		resolver := tree.Resolver{Fetcher: c.fetcher, Supplied: c.hosts, Warn: p.warn}
		if p.Packages, err = resolver.Resolve(ctx, m, folder); err != nil {
			return err
		}
	}

	done := 0
	err = p.Packages.Write(ctx, c.fetcher, dir, func(w tree.Written) {
		m, err := fetch.ReadManifest(w.Dir)
		c.mu.Lock()
		defer c.mu.Unlock()
		if w.Err != nil {
			p.warn(fmt.Sprintf("the optional dependency %s is left out: %v", w.Package.Pin, w.Err))
		} else if err == nil {
			p.note(w.Package.Name, m, w.Report)
		}
		done++
		c.report(Event{Step: Fetched, Subject: w.Package.String(), Done: done, Total: w.Of})
	})
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, stampName), p.stamp(), 0o644)
}

// adoptPeers makes optional dependencies of the peers that nothing else supplies.
// Under upstream a plugin finds them among the host's own dependencies.
func (c *change) adoptPeers(m *fetch.Manifest) {
	for name, wanted := range m.NeededPeers {
		_, listed := m.Dependencies[name]
		_, err := os.Stat(c.PackageDir(name))
		forBrowser := m.Browser && (name == "react" || name == "react-dom")
		if !listed && err != nil && !forBrowser && !c.hosts(name) {
			m.Dependencies[name], m.Optional = cmp.Or(c.in.Host.Libraries[name], wanted), append(m.Optional, name)
		}
	}
}

// resolvesFrom reports whether an import of a package from dir finds one.
func resolvesFrom(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, "node_modules", name, "package.json"))
	return err == nil || dir != filepath.Dir(dir) && resolvesFrom(filepath.Dir(dir), name)
}

// offer lets the first [Kind] that claims a source build it.
func (c *change) offer(ctx context.Context, p *prepared, build Build) (claimed bool, err error) {
	for _, kind := range slices.Concat(c.in.Host.Kinds, []Kind{singleFile{}}) {
		name := kind.Name(build.Source)
		if name == "" {
			continue
		}
		if p.name = cmp.Or(p.name, name); !spec.ValidName(p.name) {
			return true, fmt.Errorf("%q is not a valid name; give it one, as in my-plugin@%s", p.name, spec.Redact(p.Spec))
		}
		p.side = c.stage.path()
		build.Out, build.Dir = p.side, sideName(p.name)
		c.report(Event{Step: Building, Subject: p.name})
		if err = os.Mkdir(p.side, 0o755); err == nil {
			p.Row, err = kind.Build(ctx, build)
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(p.side, stampName), p.stamp(), 0o644)
		}
		return true, err
	}
	return false, nil
}

func (c *change) goPackage(ctx context.Context, p *prepared, s spec.Spec, locked *entry) error {
	if locked != nil {
		s.Range = locked.Version
	}
	found, err := c.fetcher.GoPackage(ctx, s)
	if err != nil {
		return err
	}
	p.Pin = found.Pin
	if claimed, err := c.offer(ctx, p, Build{Source: found.Dir, Root: found.Root}); claimed {
		return err
	}
	return errors.New("it is no Go plugin; name the package that declares var Plugin")
}

func (c *change) builtin(p *prepared, name string) error {
	var table map[string]string
	if c.in.Host.Builtins != nil {
		table = c.in.Host.Builtins()
	}
	if p.name, p.Row = cmp.Or(p.name, name), table[name]; p.Row != "" {
		return nil
	}
	names := slices.Sorted(maps.Keys(table))
	return fmt.Errorf("no built-in plugin of that name is there to add%s",
		cmp.Or(suggest.Hint(name, names), "; the choice is: "+cmp.Or(strings.Join(names, ", "), "none")))
}
