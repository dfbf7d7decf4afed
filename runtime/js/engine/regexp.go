package engine

import (
	_ "embed" // for regexp.js
	"reflect"

	"github.com/dop251/goja"
)

//go:embed regexp.js
var regexpSource string

func (e *Engine) installRegexp() {
	install, err := e.VM.RunScript(HostScheme+"regexp", regexpSource)
	if err != nil {
		panic(err) // the script is a constant
	}
	e.Invoke(install, nil)

	for _, path := range []string{"RegExp.prototype.exec", "RegExp.prototype.test"} {
		wrapMethod(e.builtin(path), func(original method) method {
			return func(call goja.FunctionCall) goja.Value {
				if text, ok := call.Argument(0).(goja.String); ok && text.Length() >= longSubject {
					call.Arguments = []goja.Value{e.subject.standIn(e.VM, text)}
				}
				return original(call)
			}
		})
	}
}

// longSubject is the length from which comparing a string costs more than a match.
const longSubject = 4096

// subject is the last long string that was matched against in this turn.
//
// goja asks at each match whether the string is the one it had last time. For one
// that JS has built, with anything but ASCII in it, that means comparing every
// character, so a loop over the matches takes quadratic time. A string that came
// from Go is compared by its address.
type subject struct {
	original goja.String // held so that its address is not used again
	same     goja.Value
	hits     int
}

// standIn returns text, or from its third use in a row an equal string from Go.
func (s *subject) standIn(vm *goja.Runtime, text goja.String) goja.Value {
	if !sameAddress(text, s.original) {
		*s = subject{original: text, same: text}
	}
	if s.hits++; s.hits == 3 {
		if copied := vm.ToValue(text.String()); copied.StrictEquals(text) { // Go has no lone surrogates
			s.same = copied
		}
	}
	return s.same
}

func sameAddress(a, b goja.String) bool {
	x, y := reflect.ValueOf(a), reflect.ValueOf(b)
	return b != nil && x.Type() == y.Type() && x.UnsafePointer() == y.UnsafePointer() && a.Length() == b.Length()
}
