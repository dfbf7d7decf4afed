package wire

import (
	"context"
	"reflect"
	"slices"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/shape"
)

// A stream is read by calling it with one more argument, a function that takes
// each item and says whether more are wanted. A function that returns a stream
// takes that argument too, so the call lasts as long as the stream does.
type sink = func(ctx context.Context, item Value) (bool, error)

// remoteFunc returns a function of type t that calls h, or its method.
func (c *Conn) remoteFunc(t reflect.Type, h *held, method string) reflect.Value {
	if shape.StreamOf(t) != nil {
		return c.remoteStream(context.Background(), t, h, method, nil)
	}
	f := &layoutOf(t).fn
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		ctx, d := context.Background(), &decoder{Conn: c}
		if f.Context {
			ctx, args = args[0].Interface().(context.Context), args[1:]
		}
		if f.Caller {
			if d.owner = args[0].Interface().(*cordis.Context); !f.Context {
				ctx = d.owner
			}
		}
		if !f.Async {
			ctx = context.WithoutCancel(ctx) // what does not block runs to its end
		}
		if shape.StreamOf(f.Result) != nil {
			return f.Results(c.remoteStream(ctx, f.Result, h, method, args), nil)
		}

		raw, err := c.call(ctx, h, method, args, !f.Async)
		if err != nil || f.Result == nil || !raw.Exists() {
			return f.Results(reflect.Value{}, err)
		}
		result := reflect.New(f.Result).Elem()
		return f.Results(result, d.decode(raw, result))
	})
}

func (c *Conn) remoteStream(ctx context.Context, t reflect.Type, h *held, method string, args []reflect.Value) reflect.Value {
	item := shape.StreamOf(t)
	return reflect.MakeFunc(t, func(in []reflect.Value) []reflect.Value {
		// The reader's yield must run on the reader's goroutine.
		items, wanted, ended := make(chan Value), make(chan bool), make(chan struct{})
		var failure error // readable once ended is closed
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		take := func(_ context.Context, v Value) (bool, error) {
			select {
			case items <- v:
				return <-wanted, nil
			case <-ctx.Done():
				return false, nil
			}
		}
		go func() {
			defer close(ended)
			_, failure = c.call(ctx, h, method, append(slices.Clip(args), reflect.ValueOf(take)), false)
		}()

		yield := func(v reflect.Value, err error) bool {
			return in[0].Call([]reflect.Value{v, reflect.ValueOf(&err).Elem()})[0].Bool() && err == nil
		}
		for {
			select {
			case v := <-items:
				value := reflect.New(item).Elem()
				more := yield(value, (&decoder{Conn: c}).decode(v.raw, value))
				if wanted <- more; !more {
					cancel()
					<-ended
					return nil
				}
			case <-ended:
				if failure != nil {
					yield(reflect.Zero(item), failure)
				}
				return nil
			}
		}
	})
}
