package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/shape"
)

// decoder reads one value.
type decoder struct {
	*Conn
	pinned bool
	owner  *cordis.Context // of the effects in it; nil for the plugin's own context
}

func (d *decoder) decode(raw gjson.Result, out reflect.Value) error {
	t := out.Type()
	if raw.Type == gjson.Null && (raw.Raw == "" || t != reflect.TypeFor[json.RawMessage]()) {
		return nil
	}
	if handled, err := d.special(raw, out); handled {
		return err
	}
	if l := layoutOf(t); raw.Type == gjson.String && t.Kind() == reflect.String && !l.custom {
		out.SetString(strings.Clone(raw.Str)) // or it would keep the whole message
		return nil
	} else if l.plain {
		return json.Unmarshal([]byte(raw.Raw), out.Addr().Interface())
	}

	var r reference
	if t.Kind() != reflect.Map && t != reflect.TypeFor[any]() { // their keys are the user's
		r = parseReference(raw)
	}
	switch {
	case r.back != 0:
		return d.home(r, out)
	case t.Kind() == reflect.Func:
		h := d.hold(r, d.pinned)
		if fn, ok := shape.PortableFunc(r.portable, t); ok {
			out.Set(fn)
		} else {
			out.Set(d.remoteFunc(t, h, ""))
		}
		return nil
	case shape.IsHandle(t):
		return d.handle(r, out)
	case t.Kind() == reflect.Interface:
		return json.Unmarshal([]byte(raw.Raw), out.Addr().Interface())
	case t.Kind() == reflect.Pointer:
		return d.pointer(raw, r, out)
	case t.Kind() == reflect.Struct:
		return d.object(raw, r, out)
	case t.Kind() == reflect.Map:
		return d.dictionary(raw, out)
	default:
		return d.list(raw, out)
	}
}

func (d *decoder) special(raw gjson.Result, out reflect.Value) (handled bool, err error) {
	switch target := out.Addr().Interface().(type) {
	case *json.RawMessage:
		*target = json.RawMessage(raw.Raw)
	case *Value:
		*target = Value{conn: d.Conn, raw: raw, pinned: d.pinned}
	case *error:
		*target = d.decodeError(raw)
	case **cordis.Context:
		if *target = d.contexts.Import(raw.Uint()); *target == nil {
			err = cordis.ErrInactive
		}
	case **cordis.Effect:
		var dispose func(cordis.Inline) error
		if err = d.decode(raw, reflect.ValueOf(&dispose).Elem()); err == nil {
			*target = d.effect(dispose)
		}
	default:
		return false, nil
	}
	return true, err
}

// effect makes a registration over there end with its owner here.
func (d *decoder) effect(dispose func(cordis.Inline) error) *cordis.Effect {
	owner := d.owner
	if owner == nil {
		owner = d.contexts.Import(0)
	}
	return owner.Defer("registration in another process", func(ctx context.Context) error {
		if err := dispose(Undoing(ctx)); d.ctx.Err() == nil {
			return err
		}
		return nil // it ended with that process
	})
}

func (d *decoder) home(r reference, out reflect.Value) error {
	value := d.refs.exported(r.back)
	if value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	if !value.IsValid() || !value.Type().AssignableTo(out.Type()) {
		return fmt.Errorf("reference %d is not a %s", r.back, out.Type())
	}
	out.Set(value)
	return nil
}

func (d *decoder) handle(r reference, out reflect.Value) error {
	stub := layoutOf(out.Type()).stub
	if stub == nil {
		return fmt.Errorf("the interface %s cannot cross between processes; declare it as a struct of functions", out.Type())
	}
	if known, ok := d.refs.standIn(r.same, reflect.PointerTo(stub)); ok && !d.pinned {
		d.drop(r) // that one has a reference of its own
		out.Set(known)
		return nil
	}
	h := d.hold(r, d.pinned)
	h.standIn = reflect.New(stub)
	d.bindMethods(h, h.standIn.Elem())
	out.Set(d.identify(r, h))
	return nil
}

// bindMethods makes each function field of out call the method of its name.
func (d *decoder) bindMethods(h *held, out reflect.Value) {
	for _, f := range layoutOf(out.Type()).fields {
		if f.Type.Kind() == reflect.Func {
			out.FieldByIndex(f.Index).Set(d.remoteFunc(f.Type, h, f.Name))
		}
	}
}

// identify returns the one value that stands for r, which goes back as r.
func (d *decoder) identify(r reference, h *held) reflect.Value {
	cordis.SetTwin(cordis.IdentityOf(h.standIn.Interface()), d.Conn, h)
	return d.refs.remember(r.same, h)
}

func (d *decoder) pointer(raw gjson.Result, r reference, out reflect.Value) error {
	out.Set(reflect.New(out.Type().Elem()))
	if r.ref == 0 || cordis.IdentityOf(out.Interface()) == nil {
		return d.decode(raw, out.Elem())
	}
	if err := d.object(raw, reference{}, out.Elem()); err != nil {
		return err
	}
	h := d.hold(r, d.pinned)
	h.standIn = out.Elem().Addr()
	out.Set(d.identify(r, h))
	return nil
}

func (d *decoder) object(raw gjson.Result, r reference, out reflect.Value) error {
	if !raw.IsObject() {
		return errors.New("expected an object")
	}
	if r.ref != 0 && !r.hasData { // a handle, wanted as a struct of functions
		d.bindMethods(d.hold(r, d.pinned), out)
		return nil
	}
	named := layoutOf(out.Type()).named
	for key, member := range raw.ForEach {
		for _, f := range named[key.Str] {
			field, unreachable := out.FieldByIndexErr(f.Index)
			if unreachable != nil || f.Shared && isReference(member) != (f.Type.Kind() == reflect.Func) {
				continue
			}
			if shape.IsHandle(f.Type) && layoutOf(f.Type).stub == nil {
				d.hold(parseReference(member), d.pinned) // so that it is released
			} else if err := d.decode(member, field); err != nil {
				return fmt.Errorf("%s: %w", f.Name, err)
			}
		}
	}
	return nil
}

func (d *decoder) dictionary(raw gjson.Result, out reflect.Value) error {
	t := out.Type()
	members := reflect.New(reflect.MapOf(t.Key(), reflect.TypeFor[json.RawMessage]()))
	if err := json.Unmarshal([]byte(raw.Raw), members.Interface()); err != nil {
		return err
	}
	out.Set(reflect.MakeMap(t))
	for key, member := range members.Elem().Seq2() {
		item := reflect.New(t.Elem()).Elem()
		if err := d.decode(gjson.ParseBytes(member.Bytes()), item); err != nil {
			return fmt.Errorf("%v: %w", key, err)
		}
		out.SetMapIndex(key, item)
	}
	return nil
}

func (d *decoder) list(raw gjson.Result, out reflect.Value) error {
	if !raw.IsArray() {
		return errors.New("expected a list")
	}
	items := raw.Array()
	if out.Kind() == reflect.Slice {
		out.Set(reflect.MakeSlice(out.Type(), len(items), len(items)))
	}
	for i := range min(len(items), out.Len()) {
		if err := d.decode(items[i], out.Index(i)); err != nil {
			return err
		}
	}
	return nil
}
