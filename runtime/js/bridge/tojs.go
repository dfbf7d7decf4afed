package bridge

import (
	"encoding"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/dop251/goja"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/shape"
)

// ToJS converts v by its declared type. Nil is undefined, except inside a list
// or a map, where JSON would have null; a nil list or map is an empty one.
func (b *Bridge) ToJS(v reflect.Value) goja.Value { return b.toJS(v, 0) }

func (b *Bridge) toJS(v reflect.Value, depth int) goja.Value {
	if depth > maxDepth {
		panic(b.vm.NewTypeError("a value is circular or nested more than %d deep", maxDepth))
	}
	if isAbsent(v) {
		return goja.Undefined()
	}
	t := v.Type()
	if adapter := b.adapters[t]; adapter.toJS != nil {
		return adapter.toJS(v)
	}
	if t.Kind() == reflect.Interface {
		if shape.IsHandle(t) {
			return b.twin(v, func() *goja.Object { return b.handle(v) })
		}
		if value, ok := reflect.TypeAssert[goja.Value](v); ok {
			return value
		}
		if value, ok := reflect.TypeAssert[shape.Handled](v); ok {
			return b.toJS(shape.Declared(value, value.HandleType()), depth)
		}
		return b.toJS(v.Elem(), depth)
	}
	if t.NumMethod() > 0 {
		switch v.Interface().(type) {
		case json.Marshaler, encoding.TextMarshaler:
			return b.viaJSON(v.Interface())
		}
	}

	switch t.Kind() {
	case reflect.Pointer:
		if t.Elem().Kind() == reflect.Struct && cordis.IdentityOf(v.Interface()) != nil {
			return b.twin(v, func() *goja.Object { return b.object(v.Elem(), depth) })
		}
		return b.toJS(v.Elem(), depth)
	case reflect.Struct:
		return b.object(v, depth)
	case reflect.Map:
		return b.dictionary(v, depth)
	case reflect.Slice, reflect.Array:
		return b.list(v, depth)
	case reflect.Func:
		if shape.IsPromise(t) {
			return b.e.Invoke(b.goFunc(v), nil)
		}
		if shape.StreamOf(t) != nil {
			return b.iterable(streamOf(v), nil)
		}
		return b.goFunc(v)
	default:
		return b.scalar(v)
	}
}

func isAbsent(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Invalid:
		return true
	case reflect.Pointer, reflect.Interface, reflect.Func:
		return v.IsNil()
	default:
		return v.Type() == reflect.TypeFor[json.RawMessage]() && v.Len() == 0
	}
}

func (b *Bridge) scalar(v reflect.Value) goja.Value {
	switch {
	case v.Kind() == reflect.String:
		return b.vm.ToValue(v.String())
	case v.Kind() == reflect.Bool:
		return b.vm.ToValue(v.Bool())
	case v.CanInt():
		return b.vm.ToValue(v.Int())
	case v.CanUint():
		return b.vm.ToValue(v.Uint())
	case v.CanFloat():
		return b.vm.ToValue(v.Float())
	}
	panic(b.vm.NewTypeError("a %s cannot be given to JS", v.Type()))
}

func (b *Bridge) viaJSON(v any) goja.Value {
	marshal := func() ([]byte, error) { return json.Marshal(v) }
	if own, ok := v.(json.Marshaler); ok {
		marshal = own.MarshalJSON // json.Marshal would only check what is about to be parsed
	}
	data, err := marshal()
	b.e.Throw(err)
	return b.e.ParseJSON(data)
}

func (b *Bridge) object(v reflect.Value, depth int) *goja.Object {
	object, s := b.vm.NewObject(), shape.StructOf(v.Type())
	if s.Effect != nil {
		object = b.toJS(v.FieldByIndex(s.Effect), depth).ToObject(b.vm)
	}
	for _, f := range s.Fields {
		field, err := v.FieldByIndexErr(f.Index)
		if err != nil || isAbsent(field) || f.Optional && isEmpty(field) {
			continue
		}
		if f.Property {
			b.defineProperty(object, f.Name, b.getter(field, b.ToJS))
			continue
		}
		value := b.toJS(field, depth+1)
		if f.Frozen {
			b.deepFreeze(value)
		}
		engine.Set(object, f.Name, value)
	}
	if s.Signal {
		b.defineSignal(object)
	}
	return object
}

// deepFreeze takes data that was just converted, and so has no cycles. A handle in
// it is live and shared, and is left alone.
func (b *Bridge) deepFreeze(v goja.Value) {
	if object, ok := v.(*goja.Object); ok && b.e.Attached(v) == nil {
		for _, key := range object.Keys() {
			b.deepFreeze(object.Get(key))
		}
		b.e.Invoke(b.freeze, nil, object)
	}
}

func isEmpty(v reflect.Value) bool {
	return v.IsZero() || (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0
}

func (b *Bridge) dictionary(v reflect.Value, depth int) *goja.Object {
	entries := make(map[string]reflect.Value, v.Len())
	for key, value := range v.Seq2() {
		entries[b.scalar(key).String()] = value
	}
	object := b.vm.NewObject()
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		engine.Set(object, key, b.element(entries[key], depth))
	}
	return object
}

func (b *Bridge) list(v reflect.Value, depth int) goja.Value {
	if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 {
		return b.e.Construct(b.bytes, b.vm.ToValue(b.vm.NewArrayBuffer(slices.Clone(v.Bytes()))))
	}
	items, constant := make([]any, v.Len()), shape.IsConstant(v.Type().Elem())
	for i := range items {
		if constant {
			items[i] = b.constant(v.Index(i))
		} else {
			items[i] = b.element(v.Index(i), depth)
		}
	}
	return b.vm.NewArray(items...)
}

func (b *Bridge) element(v reflect.Value, depth int) goja.Value {
	if isAbsent(v) {
		return goja.Null()
	}
	return b.toJS(v, depth+1)
}
