package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/loader/profile"
	"dsh.local/runtime/resident"
)

const closeLimit = 4 * time.Second

// Main starts a host, runs its application, closes it, and returns the exit code.
func Main(ctx context.Context, options Options) (code int, err error) {
	var h *Host
	resident.TrimWhile(func() { h, err = Start(ctx, options) })
	if err != nil {
		return 1, err
	}
	code, err = h.Serve(ctx)
	resident.Trim() // unloading runs other code
	return code, errors.Join(err, h.Shutdown(ctx))
}

// Shutdown is [Host.Close] for a process that is about to exit, even because ctx
// has ended. A cleanup that never ends must not keep the process, nor undo a
// finished task, so it is named in the log and left.
func (h *Host) Shutdown(ctx context.Context) error {
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeLimit)
	defer cancel()
	if unclosed := h.Close(closing); closing.Err() == nil {
		return unclosed
	}
	for _, row := range h.Root.Fiber().Inspect().Children {
		if row.State == cordis.Unloading {
			h.Root.LoggerFor(row.Owner).Warn(fmt.Sprintf("its cleanup has not ended after %s; exiting without it", closeLimit))
		}
	}
	return nil
}

// Serve runs the profile's application until it ends, a plugin calls appExit, or
// ctx ends, and returns the exit code.
func (h *Host) Serve(ctx context.Context) (code int, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.exiting, cancel)()

	var exit *home.Exit
	if h.exiting.Err() == nil {
		exit, err = home.App.Run(ctx, h.Root, struct{}{})
	}
	if err == nil && exit == nil && ctx.Err() == nil {
		err = h.idle(ctx)
	}
	if requested, ok := errors.AsType[exitRequest](context.Cause(h.exiting)); ok {
		return int(requested), nil
	}
	if exit == nil {
		return 0, err
	}
	return exit.Code, err
}

// idle serves a profile whose plugins run by themselves, such as a bot's.
func (h *Host) idle(ctx context.Context) error {
	if !h.argsRead.Load() {
		none := fmt.Sprintf("no application is running in profile %q", h.Launch.Profile)
		if len(h.args) > 0 || slices.Contains(profile.Shipped(), h.Launch.Profile) {
			return fmt.Errorf("%s; dsh doctor --profile %s lists its rows", none, h.Launch.Profile)
		}
		h.Root.Logger().Info(none + "; its plugins run until you interrupt them")
	}
	<-ctx.Done()
	return nil
}

// exitRequest is a call of appExit.
type exitRequest int

func (e exitRequest) Error() string {
	return fmt.Sprintf("a plugin asked to exit with code %d", int(e))
}

// provideLauncher offers what upstream's launcher does, before any row starts.
func (h *Host) provideLauncher(console *home.Console) error {
	if console != nil {
		if err := home.ConsoleKey.Provide(h.Root, console); err != nil {
			return err
		}
	}
	return errors.Join(
		home.Key.Provide(h.Root, h.Launch),
		home.PathKey.Provide(h.Root, h.Launch.Path),
		home.ExitKey.Provide(h.Root, func(code int) { h.exit(exitRequest(code)) }),
		home.ArgsKey.Provide(h.Root, home.Args{Get: func() []string {
			h.argsRead.Store(true)
			return slices.Clone(h.args)
		}}),
		home.EnvironmentKey.Provide(h.Root, home.Environment{
			Get: func(name string) (home.Variable, bool) { return h.Launch.Lookup(name) },
			GetFrom: func(name string, sources []string) (home.Variable, bool) {
				found, ok := h.Launch.Lookup(name, sources...)
				return found, ok && len(sources) > 0
			},
		}),
	)
}
