package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"math/big"
	"net"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/runtime/cordis"
)

type ticket struct {
	cordis.Identity
	Seat string
}

type record struct {
	Name   string
	Tags   map[string][]int
	Raw    json.RawMessage
	Bytes  []byte
	When   time.Time
	Nested *record `json:",omitempty"`
	Any    any
	Big    *big.Int
	Days   map[time.Weekday]string
}

// desk is what one end offers the other.
type desk struct {
	Echo   func(ctx context.Context, r record) (record, error)
	Apply  func(ctx context.Context, fn func(context.Context) error) error
	Find   func(key string) (int, bool)
	Join   func(parts ...string) string
	Ticket func() *ticket
	IsOurs func(t *ticket) bool
	Count  func(ctx context.Context, to int) iter.Seq2[int, error]
	Wait   func(ctx context.Context) error
}

var errSoldOut = cordis.Errorf("SOLD_OUT", "sold out")

func newDesk() desk {
	ours := &ticket{Seat: "A1"}
	return desk{
		Echo:   func(_ context.Context, r record) (record, error) { return r, nil },
		Apply:  func(ctx context.Context, fn func(context.Context) error) error { return fn(ctx) },
		Find:   func(key string) (int, bool) { return 0, key == "zero" },
		Join:   func(parts ...string) string { return strings.Join(parts, "+") },
		Ticket: func() *ticket { return ours },
		IsOurs: func(t *ticket) bool { return t == ours },
		Count: func(_ context.Context, to int) iter.Seq2[int, error] {
			return func(yield func(int, error) bool) {
				for i := range to {
					if !yield(i, nil) {
						return
					}
				}
				yield(0, errSoldOut)
			}
		},
		Wait: func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		},
	}
}

type oneContext struct{ root *cordis.Context }

func (oneContext) Export(*cordis.Context) uint64 { return 0 }

func (o oneContext) Import(uint64) *cordis.Context { return o.root }

func sockets(t testing.TB) (near, far net.Conn) {
	listener, err := net.Listen("unix", filepath.Join(t.TempDir(), "s"))
	require.NoError(t, err)
	defer listener.Close()
	near, err = net.Dial("unix", listener.Addr().String())
	require.NoError(t, err)
	far, err = listener.Accept()
	require.NoError(t, err)
	return near, far
}

func connect(t testing.TB, near, far net.Conn) (d desk, client, server *Conn) {
	contexts := oneContext{cordis.New(nil)}
	client, server = New(near, contexts, nil), New(far, contexts, newDesk)
	for _, c := range []*Conn{client, server} {
		go func() { c.Close(c.Run()) }()
		t.Cleanup(func() { c.Close(io.EOF) })
	}
	return Root[func() desk](client)(), client, server
}

func open(t testing.TB) desk {
	near, far := sockets(t)
	d, _, _ := connect(t, near, far)
	return d
}

func TestDataSurvivesTheTrip(t *testing.T) {
	d := open(t)
	sent := record{
		Name: "é\n\"", Tags: map[string][]int{"$ref": {1, 2}, "a": {}}, Raw: json.RawMessage(`{"z":1,"a":{"$ref":2}}`), Bytes: []byte{0, 255},
		When: time.Unix(1e9, 0).UTC(), Nested: &record{Name: "inner"}, Any: map[string]any{"$back": []any{1.5, nil}},
		Big: big.NewInt(7), Days: map[time.Weekday]string{time.Monday: strings.Repeat("longer than the buffer ", 9000)},
	}
	got, err := d.Echo(t.Context(), sent)
	require.NoError(t, err)
	assert.Equal(t, sent, got)

	_, found := d.Find("zero")
	_, other := d.Find("other")
	assert.Equal(t, []any{true, false, "a+b"}, []any{found, other, d.Join("a", "b")})
}

func TestAValueThatCannotCrossFailsOnlyItsCall(t *testing.T) {
	d, loop := open(t), &record{}
	loop.Nested = loop
	for _, bad := range []record{*loop, {Raw: []byte(`1,"name":"x"`)}, {Raw: []byte(strings.Repeat("[", 9999) + strings.Repeat("]", 9999))}} {
		_, err := d.Echo(t.Context(), bad)
		require.Error(t, err)
		assert.Equal(t, "a", d.Join("a"))
	}
}

func TestEndlessNestingEndsTheConnectionAndNotTheProcess(t *testing.T) {
	c := New(replay{strings.NewReader(strings.Repeat("[", 20<<20) + "\n")}, nil, nil)
	assert.ErrorContains(t, c.Run(), "not JSON")
}

