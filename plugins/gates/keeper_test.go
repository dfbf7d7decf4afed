package gates_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

// slow adds the code "slow": a gate whose setup signals began and waits for finish.
func (h *host) slow() (began, finish chan struct{}) {
	began, finish = make(chan struct{}), make(chan struct{})
	h.code["slow"] = func(c *cordis.Context) error {
		began <- struct{}{}
		<-finish
		return denyTouch(c)
	}
	return began, finish
}

func TestCallsWaitWhileAGateReloads(t *testing.T) {
	for name, edit := range map[string]func(h *host){
		"its code": func(h *host) { h.write("policy", "slow") },
		"under another id": func(h *host) {
			h.write("successor", "slow")
			h.write("cordis.patch.yml", "- insert: [{id: successor, name: ./successor}]")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHost(t)
			began, finish := h.slow()
			h.install("listens")
			h.boot()

			edit(h)
			<-began
			result := h.start("touch")
			waits(t, result)
			close(finish)
			assert.Equal(t, "gated", (<-result).Error.Message)
		})
	}
}

func TestNoCallSlipsPastAGateThatKeepsRestarting(t *testing.T) {
	h := newHost(t)
	h.needs = []string{"rules"}
	h.install("listens")
	h.boot()
	provider := h.root.Mount(cordis.Define("rules", func(c *cordis.Context, _ cordis.NoConfig) error {
		return cordis.NewKey[int]("rules").Provide(c, 1)
	}), nil)
	require.NoError(t, h.rows.Await(t.Context()))

	var (
		callers sync.WaitGroup
		done    atomic.Bool
	)
	for range 4 {
		callers.Go(func() {
			for !done.Load() && !t.Failed() {
				assert.Equal(t, "policy", h.call("touch").By)
			}
		})
	}
	for range 50 {
		provider.Restart()
		require.NoError(t, h.rows.Reload(t.Context(), "policy"))
	}
	done.Store(true)
	callers.Wait()
}

func TestASwapWaitsForListenersButNotForTools(t *testing.T) {
	h := newHost(t)
	asked, answer, running, stop := make(chan struct{}), make(chan struct{}), make(chan struct{}), make(chan struct{})
	h.code["ponders"] = func(c *cordis.Context) error {
		tools.PreExecute.On(c, func(ctx context.Context, _ *tools.Call, next tools.Next) (tools.Decision, error) {
			close(asked)
			<-answer
			assert.True(t, c.Live(), "it was unloaded while it was being consulted")
			return next(ctx)
		})
		return nil
	}
	h.install("ponders")
	h.boot()
	tools.Execute.On(h.root, func(ctx context.Context, _ *tools.Call, next cordis.Next[tools.Result]) (tools.Result, error) {
		close(running)
		<-stop
		return next(ctx)
	})

	result := h.start("write")
	<-asked
	h.write("policy", "listens")
	reloaded := make(chan error)
	go func() { reloaded <- h.rows.Reload(t.Context()) }()
	waits(t, result)
	close(answer)
	<-running
	require.NoError(t, <-reloaded)
	close(stop)
	assert.False(t, (<-result).IsError)
}

func TestADeadGateDeniesInItsNameAtALaterBoot(t *testing.T) {
	for _, code := range []string{"listens", "guards", "nests"} {
		t.Run(code, func(t *testing.T) {
			h := newHost(t)
			h.code["nests"] = func(c *cordis.Context) error {
				c.Mount(&cordis.Plugin{Name: "part", Apply: func(c *cordis.Context, _ any) error { return denyTouch(c) }}, nil)
				return nil
			}
			h.install(code)
			h.boot()
			h.write("policy", "nonsense")
			h.boot()

			result := h.call("read")
			assert.Equal(t, "policy", result.By)
			assert.Contains(t, result.Error.Message, "syntax error")

			require.NoError(t, h.rows.SetDisabled(t.Context(), "policy", true))
			assert.False(t, h.call("touch").IsError)
			require.NoError(t, h.rows.SetDisabled(t.Context(), "policy", false))
			assert.True(t, h.call("read").IsError)

			h.write("policy", "idles")
			require.NoError(t, h.rows.Reload(t.Context()))
			assert.False(t, h.call("touch").IsError, "mended")
			h.write("policy", "throws")
			h.boot()
			assert.False(t, h.call("touch").IsError, "it had stopped being a gate")
		})
	}
}

