// Package spec parses what names a package: an argument of `dsh plugin add`, or
// the value of a dependency in a package.json. It touches neither disk nor network.
package spec

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/mod/module"
)

// Kind says where a package comes from.
type Kind string

// The kinds of spec.
const (
	Registry Kind = "registry"
	Git      Kind = "git"
	URL      Kind = "url"  // a tarball
	File     Kind = "file" // a folder, tarball or source file that is copied
	Link     Kind = "link" // a folder or source file that is used where it is
	Builtin  Kind = "builtin"
	Module   Kind = "go" // a Go package, by its import path
)

// Spec is a parsed spec.
type Spec struct {
	Kind Kind

	// Name is what to install the package as. If it is empty, the package says.
	Name string

	// Target is the name in the registry or the catalog, a URL, or a path.
	Target string

	// Range is a version, range or tag in the registry, or a ref in git. It may be empty.
	Range string

	// Subdir is the package's folder in a git repository.
	Subdir string
}

// Parse parses a spec as a user types it.
func Parse(text string) (Spec, error) {
	text = strings.TrimSpace(text)
	if name, value := splitName(text); ValidName(name) && !isPath(text) && !isSCP(text) {
		return Dependency(name, value)
	}
	s, ok, err := located(text)
	if !ok {
		err = errors.New("expected a package name, a git or tarball URL, a Go module path, or a path such as ./my-plugin")
	}
	return checked(s, text, err)
}

// Dependency parses an entry of a manifest's dependencies.
func Dependency(name, value string) (Spec, error) {
	if !ValidName(name) {
		return Spec{}, fmt.Errorf("%q is not a valid package name", name)
	}
	value = strings.TrimSpace(value)
	s, ok, err := located(value)
	if !ok {
		s = Spec{Kind: Registry, Target: name, Range: value}
		if alias, ok := strings.CutPrefix(value, "npm:"); ok {
			s.Target, s.Range = splitName(alias)
		}
		if protocol, _, ok := strings.Cut(s.Range, ":"); ok {
			err = fmt.Errorf("%s: specs are not supported", protocol)
		} else if !ValidName(s.Target) || strings.ContainsAny(s.Range, `/\@#`) {
			err = errors.New("expected a package name with a version, range or tag")
		}
	}
	s.Name = name
	return checked(s, name+"@"+value, err)
}

func checked(s Spec, text string, err error) (Spec, error) {
	if err == nil && (s.Target == "" || strings.ContainsFunc(s.Target+s.Range+s.Subdir, unicode.IsControl)) {
		err = errors.New("it is empty or has a control character")
	}
	if err != nil {
		return Spec{}, fmt.Errorf("invalid spec %q: %w", Redact(text), err)
	}
	return s, nil
}

// located parses a spec that says where the package is, as all but a registry's do.
func located(text string) (s Spec, ok bool, err error) {
	protocol, rest, _ := strings.Cut(text, ":")
	switch {
	case protocol == string(Module) || isModule(text):
		s.Kind = Module
		s.Target, s.Range, _ = strings.Cut(strings.TrimPrefix(text, "go:"), "@")
		if !isModule(s.Target) {
			err = errors.New("expected an import path such as example.com/plugin")
		}
		return s, true, err
	case text == protocol && !isPath(text) && !isShorthand(text):
		return s, false, nil
	case protocol == "builtin":
		return Spec{Kind: Builtin, Target: rest}, true, nil
	case protocol == "link":
		return Spec{Kind: Link, Target: rest}, true, nil
	case isGit(text):
		s, err = parseGit(text)
		return s, true, err
	case protocol == "file":
		if u, err := url.Parse(text); err == nil && strings.HasPrefix(rest, "///") {
			if rest = u.Path; filepath.VolumeName(rest[1:]) != "" {
				rest = rest[1:]
			}
		}
		if relative := strings.TrimLeft(rest, "/"); strings.HasPrefix(relative+"/", "./") || strings.HasPrefix(relative+"/", "../") {
			rest = relative // npm reads file://../x so
		}
		return Spec{Kind: File, Target: rest}, true, nil
	case protocol == "http" || protocol == "https":
		if u, err := url.Parse(text); err != nil || u.Host == "" {
			return s, true, errors.New("it is not a valid URL")
		}
		return Spec{Kind: URL, Target: text}, true, nil
	case isPath(text) && IsTarball(text):
		return Spec{Kind: File, Target: text}, true, nil
	case isPath(text):
		return Spec{Kind: Link, Target: text}, true, nil
	}
	return s, false, nil
}

