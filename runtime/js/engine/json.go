package engine

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strconv"

	"github.com/dop251/goja"
	"github.com/go-json-experiment/json/jsontext"
)

// ParseJSON is JSON.parse. goja's own is several times slower, and deep nesting,
// which remote data can have, overflows its stack; here the decoder refuses it.
// In a turn.
func (e *Engine) ParseJSON(data []byte) goja.Value {
	d := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	value := e.readJSON(d)
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		e.syntax("Unexpected non-whitespace character after JSON")
	}
	return value
}

func (e *Engine) readJSON(d *jsontext.Decoder) goja.Value {
	switch token := e.readToken(d); token.Kind() {
	case '{':
		object := e.VM.NewObject()
		for key := e.readToken(d); key.Kind() != '}'; key = e.readToken(d) {
			name := key.String() // the next read invalidates the token
			Set(object, name, e.readJSON(d))
		}
		return object
	case '[':
		var items []any
		for d.PeekKind() != ']' {
			items = append(items, e.readJSON(d))
		}
		e.readToken(d)
		return e.VM.NewArray(items...)
	case '"':
		return e.VM.ToValue(token.String())
	case '0':
		number, _ := strconv.ParseFloat(token.String(), 64) // out of range gives an infinity, as it should
		return e.VM.ToValue(number)
	case 'n':
		return goja.Null()
	default:
		return e.VM.ToValue(token.Bool())
	}
}

func (e *Engine) readToken(d *jsontext.Decoder) jsontext.Token {
	token, err := d.ReadToken()
	if err == nil {
		return token
	}
	if invalid, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !errors.Is(err, io.ErrUnexpectedEOF) {
		e.syntax("Unexpected token in JSON at position " + strconv.FormatInt(invalid.ByteOffset, 10) + ": " + invalid.Err.Error())
	}
	e.syntax("Unexpected end of JSON input")
	return token
}

func (e *Engine) syntax(message string) { panic(e.Construct(e.syntaxError, e.VM.ToValue(message))) }

// installJSON makes JSON.parse use [Engine.ParseJSON], and JSON.stringify refuse
// nesting that would overflow the Go stack.
func (e *Engine) installJSON() {
	wrapMethod(e.builtin("JSON.parse"), func(method) method {
		return func(call goja.FunctionCall) goja.Value {
			value := e.ParseJSON([]byte(call.Argument(0).String()))
			if _, ok := goja.AssertFunction(call.Argument(1)); !ok {
				return value
			}
			root := e.VM.NewObject()
			Set(root, "", value)
			return e.revive(root, "", call.Argument(1), 0)
		}
	})
	wrapMethod(e.builtin("JSON.stringify"), func(stringify method) method {
		return func(call goja.FunctionCall) goja.Value {
			value, replacer := call.Argument(0), call.Argument(1)
			if _, nests := value.(*goja.Object); nests && !e.isArray(replacer) { // a list of keys leaves no room for a function
				call.Arguments = []goja.Value{value, e.depthCounter(replacer), call.Argument(2)}
			}
			return stringify(call)
		}
	})
}

func (e *Engine) revive(holder *goja.Object, key string, reviver goja.Value, depth int) goja.Value {
	e.checkDepth(depth)
	value := holder.Get(key)
	if object, ok := value.(*goja.Object); ok {
		for _, inner := range object.Keys() {
			if revived := e.revive(object, inner, reviver, depth+1); goja.IsUndefined(revived) {
				e.Throw(object.Delete(inner))
			} else {
				Set(object, inner, revived)
			}
		}
	}
	return e.Invoke(reviver, holder, e.VM.ToValue(key), cmp.Or(value, goja.Undefined()))
}

// depthCounter returns a replacer that keeps track of how deep JSON.stringify is,
// and passes each value through the caller's own, if that is a function.
func (e *Engine) depthCounter(replacer goja.Value) goja.Value {
	_, replaces := goja.AssertFunction(replacer)
	var open []goja.Value
	return e.Func(func(call goja.FunctionCall) goja.Value {
		value := call.Argument(1)
		if replaces {
			value = e.Invoke(replacer, call.This, call.Arguments...)
		}
		if _, ok := value.(*goja.Object); ok {
			for len(open) > 0 && open[len(open)-1] != call.This {
				open = open[:len(open)-1]
			}
			e.checkDepth(len(open))
			open = append(open, value)
		}
		return value
	})
}
