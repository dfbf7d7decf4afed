package timers

import (
	"container/heap"
	"sync"
	"time"

	"dsh.local/runtime/js/engine"
)

// loop runs callbacks in Node's order: the timers that are due, earliest first,
// then the immediates that were waiting, and round again. Its goroutine exists
// only while something is due.
type loop struct {
	mu         sync.Mutex
	timers     timerHeap
	immediates []*timer
	scheduled  uint64
	wake       *time.Timer
	running    bool
}

type timer struct {
	task  *engine.Task
	fire  func()
	due   time.Time
	order uint64 // breaks ties on a coarse clock
	index int    // in the heap, or -1
}

func newLoop() *loop {
	l := &loop{}
	l.wake = time.AfterFunc(time.Hour, l.run)
	l.wake.Stop()
	return l
}

// schedule runs fn after delay, or as an immediate if that is zero, unless it is
// cancelled or the task's realm ends first. It and cancel are called in a turn.
// label is for [engine.Realm.Open].
func (l *loop) schedule(task *engine.Task, label string, delay time.Duration, fn func()) (cancel func()) {
	t := &timer{task: task, due: time.Now().Add(delay), index: -1}
	var release func()
	cancelled := false // it may have left the heap already, and be waiting for its turn
	t.fire = func() {
		if !cancelled {
			release()
			fn()
		}
	}
	l.add(t, delay == 0)
	release = task.Realm().Open(label, func() { l.remove(t) })
	return func() {
		cancelled = true
		release()
		l.remove(t)
	}
}

func (l *loop) add(t *timer, immediate bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.scheduled++
	t.order = l.scheduled
	if immediate {
		l.immediates = append(l.immediates, t)
	} else {
		heap.Push(&l.timers, t)
	}
	l.arm()
}

func (l *loop) remove(t *timer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if t.index >= 0 {
		heap.Remove(&l.timers, t.index)
		l.arm()
	}
}

// arm sets wake for the next thing to do. The caller holds mu.
func (l *loop) arm() {
	switch {
	case l.running: // run arms it when done
	case len(l.immediates) > 0:
		l.wake.Reset(0)
	case len(l.timers) > 0:
		l.wake.Reset(time.Until(l.timers[0].due))
	default:
		l.wake.Stop()
	}
}

func (l *loop) run() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.running {
		return
	}
	l.running = true
	for now := time.Now(); len(l.immediates) > 0 || l.timers.dueBy(now); now = time.Now() {
		for l.timers.dueBy(now) {
			l.call(heap.Pop(&l.timers).(*timer))
		}
		waiting := l.immediates
		l.immediates = nil
		for _, t := range waiting {
			l.call(t)
		}
	}
	l.running = false
	l.arm()
}

// call lets go of mu while JS runs.
func (l *loop) call(t *timer) {
	l.mu.Unlock()
	defer l.mu.Lock()
	t.task.Run(t.fire)
}

type timerHeap []*timer

func (h timerHeap) dueBy(now time.Time) bool { return len(h) > 0 && !h[0].due.After(now) }

func (h timerHeap) Len() int { return len(h) }

func (h timerHeap) Less(i, j int) bool {
	if h[i].due.Equal(h[j].due) {
		return h[i].order < h[j].order
	}
	return h[i].due.Before(h[j].due)
}

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *timerHeap) Push(x any) {
	t := x.(*timer)
	t.index = len(*h)
	*h = append(*h, t)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], t.index = nil, -1
	*h = (*h)[:last]
	return t
}
