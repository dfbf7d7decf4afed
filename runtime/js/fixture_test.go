package js_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/js"
	"dsh.local/runtime/js/hostpkg"
)

func TestMain(m *testing.M) {
	// The clock behind the regexp time limit winds down by itself.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/dlclark/regexp2/v2.runClock"))
}

// shop is a Go service that uses every shape the bridge knows.
type shop interface {
	Name() string
	Stock(c *cordis.Context, item *item) (*cordis.Effect, error)
	Find(name string) *item
	Till(ctx cordis.Inline) till
	Quote(ctx cordis.Inline, name string) (float64, error)
	Order(ctx context.Context, name string) (json.RawMessage, error)
	Wait(ctx context.Context) error
	Count(ctx context.Context, to int) iter.Seq2[int, error]
	Sum(numbers ...int) int
	Same(a, b till) bool
}

type item struct {
	cordis.Identity
	Name      string
	Price     float64
	PriceFunc func(cordis.Inline) (float64, error) `js:"price"`
	Make      func(context.Context, order) (json.RawMessage, error)
}

type order struct {
	_       cordis.Signal
	OrderID int
	Note    string `json:",omitempty"`
}

type till interface {
	Total() int
	Receipts() []*receipt
	Copies(ctx cordis.Inline) struct{ Of []*receipt }
}

type goTill struct {
	cordis.Identity
	receipts []*receipt
}

func (t *goTill) Receipts() []*receipt { return t.receipts }

func (t *goTill) Copies(cordis.Inline) struct{ Of []*receipt } {
	return struct{ Of []*receipt }{t.receipts}
}

func (*goTill) Total() int { return 7 }

type receipt struct {
	cordis.Constant
	Items []string
	Till  till
}

type basket struct {
	cordis.Editable
	Items []string
}

type sale struct {
	cordis.Spread
	Basket *basket
	Till   till
}

var (
	shopKey = cordis.NewKey[shop]("shop")
	stocked = cordis.NewEmit[string]("shop/stocked")
	selling = cordis.NewWaterfall[sale, string]("shop/sell")
	reading = cordis.NewWaterfall[order, iter.Seq2[int, error]]("shop/read")
)

type goShop struct {
	root  *cordis.Context
	items *cordis.Registry[*item]
	till  goTill
}

func (*goShop) Name() string { return "corner" }

func (s *goShop) Stock(c *cordis.Context, item *item) (*cordis.Effect, error) {
	defer stocked.Emit(c, s.root, item.Name)
	return s.items.Add(c, item.Name, item)
}

func (s *goShop) Find(name string) *item {
	if entry := s.items.Get(nil, name); entry != nil {
		return entry.Value
	}
	return nil
}

func (s *goShop) Till(cordis.Inline) till { return &s.till }

func (s *goShop) Quote(ctx cordis.Inline, name string) (float64, error) {
	switch item := s.Find(name); {
	case item == nil:
		return 0, cordis.Errorf("NO_ITEM", "no %s here", name)
	case item.PriceFunc != nil:
		return item.PriceFunc(ctx)
	default:
		return item.Price, nil
	}
}

func (s *goShop) Order(ctx context.Context, name string) (json.RawMessage, error) {
	return s.Find(name).Make(ctx, order{OrderID: 1})
}

func (*goShop) Wait(ctx context.Context) error {
	<-ctx.Done()
	return context.Cause(ctx)
}

func (*goShop) Count(_ context.Context, to int) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for i := 1; i <= to; i++ {
			if !yield(i, nil) {
				return
			}
		}
		yield(0, errors.New("ran out"))
	}
}

func (*goShop) Sum(numbers ...int) (sum int) {
	for _, n := range numbers {
		sum += n
	}
	return sum
}

func (*goShop) Same(a, b till) bool { return a == b }

// fixture is a tree with a JS host and the shop.
type fixture struct {
	t       testing.TB
	root    *cordis.Context
	host    *js.Host
	shop    *goShop
	dir     string
	limit   time.Duration
	reports chan string

	mu  sync.Mutex
	log bytes.Buffer
}

func newFixture(t testing.TB) *fixture {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	f := &fixture{t: t, dir: dir, reports: make(chan string, 100)}
	f.root = cordis.New(slog.New(slog.NewTextHandler(f, nil)))
	f.shop = &goShop{root: f.root, items: cordis.NewRegistry[*item]("item", nil)}
	require.NoError(t, shopKey.Provide(f.root, f.shop))
	f.host = js.NewHost(f.root, js.Options{
		Cwd: dir, BaseDir: dir, Env: map[string]string{"WHO": "ada"}, CacheDir: t.TempDir(),
		Packages: []hostpkg.Package{{
			Names:  []string{"test"},
			Source: `exports.report = (...values) => native(JSON.stringify(values))`,
			Native: func(line string) { f.reports <- line },
		}},
	})
	t.Cleanup(func() { require.NoError(t, f.root.Close(context.Background())) })
	return f
}

func (f *fixture) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.log.Write(p)
}

func (f *fixture) logged() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.log.String()
}

func (f *fixture) write(name, content string) {
	path := filepath.Join(f.dir, name)
	require.NoError(f.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(f.t, os.WriteFile(path, []byte(content), 0o644))
}

// load mounts what specifier names and waits for its setup.
func (f *fixture) load(name, specifier string, config any) (*cordis.Fiber, error) {
	source, err := f.host.Compile(f.t.Context(), js.Request{Name: name, Specifier: specifier, Dir: f.dir, Limit: f.limit})
	if err != nil {
		return nil, err
	}
	plugin, release, err := f.host.Load(f.t.Context(), source)
	if err != nil {
		return nil, err
	}
	f.t.Cleanup(release)
	fiber := f.root.Mount(plugin, config, cordis.Owner(name, 0))
	return fiber, fiber.Wait(f.t.Context())
}

// try mounts a plugin whose apply runs body, which may call report.
func (f *fixture) try(name, body string) (*cordis.Fiber, error) {
	f.write(name+".js", `import { report } from 'test'; import { Context, Service } from '@deepseek-ai/cordis'; `+
		"export async function apply(ctx, config) {"+body+"\n}")
	return f.load(name, "./"+name+".js", nil)
}

func (f *fixture) run(name, body string) *cordis.Fiber {
	f.t.Helper()
	fiber, err := f.try(name, body)
	require.NoError(f.t, err)
	return fiber
}

// report returns the arguments of the next call of report, as JSON.
func (f *fixture) report() string {
	f.t.Helper()
	select {
	case line := <-f.reports:
		return line
	case <-time.After(20 * time.Second):
		require.FailNow(f.t, "nothing was reported", f.logged())
		return ""
	}
}

// expect runs each body as a plugin of its own and compares what it reports.
func expect(t *testing.T, cases map[string][2]string) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.run("subject", c[0])
			require.JSONEq(t, c[1], f.report())
		})
	}
}

// failed waits for fiber to fail and returns why.
func failed(t *testing.T, fiber *cordis.Fiber) error {
	t.Helper()
	require.Eventually(t, func() bool { return fiber.State() == cordis.Failed }, 20*time.Second, time.Millisecond)
	return fiber.Err()
}
