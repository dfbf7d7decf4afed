package wire

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"sync"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/shape"
)

// effectField is the name under which an embedded effect crosses.
const effectField = "$effect"

// layout is what has been worked out about a type.
type layout struct {
	plain  bool // it crosses just as encoding/json would have it
	custom bool // and has methods that say how

	fields []shape.Field            // of a struct
	named  map[string][]shape.Field // a function may share its name with data
	fn     shape.Func               // of a function
	stub   reflect.Type             // of a handle, if it has one
}

var layouts sync.Map // a cache, by reflect.Type

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	l := &layout{custom: marshals(reflect.PointerTo(t))}
	switch t.Kind() {
	case reflect.Pointer:
	case reflect.Interface:
		l.stub = shape.StubOf(t)
	case reflect.Struct:
		l.readFields(t)
		l.plain = marshals(t) || l.custom && len(l.fields) == 0 // such as big.Int
	case reflect.Func:
		l.plain, l.fn = marshals(t), shape.FuncOf(t)
	case reflect.Slice, reflect.Array, reflect.Map:
		l.plain = marshals(t) || t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
	default:
		l.plain = true
	}
	layouts.Store(t, l)
	return l
}

func (l *layout) readFields(t reflect.Type) {
	s := shape.StructOf(t)
	l.fields, l.named = slices.Concat(s.Fields, s.GoOnly), map[string][]shape.Field{}
	if s.Effect != nil {
		l.fields = append(l.fields, shape.Field{Name: effectField, Index: s.Effect, Type: reflect.TypeFor[*cordis.Effect]()})
	}
	for _, f := range l.fields {
		l.named[f.Name] = append(l.named[f.Name], f)
	}
}

func marshals(t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}
