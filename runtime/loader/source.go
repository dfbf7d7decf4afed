package loader

import (
	"context"
	"time"

	"dsh.local/runtime/cordis"
)

// Source is one way of turning the name in a row into a plugin. Its methods are
// called from several goroutines at once.
type Source interface {
	// Owns reports whether the request is for this source.
	Owns(request Request) bool

	// Prepare gets the code ready without running any of it. On an error the
	// code, if not nil, still lists the files whose change might mend it.
	Prepare(ctx context.Context, request Request) (*Code, error)
}

// Request says what a row wants loaded.
type Request struct {
	ID    string        // the row's, to put logs and failures down to
	Name  string        // a package, a subpath, a path or a URL
	Dir   string        // where Name is resolved from
	Limit time.Duration // on JS that does not yield; zero means the default
}

// Code is one version of a plugin, ready to run.
type Code struct {
	Files  []string // absolute paths, whose change may change the code
	Digest string   // equal for equal code

	// Load runs the code as it was prepared, and may be called many times: once
	// for each config, and to go back after a bad edit. ctx bounds only the call.
	// release, which may be nil, is called once the plugin is no longer mounted.
	Load func(ctx context.Context) (plugin *cordis.Plugin, release func(), err error)
}

// Evaluator computes a !!js expression with c as its ctx. The value is JSON data.
type Evaluator func(c *cordis.Context, expression string) (any, error)

// Catalog is the [Source] of the plugins that are compiled in, by row name.
type Catalog map[string]Builtin

// Builtin is an entry of a [Catalog].
type Builtin struct {
	// Plugin is nil for a row of upstream's that is accepted but has no job here.
	Plugin *cordis.Plugin

	// Note says why it has none.
	Note string

	// Yields gives the name up to a package of that name, while one is installed.
	Yields bool
	// First has a boot set the plugin up before any other, so that it can watch them all.
	First bool
}

// Owns reports whether the catalog has the name, and has not yielded it: only a
// request for an installed package says where to resolve it from.
func (c Catalog) Owns(request Request) bool {
	entry, ok := c[request.Name]
	return ok && (!entry.Yields || request.Dir == "")
}

// Prepare returns code that has no files and never changes.
func (c Catalog) Prepare(_ context.Context, request Request) (*Code, error) {
	plugin := c[request.Name].Plugin
	return &Code{Load: func(context.Context) (*cordis.Plugin, func(), error) { return plugin, nil, nil }}, nil
}