func TestIdentityHoldsBothWays(t *testing.T) {
	d := open(t)
	first := d.Ticket()
	assert.Same(t, first, d.Ticket())
	assert.True(t, d.IsOurs(first))
	assert.False(t, d.IsOurs(&ticket{Seat: "A1"}))
}

func TestACallbackContinuesItsCall(t *testing.T) {
	type key struct{}
	err := open(t).Apply(context.WithValue(t.Context(), key{}, "mine"), func(ctx context.Context) error {
		assert.Equal(t, "mine", ctx.Value(key{}))
		return errSoldOut
	})
	assert.Equal(t, errSoldOut, err, "an error that passes through comes back as itself")
}

func TestStreams(t *testing.T) {
	d := open(t)
	var seen []any
	for n, err := range d.Count(t.Context(), 2) {
		if seen = append(seen, n); err != nil {
			seen = append(seen, cordis.Code(err))
		}
	}
	assert.Equal(t, []any{0, 1, 0, "SOLD_OUT"}, seen)
	for n, err := range d.Count(t.Context(), 1e9) {
		require.NoError(t, err)
		if n == 3 {
			break
		}
	}
}

func TestCancellationAndClosing(t *testing.T) {
	near, far := sockets(t)
	d, client, _ := connect(t, near, far)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, d.Wait(ctx), context.Canceled)

	gone := errors.New("it crashed")
	go client.Close(gone)
	require.ErrorIs(t, d.Wait(t.Context()), gone)
}

func TestUndoingDoesNotWaitForAnEndThatHasGone(t *testing.T) {
	near, far := sockets(t)
	require.NoError(t, far.Close())
	c := New(near, nil, nil)
	defer c.Close(io.EOF)
	require.Error(t, c.Run())
	assert.NoError(t, Root[func(context.Context) error](c)(Undoing(t.Context())))
}

func TestReferencesAreReleased(t *testing.T) {
	near, far := sockets(t)
	d, client, _ := connect(t, near, far)
	for range 100 {
		require.NoError(t, d.Apply(t.Context(), func(context.Context) error { return nil }))
	}
	assert.Eventually(t, func() bool {
		runtime.GC()
		client.refs.mu.Lock()
		defer client.refs.mu.Unlock()
		return len(client.refs.exports) == 1
	}, 30*time.Second, 100*time.Millisecond)
}

func TestADescribedTypeRelaysTheOriginal(t *testing.T) {
	built := Describe(reflect.TypeFor[desk]()).Build()
	assert.Equal(t, reflect.TypeFor[func(json.RawMessage) (json.RawMessage, error)](), built.Field(2).Type)
	assert.Equal(t, reflect.TypeFor[func(context.Context, func(context.Context) error) error](), built.Field(1).Type)
	assert.True(t, built.Field(3).Type.IsVariadic())
}

type replay struct{ io.Reader }

func (replay) Write(p []byte) (int, error) { return len(p), nil }

func (replay) Close() error { return nil }

// Whatever a process sends, the other end neither panics nor keeps a goroutine.
func FuzzMessages(f *testing.F) {
	f.Add([]byte(`{"call":1,"ref":1,"args":[{"name":"x","nested":{"tags":{"a":[1]}}},{"$ref":2}]}` + "\n" + `{"cancel":1}` + "\n" + `{"release":[1]}`))
	f.Add([]byte(`{"call":1,"ref":9,"method":"x"}` + "\n" + `{"call":1,"ref":1,"args":[{"$back":1}]}` + "\n" + `{"reply":3,"error":{}}`))
	f.Fuzz(func(t *testing.T, input []byte) {
		synctest.Test(t, func(t *testing.T) {
			c := New(replay{bytes.NewReader(append(input, '\n'))}, oneContext{cordis.New(nil)}, func(ctx context.Context, r record, fn func(context.Context) error) (record, error) {
				return r, fn(ctx)
			})
			err := c.Run()
			require.Error(t, err)
			c.Close(err)
			time.Sleep(2 * releaseDelay)
		})
	})
}

func BenchmarkCall(b *testing.B) {
	for name, size := range map[string]int{"1KB": 1 << 10, "1MB": 1 << 20, "10MB": 10 << 20} {
		b.Run(name, func(b *testing.B) {
			d, r := open(b), record{Name: strings.Repeat("some lines of\n\"text\" that is 32.", size/32)}
			for b.Loop() {
				if _, err := d.Echo(b.Context(), r); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
