package wire

import (
	"reflect"
	"runtime"
	"strings"
	"sync"
	"time"
	"weak"

	"github.com/tidwall/gjson"
)

const (
	// gatherTime is how long a release waits for others to share its message.
	gatherTime = 20 * time.Millisecond

	// releaseDelay lets the messages that mention a reference be decoded, which
	// happens on their own goroutines, before a release that followed them applies.
	releaseDelay = 3 * time.Second
)

// reference is how a function, a handle, an error or a value with an identity
// looks in a message. Each time one is sent it gets a new number, which the
// receiver releases once nothing refers to it.
type reference struct {
	ref      uint64 // the sender's
	same     uint64 // equal for the references to one value with an identity
	portable string // the name of a function that the receiver may have too
	back     uint64 // the receiver's own, coming home
	hasData  bool   // fields follow
}

func isReference(raw gjson.Result) bool {
	return strings.HasPrefix(raw.Raw, `{"$ref":`) || strings.HasPrefix(raw.Raw, `{"$back":`)
}

func parseReference(raw gjson.Result) (r reference) {
	if !isReference(raw) {
		return r
	}
	for key, value := range raw.ForEach {
		switch key.Str {
		case "$ref":
			r.ref = value.Uint()
		case "$same":
			r.same = value.Uint()
		case "$func":
			r.portable = value.Str
		case "$back":
			r.back = value.Uint()
		default:
			r.hasData = true
			return r
		}
	}
	return r
}

// held is a reference to a value of the other end's. Whatever stands for that
// value points here, so the garbage collector knows when to release it.
type held struct {
	ref     uint64
	standIn reflect.Value // set if the value has an identity
}

type refTable struct {
	mu      sync.Mutex
	last    uint64
	exports map[uint64]reflect.Value      // this end's, which the other may refer to; nil once closed
	known   map[uint64]weak.Pointer[held] // by reference.same
	dropped []uint64                      // the other end's, which it has yet to be told of
}

func (t *refTable) init(root any) {
	t.last, t.known = rootRef, map[uint64]weak.Pointer[held]{}
	t.exports = map[uint64]reflect.Value{rootRef: reflect.ValueOf(root)}
}

func (t *refTable) export(v reflect.Value) uint64 {
	kept := reflect.New(v.Type()).Elem()
	kept.Set(v) // v may be a field that changes later
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last++
	if t.exports != nil {
		t.exports[t.last] = kept
	}
	return t.last
}

func (t *refTable) exported(ref uint64) reflect.Value {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.exports[ref]
}

func (t *refTable) release(list []gjson.Result) {
	time.AfterFunc(releaseDelay, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		for _, ref := range list {
			delete(t.exports, ref.Uint())
		}
	})
}

func (t *refTable) clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.exports = nil
}

// hold takes a reference. Unless pinned, it is released when h is collected.
func (c *Conn) hold(r reference, pinned bool) (h *held) {
	h = &held{ref: r.ref}
	if !pinned {
		runtime.AddCleanup(h, c.drop, reference{ref: r.ref, same: r.same})
	}
	return h
}

// drop has the other end told soon that a reference is no longer held.
func (c *Conn) drop(r reference) {
	t := &c.refs
	t.mu.Lock()
	defer t.mu.Unlock()
	if r.same != 0 && t.known[r.same].Value() == nil {
		delete(t.known, r.same)
	}
	if t.exports == nil {
		return
	}
	if t.dropped = append(t.dropped, r.ref); len(t.dropped) == 1 {
		time.AfterFunc(gatherTime, c.sendRelease)
	}
}

func (c *Conn) sendRelease() {
	c.refs.mu.Lock()
	dropped := c.refs.dropped
	c.refs.dropped = nil
	c.refs.mu.Unlock()

	e := &encoder{Conn: c, out: []byte{'{'}}
	e.key("release")
	_ = e.list(reflect.ValueOf(dropped), 0) // they are numbers
	_ = e.send()
}

// standIn returns the value of a type that already stands for same, if one is still in use.
func (t *refTable) standIn(same uint64, of reflect.Type) (reflect.Value, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.find(same, of)
}

func (t *refTable) find(same uint64, of reflect.Type) (reflect.Value, bool) {
	if earlier := t.known[same].Value(); earlier != nil && earlier.standIn.Type() == of {
		return earlier.standIn, true
	}
	return reflect.Value{}, false
}

// remember makes h's the value that stands for same, unless one does already, and returns that.
func (t *refTable) remember(same uint64, h *held) reflect.Value {
	t.mu.Lock()
	defer t.mu.Unlock()
	if earlier, ok := t.find(same, h.standIn.Type()); ok {
		return earlier
	}
	if same != 0 {
		t.known[same] = weak.Make(h)
	}
	return h.standIn
}
