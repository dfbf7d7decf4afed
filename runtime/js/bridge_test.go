package js_test

import (
	"context"
	"errors"
	"iter"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/credentials"
	"dsh.local/runtime/cordis"
)

func TestJSCallsGo(t *testing.T) {
	expect(t, map[string][2]string{
		"a method without parameters is a property": {`report(ctx.shop.name, ctx.shop.till().total)`, `["corner",7]`},
		"variadic arguments":                        {`report(ctx.shop.sum(), ctx.shop.sum(1, 2, 3))`, `[0,6]`},
		"nil is undefined":                          {`report(ctx.shop.find('none') === undefined)`, `[true]`},
		"handles keep their identity both ways": {
			`const till = ctx.shop.till(); report(till === ctx.shop.till(), ctx.shop.same(till, till), ctx.shop === ctx.shop)`,
			`[true,true,true]`},
		"a definition comes back as the same object": {
			`const tea = { name: 'tea', price: 2 }; ctx.shop.stock(tea); report(ctx.shop.find('tea') === tea, ctx.shop.quote('tea'))`,
			`[true,2]`},
		"a field may be a value or a function, which keeps its receiver": {
			`ctx.shop.stock({ name: 'tea', base: 4, price() { return this.base + ctx.shop.sum(1) } }); report(ctx.shop.quote('tea'))`,
			`[5]`},
		"an effect is a disposer": {
			`const undo = ctx.shop.stock({ name: 'tea' }); undo(); undo(); report(ctx.shop.find('tea') === undefined)`, `[true]`},
		"an event emitted inside a call is heard before it returns": {
			`const heard = []; ctx.on('shop/stocked', name => heard.push(name)); ctx.shop.stock({ name: 'tea' }); report(heard)`,
			`[["tea"]]`},
		"errors keep their code": {
			`try { ctx.shop.quote('tea') } catch (e) { report(e instanceof Error, e.code, e.message) }`, `[true,"NO_ITEM","no tea here"]`},
		"an error that passes through Go is the same object": {
			`const mine = new RangeError('x'); ctx.shop.stock({ name: 'tea', make() { throw mine } })
			 report(await ctx.shop.order('tea').catch(e => e === mine))`, `[true]`},
		"a wrong shape names the field": {
			`try { ctx.shop.stock({ name: 7 }) } catch (e) { report(e.name, e.message) }`, `["TypeError","name: expected a string, got 7"]`},
		"a wrong argument rejects an asynchronous call": {`report(await ctx.shop.order({}).catch(e => e.name))`, `["TypeError"]`},
		"a Go panic is an error that JS can catch":      {`report(await ctx.shop.order('none').catch(e => /panic/.test(e.message)))`, `[true]`},
		"raw JSON keeps its order, and data can be frozen": {
			`ctx.shop.stock({ name: 'tea', make: async order => ({ z: Object.freeze(order).orderId, a: 'note' in order }) })
			 report(JSON.stringify(await ctx.shop.order('tea')))`, `["{\"z\":1,\"a\":false}"]`},
		"a signal cancels the call": {
			`const stop = new AbortController(); const waiting = ctx.shop.wait(stop.signal); stop.abort(new Error('enough'))
			 report(await waiting.catch(e => e.message))`, `["enough"]`},
		"a ctx among the arguments is no signal": {`report(await ctx.shop.wait(ctx, AbortSignal.abort('x')).catch(e => e.message))`, `["x"]`},
		"an iterator is an async iterable": {
			`const seen = []; try { for await (const n of ctx.shop.count(2)) seen.push(n) } catch (e) { seen.push(e.message) }
			 for await (const n of ctx.shop.count(1e9)) if (n === 3) break
			 report(seen)`, `[[1,2,"ran out"]]`},
		"a patch to a service is seen by every plugin": {
			`const sum = ctx.shop.sum; ctx.shop.sum = (...n) => -sum(...n); await ctx.plugin(c => { report(c.shop.sum(1, 2)) })`, `[-3]`},
		"a circular value is refused": {
			`const loop = {}; loop.self = loop; ctx.shop.stock({ name: 'tea', make: () => loop })
			 report(await ctx.shop.order('tea').catch(e => e.name))`, `["TypeError"]`},
	})
}

func TestRegistrationsBelongToTheCallingContext(t *testing.T) {
	f := newFixture(t)
	fiber := f.run("owner", `
		const { stock } = ctx.shop
		stock({ name: 'bread' })
		const child = await ctx.plugin(c => { c.shop.stock({ name: 'tea' }) })
		await child.dispose()`)
	assert.Nil(t, f.shop.Find("tea"))
	assert.NotNil(t, f.shop.Find("bread"))
	require.NoError(t, fiber.Dispose(t.Context()))
	assert.Nil(t, f.shop.Find("bread"))
}

func TestAGrowingListIsConvertedOnce(t *testing.T) {
	f := newFixture(t)
	f.shop.till.receipts = []*receipt{{}}
	stocked.On(f.root, func(context.Context, string) { f.shop.till.receipts = append(f.shop.till.receipts, &receipt{}) })
	f.run("subject", `const till = ctx.shop.till(), before = till.receipts, same = before === till.receipts
		ctx.shop.stock({ name: 'tea' })
		report(same, Object.isFrozen(before), before.length, till.receipts.length, till.receipts[0] === before[0],
			till.copies().of[0] === before[0], Object.isFrozen(before[0].items))`)
	assert.JSONEq(t, `[true,true,1,2,true,true,true]`, f.report())
}

