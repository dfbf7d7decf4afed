// Package timers is Node's timers, and the state that follows asynchronous work
// (async_hooks).
package timers

import (
	_ "embed" // for the JS
	"time"

	"github.com/dop251/goja"

	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/js/node/internal/interop"
)

var (
	//go:embed timers.js
	timersJS string
	//go:embed promises.js
	promisesJS string
	//go:embed async_hooks.js
	asyncHooksJS string
)

// Area declares the package's modules and globals.
func Area() interop.Area {
	return interop.Area{
		Modules: map[string]engine.Module{
			"node:timers":          {Source: timersJS},
			"node:timers/promises": {Source: promisesJS},
			"internal/alarm":       {Native: native},
			"node:async_hooks":     {Source: asyncHooksJS, Native: locals},
		},
		Globals: map[string][]string{
			"node:timers": {"setTimeout", "clearTimeout", "setInterval", "clearInterval", "setImmediate", "clearImmediate", "queueMicrotask"},
		},
	}
}

// native is alarm(fn, uncancellable), which returns set(ms). That schedules fn, in
// place of any earlier setting: as an immediate if ms is zero, and not at all if it
// is negative.
func native(e *engine.Engine) goja.Value {
	loop := newLoop()
	return e.Func(func(call goja.FunctionCall) goja.Value {
		fn, task, label := call.Argument(0), e.Task(), "a timer"
		if call.Argument(1).ToBoolean() {
			label = "" // so it is not the plugin's fault if it is left behind
		}
		run := func() { e.Invoke(fn, goja.Undefined()) }
		cancel := func() {}
		return e.Func(func(call goja.FunctionCall) goja.Value {
			cancel()
			if ms := call.Argument(0).ToInteger(); ms >= 0 {
				cancel = loop.schedule(task, label, time.Duration(ms)*time.Millisecond, run)
			}
			return goja.Undefined()
		})
	})
}

// locals reads and replaces [engine.Task.Locals].
func locals(e *engine.Engine) goja.Value {
	with := func(locals goja.Value) *engine.Task {
		task := e.Task()
		task.Locals = locals
		return task
	}
	return interop.Object(e, map[string]any{
		"current": func() goja.Value { return e.Task().Locals },
		"enter":   func(locals goja.Value) { e.Enter(with(locals)) },
		"within": func(locals, fn goja.Value) (result goja.Value) {
			e.Within(with(locals), func() { result = e.Invoke(fn, goja.Undefined()) })
			return result
		},
	})
}
