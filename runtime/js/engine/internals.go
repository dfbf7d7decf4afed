package engine

import (
	"reflect"

	"github.com/dop251/goja"
)

// This file is all that reaches past goja's API. Every test of this package fails
// if goja renames one of these fields.

// private returns the address of a field of the struct that owner points to.
func private[T any](owner any, name string) *T {
	field := reflect.ValueOf(owner).Elem().FieldByName(name)
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Interface().(*T)
}

// jobQueue returns the queue of promise jobs. goja discards the whole queue when
// one job is interrupted, which would lose other plugins' work, so the engine
// drains it itself.
func jobQueue(vm *goja.Runtime) *[]func() { return private[[]func()](vm, "jobQueue") }

// The Go functions behind a built-in.
type (
	method      = func(goja.FunctionCall) goja.Value
	constructor = func(args []goja.Value, newTarget *goja.Object) *goja.Object
)

// wrapMethod changes a built-in function in place. It keeps its identity, and
// goja keeps the fast paths that it gives up when one is replaced.
func wrapMethod(fn goja.Value, wrap func(original method) method) {
	f := private[method](implementation(fn), "f")
	*f = wrap(*f)
}

// wrapConstructor is wrapMethod for what new calls.
func wrapConstructor(class goja.Value, wrap func(original constructor) constructor) {
	construct := private[constructor](implementation(class), "construct")
	*construct = wrap(*construct)
}

func implementation(object goja.Value) any {
	self := reflect.ValueOf(object).Elem().FieldByName("self").Elem()
	return reflect.NewAt(self.Type().Elem(), self.UnsafePointer()).Interface()
}