func TestAConstantDoesNotFreezeAHandleInIt(t *testing.T) {
	f := newFixture(t)
	f.shop.till.receipts = []*receipt{{Till: &f.shop.till}}
	f.run("subject", `const till = ctx.shop.till()
		till.mine = till
		report(till.receipts[0].till === till, Object.isFrozen(till))`)
	assert.JSONEq(t, `[true,false]`, f.report())
}

func TestWaterfallMixesGoAndJS(t *testing.T) {
	f := newFixture(t)
	f.run("outer", `ctx.on('shop/sell', async (basket, till, next) => { basket.items.push('bag' + till.total); return '<' + await next() + '>' })`)
	selling.On(f.root, func(ctx context.Context, _ sale, next cordis.Next[string]) (string, error) {
		inner, err := next(ctx)
		return "(" + inner + ")", err
	})
	f.run("inner", `ctx.on('shop/sell', (basket, till, next) => next())`)

	var running sync.WaitGroup
	for range 50 {
		running.Go(func() {
			s := sale{Basket: &basket{Items: []string{"tea"}}, Till: &f.shop.till}
			got, err := selling.Run(t.Context(), f.root, s, func(context.Context) (string, error) { return s.Basket.Items[1], nil })
			if assert.NoError(t, err) {
				assert.Equal(t, "<(bag7)>", got)
			}
		})
	}
	running.Wait()

	broken := errors.New("the drawer is stuck")
	_, err := selling.Run(t.Context(), f.root, sale{Basket: &basket{}, Till: &f.shop.till}, func(context.Context) (string, error) { return "", broken })
	assert.Equal(t, broken, err, "no listener is blamed for the action's own error")
}

func TestJSDispatchReachesGoListeners(t *testing.T) {
	f := newFixture(t)
	selling.On(f.root, func(ctx context.Context, s sale, next cordis.Next[string]) (string, error) {
		inner, err := next(ctx)
		return s.Basket.Items[0] + inner, err
	})
	f.run("subject", `report(await ctx.waterfall('shop/sell', { items: ['tea'] }, ctx.shop.till(), () => '!'))`)
	assert.JSONEq(t, `["tea!"]`, f.report())
}

func TestJSWrapsAStreamAndCleansUpWhenTheReaderStops(t *testing.T) {
	f := newFixture(t)
	f.run("doubler", `ctx.on('shop/read', async function* (order, next) {
		try { for await (const n of next()) yield n * 2 } finally { await null; report('closed') }
	})`)
	numbers, err := reading.Run(t.Context(), f.root, order{}, func(ctx context.Context) (iter.Seq2[int, error], error) {
		return f.shop.Count(ctx, 100), nil
	})
	require.NoError(t, err)
	var seen []int
	for n, err := range numbers {
		require.NoError(t, err)
		if seen = append(seen, n); len(seen) == 3 {
			break
		}
	}
	assert.Equal(t, []int{2, 4, 6}, seen)
	assert.JSONEq(t, `["closed"]`, f.report())
}

func TestCancellationReachesJSAsASignal(t *testing.T) {
	f := newFixture(t)
	f.run("maker", `ctx.shop.stock({ name: 'tea', make: ({ signal }) => new Promise(resolve => {
		signal.addEventListener('abort', () => resolve(signal.reason.message))
		report('waiting')
	}) })`)
	ctx, cancel := context.WithCancelCause(t.Context())
	go func() {
		<-f.reports
		cancel(errors.New("closing time"))
	}()
	value, err := f.shop.Order(ctx, "tea")
	require.NoError(t, err)
	assert.JSONEq(t, `"closing time"`, string(value))
}

func TestGoUsesAServiceThatJSProvides(t *testing.T) {
	type greeter struct {
		Greet func(ctx context.Context, name string) (string, error)
	}
	f := newFixture(t)
	f.run("provider", `ctx.provide('greeter', { word: 'Hello', async greet(name) { return this.word + ', ' + name } })`)
	service, ok := cordis.NewKey[greeter]("greeter").Lookup(f.root)
	require.True(t, ok)
	greeting, err := service.Greet(t.Context(), "Ada")
	require.NoError(t, err)
	assert.Equal(t, "Hello, Ada", greeting)
}

func TestJSReplacesAServiceThatGoDeclares(t *testing.T) {
	f := newFixture(t)
	f.run("vault", `ctx.provide('credentials', { resolve: async ref => ({ value: ref + '!', source: 'vault' }) })`)
	service, ok := credentials.Key.Lookup(f.root)
	require.True(t, ok)
	secret, err := service.Resolve(t.Context(), "KEY")
	require.NoError(t, err)
	assert.Equal(t, &credentials.Secret{Value: "KEY!", Source: "vault"}, secret)
	assert.ErrorContains(t, service.Unset(t.Context(), "KEY"), "no method unset")
}

func BenchmarkCallIntoJS(b *testing.B) {
	f := newFixture(b)
	f.run("maker", `ctx.shop.stock({ name: 'tea', make: async order => order.orderId })`)
	for b.Loop() {
		if _, err := f.shop.Order(b.Context(), "tea"); err != nil {
			b.Fatal(err)
		}
	}
}
