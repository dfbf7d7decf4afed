package op

import (
	"bytes"
	"math/big"
	"reflect"
	"strings"

	"github.com/dop251/goja"

	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/js/node/internal/interop"
)

// Text is UTF-8 that reaches JS as a string.
type Text []byte

// ToJS converts v as the result of a function is converted. In a turn.
func ToJS(e *engine.Engine, v any) goja.Value { return encode(e, reflect.ValueOf(v)) }

func encode(e *engine.Engine, v reflect.Value) goja.Value {
	if !v.IsValid() || (v.Kind() == reflect.Pointer && v.IsNil()) {
		return goja.Null()
	}
	switch value := v.Interface().(type) {
	case nil:
		return goja.Null()
	case goja.Value:
		return value
	case []byte:
		return interop.Buffer(e, value)
	case Text:
		return interop.UTF8.Text(e, value)
	case []int64:
		return interop.Array(e, value)
	case string, *Handle, *big.Int:
		return e.VM.ToValue(value)
	}

	switch v.Kind() {
	case reflect.Interface:
		return encode(e, v.Elem())
	case reflect.Pointer:
		return e.VM.ToValue(&Handle{value: v.Interface()})
	case reflect.Slice, reflect.Array:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = encode(e, v.Index(i))
		}
		return e.VM.NewArray(items...)
	case reflect.Map:
		object := e.VM.NewObject()
		for key, value := range v.Seq2() {
			engine.Set(object, key.String(), encode(e, value))
		}
		return object
	case reflect.Struct:
		object := e.VM.NewObject()
		for field, value := range v.Fields() {
			engine.Set(object, jsName(field), encode(e, value))
		}
		return object
	default:
		return e.VM.ToValue(v.Interface())
	}
}

// jsName turns ExitCode into exitCode, and URL into url.
func jsName(field reflect.StructField) string {
	if field.Name == strings.ToUpper(field.Name) {
		return strings.ToLower(field.Name)
	}
	return strings.ToLower(field.Name[:1]) + field.Name[1:]
}

type decoder struct {
	e      *engine.Engine
	detach bool
}

// decode leaves target zero for null or undefined, unless it takes any value. It
// coerces as JS does, because the JS halves have checked what users pass.
func (d decoder) decode(v goja.Value, target reflect.Value) {
	switch t := target.Type(); {
	case v != nil && t == reflect.TypeFor[goja.Value]():
		target.Set(reflect.ValueOf(v))
		return
	case engine.IsNullish(v):
		return
	case t == reflect.TypeFor[[]byte]():
		data := interop.Bytes(d.e, "data", v, nil)
		if d.detach && !goja.IsString(v) {
			data = bytes.Clone(data)
		}
		target.SetBytes(data)
		return
	}

	switch target.Kind() {
	case reflect.String:
		target.SetString(v.String())
	case reflect.Bool:
		target.SetBool(v.ToBoolean())
	case reflect.Int, reflect.Int64:
		target.SetInt(v.ToInteger())
	case reflect.Uint32:
		target.SetUint(uint64(uint32(v.ToInteger())))
	case reflect.Float64:
		target.SetFloat(v.ToFloat())
	case reflect.Slice:
		array := v.ToObject(d.e.VM)
		length := int(array.Get("length").ToInteger())
		target.Set(reflect.MakeSlice(target.Type(), length, length))
		for i := range length {
			d.decode(array.GetIdx(int64(i)), target.Index(i))
		}
	case reflect.Struct:
		object := v.ToObject(d.e.VM)
		for field, value := range target.Fields() {
			d.decode(object.Get(jsName(field)), value)
		}
	default:
		d.decodeHandle(v, target)
	}
}

// decodeHandle gives target the handle itself or what is behind it, whichever fits.
func (d decoder) decodeHandle(v goja.Value, target reflect.Value) {
	if h, ok := v.Export().(*Handle); ok {
		for _, candidate := range []reflect.Value{reflect.ValueOf(h.value), reflect.ValueOf(h)} {
			if candidate.Type().AssignableTo(target.Type()) {
				target.Set(candidate)
				return
			}
		}
	}
	panic(d.e.VM.NewTypeError("Illegal invocation"))
}
