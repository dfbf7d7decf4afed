package engine

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"github.com/dop251/goja"

	"dsh.local/runtime/cordis"
)

// Error is a value that JS threw. Thrown back into JS, it is that value again.
type Error struct {
	Name     string
	Message  string
	Code     string
	Position string // file:line:column in the plugin's own source

	e     *Engine
	value goja.Value
}

func (err *Error) Error() string {
	text := err.Message
	if err.Name != "" && err.Name != "Error" {
		text = err.Name + ": " + text
	}
	if err.Position != "" {
		text += " (" + err.Position + ")"
	}
	return text
}

// ErrorMessage serves [cordis.Message].
func (err *Error) ErrorMessage() string { return err.Message }

// ErrorCode implements [cordis.Coded].
func (err *Error) ErrorCode() string { return err.Code }

// ErrorName returns the name of the error's class.
func (err *Error) ErrorName() string { return err.Name }

// GoError converts a thrown value. An error that came from Go is returned as it
// was. In a turn.
func (e *Engine) GoError(thrown goja.Value) error { return e.goError(thrown, e.stackOf(thrown)) }

func (e *Engine) goError(thrown goja.Value, stack []goja.StackFrame) error {
	position := e.position(stack)
	if original, ok := e.Attached(thrown).(error); ok {
		return original
	}
	err := &Error{Message: "a value that cannot be shown was thrown", Position: position, e: e, value: thrown}
	_ = e.VM.Try(func() { // a getter or toString may throw again
		object, ok := thrown.(*goja.Object)
		if !ok || IsNullish(object.Get("message")) {
			err.Message = thrown.String()
			return
		}
		err.Name, err.Message, err.Code = text(object.Get("name")), text(object.Get("message")), text(object.Get("code"))
	})
	return err
}

func text(v goja.Value) string {
	if IsNullish(v) {
		return ""
	}
	return v.String()
}

// stackOf returns where an error was made; goja gives that only with a throw.
func (e *Engine) stackOf(thrown goja.Value) []goja.StackFrame {
	return e.VM.Try(func() { panic(thrown) }).Stack()
}

// position returns the topmost place in stack that is not the host's own code.
func (e *Engine) position(stack []goja.StackFrame) string {
	for i := range stack {
		if at := stack[i].Position(); at.Line > 0 && at.Filename != "" && !strings.HasPrefix(at.Filename, HostScheme) {
			if file, err := url.PathUnescape(at.Filename); err == nil {
				at.Filename = file // goja reads a source map's paths as URLs
			}
			return fmt.Sprintf("%s:%d:%d", at.Filename, at.Line, at.Column)
		}
	}
	return ""
}

// JSError converts err for JS, keeping its [cordis.Code] and the JSON data that
// its method ErrorProperties gives, if it has one. In a turn.
func (e *Engine) JSError(err error) goja.Value {
	if thrown, ok := err.(*Error); ok && thrown.e == e { //nolint:errorlint // a wrapped one has more to say
		return thrown.value
	}
	object := e.Construct(e.newError, e.VM.ToValue(cordis.Message(err)))
	if code := cordis.Code(err); code != "" {
		Set(object, "code", e.VM.ToValue(code))
	}
	if detailed, ok := err.(interface{ ErrorProperties() map[string]any }); ok { // not As: a wrapper is another error
		for name, value := range detailed.ErrorProperties() {
			encoded, _ := json.Marshal(value) // if it fails, so does parsing
			Set(object, name, e.ParseJSON(encoded))
		}
	}
	e.Attach(object, err)
	return object
}

// Throw throws err in JS, unless it is nil. In a turn.
func (e *Engine) Throw(err error) {
	if err != nil {
		panic(e.JSError(err))
	}
}

// Set gives object an ordinary own property, whatever its prototype has under
// that name. It throws if object is frozen. In a turn.
func Set(object *goja.Object, name string, value goja.Value) {
	if err := object.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE); err != nil {
		panic(err)
	}
}
