// Package js loads JS and TypeScript plugins into a Cordis tree.
//
// Package bundle turns a plugin's files into one script, engine runs it, node
// gives it Node's modules, facade gives it a ctx, and bridge converts whatever
// crosses between it and Go.
package js

import (
	"context"
	"maps"
	"reflect"
	"sync"

	"github.com/dop251/goja"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/js/bridge"
	"dsh.local/runtime/js/bundle"
	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/js/facade"
	"dsh.local/runtime/js/hostpkg"
	"dsh.local/runtime/js/node"
	"dsh.local/runtime/js/thirdparty"
)

// Timer is the plugin behind upstream's row "timer".
var Timer = facade.Timer

// Options configure a [Host].
type Options struct {
	CacheDir string            // for bundles; empty means no cache
	Packages []hostpkg.Package // besides Node's modules, cordis and schemastery
	Env      map[string]string // process.env
	Cwd      string            // process.cwd()
	BaseDir  string            // baseUrl in a !!js expression
}

// Host runs all the JS of one tree. Its engine starts on first use.
type Host struct {
	root    *cordis.Context
	options Options
	bundler func() *bundle.Bundler
	started func() *runtime

	familyCode sync.Map // by package
	helpers    sync.Map // what compiles them once, by their text

	mu       sync.Mutex
	engine   *engine.Engine // nil until started
	families map[evaluationKey]*evaluation
}

// runtime is a host whose engine has started.
type runtime struct {
	*Host
	e      *engine.Engine
	facade *facade.Facade
	shared namespaces
}

// NewHost returns a host that lasts as long as root. It is to be made before the
// plugins that use it are mounted, so that it ends after them.
func NewHost(root *cordis.Context, options Options) *Host {
	options.Packages = append([]hostpkg.Package{
		{Names: []string{"@deepseek-ai/schemastery", "schemastery"}, Source: thirdparty.Schemastery},
		{Names: []string{"@deepseek-ai/cosmokit", "cosmokit"}, Source: thirdparty.Cosmokit},
	}, options.Packages...)
	h := &Host{root: root, options: options, families: map[evaluationKey]*evaluation{}}
	h.bundler, h.started = sync.OnceValue(h.newBundler), sync.OnceValue(h.start)
	root.Defer("JS engine", func(context.Context) error {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.engine != nil {
			h.engine.Close()
		}
		return nil
	})
	return h
}

func (h *Host) newBundler() *bundle.Bundler {
	supplied := maps.Clone(facade.Packages())
	for _, name := range node.Builtins() {
		supplied["node:"+name] = "node:" + name
		if name != "sqlite" && name != "test" { // as in Node, these need their prefix
			supplied[name] = "node:" + name
		}
	}
	for _, p := range h.options.Packages {
		for _, name := range p.Names {
			supplied[name] = name
		}
	}
	return &bundle.Bundler{Host: supplied, CacheDir: h.options.CacheDir}
}

func (h *Host) start() *runtime {
	e := engine.New(h.root.Logger())
	b := bridge.New(e)
	r := &runtime{Host: h, e: e, facade: facade.New(e, b, h.root), shared: namespaces{}}
	r.installNode(h.options.Env)
	adaptStreams(e, b)
	adaptHTTP(e, b)
	for _, p := range h.options.Packages {
		module := engine.Module{Source: p.Source}
		if p.Native != nil {
			module.Native = func(*engine.Engine) goja.Value { return b.ToJS(reflect.ValueOf(p.Native)) }
		}
		e.Define(module, p.Names...)
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	h.engine = e
	return r
}

func (r *runtime) installNode(env map[string]string) {
	node.Install(r.e, node.Options{Env: env, Cwd: r.options.Cwd, Require: r.require, Resolve: r.resolve, Fork: r.fork})
}

// fork returns an engine for a worker thread. It has no ctx and no host packages.
func (h *Host) fork(env map[string]string) *engine.Engine {
	r := &runtime{Host: h, e: engine.New(h.root.Logger()), shared: namespaces{}}
	r.installNode(env)
	return r.e
}

// Eval computes a !!js expression with c as its ctx. The value is JSON data.
func (h *Host) Eval(c *cordis.Context, expression string) (any, error) {
	return h.started().facade.Eval(c, fileURL(h.options.BaseDir)+"/", expression)
}
