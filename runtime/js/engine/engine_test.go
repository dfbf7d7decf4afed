package engine_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/dlclark/regexp2/v2"
	"github.com/dop251/goja"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/runtime/js/engine"
)

func newEngine(t testing.TB) *engine.Engine {
	e := engine.New(slog.New(slog.DiscardHandler))
	t.Cleanup(e.Close)
	return e
}

// eval runs source in a realm of its own and returns its awaited value as text.
func eval(t testing.TB, e *engine.Engine, source string) (text string, err error) {
	realm := e.NewRealm(engine.RealmOptions{Name: "subject"})
	defer realm.Close()
	err = e.Await(t.Context(), realm, func() goja.Value {
		return e.Invoke(e.VM.Get("eval"), nil, e.VM.ToValue(source))
	}, func(v goja.Value) { text = v.String() })
	return text, err
}

func TestOneCallCannotEndTheProcess(t *testing.T) {
	e := newEngine(t)
	for source, want := range map[string]string{
		`'x'.repeat(2 ** 32)`:                                                    "RangeError",
		`''.padEnd(2 ** 40)`:                                                     "RangeError",
		`new ArrayBuffer(2 ** 45)`:                                               "RangeError",
		`new Float64Array(2 ** 40)`:                                              "RangeError",
		`Array(2 ** 32 - 1).fill(0)`:                                             "RangeError",
		`Array.from({ length: 2 ** 32 - 1 })`:                                    "RangeError",
		`const a = []; a.push(a); a.flat(Infinity)`:                              "RangeError",
		`new BigInt64Array(2 ** 30)`:                                             "RangeError",
		`let a = []; for (let i = 0; i < 1e5; i++) a = [a]; String(a)`:           "RangeError",
		`let o = {}; for (let i = 0; i < 1e5; i++) o = { o }; JSON.stringify(o)`: "RangeError",
		`new Uint8Array('1000000000000')`:                                        "RangeError",
		`new Uint8Array({ length: 1e12 })`:                                       "RangeError",
		`new ArrayBuffer(1).transfer(2 ** 40)`:                                   "RangeError",
		`const a = []; a.push(new Proxy(a, {})); a.flat(Infinity)`:               "RangeError",
		`const err = new Error(); err.message = err; String(err)`:                "RangeError",
		`JSON.parse('[1, 2]', function (k, v) { this[1] = this; return v })`:     "RangeError",
		`JSON.parse('['.repeat(5e6))`:                                            "SyntaxError",
		`const all = []; for (;;) all.push(new ArrayBuffer(2 ** 24))`:            "MiB of memory",
	} {
		_, err := eval(t, e, source)
		require.ErrorContains(t, err, want, source)
	}
}

func TestGuardedBuiltInsStillBehave(t *testing.T) {
	got, err := eval(t, newEngine(t), `class Bytes extends Uint8Array {}
		const b = Bytes.from([1, 2, 3]).subarray(1);
		[b instanceof Bytes, b.buffer instanceof ArrayBuffer, new Uint8Array(1).constructor === Uint8Array, Uint8Array.name,
		 'ab'.repeat(2), [1, [2, [3]]].flat(Infinity), Array(2).fill(7)].join(' ')`)
	require.NoError(t, err)
	assert.Equal(t, "true true true Uint8Array abab 1,2,3 7,7", got)
}

func TestStringifyKeepsItsArguments(t *testing.T) {
	e := newEngine(t)
	for source, want := range map[string]string{
		`JSON.stringify(Array.from({ length: 5000 }, () => [{}])).length`:                     "25001",
		`JSON.stringify({ a: 1, b: { a: 2, c: 3 } }, ['b', 'a'])`:                             `{"b":{"a":2},"a":1}`,
		`JSON.stringify({ a: 1, b: [2] }, function (k, v) { return k === 'a' ? this.b : v })`: `{"a":[2],"b":[2]}`,
		`JSON.stringify({ a: 1, secret: 2 }, new Proxy(['a'], {}))`:                           `{"a":1}`,
		`JSON.stringify({ a: new Date(0), b: undefined }, null, 1)`:                           "{\n \"a\": \"1970-01-01T00:00:00.000Z\"\n}",
	} {
		got, err := eval(t, e, source)
		require.NoError(t, err, source)
		assert.Equal(t, want, got)
	}
}

