package profile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dsh.local/runtime/js/hostpkg"
	"dsh.local/runtime/loader/patch"
)

// Stack says where the layers of a host come from. They apply in this order:
//
//  1. the profile's bundles, then those installed for every profile
//  2. Compiled, and the rows that the native layers insert, the home's and then the profile's
//  3. the profile's patch file, then the home's
//  4. the rest of the native layers
//  5. Patches, then Layers
type Stack struct {
	// Profile is nil in a host with no home, which reads no layers of its own accord.
	Profile *Profile

	// Bundles, if not nil, stands in for the list in the profile's manifest.
	Bundles []string

	// Shipped returns the patch file of a bundle that is built in. It may be nil.
	Shipped func(bundle string) (text []byte, ok bool)

	// Compiled inserts the rows that the program brings, where users' layers can reach them.
	Compiled patch.Layer

	Patches []string      // the absolute paths of --patch files
	Layers  []patch.Layer // given in memory

	// Dir is where the names of rows resolve when there is no profile.
	Dir string

	// BundlesOnly stops after step 1.
	BundlesOnly bool

	// Safe skips installed bundles, and any file that cannot be read.
	Safe bool
}

// Composition is a stack as it was read at one moment.
type Composition struct {
	*patch.Tree
	Files  []string // all that it depends on, whether they exist or not
	Broken []string // the names of the layers whose rows are missing
}

// Compose reads the stack once. A broken bundle is skipped and named in the
// problems; a broken file of the user's is an error.
func (s Stack) Compose() (*Composition, error) { return NewReader(s).Read(nil) }

// Bases returns the folders that a name in a layer may be resolved from, the
// first choice first.
func (s Stack) Bases(layer *patch.Layer) []string {
	bases := []string{s.Dir, layer.Dir}
	if s.Profile != nil {
		shared := Shared(s.Profile.Home).Dir
		bases = []string{s.Profile.Dir, shared, layer.Dir}
		if strings.HasPrefix(layer.Dir, shared) {
			bases[0], bases[1] = bases[1], bases[0]
		}
	}
	return slices.DeleteFunc(bases, func(dir string) bool { return dir == "" })
}

// Installed reports whether a row of layer would find the package that it names.
func (s Stack) Installed(name string, layer *patch.Layer) bool {
	_, missing := s.Resolve(name, layer)
	return len(missing) < len(s.Bases(layer))
}

// Resolve returns the base from which the package or relative path name is
// found, or else the first. candidates are the files that it looked for in vain.
func (s Stack) Resolve(name string, layer *patch.Layer) (base string, candidates []string) {
	bases := s.Bases(layer)
	if len(bases) == 0 {
		return "", nil
	}
	if _, path, _ := strings.Cut(name, ":"); strings.HasPrefix(path, ".") {
		name = path // as in "go:./plugin"
	}
	if filepath.IsAbs(name) || strings.Contains(name, ":") {
		return bases[0], nil
	}
	if !strings.HasPrefix(name, ".") {
		owner, _ := hostpkg.Split(name)
		name = filepath.Join("node_modules", owner, manifestFile)
	}
	for _, base := range bases {
		path := filepath.Join(base, name)
		if _, err := os.Stat(path); err == nil {
			return base, candidates
		}
		candidates = append(candidates, path)
	}
	return bases[0], candidates
}

// Read composes the stack as it is now, with extra layers on top. After the
// first time, a file that no longer reads is a problem and not an error.
func (r *Reader) Read(admit Admit, extra ...patch.Layer) (*Composition, error) {
	p := &pass{Reader: r, admit: admit, used: map[string]*file{}}
	layers := p.bundles()
	if !r.stack.BundlesOnly {
		layers = slices.Concat(layers, []patch.Layer{r.stack.Compiled}, p.userLayers(), r.stack.Layers, extra)
	}
	if p.err != nil {
		return nil, p.err
	}

	tree := patch.Compose(layers, p.include)
	tree.Problems = append(p.problems, tree.Problems...)
	r.files = p.used
	return &Composition{Tree: tree, Files: p.paths, Broken: p.broken}, nil
}

func (p *pass) bundles() []patch.Layer {
	var (
		layers []patch.Layer
		seen   = map[string]bool{}
	)
	add := func(names []string, from *Profile) {
		for _, name := range names {
			if seen[name] {
				continue
			}
			seen[name] = true
			layer, err := p.bundle(name, from)
			if err != nil {
				p.broken = append(p.broken, name)
				p.warn("the bundle %s is skipped: %v", name, err)
				continue
			}
			layer.Name, layer.Quiet = name, true
			layers = append(layers, layer)
		}
	}

	own := p.stack.Profile
	if p.stack.Bundles != nil || own == nil {
		add(p.stack.Bundles, own)
	} else if m, err := p.manifest(own.ManifestPath(), required); err == nil {
		add(currentBundles(own.Name, m.Bundles()), own)
	} else {
		p.fail(err)
		add(Template(own.Name), own)
	}
	if own != nil {
		shared := Shared(own.Home)
		if m, err := p.manifest(shared.ManifestPath(), optional); err == nil {
			add(m.Bundles(), shared)
		} else {
			p.fail(err)
		}
	}
	return layers
}

// currentBundles reads the list that early versions of upstream gave headless
// as later ones do.
func currentBundles(name string, bundles []string) []string {
	if name == "headless" && slices.Equal(bundles, []string{BaseBundle, WebBundle, HeadlessBundle}) {
		return Template(name)
	}
	return bundles
}

func (p *pass) bundle(name string, from *Profile) (patch.Layer, error) {
	if p.stack.Shipped != nil {
		if text, ok := p.stack.Shipped(name); ok {
			return p.shipped(name, text)
		}
	}
	if p.stack.Safe {
		return patch.Layer{}, nil
	}
	if from == nil {
		from = &Profile{Dir: p.stack.Dir}
	}
	dir := from.PackageDir(name)
	m, err := p.manifest(filepath.Join(dir, manifestFile), required)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return patch.Layer{}, fmt.Errorf("it is not installed in %s; run `dsh plugin install`, or remove it", from.Dir)
	case err != nil:
		return patch.Layer{}, err
	case m.BundlePatch() == "":
		return patch.Layer{}, fmt.Errorf("%s has no dsh.bundle.patch", m.path)
	}
	return p.layer(m.BundlePatch(), required)
}

func (p *pass) userLayers() []patch.Layer {
	read := func(path string, need need) patch.Layer {
		layer, err := p.layer(path, need)
		if err != nil {
			p.fail(err)
		}
		return layer
	}
	native := func(of *Profile) (inserts, changes patch.Layer) {
		layer := read(of.NativeLayer(), optional)
		layer.Quiet = true
		return layer.Split()
	}

	var layers []patch.Layer
	if own := p.stack.Profile; own != nil {
		shared := Shared(own.Home)
		sharedRows, sharedChanges := native(shared)
		ownRows, ownChanges := native(own)
		layers = []patch.Layer{
			sharedRows, ownRows, read(own.PatchPath(), optional), read(shared.PatchPath(), optional), sharedChanges, ownChanges,
		}
	}
	for _, path := range p.stack.Patches {
		layers = append(layers, read(path, required))
	}
	return layers
}

func (p *pass) include(path string, from *patch.Layer) (patch.Layer, error) {
	if !filepath.IsAbs(path) {
		base, candidates := p.stack.Resolve("./"+path, from)
		p.paths = append(p.paths, candidates...)
		path = filepath.Join(base, path)
	}
	layer, err := p.layer(path, required)
	if err != nil {
		p.broken = append(p.broken, path)
	}
	return layer, err
}
