package bridge

import (
	"reflect"
	"runtime"
	"sync"
	"weak"

	"github.com/dop251/goja"
)

// constants holds what has been converted of Go's values that never change, for as
// long as Go holds them.
type constants struct {
	mu    sync.Mutex       // the collector forgets them from a goroutine of its own
	twins map[uintptr]twin // by address, since making a weak pointer to look one up is slow
}

type twin struct {
	of    weak.Pointer[byte] // nil once the address is free for another value
	value goja.Value
}

// constant returns the one frozen object for what pointer points to.
func (b *Bridge) constant(pointer reflect.Value) goja.Value {
	if pointer.IsNil() {
		return goja.Null()
	}
	c, address := b.constants, pointer.Pointer()
	c.mu.Lock()
	known := c.twins[address]
	c.mu.Unlock()
	if known.of.Value() != nil {
		return known.value
	}
	value, target := b.ToJS(pointer), (*byte)(pointer.UnsafePointer())
	b.deepFreeze(value)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.twins[address] = twin{weak.Make(target), value}
	runtime.AddCleanup(target, c.forget, address)
	return value
}

func (c *constants) forget(address uintptr) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.twins[address].of.Value() == nil {
		delete(c.twins, address)
	}
}
