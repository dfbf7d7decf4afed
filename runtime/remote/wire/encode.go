package wire

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/shape"
)

// maxDepth bounds nesting, which also ends the walk of a circular value.
const maxDepth = 500

// encoder writes one message.
type encoder struct {
	*Conn
	out []byte
}

func (e *encoder) value(v reflect.Value, depth int) error {
	switch {
	case depth > maxDepth:
		return fmt.Errorf("a value is circular or nested more than %d deep", maxDepth)
	case isNil(v):
		e.out = append(e.out, "null"...)
		return nil
	case v.Type() == reflect.TypeFor[error]():
		e.failure(v.Interface().(error))
		return nil
	}
	if l := layoutOf(v.Type()); l.plain {
		return e.plain(v, l)
	}

	value := v.Interface()
	switch special := value.(type) {
	case Value:
		return e.value(special.local, depth+1)
	case cordis.Opaque:
		return errors.New("a value that belongs to another language cannot leave its process")
	case *cordis.Context:
		e.out = strconv.AppendUint(e.out, e.contexts.Export(special), 10)
		return nil
	case *cordis.Effect:
		return e.value(reflect.ValueOf(special.Dispose), depth)
	}
	return e.composite(v, cordis.IdentityOf(value), depth)
}

func (e *encoder) composite(v reflect.Value, id *cordis.Identity, depth int) (err error) {
	var theirs *held
	if id != nil {
		theirs, _ = cordis.Twin(id, e.Conn).(*held)
	}
	kind := v.Kind()
	byReference := kind == reflect.Func || shape.IsHandle(v.Type()) || kind == reflect.Pointer && id != nil
	switch {
	case theirs != nil || byReference:
	case kind == reflect.Pointer || kind == reflect.Interface:
		return e.value(v.Elem(), depth+1)
	case kind == reflect.Slice || kind == reflect.Array:
		return e.list(v, depth)
	}

	e.out = append(e.out, '{')
	switch {
	case theirs != nil:
		e.number("$back", theirs.ref)
	case byReference:
		if e.refer(v, id); kind == reflect.Pointer { // its data is copied as well
			err = e.fields(v.Elem(), depth)
		}
	case kind == reflect.Struct:
		err = e.fields(v, depth)
	default:
		err = e.entries(v, depth)
	}
	e.out = append(e.out, '}')
	return err
}

func isNil(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Invalid, reflect.Chan:
		return true
	case reflect.Pointer, reflect.Interface, reflect.Func, reflect.Map, reflect.Slice:
		return v.IsNil()
	default:
		return false
	}
}

// plain passes on JSON that is already encoded, such as a tool's arguments.
func (e *encoder) plain(v reflect.Value, l *layout) error {
	switch {
	case v.Type() == reflect.TypeFor[json.RawMessage]() && bytes.IndexByte(v.Bytes(), '\n') < 0 && isValid(v.Bytes()):
		e.out = append(e.out, v.Bytes()...)
		return nil
	case v.Type() == reflect.TypeFor[json.Number]():
	case v.Kind() == reflect.String && !l.custom:
		e.text(v.String())
		return nil
	}
	copied := reflect.New(v.Type()) // its methods may take a pointer
	copied.Elem().Set(v)
	encoded, err := json.Marshal(copied.Interface())
	e.out = append(e.out, encoded...)
	return err
}

func (e *encoder) refer(v reflect.Value, id *cordis.Identity) {
	e.number("$ref", e.refs.export(v))
	if v.Kind() == reflect.Func {
		e.label("$func", shape.PortableName(v))
	}
	if id != nil {
		e.number("$same", uint64(reflect.ValueOf(id).Pointer())) // the address cannot be reused while a reference holds it
	}
}

func (e *encoder) fields(v reflect.Value, depth int) error {
	for _, f := range layoutOf(v.Type()).fields {
		field, unreachable := v.FieldByIndexErr(f.Index)
		if unreachable != nil || isNil(field) || f.Optional && field.IsZero() {
			continue
		}
		e.key(f.Name)
		if err := e.value(field, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (e *encoder) list(v reflect.Value, depth int) error {
	e.out = append(e.out, '[')
	for i := range v.Len() {
		e.comma()
		if err := e.value(v.Index(i), depth+1); err != nil {
			return err
		}
	}
	e.out = append(e.out, ']')
	return nil
}

func (e *encoder) entries(v reflect.Value, depth int) error {
	values := make(map[string]reflect.Value, v.Len())
	for key, value := range v.Seq2() {
		name, err := keyName(key)
		if err != nil {
			return err
		}
		values[name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		e.key(name)
		if err := e.value(values[name], depth+1); err != nil {
			return err
		}
	}
	return nil
}

// keyName names a map's key as encoding/json does.
func keyName(key reflect.Value) (string, error) {
	if key.Kind() == reflect.String {
		return key.String(), nil
	}
	switch custom, ok := reflect.TypeAssert[encoding.TextMarshaler](key); {
	case ok:
		name, err := custom.MarshalText()
		return string(name), err
	case key.CanInt():
		return strconv.FormatInt(key.Int(), 10), nil
	case key.CanUint():
		return strconv.FormatUint(key.Uint(), 10), nil
	}
	return "", fmt.Errorf("a map with keys of type %s cannot cross between processes", key.Type())
}
