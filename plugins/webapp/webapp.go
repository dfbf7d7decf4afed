// Package webapp is the browser interface: a page, and the HTTP API that it uses.
//
// The page's source is in ui, a module of its own so that Go's tools pass it by.
// Its bundle is committed in dist, so building needs Go alone.
package webapp

//go:generate go run ./generate

import (
	"embed"
	"io/fs"
	"net/http"

	"dsh.local/plugins/webapp/api"
	"dsh.local/plugins/webserver"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

//go:embed dist
var dist embed.FS

// policy lets the page load and reach only this server, and turn no string into
// markup or script.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Plugin serves the page and the API. It injects no other service than the server,
// so the page stays up to mend whichever of them has failed.
var Plugin = cordis.Define("web-ui", func(c *cordis.Context, _ cordis.NoConfig) error {
	page, err := fs.Sub(dist, "dist")
	if err != nil {
		return err
	}
	server := webserver.Key.Get(c)
	if _, err := server.Register(c, webserver.Route{Path: api.Prefix, Handler: strict(api.New(c))}); err != nil {
		return err
	}
	_, err = server.RegisterFallback(c, strict(http.FileServerFS(page)))
	return err
}, cordis.Inject(webserver.Key, home.Key))

func strict(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
