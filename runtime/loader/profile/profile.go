// Package profile finds, makes and reads the profiles in a dsh home.
//
// A profile is a folder in upstream's format, and upstream may be using it too.
// Whatever upstream could not boot is kept apart, under [NativeDir].
package profile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dsh.local/runtime/suggest"
	"dsh.local/runtime/textfile"
)

// The bundles of upstream's templates.
const (
	BaseBundle     = "@deepseek-ai/dsh-base"
	HeadlessBundle = "@deepseek-ai/dsh-headless"
	WebBundle      = "@deepseek-ai/dsh-web-app"
	ACPBundle      = "@deepseek-ai/dsh-acp-app"
	SDKBundle      = "@deepseek-ai/dsh-sdk-app"
)

// The profile that dsh boots when it is given no command, and its bundle.
const (
	Terminal       = "terminal"
	TerminalBundle = "dsh:terminal"
)

// ErrNotFound is the cause of opening a profile that does not exist.
var ErrNotFound = errors.New("no such profile")

const (
	manifestFile = "package.json"
	patchFile    = "cordis.patch.yml"

	// Upstream cannot boot without the "[]".
	newPatchFile = "# Patches for this profile. Replace the [] with a list of them.\n[]\n"
	newWorkspace = "packages:\n  - .\n\nnodeLinker: hoisted\nautoInstallPeers: false\n"
)

// Profile is a folder with a manifest, and plugins in its node_modules.
type Profile struct {
	Home string
	Name string // empty for [Shared]
	Dir  string
}

// NativeDir returns the folder of the state that only dsh reads. The version of
// its formats is part of the path.
func NativeDir(home string) string { return filepath.Join(home, "native", "v1") }

// Shared returns the folder of plugins installed for every profile. It need not
// exist; [Profile.Init] makes it.
func Shared(home string) *Profile {
	return &Profile{Home: home, Dir: filepath.Join(NativeDir(home), "plugins")}
}

// Named returns a profile that need not exist. It fails only for a bad name.
func Named(home, name string) (*Profile, error) {
	if name == "." || name == "node_modules" || !filepath.IsLocal(name) || strings.ContainsAny(name, `/\`) {
		return nil, fmt.Errorf("invalid profile name %q; use a plain folder name", name)
	}
	return &Profile{Home: home, Name: name, Dir: filepath.Join(home, "profiles", name)}, nil
}

// Open returns a profile that exists. It makes the shipped ones on first use.
func Open(home, name string) (*Profile, error) {
	p, err := Named(home, name)
	if err != nil || p.Exists() {
		return p, err
	}
	if slices.Contains(Shipped(), name) {
		return p, p.Init(Template(name))
	}
	names, _ := List(home)
	hint := suggest.Hint(name, append(names, Shipped()...))
	if hint == "" {
		hint = fmt.Sprintf("; make it with `dsh profile create %s`", name)
	}
	return nil, fmt.Errorf("%w: %q%s", ErrNotFound, name, hint)
}

// Shipped returns the names of the profiles that are made on first use.
func Shipped() []string { return []string{"acp", "headless", "sdk", Terminal, "web"} }

// Template returns the bundles that a new profile starts with. One that is not
// shipped gets those of headless, so that it can run a task.
func Template(name string) []string {
	switch name {
	case "acp":
		return []string{BaseBundle, ACPBundle}
	case "sdk":
		return []string{BaseBundle, SDKBundle}
	case "web":
		return []string{BaseBundle, WebBundle}
	case Terminal:
		return []string{BaseBundle, TerminalBundle}
	}
	return []string{BaseBundle, HeadlessBundle}
}

// List returns the sorted names of the profiles in a home.
func List(home string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(home, "profiles"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if p, err := Named(home, entry.Name()); err == nil && p.Exists() {
			names = append(names, p.Name)
		}
	}
	return names, nil
}

// Exists reports whether the profile has a manifest.
func (p *Profile) Exists() bool {
	_, err := os.Stat(p.ManifestPath())
	return err == nil
}

// Init makes whichever of the profile's files are missing, and changes none.
func (p *Profile) Init(bundles []string) error {
	if err := os.MkdirAll(p.Dir, 0o755); err != nil {
		return err
	}
	if p.Name != "" {
		if err := errors.Join(create(p.PatchPath(), newPatchFile), create(filepath.Join(p.Dir, "pnpm-workspace.yaml"), newWorkspace)); err != nil {
			return err
		}
	}
	if p.Exists() {
		return nil
	}
	return textfile.Write(p.ManifestPath(), newManifest(p.Name, bundles).Bytes(), 0o644)
}

func create(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// ManifestPath returns the path of the profile's package.json.
func (p *Profile) ManifestPath() string { return filepath.Join(p.Dir, manifestFile) }

// PatchPath returns the user's patch file: the profile's, or for [Shared] the home's.
func (p *Profile) PatchPath() string {
	if p.Name == "" {
		return filepath.Join(p.Home, patchFile)
	}
	return filepath.Join(p.Dir, patchFile)
}

// StateDir returns the folder of what only dsh knows about the profile.
func (p *Profile) StateDir() string {
	if p.Name == "" {
		return NativeDir(p.Home)
	}
	return filepath.Join(NativeDir(p.Home), "profiles", p.Name)
}

// NativeLayer returns the file of the layer that dsh keeps for the profile, or
// for [Shared] the one for all profiles. Change it with patch.Edit.
func (p *Profile) NativeLayer() string { return filepath.Join(p.StateDir(), "native.patch.yml") }

// NativeLayers returns the paths in or under which all of a home's native layers are.
func NativeLayers(home string) []string {
	return []string{Shared(home).NativeLayer(), filepath.Join(NativeDir(home), "profiles")}
}

// PackageDir returns where a package is installed in the profile.
func (p *Profile) PackageDir(name string) string {
	return filepath.Join(p.Dir, "node_modules", filepath.FromSlash(name))
}
