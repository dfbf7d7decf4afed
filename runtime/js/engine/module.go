package engine

import (
	"github.com/dop251/goja"

	"dsh.local/runtime/cordis"
)

// HostScheme starts the script name of each module, which keeps the host's own
// frames out of the positions that plugin authors are shown.
const HostScheme = "dsh:"

// Module is code that the host supplies. It is evaluated on first use, once.
type Module struct {
	// Source is a CommonJS module with one more variable, "native". If it is
	// empty, native is the module.
	Source string

	// Native builds the module's Go half. It runs in a turn.
	Native func(*Engine) goja.Value
}

type module struct {
	Module
	record *goja.Object // CommonJS's "module"; nil until first required
}

// Define registers m under each of names. In a turn, or before the first.
func (e *Engine) Define(m Module, names ...string) {
	shared := &module{Module: m}
	for _, name := range names {
		e.modules[name] = shared
	}
}

// Defined reports whether name is a host module. In a turn.
func (e *Engine) Defined(name string) bool { return e.modules[name] != nil }

// Require returns the exports of a host module. In a turn.
func (e *Engine) Require(name string) goja.Value {
	m := e.modules[name]
	if m == nil {
		e.Throw(cordis.Errorf("MODULE_NOT_FOUND", "Cannot find module '%s'", name))
	}
	if m.record == nil {
		e.evaluate(name, m)
	}
	return m.record.Get("exports")
}

func (e *Engine) evaluate(name string, m *module) {
	record, exports := e.VM.NewObject(), e.VM.NewObject()
	Set(record, "exports", exports)
	m.record = record // set first, so that modules may require each other
	finished := false
	defer func() {
		if !finished {
			m.record = nil
		}
	}()

	native := goja.Undefined()
	if m.Native != nil {
		native = m.Native(e)
	}
	if m.Source == "" {
		Set(record, "exports", native)
	} else {
		body, err := e.VM.RunScript(HostScheme+name, `(function (module, exports, require, native) { "use strict"; `+m.Source+"\n})")
		if err != nil {
			panic(err)
		}
		require := e.Func(func(call goja.FunctionCall) goja.Value { return e.Require(call.Argument(0).String()) })
		e.Invoke(body, exports, record, exports, require, native)
	}
	finished = true
}

// DefineGlobal makes name a global that loads on first use. Its value is the
// export of that name from module, and it can be assigned like any other. In a
// turn, or before the first.
func (e *Engine) DefineGlobal(name, module string) {
	global := e.VM.GlobalObject()
	settle := func(value goja.Value) goja.Value {
		if err := global.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE); err != nil {
			panic(err)
		}
		return value
	}
	get := e.Func(func(goja.FunctionCall) goja.Value { return settle(e.Require(module).ToObject(e.VM).Get(name)) })
	set := e.Func(func(call goja.FunctionCall) goja.Value { return settle(call.Argument(0)) })
	if err := global.DefineAccessorProperty(name, get, set, goja.FLAG_TRUE, goja.FLAG_FALSE); err != nil {
		panic(err)
	}
}
