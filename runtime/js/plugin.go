package js

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dop251/goja"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/js/facade"
	"dsh.local/runtime/js/hostpkg"
	"dsh.local/runtime/suggest"
)

// evaluationLimit bounds a module's top-level await.
const evaluationLimit = 20 * time.Second

// Request says what to load.
type Request struct {
	Name      string        // whom its logs and failures are put down to
	Specifier string        // a package, a subpath, a path or a file: URL
	Dir       string        // where Specifier is resolved from
	Limit     time.Duration // on JS that does not yield; zero means the default

	// Family lists entry points of one package that are loaded as separate plugins.
	// If Specifier is among them it shares module state with the others, as under Node.
	Family []string
}

// Source is a plugin's code, bundled and compiled but not yet run.
type Source struct {
	Files   []string // all that it was made from, and absent files that would change it
	Digest  string   // equal for equal code
	Missing []string // imports, such as native addons, that throw if the code reaches them

	request Request
	script  *script
	owner   string // the plugin's name, or for a family its package's
	entry   int    // its place in the family, or alone
}

const alone = -1

// Compile bundles a plugin without running any of it. On an error the source
// still lists the files whose change might mend it.
func (h *Host) Compile(_ context.Context, request Request) (*Source, error) {
	var watched []string
	if entry := slices.Index(request.Family, request.Specifier); entry >= 0 && len(request.Family) > 1 {
		source, err := h.compileFamily(request, entry)
		if err == nil {
			return source, nil
		}
		watched = source.Files // the fault may be another entry's, so this one tries alone
	}
	b, err := h.bundler().Build(request.Dir, request.Specifier)
	files := slices.Compact(slices.Sorted(slices.Values(append(watched, b.Files()...))))
	source := &Source{Files: files, Digest: b.Digest, Missing: b.Missing, request: request, owner: request.Name, entry: alone}
	if err == nil {
		source.script, err = h.compile(request.Name, b)
	}
	return source, err
}

// familyCode is the latest script of a family.
type familyCode struct {
	mu     sync.Mutex // its rows take turns, so that only the first does the work
	digest string
	script *script
}

func (h *Host) compileFamily(request Request, entry int) (*Source, error) {
	owner, _ := hostpkg.Split(request.Specifier)
	held, _ := h.familyCode.LoadOrStore(owner, &familyCode{})
	code := held.(*familyCode)
	code.mu.Lock()
	defer code.mu.Unlock()

	b, err := h.bundler().Build(request.Dir, request.Family...)
	source := &Source{Files: b.Files(), Digest: b.Digest, Missing: b.Missing, request: request, owner: owner, entry: entry}
	if err == nil && (code.script == nil || code.digest != source.Digest) {
		code.digest = source.Digest
		code.script, err = h.compile(owner, b)
	}
	source.script = code.script
	return source, err
}

// instance is one use of an evaluation.
type instance struct {
	*evaluation
	definition facade.Definition
}

// Load evaluates source and returns its plugin. release frees what the
// evaluation opened, and is called once the plugin is no longer mounted.
//
// Each run of the plugin gets an evaluation of its own, which ends with it, so
// nothing that the module opened outlives an unload. The runs of a family share
// one, which ends with the last of them.
func (h *Host) Load(ctx context.Context, source *Source) (plugin *cordis.Plugin, release func(), err error) {
	r := h.started()
	first, err := r.instantiate(ctx, source)
	if err != nil {
		return nil, nil, err
	}
	var unused atomic.Pointer[instance]
	unused.Store(first)

	apply := func(c *cordis.Context, config any) (err error) {
		in := unused.Swap(nil)
		if in == nil || in.realm.Context().Err() != nil {
			if in, err = r.instantiate(c, source); err != nil {
				return err
			}
		}
		in.realm.Bind(c)
		c.Defer("timers, sockets and children", func(ctx context.Context) error {
			if !r.leave(in.evaluation) {
				return nil
			}
			Reclaiming.Emit(ctx, c, Remains{source.request.Name, in.realm.Opened})
			return in.realm.Exit(ctx)
		})
		return r.facade.Apply(c, in.realm, in.definition, config)
	}
	release = func() {
		if in := unused.Swap(nil); in != nil && r.leave(in.evaluation) {
			in.realm.Close()
		}
	}
	d := first.definition
	plugin = &cordis.Plugin{Name: d.Name, Inject: d.Inject, Config: suggest.WithKeys(d.ConfigKeys), Apply: apply}
	plugin.Schema = func(ctx context.Context) (json.RawMessage, error) { return r.facade.Schema(ctx, d) }
	if plugin.Name == "" {
		plugin.Name = source.request.Name
	}
	return plugin, release, nil
}

func (r *runtime) instantiate(ctx context.Context, source *Source) (*instance, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, evaluationLimit, fmt.Errorf("its top-level await did not finish within %s", evaluationLimit))
	defer cancel()

	in := &instance{evaluation: r.join(source)}
	var namespace goja.Value
	keep := func(exports goja.Value) { namespace = exports }
	err := r.e.Await(ctx, in.realm, func() goja.Value {
		if source.entry == alone {
			return r.run(source.script, keep)
		}
		if in.importers == nil {
			r.run(source.script, func(list goja.Value) { in.importers = list.ToObject(r.e.VM) })
		}
		return r.e.Invoke(in.importers.Get(strconv.Itoa(source.entry)), nil)
	}, func(imported goja.Value) {
		if source.entry != alone {
			keep(imported)
		}
		in.definition = r.facade.Describe(namespace, fileURL(source.request.Dir)+"/")
	})
	if err != nil {
		if r.leave(in.evaluation) {
			in.realm.Close()
		}
		return nil, err
	}
	return in, nil
}