func TestAGateThatDiesWhileRunningDeniesUntilItIsRemoved(t *testing.T) {
	h := newHost(t)
	h.install("listens")
	h.boot()
	entry, err := h.rows.Resolve(t.Context(), "policy")
	require.NoError(t, err)
	entry.Fiber.Context().Fail(errors.New("out of luck"))
	assert.Contains(t, h.call("read").Error.Message, "out of luck")

	h.write("cordis.patch.yml", "")
	require.NoError(t, h.rows.Reload(t.Context()))
	assert.False(t, h.call("touch").IsError)
}

func TestARequiredRowIsAGateThoughItNeverRan(t *testing.T) {
	h := newHost(t)
	h.install("throws")
	h.boot()
	assert.False(t, h.call("touch").IsError)

	h.write("cordis.patch.yml", "- insert: [{id: policy, name: ./policy, required: true}]")
	h.boot()
	assert.Equal(t, "policy", h.call("touch").By)
}

func TestAGateInABrokenBundleIsDeadAndCanBeDisabled(t *testing.T) {
	h := newHost(t)
	h.write("package.json", `{"dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base", "guard"]}}}`)
	h.write("node_modules/guard/package.json", `{"dsh": {"bundle": {"patch": "patch.yml"}}}`)
	h.write("node_modules/guard/patch.yml", "- insert: [{id: policy, name: ./policy}]")
	h.write("node_modules/guard/policy", "listens")
	h.boot()
	h.write("node_modules/guard/package.json", "{")
	h.boot()
	assert.Contains(t, h.call("read").Error.Message, "its layer, guard, cannot be read")

	h.write("cordis.patch.yml", "- {id: policy, disabled: true}")
	h.boot()
	assert.False(t, h.call("touch").IsError)
}

func TestACallWaitsForItsToolToReload(t *testing.T) {
	h := newHost(t)
	began, finish := make(chan struct{}), make(chan struct{})
	h.code["offers"] = func(c *cordis.Context) error {
		_, err := tools.Key.Get(c).Register(c, tools.Define("own", "A tool.",
			func(context.Context, struct{}, *tools.Call) (string, error) { return "ran", nil }))
		return err
	}
	h.code["offers slowly"] = func(c *cordis.Context) error {
		close(began)
		<-finish
		return h.code["offers"](c)
	}
	h.install("offers")
	h.boot()

	h.write("policy", "offers slowly")
	<-began
	result := h.start("own")
	assert.False(t, h.call("read").IsError, "other tools do not wait")
	waits(t, result)
	close(finish)
	assert.False(t, (<-result).IsError)
}

func TestAGateIsDeadIfOneOfItsCheckingPartsIs(t *testing.T) {
	h := newHost(t)
	h.code["parts"] = func(c *cordis.Context) error {
		tools.PreExecute.On(c, func(ctx context.Context, _ *tools.Call, next tools.Next) (tools.Decision, error) { return next(ctx) })
		c.Mount(cordis.Define("rules", func(c *cordis.Context, _ cordis.NoConfig) error {
			return errors.Join(denyTouch(c), errors.New("boom"))
		}), nil)
		return nil
	}
	h.install("parts")
	h.boot()
	result := h.call("touch")
	require.NotNil(t, result.Error)
	assert.Contains(t, result.Error.Message, "its part rules is failed")

	h.write("policy", "listens")
	h.eventually(func() bool { return h.call("read").Error == nil })
}

