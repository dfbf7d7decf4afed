package engine

import (
	"runtime/metrics"
	"strings"

	"github.com/dlclark/regexp2/v2"
	"github.com/dop251/goja"
)

const (
	// maxTurnGrowth is how much the heap may grow during one turn. goja keeps no
	// account of its own, so this is the only memory that can be put down to a plugin.
	maxTurnGrowth = 1 << 30

	maxStringLength = 1<<29 - 24 // as in Node
	maxBufferLength = 1 << 31
	maxDenseLength  = 1 << 26
)

// A backtracking match ignores interrupts. Its library has a time limit, but only
// one for the whole process, which an expression takes when it is compiled: for a
// literal, that may be before any engine exists.
func init() { regexp2.DefaultMatchTimeout = DefaultLimit }

// installLimits puts checks before the built-ins with which one call could
// exhaust the Go stack or the memory, either of which ends the process.
func (e *Engine) installLimits() {
	firstArgument := func(call goja.FunctionCall) float64 { return call.Argument(0).ToFloat() }
	e.limitSize("String.prototype.repeat", maxStringLength, func(call goja.FunctionCall) float64 {
		return e.lengthOf(call.This) * call.Argument(0).ToFloat()
	})
	for _, name := range []string{"String.prototype.padStart", "String.prototype.padEnd"} {
		e.limitSize(name, maxStringLength, firstArgument)
	}
	for _, name := range []string{"ArrayBuffer.prototype.transfer", "ArrayBuffer.prototype.transferToFixedLength"} {
		e.limitSize(name, maxBufferLength, firstArgument)
	}
	for _, name := range []string{"Array.prototype.fill", "Array.prototype.join"} {
		e.limitSize(name, maxDenseLength, func(call goja.FunctionCall) float64 { return e.lengthOf(call.This) })
	}
	e.limitSize("Array.from", maxDenseLength, func(call goja.FunctionCall) float64 { return e.lengthOf(call.Argument(0)) })
	for _, class := range []struct {
		name  string
		width float64
	}{
		{"ArrayBuffer", 1}, {"Int8Array", 1}, {"Uint8Array", 1}, {"Uint8ClampedArray", 1}, {"Int16Array", 2}, {"Uint16Array", 2},
		{"Int32Array", 4}, {"Uint32Array", 4}, {"Float16Array", 2}, {"Float32Array", 4}, {"Float64Array", 8},
		{"BigInt64Array", 8}, {"BigUint64Array", 8},
	} {
		e.limitBuffer(class.name, class.width)
	}

	for _, name := range []string{"Array.prototype.join", "Array.prototype.toLocaleString", "Error.prototype.toString"} {
		e.limitRecursion(name)
	}
	wrapMethod(e.builtin("Array.prototype.flat"), func(flat method) method {
		return func(call goja.FunctionCall) goja.Value {
			e.checkNesting(call.This, call.Argument(0).ToFloat(), 0)
			return flat(call)
		}
	})
}

// builtin returns the value at a path such as "Array.from".
func (e *Engine) builtin(path string) goja.Value {
	var value goja.Value = e.VM.GlobalObject()
	for name := range strings.SplitSeq(path, ".") {
		value = value.ToObject(e.VM).Get(name)
	}
	return value
}

func (e *Engine) limitSize(path string, limit float64, size func(goja.FunctionCall) float64) {
	wrapMethod(e.builtin(path), func(original method) method {
		return func(call goja.FunctionCall) goja.Value {
			if size(call) > limit {
				e.outOfRange("Invalid length for " + path)
			}
			return original(call)
		}
	})
}

func (e *Engine) limitBuffer(class string, width float64) {
	wrapConstructor(e.builtin(class), func(original constructor) constructor {
		return func(args []goja.Value, newTarget *goja.Object) *goja.Object {
			if len(args) > 0 && e.itemsFor(args[0])*width > maxBufferLength {
				e.outOfRange("Invalid length for " + class)
			}
			return original(args, newTarget)
		}
	})
}

// itemsFor returns how many items a buffer gets that is made from source: a list, or
// a length, which may be text, such as a header's.
func (e *Engine) itemsFor(source goja.Value) float64 {
	if _, ok := source.(*goja.Object); ok {
		return e.lengthOf(source)
	}
	return source.ToFloat()
}

// limitRecursion is for a built-in that can come back to itself with no JS call in
// between, which goja would have counted.
func (e *Engine) limitRecursion(path string) {
	depth := 0
	wrapMethod(e.builtin(path), func(original method) method {
		return func(call goja.FunctionCall) goja.Value {
			e.checkDepth(depth)
			depth++
			defer func() { depth-- }()
			return original(call)
		}
	})
}

// checkNesting follows arrays within arrays for as many levels as are left.
func (e *Engine) checkNesting(value goja.Value, left float64, depth int) {
	if list, ok := value.(*goja.Object); ok && left > 1 && (depth == 0 || e.isArray(list)) {
		e.checkDepth(depth)
		for i := range int64(e.lengthOf(list)) {
			e.checkNesting(list.GetIdx(i), left-1, depth+1)
		}
	}
}

func (e *Engine) checkDepth(depth int) {
	if depth > maxCallDepth {
		e.outOfRange("Maximum call stack size exceeded")
	}
}

func (e *Engine) lengthOf(value goja.Value) float64 {
	switch value := value.(type) {
	case goja.String:
		return float64(value.Length())
	case *goja.Object:
		if length := value.Get("length"); length != nil {
			return length.ToFloat()
		}
	}
	return 0
}

func (e *Engine) outOfRange(message string) { panic(e.Construct(e.rangeError, e.VM.ToValue(message))) }

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
