package engine

import "github.com/dop251/goja"

// isArray is Array.isArray, which sees through a proxy.
func (e *Engine) isArray(v goja.Value) bool {
	return e.arrayTest(goja.FunctionCall{Arguments: []goja.Value{v}}).ToBoolean()
}

// installQueues has shift and unshift go through splice. goja's own miscount an
// array's items, after which every method takes its slow path for that array, and
// a queue of thousands takes seconds to empty.
func (e *Engine) installQueues() {
	prototype := e.builtin("Array.prototype")
	splice := e.builtin("Array.prototype.splice").Export().(method)
	plain := func(v goja.Value) bool { // for a subclass, splice would call its constructor
		object, ok := v.(*goja.Object)
		return ok && object.ClassName() == "Array" && object.Prototype() == prototype
	}
	zero, one := e.VM.ToValue(0), e.VM.ToValue(1)

	wrapMethod(e.builtin("Array.prototype.shift"), func(shift method) method {
		return func(call goja.FunctionCall) goja.Value {
			if !plain(call.This) {
				return shift(call)
			}
			removed := splice(goja.FunctionCall{This: call.This, Arguments: []goja.Value{zero, one}})
			if first := removed.(*goja.Object).GetIdx(0); first != nil {
				return first
			}
			return goja.Undefined()
		}
	})
	wrapMethod(e.builtin("Array.prototype.unshift"), func(unshift method) method {
		return func(call goja.FunctionCall) goja.Value {
			if !plain(call.This) {
				return unshift(call)
			}
			splice(goja.FunctionCall{This: call.This, Arguments: append([]goja.Value{zero, zero}, call.Arguments...)})
			return call.This.(*goja.Object).Get("length")
		}
	})
}
