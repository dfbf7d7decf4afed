package interop

import (
	"fmt"

	"github.com/dop251/goja"

	"dsh.local/runtime/js/engine"
)

// Error returns an instance of a global class, such as "TypeError", with one of
// Node's codes. Panic with it to throw it.
func Error(e *engine.Engine, class, code, format string, args ...any) *goja.Object {
	err := e.Construct(e.VM.Get(class), e.VM.ToValue(fmt.Sprintf(format, args...)))
	engine.Set(err, "code", e.VM.ToValue(code))
	return err
}

// InvalidType returns ERR_INVALID_ARG_TYPE. expected completes "must be", as in
// "of type string".
func InvalidType(e *engine.Engine, name, expected string, actual goja.Value) goja.Value {
	if actual == nil {
		actual = goja.Undefined()
	}
	invalidType := e.Require("internal/errors").ToObject(e.VM).Get("invalidType")
	return e.Invoke(invalidType, goja.Undefined(), e.VM.ToValue(name), e.VM.ToValue(expected), actual)
}

// String returns the argument called name, which must be a string.
func String(e *engine.Engine, name string, v goja.Value) string {
	if !goja.IsString(v) {
		panic(InvalidType(e, name, "of type string", v))
	}
	return v.String()
}
