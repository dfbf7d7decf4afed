package js

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"

	"github.com/dop251/goja"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/js/bundle"
	"dsh.local/runtime/js/engine"
)

// script is a compiled bundle, which can be run any number of times.
type script struct {
	name     string // how the engine tells its frames from other plugins'
	entry    string
	commonJS bool
	helpers  *goja.Program
	program  *goja.Program
}

func (h *Host) compile(owner string, b *bundle.Bundle) (*script, error) {
	s := &script{name: "/" + url.PathEscape(owner) + "-" + b.Digest + ".js", entry: b.Entry, commonJS: b.CommonJS}
	helpers, _ := h.helpers.LoadOrStore(b.Helpers, sync.OnceValues(func() (*goja.Program, error) {
		return goja.Compile(engine.HostScheme+"helpers", b.Helpers, false)
	}))
	var err error
	if s.helpers, err = helpers.(func() (*goja.Program, error))(); err == nil {
		s.program, err = goja.Compile(s.name, b.Code, false)
	}
	if err != nil {
		return nil, fmt.Errorf("the engine cannot compile it: %w", err)
	}
	return s, nil
}

// run evaluates s and returns the promise of its end. done gets the entry's
// namespace, before run returns unless there is a top-level await. In a turn.
func (r *runtime) run(s *script, done func(namespace goja.Value)) goja.Value {
	e := r.e
	call := func(program *goja.Program, args ...goja.Value) goja.Value {
		fn, err := e.VM.RunProgram(program)
		if err != nil {
			panic(err)
		}
		return e.Invoke(fn, nil, args...)
	}
	unary := func(fn func(goja.Value) goja.Value) goja.Value {
		return e.Func(func(call goja.FunctionCall) goja.Value { return fn(call.Argument(0)) })
	}
	require := unary(func(specifier goja.Value) goja.Value { return r.require(filepath.Dir(s.entry), specifier.String()) })
	var helpers []goja.Value
	e.Throw(e.VM.ExportTo(call(s.helpers, require, unary(func(exports goja.Value) goja.Value { return r.shared.of(e, exports) })), &helpers))
	return call(s.program, append([]goja.Value{
		unary(func(name goja.Value) goja.Value { return r.hostModule(name.String()) }),
		require,
		unary(func(file goja.Value) goja.Value { return r.meta(file.String()) }),
		unary(func(namespace goja.Value) goja.Value {
			done(namespace)
			return goja.Undefined()
		}),
	}, helpers...)...)
}

func (r *runtime) hostModule(name string) goja.Value {
	if !r.e.Defined(name) && strings.HasSuffix(name, ".node") {
		r.e.Throw(cordis.Errorf("ERR_DLOPEN_FAILED", "%s is a native addon, which only Node can load", name))
	}
	exports := r.e.Require(name)
	r.shared.allow(exports)
	return exports
}

// meta returns a file's import.meta.
func (r *runtime) meta(file string) goja.Value {
	vm, dir := r.e.VM, filepath.Dir(file)
	meta := vm.NewObject()
	engine.Set(meta, "url", vm.ToValue(fileURL(file)))
	engine.Set(meta, "filename", vm.ToValue(file))
	engine.Set(meta, "dirname", vm.ToValue(dir))
	engine.Set(meta, "resolve", r.e.Func(func(call goja.FunctionCall) goja.Value {
		specifier := call.Argument(0).String()
		if strings.HasPrefix(specifier, ".") {
			return vm.ToValue(fileURL(filepath.Join(dir, specifier))) // as in Node, it need not exist
		}
		found, err := r.resolve(dir, specifier)
		r.e.Throw(err)
		if filepath.IsAbs(found) {
			found = fileURL(found)
		}
		return vm.ToValue(found)
	}))
	return meta
}

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
