// Package headless is the application that does one task and exits. Only the
// answer goes to standard output.
//
// It is also the plainest application, and has what the others share with it: how
// a [Run] starts, how a line becomes a [Command], and the [Outcome] of a turn.
package headless

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"dsh.local/plugins/agent"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/termtext"
)

// Other plugins extend a run through these.
var (
	// Declaring comes before the command line is read. A listener adds its flags.
	Declaring = cordis.NewEmit[*pflag.FlagSet]("headless/flags", cordis.Broadcast)

	// Running wraps the run. Before next, a listener may change it; after, the
	// agent is idle and can be given more to do. The answer is printed last.
	Running = cordis.NewWaterfall[*Run, struct{}]("headless/run", cordis.Broadcast)
)

// Run is what the command line asks for.
type Run struct {
	cordis.Identity
	Task    string
	Options agent.Options
	Resume  string // the id of a stored session, or empty for a new one

	// Setup runs in order on the agent, before its first turn.
	Setup []agent.Setup `js:"-"`

	// Agent is nil until it has started.
	Agent agent.Agent

	// Unfinished makes the run fail, once its answer has been printed.
	Unfinished error `js:"-"`
}

// Config is the config of [Plugin].
type Config struct {
	Task string `json:"task"` // replaces the words on the command line
}

// Plugin runs the task when the host starts its application. It injects none of
// the services that it drives, so that it is there to say which one is missing.
var Plugin = cordis.Define("headless", func(c *cordis.Context, config Config) error {
	home.App.On(c, func(ctx context.Context, _ struct{}) (*home.Exit, error) {
		console, ok := home.ConsoleKey.Lookup(c)
		if !ok {
			return nil, nil
		}
		r := &runner{c: c, console: console, config: config}
		err := r.main(ctx)
		if err == nil {
			return &home.Exit{}, nil
		}
		if ctx.Err() == nil {
			report(console.Err, err)
		}
		return &home.Exit{Code: 1}, nil
	})
	return nil
}, cordis.Inject(home.Key, home.ArgsKey))

func report(w io.Writer, err error) {
	if failed, ok := errors.AsType[*TurnError](err); ok && failed.ErrorCode() != "" {
		err = fmt.Errorf("%s: %w", failed.ErrorCode(), err)
	}
	fmt.Fprintln(w, "dsh:", termtext.Line(err.Error()))
}

// Need returns a service without which there is no run.
func Need[T any](c *cordis.Context, key cordis.Key[T]) (T, error) {
	service, ok := key.Lookup(c)
	if !ok {
		return service, fmt.Errorf("this needs the service %q, which is not running; dsh doctor says why", key.Name())
	}
	return service, nil
}
