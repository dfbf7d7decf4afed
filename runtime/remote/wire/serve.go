package wire

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"

	"github.com/tidwall/gjson"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/shape"
)

// work serves a request, and stays for more unless another goroutine has: growing
// a new stack would cost as much as a short call.
func (c *Conn) work(request func()) {
	for request(); c.spare.CompareAndSwap(false, true); request() {
		select {
		case request = <-c.requests:
			c.spare.Store(false)
		case <-c.ctx.Done():
			return
		}
	}
}

type servingKey struct{ c *Conn }

func (c *Conn) serve(ctx context.Context, call message, target reflect.Value) {
	err := cordis.Protect(func() error {
		result, err := c.invoke(ctx, target, call)
		if err != nil {
			return err
		}
		defer runtime.KeepAlive(result) // a reference that is going back must not be released first
		reply := c.begin("reply", call.call)
		if result.IsValid() {
			reply.key("result")
			if err := reply.value(result, 0); err != nil {
				return err
			}
		}
		return reply.send()
	})
	if err != nil {
		reply := c.begin("reply", call.call)
		reply.key("error")
		reply.failure(err)
		_ = reply.send() // no error's text is that long
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.serving[call.call]()
	delete(c.serving, call.call)
}

// invoke serves a call of one of this end's functions, and returns its result, if any.
func (c *Conn) invoke(ctx context.Context, target reflect.Value, call message) (none reflect.Value, err error) {
	fn, err := function(target, call.method)
	if err != nil {
		return none, err
	}
	d, result := &decoder{Conn: c}, fn
	if shape.StreamOf(fn.Type()) == nil {
		if result, err = d.apply(ctx, fn, call.args); err != nil || !result.IsValid() {
			return none, err
		}
	}
	if shape.StreamOf(result.Type()) == nil {
		return result, nil
	}
	return none, d.pour(ctx, result, call.args[len(call.args)-1])
}

// pour gives each item of a stream to the other end's sink.
func (d *decoder) pour(ctx context.Context, stream reflect.Value, raw gjson.Result) error {
	var take sink
	if err := d.decode(raw, reflect.ValueOf(&take).Elem()); err != nil || stream.IsNil() {
		return err
	}
	for item, failure := range stream.Seq2() {
		if err, _ := reflect.TypeAssert[error](failure); err != nil {
			return err
		}
		if more, err := take(ctx, Value{local: item}); !more {
			return err
		}
	}
	return nil
}

func function(target reflect.Value, method string) (reflect.Value, error) {
	switch {
	case !target.IsValid():
		return target, errors.New("a function was called after it had been released")
	case method == "" && target.Kind() == reflect.Func:
		return target, nil
	}
	for declared, fn := range target.Methods() {
		if declared.IsExported() && shape.Name(declared.Name) == method {
			return fn, nil
		}
	}
	return target, fmt.Errorf("%s has no method %q", target.Type(), method)
}

// apply calls fn with the arguments that came for it.
func (d *decoder) apply(ctx context.Context, fn reflect.Value, raw []gjson.Result) (reflect.Value, error) {
	f := &layoutOf(fn.Type()).fn
	args := make([]reflect.Value, 0, len(f.Params)+1)
	if f.Context {
		args = append(args, reflect.ValueOf(ctx))
	}
	for i, t := range f.Params {
		arg := reflect.New(t).Elem()
		if i < len(raw) {
			if err := d.decode(raw[i], arg); err != nil {
				return arg, err
			}
		}
		if i == 0 && f.Caller && !arg.IsNil() {
			arg = reflect.ValueOf(arg.Interface().(*cordis.Context).During(ctx))
		}
		args = append(args, arg)
	}
	if f.Variadic {
		return f.Outcome(fn.CallSlice(args))
	}
	return f.Outcome(fn.Call(args))
}
