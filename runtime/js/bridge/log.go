package bridge

import (
	"reflect"
	"unsafe"

	"github.com/dop251/goja"

	"dsh.local/runtime/shape"
)

// lazyFrom is the length from which a log's items are converted as they are read.
// A shorter one is a real frozen array, which Object.freeze also accepts.
const lazyFrom = 1000

// log converts a handle's property that is a list of constants, and the parts of
// it that the handle's methods return. A list that was handed out never changes,
// so reading the property again costs nothing.
type log struct {
	b     *Bridge
	last  reflect.Value // the list that array stands for
	array goja.Value
	read  []logItem // by index; plugins scan a log again and again
}

type logItem struct {
	pointer unsafe.Pointer
	value   goja.Value
}

// logsOf returns the logs of a handle, by their types.
func (b *Bridge) logsOf(handle reflect.Value) map[reflect.Type]*log {
	logs := map[reflect.Type]*log{}
	for _, method := range handle.Methods() {
		f := shape.FuncOf(method.Type())
		if f.IsProperty() && f.Result.Kind() == reflect.Slice && shape.IsConstant(f.Result.Elem()) {
			logs[f.Result] = &log{b: b}
		}
	}
	return logs
}

func (l *log) toJS(list reflect.Value) goja.Value {
	if !list.IsValid() {
		return goja.Undefined()
	}
	if l.array != nil && list.Len() == l.last.Len() && list.UnsafePointer() == l.last.UnsafePointer() {
		return l.array
	}
	view := logView{l, list}
	if list.Len() >= lazyFrom {
		l.last, l.array = list, l.b.vm.NewDynamicArray(view)
		return l.array
	}
	items := make([]any, list.Len())
	for i := range items {
		items[i] = view.Get(i)
	}
	l.last, l.array = list, l.b.e.Invoke(l.b.freeze, nil, l.b.vm.NewArray(items...))
	return l.array
}

// logView is a [goja.DynamicArray] that cannot be changed.
type logView struct {
	*log
	list reflect.Value
}

func (v logView) Len() int                 { return v.list.Len() }
func (v logView) Set(int, goja.Value) bool { return false }
func (v logView) SetLen(int) bool          { return false }

func (v logView) Get(i int) goja.Value {
	if i < 0 || i >= v.list.Len() {
		return nil
	}
	if i >= len(v.read) {
		v.read = append(v.read, make([]logItem, i+1-len(v.read))...)
	}
	pointer := v.list.Index(i)
	if known := v.read[i]; known.value == nil || known.pointer != pointer.UnsafePointer() {
		v.read[i] = logItem{pointer.UnsafePointer(), v.b.constant(pointer)}
	}
	return v.read[i].value
}
