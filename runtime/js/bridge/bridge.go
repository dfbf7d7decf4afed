// Package bridge converts between Go and JS by the rules of package shape:
// names, values, errors, functions, promises, streams and handles. It knows no
// particular service.
//
// What JS gets are ordinary objects that can be compared, frozen and patched.
// Unless a method says otherwise it must be called in a turn, and reports a
// value of the wrong shape by throwing a TypeError.
package bridge

import (
	"reflect"

	"github.com/dop251/goja"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/js/engine"
)

// maxDepth bounds nesting, which also ends the walk of a circular value.
const maxDepth = 500

// Bridge converts values for one engine.
type Bridge struct {
	// Caller returns the plugin on whose behalf a method with this receiver runs.
	Caller func(this goja.Value) *cordis.Context

	e        *engine.Engine
	vm       *goja.Runtime
	adapters map[reflect.Type]adapter
	signals  map[*goja.Object]*signal // of the arguments of calls in flight

	constants *constants

	freeze, stringify, bytes goja.Value
}

type adapter struct {
	toJS   func(reflect.Value) goja.Value
	fromJS func(goja.Value) reflect.Value
}

// New returns a bridge to e.
func New(e *engine.Engine) *Bridge {
	json := e.VM.Get("JSON").ToObject(e.VM)
	b := &Bridge{
		Caller:    func(goja.Value) *cordis.Context { return e.Realm().Plugin() },
		e:         e,
		vm:        e.VM,
		adapters:  map[reflect.Type]adapter{},
		signals:   map[*goja.Object]*signal{},
		constants: &constants{twins: map[uintptr]twin{}},

		freeze: e.VM.Get("Object").ToObject(e.VM).Get("freeze"), stringify: json.Get("stringify"), bytes: e.VM.Get("Uint8Array"),
	}
	Adapt(b, func(v goja.Value) goja.Value { return v }, func(v goja.Value) goja.Value { return v })
	Adapt(b, e.JSError, e.GoError)
	Adapt(b, func(o cordis.Opaque) goja.Value { return To(b, o.Value) }, func(v goja.Value) cordis.Opaque { return cordis.Opaque{Value: v} })
	Adapt(b, b.disposer, nil)
	Adapt(b, b.lifetimeToJS, b.lifetimeFromJS)
	return b
}

// Adapt gives T conversions of its own. Neither sees nil, and either may be nil
// if T does not cross that way.
func Adapt[T any](b *Bridge, toJS func(T) goja.Value, fromJS func(goja.Value) T) {
	var a adapter
	if toJS != nil {
		a.toJS = func(v reflect.Value) goja.Value { return toJS(v.Interface().(T)) }
	}
	if fromJS != nil {
		a.fromJS = func(v goja.Value) reflect.Value {
			t := fromJS(v)
			return reflect.ValueOf(&t).Elem()
		}
	}
	b.adapters[reflect.TypeFor[T]()] = a
}

// To converts v, seen as a T.
func To[T any](b *Bridge, v T) goja.Value { return b.ToJS(reflect.ValueOf(&v).Elem()) }

// From converts v to a T.
func From[T any](b *Bridge, v goja.Value) T {
	t, _ := reflect.TypeAssert[T](b.FromJS(v, reflect.TypeFor[T]()))
	return t
}

// disposer shows an effect as the function that undoes it.
func (b *Bridge) disposer(effect *cordis.Effect) goja.Value { return To(b, effect.Dispose) }

func must(err error) {
	if err != nil {
		panic(err)
	}
}
