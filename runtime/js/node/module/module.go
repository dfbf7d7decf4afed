// Package module is how plugins load and run further code (module and vm), and
// the small modules that libraries load in passing.
package module

import (
	_ "embed" // for the JS

	"github.com/dop251/goja"

	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/js/node/internal/interop"
)

var (
	//go:embed module.js
	moduleJS string
	//go:embed vm.js
	vmJS string
	//go:embed constants.js
	constantsJS string
	//go:embed diagnostics_channel.js
	channelJS string
)

// Area declares the package's modules. builtins names those of every area.
func Area(options interop.Options, builtins func() []string) interop.Area {
	native := func(e *engine.Engine) goja.Value {
		return interop.Object(e, map[string]any{
			"builtins": interop.Array(e, builtins()),
			"require":  options.Require,
			"resolve": func(dir, specifier string) string {
				file, err := options.Resolve(dir, specifier)
				if err != nil {
					panic(interop.Error(e, "Error", "MODULE_NOT_FOUND", "Cannot find module '%s'", specifier))
				}
				return file
			},
		})
	}
	return interop.Area{Modules: map[string]engine.Module{
		"node:module":              {Source: moduleJS, Native: native},
		"node:vm":                  {Source: vmJS, Native: compiler},
		"node:constants":           {Source: constantsJS},
		"node:diagnostics_channel": {Source: channelJS},

		"node:cluster":   absent("cluster", "fork setupPrimary", "{ isPrimary: true, isMaster: true, isWorker: false }"),
		"node:dgram":     absent("dgram", "createSocket Socket", "{}"),
		"node:http2":     absent("http2", "connect createServer createSecureServer Http2ServerRequest Http2ServerResponse", "{ constants: {} }"),
		"node:inspector": absent("inspector", "open close Session waitForDebugger", "{ url: () => undefined }"),
		"node:v8":        absent("v8", "serialize deserialize getHeapStatistics setFlagsFromString writeHeapSnapshot", "{}"),
	}}
}

// compiler is compile(name, code), which returns run().
func compiler(e *engine.Engine) goja.Value {
	return e.VM.ToValue(func(name, code string) func() goja.Value {
		program, err := goja.Compile(name, code, false)
		if err != nil {
			panic(e.Construct(e.VM.Get("SyntaxError"), e.VM.ToValue(err.Error())))
		}
		return func() goja.Value {
			result, err := e.VM.RunProgram(program)
			if err != nil {
				panic(err)
			}
			return result
		}
	})
}
