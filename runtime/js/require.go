package js

import (
	"path/filepath"
	"strings"

	"github.com/dop251/goja"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/js/engine"
)

// hostFolder is where the host's packages seem to be, for code that resolves one to
// a path and then imports the path. It is not on disk.
const hostFolder = "/.dsh-host/"

// resolve returns the file that specifier names, or the name of a module of Node's.
func (r *runtime) resolve(dir, specifier string) (string, error) {
	if name, supplied := r.bundler().Host[specifier]; strings.HasPrefix(name, "node:") {
		return name, nil
	} else if supplied {
		return filepath.Join(filepath.VolumeName(dir), hostFolder, specifier), nil
	}
	file, _ := r.bundler().Build(dir, specifier) // a file that does not bundle still resolves
	if file.Entry == "" {
		return "", cordis.Errorf("MODULE_NOT_FOUND", "Cannot find module '%s' from %s", specifier, dir)
	}
	return file.Entry, nil
}

// require loads what the bundler could not see: a computed import(), or a call
// of createRequire's function. Each realm evaluates such a file once. In a turn.
func (r *runtime) require(dir, specifier string) goja.Value {
	e := r.e
	if _, name, ok := strings.Cut(filepath.ToSlash(specifier), hostFolder); ok {
		specifier = name
	}
	if name, supplied := r.bundler().Host[specifier]; supplied {
		return e.Require(name)
	}
	required, asked := e.Realm().Required, dir+"\x00"+specifier
	if exports := required[asked]; exports != nil {
		return exports
	}

	b, err := r.bundler().Build(dir, specifier)
	if err != nil && b.Entry == "" {
		err = cordis.Errorf("MODULE_NOT_FOUND", "Cannot find module '%s' from %s", specifier, dir)
	}
	e.Throw(err)
	if b.Entry == "" || required[b.Entry] == nil {
		s, err := r.compile("", b)
		e.Throw(err)
		required[b.Entry] = r.evaluate(s)
	}
	required[asked] = required[b.Entry]
	return required[asked]
}

// evaluate returns a CommonJS file's exports, or an ES module's namespace. The
// bundler turns import() into a require inside a promise, so a namespace also has
// a hidden "then", which gives it whole once any top-level await is over.
func (r *runtime) evaluate(s *script) goja.Value {
	e := r.e
	var namespace goja.Value
	finished := r.run(s, func(exports goja.Value) { namespace = exports })
	promise := finished.Export().(*goja.Promise)
	e.When(finished, func(goja.Value, error) {}) // a failure goes to the importer instead
	switch {
	case promise.State() == goja.PromiseStateRejected:
		panic(promise.Result())
	case s.commonJS && namespace != nil:
		return namespace.ToObject(e.VM).Get("default")
	}

	exports := e.VM.NewObject()
	if namespace != nil {
		for _, name := range namespace.ToObject(e.VM).Keys() {
			engine.Set(exports, name, namespace.ToObject(e.VM).Get(name))
		}
	}
	then := e.Func(func(call goja.FunctionCall) goja.Value {
		resolve, reject := call.Argument(0), call.Argument(1)
		e.When(finished, func(_ goja.Value, err error) {
			if err != nil {
				e.Invoke(reject, nil, e.JSError(err))
			} else {
				e.Invoke(resolve, nil, namespace)
			}
		})
		return goja.Undefined()
	})
	e.Throw(exports.DefineDataProperty("then", then, goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE))
	return exports
}
