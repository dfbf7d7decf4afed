package fetch

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"deps.dev/util/semver"
	"github.com/tidwall/gjson"

	"dsh.local/runtime/install/npmrc"
	"dsh.local/runtime/install/spec"
	"dsh.local/runtime/install/unpack"
)

const (
	// abbreviated asks for only what installing needs.
	abbreviated = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8"

	maxDocumentBytes = 256 << 20
)

var errNoRegistry = errors.New("the answer is not a registry's; check the registry's URL")

// document is what a registry says of a package.
type document struct {
	tags, versions map[string]gjson.Result
}

// deprecation returns why a version should no longer be used, or "".
func (d *document) deprecation(version string) string {
	notice := d.versions[version].Get("deprecated")
	if notice.Type == gjson.True {
		return "its author gives no reason"
	}
	return notice.Str
}

// Deprecation returns what a registry has against a version that it has just given, or "".
func (f *Fetcher) Deprecation(ctx context.Context, pin Pin) string {
	if pin.Name == "" {
		return "" // it is from somewhere else
	}
	d, err := f.document(ctx, pin.Name)
	if err != nil {
		return ""
	}
	return d.deprecation(pin.Version)
}

// document asks the registry once for each name.
func (f *Fetcher) document(ctx context.Context, name string) (*document, error) {
	f.mu.Lock()
	load := f.documents[name]
	if load == nil {
		load = sync.OnceValues(func() (*document, error) { return f.loadDocument(ctx, name) })
		f.documents[name] = load
	}
	f.mu.Unlock()
	return load()
}

func (f *Fetcher) loadDocument(ctx context.Context, name string) (*document, error) {
	registry, err := f.registry(name)
	if err != nil {
		return nil, err
	}
	d := &document{}
	return d, f.get(npmrc.ForPackage(ctx, name), registry+strings.Replace(name, "/", "%2f", 1), abbreviated, func(body io.Reader) error {
		var text strings.Builder
		switch size, err := io.Copy(&text, io.LimitReader(body, maxDocumentBytes+1)); {
		case err != nil:
			return err
		case size > maxDocumentBytes:
			return fmt.Errorf("%w: the limit on its list of versions is %d MiB", unpack.ErrTooLarge, maxDocumentBytes>>20)
		case !gjson.Valid(text.String()):
			return errNoRegistry
		}
		fields := gjson.Parse(text.String()).Map()
		d.tags, d.versions = fields["dist-tags"].Map(), fields["versions"].Map()
		return nil
	})
}

// pick chooses a version as npm does: a tag's, or "latest" if it is in the
// range, or else the highest that is, with deprecated ones last.
func (f *Fetcher) pick(ctx context.Context, s spec.Spec) (Pin, *Manifest, error) {
	d, err := f.document(ctx, s.Target)
	if err != nil {
		return Pin{}, nil, err
	}
	latest := d.tags["latest"].Str
	current := func(version string) bool { return d.deprecation(version) == "" }
	version := d.tags[s.Range].Str
	if version == "" {
		matching := Matching(s.Range, slices.Collect(maps.Keys(d.versions)))
		if anything := s.Range == "" || s.Range == "*"; latest != "" && (anything || slices.Contains(matching, latest)) {
			matching = slices.Insert(matching, 0, latest)
		}
		if len(matching) > 0 {
			version = matching[max(0, slices.IndexFunc(matching, current))]
		}
	}
	chosen, ok := d.versions[version]
	if !ok {
		return Pin{}, nil, fmt.Errorf("no version of %s matches %q; the latest is %s", s.Target, s.Range, cmp.Or(latest, "unpublished"))
	}

	dist := chosen.Get("dist")
	pin := Pin{Name: s.Target, Version: version, Integrity: dist.Get("integrity").Str}
	if sum, _ := hex.DecodeString(dist.Get("shasum").Str); pin.Integrity == "" && len(sum) > 0 {
		pin.Integrity = digest{name: "sha1", sum: sum}.String()
	}
	usual, err := f.usualTarball(pin)
	if tarball := dist.Get("tarball").Str; tarball != usual && tarball != npmrc.DefaultRegistry+tarballPath(pin) {
		if s, _ := spec.Parse(tarball); s.Kind != spec.URL {
			err = fmt.Errorf("the registry gives no http or https URL for %s", pin)
		}
		pin.From = tarball
	}
	return pin, parseManifest(chosen), err
}

// Matching returns the versions that are in one of npm's ranges, the highest first.
func Matching(versionRange string, versions []string) []string {
	constraint, err := semver.NPM.ParseConstraint(cmp.Or(versionRange, "*"))
	if err != nil {
		return nil
	}
	parsed := map[string]*semver.Version{}
	for _, text := range versions {
		if version, err := semver.NPM.Parse(text); err == nil && constraint.MatchVersion(version) {
			parsed[text] = version
		}
	}
	return slices.SortedFunc(maps.Keys(parsed), func(a, b string) int {
		return cmp.Or(parsed[b].Compare(parsed[a]), strings.Compare(a, b))
	})
}

// Satisfies reports whether a version is in one of npm's ranges.
func Satisfies(version, versionRange string) bool {
	return len(Matching(versionRange, []string{version})) > 0
}

func (f *Fetcher) registry(name string) (string, error) {
	config, err := f.config()
	if err != nil {
		return "", err
	}
	return config.Registry(name)
}

func (f *Fetcher) usualTarball(pin Pin) (string, error) {
	registry, err := f.registry(pin.Name)
	return registry + tarballPath(pin), err
}

func tarballPath(pin Pin) string {
	return pin.Name + "/-/" + path.Base(pin.Name) + "-" + pin.Version + ".tgz"
}
