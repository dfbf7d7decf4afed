// Package node supplies Node's built-in modules and the web globals. Each loads
// on first use.
//
// The work is divided into areas, a subpackage each. An area's JS gives an API
// its shape and its Go does the heavy work. The JS is run as written, so it
// cannot use what goja lacks, such as async generators.
package node

import (
	"slices"
	"strings"

	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/js/node/buffer"
	"dsh.local/runtime/js/node/childprocess"
	"dsh.local/runtime/js/node/crypto"
	"dsh.local/runtime/js/node/events"
	"dsh.local/runtime/js/node/fetch"
	"dsh.local/runtime/js/node/fs"
	"dsh.local/runtime/js/node/internal/interop"
	"dsh.local/runtime/js/node/internal/op"
	"dsh.local/runtime/js/node/intl"
	"dsh.local/runtime/js/node/language"
	"dsh.local/runtime/js/node/module"
	"dsh.local/runtime/js/node/network"
	"dsh.local/runtime/js/node/nodehttp"
	"dsh.local/runtime/js/node/path"
	"dsh.local/runtime/js/node/process"
	"dsh.local/runtime/js/node/sqlite"
	"dsh.local/runtime/js/node/stream"
	"dsh.local/runtime/js/node/timers"
	"dsh.local/runtime/js/node/url"
	"dsh.local/runtime/js/node/util"
	"dsh.local/runtime/js/node/wasm"
	"dsh.local/runtime/js/node/worker"
	"dsh.local/runtime/js/node/zlib"
)

// Options describe the process as JS sees it.
type Options = interop.Options

// areas lists all that there is. Building the list must stay cheap, since every
// start with a JS plugin pays for it.
func areas(options Options) []interop.Area {
	route := network.NewRoute(options.Env)
	return []interop.Area{
		interop.Shared(),
		intl.Area(),
		module.Area(options, Builtins),
		language.Area(),
		timers.Area(),
		process.Area(options),
		buffer.Area(),
		events.Area(),
		util.Area(),
		path.Area(options.Cwd),
		url.Area(),
		stream.Area(),
		op.Area(),
		fs.Area(options),
		childprocess.Area(),
		crypto.Area(),
		fetch.Area(route),
		network.Area(route),
		nodehttp.Area(route),
		zlib.Area(),
		sqlite.Area(),
		wasm.Area(),
		worker.Area(options),
	}
}

// Install defines the modules, each as "node:<name>", and the globals. In a turn,
// or before the first.
func Install(e *engine.Engine, options Options) {
	for _, area := range areas(options) {
		area.Install(e)
	}
}

// Builtins returns the names of the modules, without "node:", in order.
func Builtins() []string {
	var names []string
	for _, area := range areas(Options{}) {
		for name := range area.Modules {
			if bare, ok := strings.CutPrefix(name, "node:"); ok {
				names = append(names, bare)
			}
		}
	}
	slices.Sort(names)
	return names
}