func TestShiftAndUnshift(t *testing.T) {
	got, err := eval(t, newEngine(t), `const q = [1, , 3]
		class Sub extends Array { constructor() { super(); Sub.made = (Sub.made ?? 0) + 1 } }
		const sub = new Sub(), like = { 0: 'x', length: 1 };
		JSON.stringify([q.unshift('a', 'b'), q.shift(), q.shift(), q.shift(), q.shift(), q, [].shift(),
			sub.unshift(7), sub.shift(), Sub.made, [].shift.call(like), like])`)
	require.NoError(t, err)
	assert.JSONEq(t, `[5, "a", "b", 1, null, [3], null, 1, 7, 1, "x", {"length": 0}]`, got)
}

func TestParseJSON(t *testing.T) {
	e := newEngine(t)
	for source, want := range map[string]string{
		`JSON.stringify(JSON.parse(' {"b":[1.5,-2e2,null,true],"a":"\\u00e9\\n","b":[],"__proto__":1} '))`:                     `{"b":[],"a":"é\n","__proto__":1}`,
		`[JSON.parse('1e400'), Object.is(JSON.parse('-0'), -0), JSON.parse(null) === null]`:                                    "Infinity,true,true",
		`JSON.stringify(JSON.parse('{"a":1,"b":[2]}', (k, v) => k === 'a' ? undefined : v === 2 ? 3 : v))`:                     `{"b":[3]}`,
		`['', '{', '[1,]', '1 2', '{a:1}', "'x'"].map(s => { try { JSON.parse(s) } catch (e) { return e.name[0] } }).join('')`: "SSSSSS",
	} {
		got, err := eval(t, e, source)
		require.NoError(t, err, source)
		assert.Equal(t, want, got)
	}
}

// The engine drains goja's private job queue; this fails if goja changes it.
func TestAnInterruptedJobSparesTheOthers(t *testing.T) {
	e := newEngine(t)
	got, err := eval(t, e, `globalThis.done = 0
		Promise.resolve().then(function deep() { deep() })
		for (let i = 0; i < 100; i++) Promise.resolve().then(() => done++)`+"\n0")
	require.NoError(t, err)
	assert.Equal(t, "0", got)
	got, err = eval(t, e, `done`)
	require.NoError(t, err)
	assert.Equal(t, "100", got)
}

func TestAFrameLetsOtherGoroutinesIn(t *testing.T) {
	e := newEngine(t)
	var order []string
	var leaked context.Context
	require.NoError(t, e.Do(t.Context(), nil, func() {
		e.Frame(func(ctx context.Context) {
			leaked = ctx
			done := make(chan error)
			go func() { done <- e.Do(ctx, nil, func() { order = append(order, "inside") }) }()
			assert.NoError(t, <-done)
		})
		order = append(order, "after")
	}))
	require.NoError(t, e.Do(leaked, nil, func() { order = append(order, "own turn") }))
	assert.Equal(t, []string{"inside", "after", "own turn"}, order)
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		engine.New(nil).Close()
	}
}

func BenchmarkParseJSON(b *testing.B) {
	e, data := newEngine(b), []byte("["+strings.Repeat(`{"id":12345,"name":"a short name","tags":["x","y"]},`, 20000)+"0]")
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		require.NoError(b, e.Do(b.Context(), nil, func() { e.ParseJSON(data) }))
	}
}

// earlyRegexp is compiled before any engine exists, as a plugin's literals are.
var earlyRegexp = regexp2.MustCompile(`^(a+)+$`)

func TestARegexpCompiledBeforeTheEngineStartsHasTheTimeLimit(t *testing.T) {
	assert.Equal(t, engine.DefaultLimit, earlyRegexp.MatchTimeout)
}
