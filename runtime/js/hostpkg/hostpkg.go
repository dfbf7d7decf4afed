// Package hostpkg lets a Go plugin declare a JS package that the host supplies,
// without linking the JS engine.
package hostpkg

import "strings"

// Package is something that JS plugins import and that always resolves to the
// host's one copy, whatever they have installed. It is evaluated on first use.
type Package struct {
	// Names are the specifiers under which it is imported.
	Names []string

	// Source is a CommonJS module. It may require Node's modules and other host
	// packages. It is not transpiled, so it cannot use async generators.
	Source string

	// Native, if set, crosses the bridge and becomes the variable "native".
	// It is usually a struct of functions.
	Native any
}

// Service is provided as a service's value to stand for one that is written in JS.
// On first use, the function Export of Package is called with the provider's ctx,
// so providing it does not start the engine.
type Service struct {
	Package, Export string
}

// SideDir is the folder of a profile that has a folder for each plugin whose
// files cannot be in node_modules. The dependencies of a linked plugin are there.
const SideDir = ".dsh-plugins"

// Dressed is a Go service with a JS half, for the members that only JS can have.
// On first use from JS, the function that JSHalf names is called with the bridged
// service, and adds to it.
type Dressed interface{ JSHalf() Service }

// Split splits "@scope/name/sub" into "@scope/name" and "./sub".
func Split(specifier string) (name, subpath string) {
	parts := strings.Split(specifier, "/")
	n := 1
	if strings.HasPrefix(specifier, "@") && len(parts) > 1 {
		n = 2
	}
	return strings.Join(parts[:n], "/"), strings.Join(append([]string{"."}, parts[n:]...), "/")
}
