// Package shape reads Go declarations the way other languages and processes see
// them. The JS bridge, the child-process protocol and the generated contract
// all work from it, so a service or an event is declared once.
//
// Data is copied, under the names of its json tags. A js tag overrides the name
// or, as "-", hides the field from JS; it is how a function or a handle, which JSON
// leaves out, gets across. A function field may share its name with a data
// field, and the value that is given picks between them.
//
// A value whose declared type is an interface with methods is a handle: it stays
// where it is and is called from afar. A method with no parameters and one
// result is a property. A function's leading parameters say how it is called:
//
//	(ctx context.Context, ...)                    returns a promise
//	(ctx cordis.Inline, ...)                      is synchronous
//	(c *cordis.Context, ...)                      is synchronous; c is the calling plugin
//	(ctx context.Context, c *cordis.Context, ...) returns a promise; c is the calling plugin
//
// It returns at most one value, followed by an error or by a bool that says
// whether there is a value. An iter.Seq2[T, error] is an async iterable.
package shape

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unicode"

	"dsh.local/runtime/cordis"
)

// Field is a struct field that crosses.
type Field struct {
	Name     string
	Index    []int
	Type     reflect.Type
	Optional bool // left out when empty
	Frozen   bool // its js tag has the option "frozen": the other side may not change it
	Bare     bool // its js tag has the option "bare": this list alone may stand for the struct
	Property bool // its js tag has the option "property": it is a function that is read, not called
	Shared   bool // another field has the same name
}

// Struct is the outside view of a struct type.
type Struct struct {
	Fields []Field
	GoOnly []Field // hidden from JS by their js tag, but not from Go in another process
	Spread bool    // it embeds [cordis.Spread]
	Signal bool    // it has a [cordis.Signal] field

	// Effect is the index of an embedded *[cordis.Effect]. Such a struct is that
	// effect's disposer, with the other fields as its properties.
	Effect []int
}

var structs sync.Map // a cache, from a type to its *Struct

// StructOf describes the struct type t. The result is shared, and must not be changed.
func StructOf(t reflect.Type) *Struct {
	known, ok := structs.Load(t)
	if !ok {
		known, _ = structs.LoadOrStore(t, describeStruct(t))
	}
	return known.(*Struct)
}

func describeStruct(t reflect.Type) *Struct {
	s := &Struct{}
	for _, f := range reflect.VisibleFields(t) {
		s.Spread = s.Spread || f.Type == reflect.TypeFor[cordis.Spread]()
		s.Signal = s.Signal || f.Type == reflect.TypeFor[cordis.Signal]()
		if f.Anonymous && f.Type == reflect.TypeFor[*cordis.Effect]() {
			s.Effect = f.Index
		}
		tag, tagged := f.Tag.Lookup("js")
		if !tagged {
			tag = f.Tag.Get("json")
		}
		if tag == "-" && tagged && f.IsExported() {
			s.GoOnly = append(s.GoOnly, Field{Name: Name(f.Name), Index: f.Index, Type: f.Type, Optional: true})
		}
		if f.Anonymous || !f.IsExported() || tag == "-" {
			continue
		}
		name, options, _ := strings.Cut(tag, ",")
		if name == "" {
			name = Name(f.Name)
		}
		field := Field{Name: name, Index: f.Index, Type: f.Type}
		field.Frozen = strings.Contains(options, "frozen")
		field.Bare = strings.Contains(options, "bare")
		field.Property = strings.Contains(options, "property")
		field.Optional = strings.Contains(options, "omit") || f.Type.Kind() == reflect.Func
		if i := slices.IndexFunc(s.Fields, func(other Field) bool { return other.Name == name }); i >= 0 {
			s.Fields[i].Shared, field.Shared = true, true
		}
		s.Fields = append(s.Fields, field)
	}
	return s
}

// Func is the outside view of a function type.
type Func struct {
	Context  bool           // the first parameter is a context
	Async    bool           // and it is not [cordis.Inline]
	Caller   bool           // Params[0] is a *cordis.Context
	Params   []reflect.Type // without the context
	Variadic bool
	Result   reflect.Type // nil if there is none
	Fails    bool         // the last result is an error
	Optional bool         // the last result says whether the first is there
}