func TestAGateIsDeadIfAPartFailsBeforeItChecksAsItUsedTo(t *testing.T) {
	h := newHost(t)
	withPart := func(part func(*cordis.Context) error) func(*cordis.Context) error {
		return func(c *cordis.Context) error {
			tools.PreExecute.On(c, func(ctx context.Context, _ *tools.Call, next tools.Next) (tools.Decision, error) { return next(ctx) })
			c.Mount(&cordis.Plugin{Name: "rules", Apply: func(c *cordis.Context, _ any) error { return part(c) }}, nil)
			return nil
		}
	}
	h.code["whole"] = withPart(denyTouch)
	h.code["half"] = withPart(func(*cordis.Context) error { return errors.New("boom") })
	h.code["less"] = withPart(func(*cordis.Context) error { return nil })
	h.install("whole")
	h.boot()

	h.write("policy", "half")
	h.boot()
	result := h.call("touch")
	require.NotNil(t, result.Error)
	assert.Contains(t, result.Error.Message, "its part rules is failed")

	h.write("policy", "less")
	h.boot()
	assert.False(t, h.call("touch").IsError, "all of it runs")
	h.write("policy", "half")
	h.boot()
	assert.False(t, h.call("touch").IsError, "the part that fails no longer checked anything")
}

// mount gives c a part that needs the services.
func mount(c *cordis.Context, name string, setup func(*cordis.Context) error, needs ...string) *cordis.Fiber {
	return c.Mount(&cordis.Plugin{Name: name, Inject: needs, Apply: func(c *cordis.Context, _ any) error { return setup(c) }}, nil)
}

func TestALaterCheckDoesNotStandInForADeadPart(t *testing.T) {
	h := newHost(t)
	h.code["parts"] = func(c *cordis.Context) error {
		outer := mount(c, "rules", func(c *cordis.Context) error {
			return errors.Join(mount(c, "inner", denyTouch).Wait(t.Context()), errors.New("boom"))
		})
		_ = outer.Wait(t.Context()) // until it has failed
		tools.PreExecute.On(c, func(ctx context.Context, _ *tools.Call, next tools.Next) (tools.Decision, error) { return next(ctx) })
		return nil
	}
	h.install("parts")
	h.boot()
	result := h.call("touch")
	require.NotNil(t, result.Error)
	assert.Contains(t, result.Error.Message, "its part rules is failed")
}

func TestAPartThatNeverCheckedDoesNotHoldCallsBack(t *testing.T) {
	h := newHost(t)
	withPanel := func(setup func(*cordis.Context) error) func(*cordis.Context) error {
		return func(c *cordis.Context) error {
			mount(c, "policy", h.code["idles"], "webServer")
			mount(c, "policy", setup, "tools")
			return nil
		}
	}
	h.code["on"], h.code["off"] = withPanel(denyTouch), withPanel(h.code["idles"])
	h.install("on")
	h.boot()
	assert.False(t, h.call("read").IsError)

	h.write("policy", "off")
	h.boot()
	assert.False(t, h.call("touch").IsError, "it was told to check no more")
}

func TestAGateIsDeadWhileItsOnlyCheckingPartWaits(t *testing.T) {
	h := newHost(t)
	h.code["injects"] = func(c *cordis.Context) error {
		mount(c, "policy", denyTouch, "rules")
		return nil
	}
	h.install("injects")
	h.boot()
	require.NoError(t, cordis.NewKey[int]("rules").Provide(h.root, 1))
	h.eventually(func() bool { return h.call("touch").IsError })

	h.boot()
	result := h.call("read")
	require.NotNil(t, result.Error)
	assert.Contains(t, result.Error.Message, "its part policy with rules is pending")
}

func TestAGateIsDeadWhileACheckingPartWaitsForAProviderThatMayHaveDied(t *testing.T) {
	h := newHost(t)
	h.code["injects"] = func(c *cordis.Context) error {
		tools.PreExecute.On(c, func(ctx context.Context, _ *tools.Call, next tools.Next) (tools.Decision, error) { return next(ctx) })
		mount(c, "policy", denyTouch, "rules")
		return nil
	}
	h.code["provides"] = func(c *cordis.Context) error { return cordis.NewKey[int]("rules").Provide(c, 1) }
	h.write("policy", "injects")
	h.write("store", "provides")
	h.write("cordis.patch.yml", "- insert: [{id: policy, name: ./policy}, {id: store, name: ./store}]")
	h.boot()
	assert.False(t, h.call("read").IsError)

	h.write("store", "throws")
	h.boot()
	result := h.call("touch")
	require.NotNil(t, result.Error)
	assert.Contains(t, result.Error.Message, "the row store has failed")

	require.NoError(t, h.rows.SetDisabled(t.Context(), "store", true))
	assert.False(t, h.call("touch").IsError, "it is off on purpose")
}
