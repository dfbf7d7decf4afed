package wire

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"reflect"
	"slices"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/shape"
)

// Type describes a type that the other end was not compiled with, well enough
// for it to relay values of that type, to JS for one.
type Type struct {
	Kind     string `json:"kind"`
	Name     string `json:"name,omitempty"`    // of a handle
	Members  []Type `json:"members,omitempty"` // fields, methods, parameters, or a list's item
	Tag      string `json:"tag,omitempty"`     // as a field: its js tag
	Context  string `json:"context,omitempty"` // of a function: "async", "inline" or none
	Variadic bool   `json:"variadic,omitempty"`
	Result   *Type  `json:"result,omitempty"`
	Spread   bool   `json:"spread,omitempty"`
}

// The kinds that stand for one Go type each.
func leaves() map[string]reflect.Type {
	return map[string]reflect.Type{
		"data":    reflect.TypeFor[json.RawMessage](),
		"bytes":   reflect.TypeFor[[]byte](),
		"error":   reflect.TypeFor[error](),
		"context": reflect.TypeFor[*cordis.Context](),
		"effect":  reflect.TypeFor[*cordis.Effect](),
		"stream":  reflect.TypeFor[iter.Seq2[json.RawMessage, error]](),
		"promise": reflect.TypeFor[cordis.Promise[json.RawMessage]](),
	}
}

// Describe returns the description of t, or nil if t is nil.
func Describe(t reflect.Type) *Type {
	if t == nil {
		return nil
	}
	return new(describe(t, nil))
}

// describe gives a type that contains itself, at that point, as data.
func describe(t reflect.Type, within []reflect.Type) Type {
	for kind, leaf := range leaves() {
		if t == leaf {
			return Type{Kind: kind}
		}
	}
	if layoutOf(t).plain || slices.Contains(within, t) {
		return Type{Kind: "data"}
	}
	within = append(slices.Clip(within), t)

	var d Type
	switch {
	case shape.StreamOf(t) != nil:
		return Type{Kind: "stream"}
	case shape.IsPromise(t):
		return Type{Kind: "promise"}
	case t.Kind() == reflect.Func:
		return describeFunc(shape.FuncOf(t), within)
	case shape.IsHandle(t):
		return describeHandle(t, within)
	case t.Kind() == reflect.Pointer:
		return describe(t.Elem(), within)
	case t.Kind() == reflect.Slice:
		d = Type{Kind: "list", Members: []Type{describe(t.Elem(), within)}}
	case t.Kind() == reflect.Struct:
		s := shape.StructOf(t)
		d = Type{Kind: "struct", Spread: s.Spread}
		for _, f := range s.Fields {
			member := describe(f.Type, within)
			member.Tag = f.Name
			d.Members = append(d.Members, member)
		}
	}
	if !d.Spread && !slices.ContainsFunc(d.Members, func(m Type) bool { return m.Kind != "data" }) {
		return Type{Kind: "data"}
	}
	return d
}

func describeFunc(f shape.Func, within []reflect.Type) Type {
	d := Type{Kind: "func", Variadic: f.Variadic}
	switch {
	case f.Async:
		d.Context = "async"
	case f.Context:
		d.Context = "inline"
	}
	for i, param := range f.Params {
		if f.Variadic && i == len(f.Params)-1 {
			param = param.Elem()
		}
		d.Members = append(d.Members, describe(param, within))
	}
	if f.Result != nil {
		d.Result = new(describe(f.Result, within))
	}
	return d
}

func describeHandle(t reflect.Type, within []reflect.Type) Type {
	d := Type{Kind: "handle", Name: shape.HandleName(t)}
	if shape.StubOf(t) != nil {
		return d // the other end has this one
	}
	for method := range t.Methods() {
		f := shape.FuncOf(method.Type)
		member := describeFunc(f, within)
		if member.Tag = shape.Name(method.Name); f.IsProperty() {
			member.Tag += ",property"
		}
		d.Members = append(d.Members, member)
	}
	return d
}

// Build returns a type that fits the description, or nil if d is nil. It panics
// if the description makes no sense.
func (d *Type) Build() reflect.Type {
	if d == nil {
		return nil
	}
	if leaf := leaves()[d.Kind]; leaf != nil {
		return leaf
	}
	switch d.Kind {
	case "list":
		return reflect.SliceOf(d.Members[0].Build())
	case "func":
		return d.buildFunc()
	}
	if known := shape.HandleNamed(d.Name); known != nil {
		return known
	}
	var fields []reflect.StructField
	if d.Spread {
		fields = append(fields, reflect.StructField{Name: "Spread", Type: reflect.TypeFor[cordis.Spread](), Anonymous: true})
	}
	for i, m := range d.Members {
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", i), Type: m.Build(), Tag: reflect.StructTag(fmt.Sprintf("js:%q", m.Tag))})
	}
	return reflect.StructOf(fields)
}

func (d *Type) buildFunc() reflect.Type {
	var in, out []reflect.Type
	switch d.Context {
	case "async":
		in = append(in, reflect.TypeFor[context.Context]())
	case "inline":
		in = append(in, reflect.TypeFor[cordis.Inline]())
	}
	for _, m := range d.Members {
		in = append(in, m.Build())
	}
	if d.Variadic {
		in[len(in)-1] = reflect.SliceOf(in[len(in)-1])
	}
	if d.Result != nil {
		out = append(out, d.Result.Build())
	}
	return reflect.FuncOf(in, append(out, reflect.TypeFor[error]()), d.Variadic)
}