// FuncOf describes the function type t.
func FuncOf(t reflect.Type) Func {
	f := Func{Params: slices.Collect(t.Ins()), Variadic: t.IsVariadic()}
	if len(f.Params) > 0 {
		f.Async = f.Params[0] == reflect.TypeFor[context.Context]()
		if f.Context = f.Async || f.Params[0] == reflect.TypeFor[cordis.Inline](); f.Context {
			f.Params = f.Params[1:]
		}
	}
	f.Caller = len(f.Params) > 0 && f.Params[0] == reflect.TypeFor[*cordis.Context]()

	results := slices.Collect(t.Outs())
	if last := len(results) - 1; last >= 0 {
		f.Fails = results[last] == reflect.TypeFor[error]()
		f.Optional = last == 1 && results[last].Kind() == reflect.Bool
		if last > 0 || !f.Fails {
			f.Result = results[0]
		}
	}
	return f
}

// IsProperty reports whether a method of this shape is read rather than called.
func (f Func) IsProperty() bool {
	return !f.Context && len(f.Params) == 0 && f.Result != nil && !f.Fails
}

// Outcome reads the results of a call. The value is invalid if there is none.
func (f Func) Outcome(results []reflect.Value) (reflect.Value, error) {
	if f.Fails {
		if err, _ := reflect.TypeAssert[error](results[len(results)-1]); err != nil {
			return reflect.Value{}, err
		}
	}
	if f.Result == nil || f.Optional && !results[1].Bool() {
		return reflect.Value{}, nil
	}
	return results[0], nil
}

// Results is the reverse of [Func.Outcome]. If the function has no way to return
// err, it panics with it.
func (f Func) Results(value reflect.Value, err error) []reflect.Value {
	var results []reflect.Value
	switch {
	case f.Result != nil && value.IsValid():
		results = append(results, value)
	case f.Result != nil:
		results = append(results, reflect.Zero(f.Result))
	}
	switch {
	case f.Fails:
		results = append(results, reflect.ValueOf(&err).Elem())
	case err != nil:
		panic(err)
	case f.Optional:
		results = append(results, reflect.ValueOf(value.IsValid()))
	}
	return results
}

// Declared returns a copy of value, which may be nil, with the static type t.
func Declared(value any, t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	if value != nil {
		v.Set(reflect.ValueOf(value))
	}
	return v
}

// Handled is a value that is a handle of one interface even where it is declared as
// any, as the key of a scope is.
type Handled interface{ HandleType() reflect.Type }

// IsHandle reports whether values declared as t stay where they are.
func IsHandle(t reflect.Type) bool {
	return t.Kind() == reflect.Interface && t.NumMethod() > 0 && t != reflect.TypeFor[error]()
}

// IsPromise reports whether t is a [cordis.Promise].
func IsPromise(t reflect.Type) bool {
	return t.Kind() == reflect.Func && t.Implements(reflect.TypeFor[interface{ IsPromise() }]())
}

// IsEditable reports whether t points to a struct that is [cordis.Editable].
func IsEditable(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && t.Implements(reflect.TypeFor[interface{ IsEditable() }]())
}

// IsConstant reports whether t points to a struct that is [cordis.Constant].
func IsConstant(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && t.Implements(reflect.TypeFor[interface{ IsConstant() }]())
}

// StreamOf returns T if t is iter.Seq2[T, error], and otherwise nil.
func StreamOf(t reflect.Type) reflect.Type {
	if t == nil || t.Kind() != reflect.Func || !t.CanSeq2() || t.In(0).In(1) != reflect.TypeFor[error]() {
		return nil
	}
	return t.In(0).In(0)
}

// Name turns a Go name into the outside one: SessionID is sessionId, and URLFor
// is urlFor.
func Name(goName string) string {
	in, out := []rune(goName), []rune(goName)
	for i, r := range in {
		startsWord := i > 0 && (!unicode.IsUpper(in[i-1]) || i+2 < len(in) && unicode.IsLower(in[i+1]))
		if !startsWord {
			out[i] = unicode.ToLower(r)
		}
	}
	return string(out)
}
