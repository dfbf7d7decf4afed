package install

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"dsh.local/runtime/install/fetch"
	"dsh.local/runtime/js/hostpkg"
	"dsh.local/runtime/loader/patch"
	"dsh.local/runtime/loader/profile"
)

// change is one operation on a profile, from taking its lock to letting it go.
type change struct {
	*state
	in       *Installer
	stage    *stage
	fetcher  *fetch.Fetcher
	composed *patch.Tree // see compose

	// What commit is to do.
	added   []*prepared
	removed []string
	edits   []func(*patch.Layer) error // of dsh's own layer

	mu sync.Mutex // orders progress and warnings
}

// change has plan prepare a change, commits it, and describes what it added.
func (in *Installer) change(ctx context.Context, plan func(*change) error) ([]Plugin, error) {
	c := &change{in: in}
	var err error
	if c.stage, err = openStage(ctx, in.Profile, func() { c.report(Event{Step: Waiting}) }); err != nil {
		return nil, err
	}
	defer c.stage.close()
	if c.state, err = readState(in.Profile); err != nil {
		return nil, err
	}
	c.fetcher = fetch.New(in.Launch, c.Dir, filepath.Join(profile.NativeDir(c.Home), "cache", "packages"), c.stage.dir)
	defer c.fetcher.Close()

	if err := errors.Join(plan(c), ctx.Err()); err != nil {
		return nil, err
	}
	if err := c.commit(); err != nil {
		return nil, err
	}
	c.composed, c.ownRows = nil, nil // the files have changed
	var plugins []Plugin
	for _, p := range c.added {
		plugins = append(plugins, c.inspect(ctx, p))
	}
	return plugins, nil
}

func (c *change) report(event Event) {
	if c.in.Progress != nil {
		c.in.Progress(event)
	}
}

// commit orders its steps so that a host that looks between any two finds every
// listed plugin whole.
func (c *change) commit() (err error) {
	if c.manifest == nil {
		if len(c.added)+len(c.edits) == 0 {
			return nil
		}
		var bundles []string
		if c.Name != "" {
			bundles = profile.Template(c.Name)
		}
		if err = c.Init(bundles); err == nil {
			c.manifest, err = c.Manifest()
		}
		if err != nil {
			return err
		}
	}
	for _, p := range c.added {
		c.put(p)
	}
	if len(c.added)+len(c.removed) > 0 {
		c.reconcile()
	}
	if c.lockErr == nil {
		c.stage.rewrite(c.lock.path, c.lock.text(), c.lock.save)
	}
	c.stage.rewrite(c.ManifestPath(), c.manifest.Bytes(), c.manifest.Save)
	if err := c.editLayer(); err != nil {
		return err
	}
	for _, dir := range c.removed {
		c.stage.discard(dir)
	}
	return c.stage.commit()
}

// put has a prepared plugin moved into the profile, and notes it in the files to save.
func (c *change) put(p *prepared) {
	if p.side == "" {
		c.removed = append(c.removed, c.sideDir(p.name))
	} else {
		c.stage.put(p.side, c.sideDir(p.name))
	}
	c.lock.Plugins[p.name] = &p.entry
	if p.Row == "" {
		c.manifest.SetDependency(p.name, p.Spec)
		c.stage.put(p.dir, c.PackageDir(p.name))
	} else if row := c.ownRow(p.name); row == nil || row.Name != p.Row {
		c.insertRow(p.name, p.Row)
	}
}

// staged returns the plugin of that name that is about to be installed, or nil.
func (c *change) staged(name string) *prepared {
	if i := slices.IndexFunc(c.added, func(p *prepared) bool { return p.name == name }); i >= 0 {
		return c.added[i]
	}
	return nil
}

func (c *change) insertRow(id, name string) {
	c.edits = append(c.edits, func(l *patch.Layer) error { return l.Insert("", map[string]string{"id": id, "name": name}) })
}

// reconcile lists each dependency that is a bundle, and drops each that no longer
// is one. Other names in the list, such as the shipped bundles, stay.
func (c *change) reconcile() {
	bundles := c.manifest.Bundles()
	for _, d := range c.dependencies() {
		dir := c.PackageDir(d.Name)
		if p := c.staged(d.Name); p != nil {
			dir = p.dir
		}
		m, err := profile.ReadManifest(dir)
		switch {
		case err != nil || c.supplied(d.Name): // to drop a broken gate would open it
		case m.BundlePatch() == "":
			bundles = without(bundles, d.Name)
		case !slices.Contains(bundles, d.Name) && !slices.Contains(c.lock.Disabled, d.Name):
			bundles = append(bundles, d.Name)
		}
	}
	c.manifest.SetBundles(bundles)
}

// editLayer tries the edits on a copy of dsh's own layer, to learn what the commit
// will make of it. A running host edits that file too, so it is not replaced.
func (c *change) editLayer() error {
	if len(c.edits) == 0 {
		return nil
	}
	edit := func(layer *patch.Layer) (err error) {
		for _, edit := range c.edits {
			err = errors.Join(err, edit(layer))
		}
		return err
	}
	path, trial := c.NativeLayer(), c.stage.path()
	text, _ := os.ReadFile(path) // it need not exist
	if err := os.WriteFile(trial, text, 0o600); err != nil {
		return err
	}
	if err := patch.Edit(trial, edit); err != nil {
		return errors.New(strings.ReplaceAll(err.Error(), trial, path))
	}
	text, err := os.ReadFile(trial)
	c.stage.rewrite(path, text, func() error { return patch.Edit(path, edit) })
	return err
}

func (c *change) supplied(name string) bool {
	return c.in.Host.Supplies != nil && c.in.Host.Supplies(name)
}

// hosts reports whether a dependency is the host's to supply. That goes for all of
// upstream's packages, since a second copy of one breaks the services in it,
// but for the libraries.
func (c *change) hosts(name string) bool {
	return c.in.Host.Libraries[name] == "" && (strings.HasPrefix(name, "@deepseek-ai/") || c.supplied(name))
}

// sideName returns a plugin's side folder as a row names it.
func sideName(name string) string { return "./" + hostpkg.SideDir + "/" + name }
