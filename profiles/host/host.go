// Package host boots a profile. It is the one way in, for the dsh command and for
// programs that embed an agent: [Options] in, a running tree out, [Host.Close].
// Hosts share nothing, so a process may have several.
package host

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"dsh.local/profiles"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/loader"
	"dsh.local/runtime/loader/profile"
	"dsh.local/runtime/logs"
)

// Host is a running tree of plugins.
type Host struct {
	Root   *cordis.Context // where services are looked up
	Launch *home.Launch
	Loader loader.Service
	Log    *logs.Log

	args     []string
	argsRead atomic.Bool
	exiting  context.Context // ends when a plugin calls appExit
	exit     context.CancelCauseFunc
}

// Start returns once every row has loaded, failed, or been left waiting for a
// service. A row's failure is logged and stops nothing else; the loader's report
// has it too. ctx bounds only the start.
func Start(ctx context.Context, options Options) (*Host, error) {
	h, err := Boot(ctx, options)
	if err != nil {
		return nil, err
	}
	for _, vital := range [][2]string{
		{"settings", "the settings cannot be read"}, // they may name a private server, which the defaults must not stand in for
		{"host-gates", "the row host-gates has failed, without which a broken gate would let calls through"},
	} {
		if row, _ := h.Loader.Inspect(vital[0]); row.State == loader.Failed {
			return nil, errors.Join(fmt.Errorf("not started, as %s: %s", vital[1], row.Cause), h.Close(ctx))
		}
	}
	h.warnOfWastedRows(ctx)
	return h, nil
}

// Boot is [Start] for looking at a profile: it does not judge whether that is fit
// to run.
func Boot(ctx context.Context, options Options) (*Host, error) {
	launch, err := options.launch()
	if err != nil {
		return nil, err
	}
	stack, err := options.stack(launch)
	if err != nil {
		return nil, err
	}
	h := &Host{Launch: launch, Log: options.log(), args: options.Args}
	h.exiting, h.exit = context.WithCancelCause(context.Background())
	h.Root = cordis.New(h.Log.Logger())
	if err := h.mount(ctx, options, stack); err != nil {
		return nil, errors.Join(err, h.Close(context.WithoutCancel(ctx)))
	}
	return h, nil
}

func (h *Host) mount(ctx context.Context, options Options, stack profile.Stack) (err error) {
	if h.Launch.UserHome != "" {
		for _, warning := range h.Launch.ReadDotEnv() {
			h.Root.Logger().Warn(warning.Error())
		}
	}
	h.Log.Conceal(h.Launch.Secrets()...)
	if err := errors.Join(logs.Key.Provide(h.Root, h.Log), h.provideLauncher(options.Console), h.provideInstaller()); err != nil {
		return err
	}

	scripts := NewJS(h.Root, h.Launch, options.Packages...)
	config := loader.Options{
		Stack:   stack,
		Catalog: profiles.Catalog(),
		Sources: []loader.Source{NewGo(h.Root, h.Launch), jsSource{scripts}},
		Eval:    scripts.Eval,
		Conceal: h.Log.Conceal,
		Watch:   true,
	}
	for _, plugin := range options.Plugins {
		config.Catalog[rowName(plugin)] = loader.Builtin{Plugin: plugin}
	}
	for _, event := range profiles.Events() {
		config.Events = append(config.Events, event.Name)
	}
	if h.Loader, err = loader.Start(h.Root, config); err != nil {
		return err
	}
	return h.Loader.Await(ctx)
}

// warnOfWastedRows tells a user who has set up a feature that dsh lacks.
func (h *Host) warnOfWastedRows(ctx context.Context) {
	for _, row := range h.Loader.Report(ctx).Rows {
		if row.State != loader.Accepted || !strings.HasPrefix(row.Cause, profiles.Unavailable) {
			continue
		}
		layer := row.Layer
		if len(row.PatchedBy) > 0 {
			layer = row.PatchedBy[len(row.PatchedBy)-1]
		}
		if _, shipped := profiles.Bundle(layer); !shipped {
			h.Root.LoggerFor(row.ID).Warn("the patch in " + layer + " has no effect; " + row.Cause)
		}
	}
}

// Close unloads every plugin, which ends their agents, saves their sessions and
// stops their processes. That goes on even if ctx ends first.
func (h *Host) Close(ctx context.Context) error { return h.Root.Close(ctx) }
