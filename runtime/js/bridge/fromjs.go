package bridge

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/shape"
)

// maxLength bounds a list, since a sparse array can claim any length.
const maxLength = 1 << 24

// FromJS converts v to a t. Null and undefined give the zero value.
func (b *Bridge) FromJS(v goja.Value, t reflect.Type) reflect.Value {
	out := reflect.New(t).Elem()
	(&decoder{Bridge: b}).decode(v, nil, out)
	return out
}

// decoder walks one value, and remembers where it is for its error messages.
type decoder struct {
	*Bridge
	path []string
}

func (d *decoder) mismatch(want string, got goja.Value) {
	at := ""
	if len(d.path) > 0 {
		at = strings.Join(d.path, ".") + ": "
	}
	panic(d.vm.NewTypeError("%sexpected %s, got %s", at, want, describe(got)))
}

func describe(v goja.Value) string {
	switch object, ok := v.(*goja.Object); {
	case isFunc(v):
		return "a function"
	case ok && object.ClassName() == "Array":
		return "an array"
	case ok:
		return "an object"
	case goja.IsString(v):
		return "a string"
	}
	return v.String()
}

func isFunc(v goja.Value) bool {
	_, ok := goja.AssertFunction(v)
	return ok
}

func (d *decoder) member(key string, v, holder goja.Value, out reflect.Value) {
	if d.path = append(d.path, key); len(d.path) > maxDepth {
		panic(d.vm.NewTypeError("%s: the value is circular or nested more than %d deep", d.path[0], maxDepth))
	}
	d.decode(v, holder, out)
	d.path = d.path[:len(d.path)-1]
}

// decode stores v in out. holder is the object that v was read from, which a
// function keeps as its receiver.
func (d *decoder) decode(v, holder goja.Value, out reflect.Value) {
	t := out.Type()
	if v == nil || goja.IsUndefined(v) || goja.IsNull(v) && t != reflect.TypeFor[json.RawMessage]() && t != reflect.TypeFor[goja.Value]() {
		return
	}
	if adapter := d.adapters[t]; adapter.fromJS != nil {
		out.Set(adapter.fromJS(v))
		return
	}
	if t.Kind() == reflect.Interface || t.Kind() == reflect.Pointer {
		if known, ok := d.e.Attached(v).(origin); ok && reflect.TypeOf(known.value).AssignableTo(t) {
			out.Set(reflect.ValueOf(known.value))
			return
		}
	}
	switch target := out.Addr().Interface().(type) {
	case json.Unmarshaler, encoding.TextUnmarshaler:
		d.viaJSON(v, target)
		return
	}

	switch t.Kind() {
	case reflect.Interface:
		if t.NumMethod() > 0 {
			d.mismatch("a "+t.String()+" that the host gave out", v)
		}
		d.untyped(v, out)
	case reflect.Pointer:
		out.Set(reflect.New(t.Elem()))
		d.decode(v, holder, out.Elem())
		if id := cordis.IdentityOf(out.Interface()); id != nil {
			cordis.SetTwin(id, d.Bridge, v) // JS gets its own object back
		}
	case reflect.Struct:
		d.object(v, out)
	case reflect.Map:
		d.dictionary(v, out)
	case reflect.Slice:
		d.list(v, out)
	case reflect.Func:
		d.function(v, holder, out)
	default:
		d.scalar(v, out)
	}
}

func (d *decoder) viaJSON(v goja.Value, target any) {
	text := d.e.Invoke(d.stringify, nil, v)
	if goja.IsUndefined(text) {
		d.mismatch("JSON data", v)
	}
	if raw, ok := target.(*json.RawMessage); ok {
		*raw = json.RawMessage(text.String())
	} else if err := json.Unmarshal([]byte(text.String()), target); err != nil {
		d.mismatch(fmt.Sprintf("another shape (%v)", err), v)
	}
}

