// Package tui is the terminal application. It drives the same services as a
// headless run, and shows the session's log.
//
// Two halves meet in messages. The app calls services and may block. The model
// holds what is on the screen: its Update does no I/O, and asks the app through
// commands.
package tui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"strings"
	"syscall"

	tea "charm.land/bubbletea/v2"
	"github.com/spf13/pflag"

	"dsh.local/plugins/headless"
	"dsh.local/plugins/presets"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/flags"
	"dsh.local/runtime/home"
	"dsh.local/runtime/termtext"
)

// Config is the config of [Plugin].
type Config struct {
	Theme string `json:"theme"` // "auto", "light" or "dark"
	Mouse bool   `json:"mouse"` // the wheel scrolls and a click folds
}

// Defaults follows the terminal's background, and takes the mouse.
func (c *Config) Defaults() { *c = Config{Theme: "auto", Mouse: true} }

// Validate refuses an unknown theme.
func (c *Config) Validate() error {
	if c.Theme != "auto" && c.Theme != "light" && c.Theme != "dark" {
		return fmt.Errorf("theme is %q; use auto, light or dark", c.Theme)
	}
	return nil
}

// Flags are the application's own flags.
type Flags struct {
	headless.SessionFlags
	Template presets.TemplateFlag
}

// Declare adds the flags to set.
func (f *Flags) Declare(set *pflag.FlagSet) {
	f.SessionFlags.Declare(set)
	f.Template.Declare(set)
}

// Plugin takes over the terminal when the host starts its application. It injects
// none of the services that it drives, so that it outlasts their reloads.
var Plugin = cordis.Define("terminal", func(c *cordis.Context, config Config) error {
	home.App.On(c, func(ctx context.Context, _ struct{}) (*home.Exit, error) {
		console, ok := home.ConsoleKey.Lookup(c)
		if !ok {
			return nil, nil
		}
		ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGQUIT)
		defer stop()
		defer context.AfterFunc(c, stop)()
		if err := run(ctx, c, console, config); err != nil {
			fmt.Fprintln(console.Err, "dsh:", termtext.Line(err.Error()))
			return &home.Exit{Code: 1}, nil
		}
		return &home.Exit{}, nil
	})
	return nil
}, cordis.Inject(home.Key, home.ArgsKey))

func run(ctx context.Context, c *cordis.Context, console *home.Console, config Config) error {
	wish, err := parse(ctx, c, console.Out)
	if wish == nil || err != nil {
		return err
	}
	if !termtext.IsTerminal(console.In) || !termtext.IsTerminal(console.Out) {
		return errors.New(`this needs a terminal; in a pipe or a script, use: dsh run "the task"`)
	}

	running, stop := context.WithCancel(ctx)
	defer stop()
	a := newApp(running, c, wish)
	var environ []string
	for name, value := range a.launch.Env {
		environ = append(environ, name+"="+value)
	}
	program := tea.NewProgram(newModel(a, config), tea.WithContext(running), tea.WithoutSignalHandler(),
		tea.WithInput(console.In), tea.WithOutput(console.Out), tea.WithEnvironment(environ), tea.WithFPS(120))
	release := a.attach(program.Send)

	// A long session takes a while to open, and its plugins may have questions.
	opening := make(chan error, 1)
	go func() { opening <- a.begin() }()
	_, err = program.Run()
	stop()
	unopened := <-opening
	release()
	if ctx.Err() != nil || errors.Is(unopened, context.Canceled) {
		err, unopened = nil, nil
	}
	if a.current.Load() == nil {
		return errors.Join(unopened, err)
	}

	last := a.agent()
	err = errors.Join(err, a.finish(context.WithoutCancel(ctx), last))
	if a.stored(last) {
		fmt.Fprintln(console.Err, "To go on with this conversation: dsh --resume", termtext.Line(last.ID()))
	}
	if c.Err() != nil {
		fmt.Fprintln(console.Err, "dsh: the terminal's own row was changed; start dsh again to use it")
	}
	return err
}

// parse returns what the command line asks for, or nil if that was help.
func parse(ctx context.Context, c *cordis.Context, out io.Writer) (*headless.Run, error) {
	var given Flags
	set := flags.NewSet()
	given.Declare(set)
	if err := set.Parse(home.ArgsKey.Get(c).Get()); errors.Is(err, pflag.ErrHelp) {
		_, err = fmt.Fprintf(out, "Talk to the agent in this terminal.\n\nUsage:\n  dsh [flags] [-- first message]\n\nFlags:\n%s", set.FlagUsages())
		return nil, err
	} else if err != nil {
		return nil, flags.Explain(err, set, "see dsh --help")
	}
	wish, err := given.Resolve(ctx, c, set)
	if err != nil {
		return nil, err
	}
	persona, err := given.Template.Setup(home.Key.Get(c))
	wish.Setup, wish.Task = append(wish.Setup, persona), strings.Join(set.Args(), " ")
	return wish, err
}
