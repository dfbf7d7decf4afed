package gates_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dsh.local/plugins/approval"
	"dsh.local/plugins/gates"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/loader"
	"dsh.local/runtime/loader/profile"
)

const base = "- insert: [{id: tools, name: tools}, {id: gates, name: gates}, {id: approval, name: approval}, {id: kit, name: kit}]"

// host runs the real loader and tools. Its plugins are files that hold the name
// of one of the functions in code.
type host struct {
	t       *testing.T
	profile *profile.Profile
	work    string
	code    map[string]func(c *cordis.Context) error
	needs   []string // what they inject besides the tools
	root    *cordis.Context
	rows    *loader.Loader
}

func newHost(t *testing.T) *host {
	p, err := profile.Open(t.TempDir(), "headless")
	require.NoError(t, err)
	return &host{t: t, profile: p, work: t.TempDir(), code: map[string]func(*cordis.Context) error{
		"listens": denyTouch,
		"guards": func(c *cordis.Context) error {
			_, err := tools.Key.Get(c).Guard(c, func(cordis.Inline, *tools.Call) (string, error) { return "gated", nil })
			return err
		},
		"idles":  func(*cordis.Context) error { return nil },
		"throws": func(*cordis.Context) error { return errors.New("boom") },
	}}
}

func denyTouch(c *cordis.Context) error {
	tools.PreExecute.On(c, func(ctx context.Context, call *tools.Call, next tools.Next) (tools.Decision, error) {
		if call.Name == "touch" {
			return tools.Deny("gated"), nil
		}
		return next(ctx)
	})
	return nil
}

func kit(c *cordis.Context, _ cordis.NoConfig) error {
	for _, name := range []string{"touch", "write", "read"} {
		tool := tools.Define(name, "A tool.", func(context.Context, struct{}, *tools.Call) (string, error) { return "ran", nil })
		tool.ReadOnly = name == "read"
		if _, err := tools.Key.Get(c).Register(c, tool); err != nil {
			return err
		}
	}
	return nil
}

// boot starts the host, after ending its last run.
func (h *host) boot() {
	h.t.Helper()
	if h.root != nil {
		require.NoError(h.t, h.root.Close(h.t.Context()))
	}
	root := cordis.New(nil)
	h.t.Cleanup(func() { require.NoError(h.t, root.Close(context.Background())) })
	require.NoError(h.t, home.Key.Provide(root, &home.Launch{Home: h.profile.Home, Profile: h.profile.Name, Cwd: h.work}))
	rows, err := loader.Start(root, loader.Options{
		Stack: profile.Stack{Profile: h.profile, Shipped: func(name string) ([]byte, bool) {
			return []byte(base), strings.HasPrefix(name, "@deepseek-ai/")
		}},
		Catalog: loader.Catalog{
			"tools": {Plugin: tools.Plugin}, "gates": {Plugin: gates.Plugin, First: true}, "approval": {Plugin: approval.Plugin},
			"kit": {Plugin: cordis.Define("kit", kit, cordis.Inject(tools.Key))},
		},
		Sources: []loader.Source{h},
		Watch:   true,
	})
	require.NoError(h.t, err)
	require.NoError(h.t, rows.Await(h.t.Context()))
	h.root, h.rows = root, rows
}

func (h *host) Owns(loader.Request) bool { return true }

func (h *host) Prepare(_ context.Context, request loader.Request) (*loader.Code, error) {
	path := request.Name
	if !filepath.IsAbs(path) {
		path = filepath.Join(request.Dir, path)
	}
	text, err := os.ReadFile(path)
	setup := h.code[string(text)]
	if err == nil && setup == nil {
		err = errors.New("syntax error")
	}
	plugin := &cordis.Plugin{Inject: append([]string{"tools"}, h.needs...), Apply: func(c *cordis.Context, _ any) error { return setup(c) }}
	load := func(context.Context) (*cordis.Plugin, func(), error) { return plugin, nil, nil }
	return &loader.Code{Files: []string{path}, Digest: string(text), Load: load}, err
}

// write saves a file; a relative path is in the profile.
func (h *host) write(path, text string) {
	h.t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(h.profile.Dir, path)
	}
	require.NoError(h.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(h.t, os.WriteFile(path, []byte(text), 0o644))
}

// install makes code the row "policy".
func (h *host) install(code string) {
	h.write("policy", code)
	h.write("cordis.patch.yml", "- insert: [{id: policy, name: ./policy}]")
}

func (h *host) call(name string) tools.Result {
	service, _ := tools.Key.Lookup(h.root)
	return service.Execute(h.t.Context(), tools.Input{CallID: "1", Name: name, Arguments: []byte("{}")})
}

// start makes a call in the background.
func (h *host) start(name string) <-chan tools.Result {
	result := make(chan tools.Result, 1)
	go func() { result <- h.call(name) }()
	return result
}

func (h *host) status() loader.Status {
	status, _ := h.rows.Inspect("policy")
	return status
}

func (h *host) eventually(condition func() bool) {
	h.t.Helper()
	require.Eventually(h.t, condition, 10*time.Second, 5*time.Millisecond)
}

// waits fails if a call ends soon. A slow machine can only make it pass.
func waits(t *testing.T, result <-chan tools.Result) {
	t.Helper()
	select {
	case got := <-result:
		require.FailNow(t, "the call did not wait", "%+v", got)
	case <-time.After(30 * time.Millisecond):
	}
}
