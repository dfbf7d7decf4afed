package install

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"dsh.local/runtime/install/fetch"
	"dsh.local/runtime/install/spec"
	"dsh.local/runtime/js/hostpkg"
	"dsh.local/runtime/loader/patch"
	"dsh.local/runtime/loader/profile"
	"dsh.local/runtime/textfile"
)

// state is what a profile's files say is installed.
type state struct {
	*profile.Profile
	manifest *profile.Manifest // nil if the profile does not exist
	lock     *lockFile
	lockErr  error // not every operation needs the lock file

	ownRows map[string]*patch.Row // of dsh's own layer, once it has been read
}

func readState(p *profile.Profile) (*state, error) {
	m, err := p.Manifest()
	if errors.Is(err, fs.ErrNotExist) {
		m = nil
	} else if err != nil {
		return nil, err
	}
	s := &state{Profile: p, manifest: m}
	s.lock, s.lockErr = readLock(p.Dir)
	return s, nil
}

// names returns the packages in the manifest's order, then the other plugins.
func (s *state) names() (names []string) {
	for _, d := range s.dependencies() {
		names = append(names, d.Name)
	}
	return append(names, s.lock.rows()...)
}

func (s *state) listed() []profile.Dependency {
	if s.manifest == nil {
		return nil
	}
	return s.manifest.Dependencies()
}

// dependencies leaves out the names that could be no folder's.
func (s *state) dependencies() []profile.Dependency {
	return slices.DeleteFunc(s.listed(), func(d profile.Dependency) bool { return !spec.ValidName(d.Name) })
}

// specOf returns the spec that a plugin is installed by, if it is installed.
func (s *state) specOf(name string) (text string, ok bool) {
	if s.lock.isRow(name) {
		return s.lock.Plugins[name].Spec, true
	}
	for _, d := range s.listed() {
		if d.Name == name {
			return d.Spec, spec.ValidName(name)
		}
	}
	return "", false
}

func (s *state) has(name string) bool {
	_, ok := s.specOf(name)
	return ok
}

// sideDir returns the folder for the files of a plugin that are not in node_modules.
func (s *state) sideDir(name string) string {
	return filepath.Join(s.Dir, hostpkg.SideDir, filepath.FromSlash(name))
}

// bundle reads the patch file of an installed package.
func (s *state) bundle(name string) (layer patch.Layer, isBundle bool, err error) {
	m, err := profile.ReadManifest(s.PackageDir(name))
	if err != nil || m.BundlePatch() == "" {
		return layer, false, err
	}
	layer, err = readLayer(m.BundlePatch())
	return layer, true, err
}

func readLayer(path string) (patch.Layer, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return patch.Layer{}, err
	}
	layer, err := patch.Parse(path, text)
	layer.Dir = filepath.Dir(path)
	return layer, err
}

// rowsOf returns the rows that a layer inserts, without its groups.
func rowsOf(layer patch.Layer) []*patch.Row {
	return slices.DeleteFunc(patch.Compose([]patch.Layer{layer}, nil).Rows, func(row *patch.Row) bool { return row.Group })
}

// ownRow returns the row with this id in dsh's own layer, or nil.
func (s *state) ownRow(id string) *patch.Row {
	if s.ownRows == nil {
		layer, _ := readLayer(s.NativeLayer()) // a broken one is reported by whatever edits or boots it
		s.ownRows = byID(rowsOf(layer))
	}
	return s.ownRows[id]
}

func byID(rows []*patch.Row) map[string]*patch.Row {
	found := map[string]*patch.Row{}
	for _, row := range rows {
		found[row.ID] = row
	}
	return found
}

// describe returns an installed plugin, and its rows.
func (s *state) describe(name string) (p Plugin, rows []*patch.Row) {
	text, _ := s.specOf(name)
	p = Plugin{Name: name, Spec: spec.Redact(text), Profile: s.Name, State: Library}
	if e := s.lock.Plugins[name]; e != nil {
		if e.Row != "" {
			p.Version = e.Version
		}
		for _, dependency := range e.Packages {
			if dependency != nil && dependency.Wanted() {
				p.Packages++
			}
		}
	}
	var (
		layer    patch.Layer
		isBundle bool
		err      error
	)
	if !s.lock.isRow(name) {
		if m, err := fetch.ReadManifest(s.PackageDir(name)); err == nil {
			p.Version = m.Version
		}
		layer, isBundle, err = s.bundle(name)
	}

	if isBundle {
		if p.State, rows = Disabled, rowsOf(layer); slices.Contains(s.manifest.Bundles(), name) {
			p.State = Enabled
		}
	} else if row := s.ownRow(name); row != nil {
		if p.State, rows = Enabled, []*patch.Row{row}; row.Disabled {
			p.State = Disabled
		}
	} else if s.lock.isRow(name) {
		err = fmt.Errorf("%s has no row for it", s.NativeLayer())
	}
	if err != nil {
		p.Warnings = append(p.Warnings, "it will not load: "+err.Error())
		if p.State = Broken; slices.Contains(s.lock.Disabled, name) {
			p.State = Disabled
		}
	}
	for _, row := range rows {
		p.Rows = append(p.Rows, row.ID)
	}
	return p, rows
}