func (d *decoder) scalar(v goja.Value, out reflect.Value) {
	switch {
	case out.Kind() == reflect.Bool:
		out.SetBool(v.ToBoolean())
	case out.Kind() == reflect.String && goja.IsString(v):
		out.SetString(v.String())
	case out.Kind() == reflect.String:
		d.mismatch("a string", v)
	case !goja.IsNumber(v) || math.IsNaN(v.ToFloat()):
		d.mismatch("a number", v)
	case out.CanFloat():
		out.SetFloat(v.ToFloat())
	case out.CanInt() && !out.OverflowInt(v.ToInteger()):
		out.SetInt(v.ToInteger())
	case out.CanUint() && v.ToInteger() >= 0 && !out.OverflowUint(uint64(v.ToFloat())):
		out.SetUint(uint64(v.ToFloat()))
	default:
		d.mismatch("a number that fits "+out.Kind().String(), v)
	}
}

// untyped gives what encoding/json would, and handles as themselves.
func (d *decoder) untyped(v goja.Value, out reflect.Value) {
	object, ok := v.(*goja.Object)
	var value reflect.Value
	switch {
	case goja.IsNumber(v):
		value = reflect.ValueOf(v.ToFloat())
	case !ok:
		value = reflect.ValueOf(v.Export())
	case isFunc(v):
		return
	case isFunc(object.Get("toJSON")):
		d.viaJSON(v, out.Addr().Interface())
		return
	case object.ClassName() == "Array":
		value = reflect.New(reflect.TypeFor[[]any]()).Elem()
		d.list(v, value)
	default:
		value = reflect.New(reflect.TypeFor[map[string]any]()).Elem()
		d.dictionary(v, value)
	}
	out.Set(value)
}

func (d *decoder) asObject(v goja.Value) *goja.Object {
	object, ok := v.(*goja.Object)
	if !ok {
		d.mismatch("an object", v)
	}
	return object
}

func (d *decoder) object(v goja.Value, out reflect.Value) {
	object := d.asObject(v)
	for _, f := range shape.StructOf(out.Type()).Fields {
		value := object.Get(f.Name)
		if f.Bare && object.ClassName() == "Array" {
			value = object
		}
		if f.Shared && isFunc(value) != (f.Type.Kind() == reflect.Func) {
			continue
		}
		if field, err := out.FieldByIndexErr(f.Index); err == nil {
			d.member(f.Name, value, object, field)
		}
	}
}

func (d *decoder) dictionary(v goja.Value, out reflect.Value) {
	object, t := d.asObject(v), out.Type()
	out.Set(reflect.MakeMap(t))
	for _, key := range object.Keys() {
		if value := object.Get(key); value != nil && !goja.IsUndefined(value) {
			item := reflect.New(t.Elem()).Elem()
			d.member(key, value, object, item)
			out.SetMapIndex(reflect.ValueOf(key).Convert(t.Key()), item)
		}
	}
}

func (d *decoder) list(v goja.Value, out reflect.Value) {
	if out.Type().Elem().Kind() == reflect.Uint8 {
		var data []byte
		if _, ok := v.(*goja.Object); !ok || d.vm.ExportTo(v, &data) != nil {
			d.mismatch("bytes", v)
		}
		out.SetBytes(slices.Clone(data))
		return
	}
	array, ok := v.(*goja.Object)
	if !ok || isFunc(v) || engine.IsNullish(array.Get("length")) {
		d.mismatch("an array", v)
	}
	length := int(array.Get("length").ToInteger())
	if length < 0 || length > maxLength {
		d.mismatch(fmt.Sprintf("at most %d items", maxLength), v)
	}
	out.Set(reflect.MakeSlice(out.Type(), length, length))
	for i := range length {
		d.member(strconv.Itoa(i), array.GetIdx(int64(i)), nil, out.Index(i))
	}
}

func (d *decoder) function(v, holder goja.Value, out reflect.Value) {
	t := out.Type()
	if item := shape.StreamOf(t); item != nil {
		out.Set(d.jsStream(d.e.Realm(), d.asObject(v), item).bind(d.e.Context(), t))
		return
	}
	if promise := v; shape.IsPromise(t) {
		v = d.e.Func(func(goja.FunctionCall) goja.Value { return promise })
	}
	if !isFunc(v) {
		d.mismatch("a function", v)
	}
	out.Set(d.NewCallback(v, holder).As(t))
}
