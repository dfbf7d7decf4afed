package fetch

import (
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"dsh.local/runtime/loader/profile"
)

// Manifest is what installing needs of a package.json. It is read leniently,
// since published ones hold every type in every field.
type Manifest struct {
	Name, Version string
	Platform      Platform

	Dependencies map[string]string // the optional ones too
	Optional     []string
	Bundled      []string // they come inside the package's tarball
	Peers        []string
	NeededPeers  map[string]string // those not marked optional, with their ranges

	Scripts []string // the names of those that npm runs to install it
	Prepare bool     // npm builds it with a script, unless it is from a tarball
	Browser bool     // it has a half that runs in upstream's browser client
}

// ReadManifest reads the package.json in dir.
func ReadManifest(dir string) (*Manifest, error) {
	checked, err := profile.ReadManifest(dir)
	if err != nil {
		return nil, err
	}
	return parseManifest(gjson.ParseBytes(checked.Bytes())), nil
}

func parseManifest(json gjson.Result) *Manifest {
	fields := json.Map()
	list := func(values ...gjson.Result) (texts []string) {
		for _, value := range values {
			for _, item := range value.Array() {
				if item.Str != "" {
					texts = append(texts, item.Str)
				}
			}
		}
		return texts
	}
	keys := func(field string) []string { return slices.Sorted(maps.Keys(fields[field].Map())) }
	m := &Manifest{
		Name:         fields["name"].Str,
		Version:      fields["version"].Str,
		Platform:     Platform{list(fields["os"]), list(fields["cpu"]), list(fields["libc"])},
		Dependencies: map[string]string{},
		NeededPeers:  map[string]string{},
		Optional:     keys("optionalDependencies"),
		Bundled:      list(fields["bundleDependencies"], fields["bundledDependencies"]),
		Peers:        keys("peerDependencies"),
		Prepare:      fields["scripts"].Get("prepare").Str != "",
		Browser:      fields["dsh"].Get("client").Exists(),
	}
	for _, field := range []string{"dependencies", "optionalDependencies"} {
		for name, value := range fields[field].Map() {
			m.Dependencies[name] = value.Str
		}
	}
	for name, value := range fields["peerDependencies"].Map() {
		if !fields["peerDependenciesMeta"].Map()[name].Get("optional").Bool() {
			m.NeededPeers[name] = value.Str
		}
	}
	if fields["bundleDependencies"].Type == gjson.True || fields["bundledDependencies"].Type == gjson.True {
		m.Bundled = keys("dependencies")
	}
	for _, script := range []string{"preinstall", "install", "postinstall"} {
		if fields["scripts"].Get(script).Str != "" {
			m.Scripts = append(m.Scripts, script)
		}
	}
	return m
}

// Platform is where a package is for, in Node's words. "!" negates one.
type Platform struct {
	OS   []string `json:"os,omitempty"`
	CPU  []string `json:"cpu,omitempty"`
	Libc []string `json:"libc,omitempty"`
}

// Here reports whether the package is for this machine.
func (p Platform) Here() bool {
	node := strings.NewReplacer("windows", "win32", "amd64", "x64", "386", "ia32", "ppc64le", "ppc64")
	if !allows(p.OS, node.Replace(runtime.GOOS)) || !allows(p.CPU, node.Replace(runtime.GOARCH)) {
		return false
	}
	if len(p.Libc) == 0 {
		return true
	}
	if runtime.GOOS != "linux" {
		return false
	}
	if glibc, _ := filepath.Glob("/lib*/ld-linux*"); glibc != nil {
		return allows(p.Libc, "glibc")
	}
	return allows(p.Libc, "musl")
}

func allows(list []string, name string) bool {
	onlyNegations := !slices.ContainsFunc(list, func(item string) bool { return item != "any" && !strings.HasPrefix(item, "!") })
	return !slices.Contains(list, "!"+name) && (onlyNegations || slices.Contains(list, name))
}