// String returns the spec as the value of a dependency.
func (s Spec) String() string {
	switch s.Kind {
	case Registry:
		if s.Name != s.Target {
			return "npm:" + s.Target + "@" + cmp.Or(s.Range, "latest")
		}
		return cmp.Or(s.Range, "latest")
	case Git:
		return s.gitString()
	case URL:
		return s.Target
	case Module:
		return "go:" + s.Target + "@" + cmp.Or(s.Range, "latest")
	}
	return string(s.Kind) + ":" + s.Target
}

// splitName splits "@scope/name@rest".
func splitName(text string) (name, rest string) {
	if i := strings.Index(text[min(1, len(text)):], "@"); i >= 0 {
		return text[:i+1], text[i+2:]
	}
	return text, ""
}

// ValidName reports whether name can be a package's, and so a folder's in node_modules.
func ValidName(name string) bool {
	parts := strings.Split(strings.TrimPrefix(name, "@"), "/")
	scoped := strings.HasPrefix(name, "@")
	if len(name) > 214 || len(parts) > 2 || scoped != (len(parts) == 2) {
		return false
	}
	return !slices.ContainsFunc(parts, func(part string) bool {
		return part == "" || part == "node_modules" || part[0] == '.' || name[0] == '-' ||
			strings.Trim(strings.ToLower(part), "abcdefghijklmnopqrstuvwxyz0123456789-._") != "" ||
			strings.ContainsFunc(part, func(r rune) bool { return r > unicode.MaxASCII })
	})
}

// isModule reports whether text is like "example.com/plugin@v1". No owner on
// GitHub has a dot, so it is not "owner/repo".
func isModule(text string) bool {
	path, _, _ := strings.Cut(text, "@")
	site, _, nested := strings.Cut(path, "/")
	return nested && module.CheckPath(site) == nil && module.CheckImportPath(path) == nil && !IsTarball(path)
}

func isPath(text string) bool {
	return strings.HasPrefix(text, ".") || strings.HasPrefix(text, "/") || strings.HasPrefix(text, "~/") ||
		filepath.IsAbs(text) || IsTarball(text) && !strings.ContainsAny(text, ":@")
}

// IsTarball reports whether a path is named like a tar archive.
func IsTarball(path string) bool {
	path = strings.ToLower(path)
	return strings.HasSuffix(path, ".tgz") || strings.HasSuffix(path, ".tar.gz") || strings.HasSuffix(path, ".tar")
}

// IsSource reports whether a path is named like a JS or TypeScript file.
func IsSource(path string) bool {
	return slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"}, filepath.Ext(path))
}

// Redact returns text without the credentials and the queries of the URLs in it.
func Redact(text string) string {
	parts := strings.Split(text, "://")
	for i := 1; i < len(parts); i++ {
		end := strings.IndexAny(parts[i]+" ", " \n")
		address, rest := parts[i][:end], parts[i][end:]
		site, _, _ := strings.Cut(address, "/")
		if at := strings.LastIndex(site, "@"); at >= 0 && site[:at] != "git" {
			address = "***" + address[at:]
		}
		if public, _, signed := strings.Cut(address, "?"); signed {
			address = public + "?***"
		}
		parts[i] = address + rest
	}
	return strings.Join(parts, "://")
}
