package session

import (
	_ "embed"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/js/hostpkg"
)

// A projection is to a JS plugin what a [Fold] is to Go. Projections and their
// states are JS, and so are their services, which start on first use.

const projectionPackage = "@deepseek-ai/dsh-session-projection"

var (
	projectionsKey     = cordis.NewKey[hostpkg.Service]("sessionProjections")
	projectionCacheKey = cordis.NewKey[hostpkg.Service]("sessionProjectionCache")
)

// Projections provides the JS service "sessionProjections".
var Projections = cordis.Define("session-projection", func(c *cordis.Context, _ cordis.NoConfig) error {
	return projectionsKey.Provide(c, hostpkg.Service{Package: projectionPackage, Export: "createService"})
})

// ProjectionCache provides the JS service "sessionProjectionCache", for stored sessions.
var ProjectionCache = cordis.Define("session-projection-cache", func(c *cordis.Context, _ cordis.NoConfig) error {
	return projectionCacheKey.Provide(c, hostpkg.Service{Package: projectionPackage, Export: "createCache"})
}, cordis.Inject(projectionsKey, Key, PersistenceKey))

//go:embed projection.js
var projectionSource string

// ProjectionPackage holds those two services.
var ProjectionPackage = hostpkg.Package{Names: []string{projectionPackage}, Source: projectionSource}
