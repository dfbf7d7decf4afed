package headless

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"dsh.local/runtime/flags"
	"dsh.local/runtime/home"
	"dsh.local/runtime/termtext"
	"dsh.local/runtime/textfile"
)

// The parts of the help of "dsh run".
const (
	About = "Do one task, print the answer and exit.\n\n" +
		"The task is the words given, or else standard input. The word - adds standard input\n" +
		`to the others. A task such as "/permission" runs that command without the model.`

	Examples = `  dsh run "fix the failing test"
  git diff | dsh run "review this" -
  dsh run --continue "now add a test for it"`
)

// Flags are the run's own flags.
type Flags struct {
	SessionFlags
	JSON bool
}

// Declare adds the flags to set.
func (f *Flags) Declare(set *pflag.FlagSet) {
	f.SessionFlags.Declare(set)
	set.BoolVar(&f.JSON, "json", false, "print the session's header and events, one to a line")
}

// parse returns the run that the command line asks for, or nil if that was help.
func (r *runner) parse(ctx context.Context) (*Run, error) {
	set := flags.NewSet()
	r.flags.Declare(set)
	Declaring.Emit(ctx, r.c, set)
	err := set.Parse(home.ArgsKey.Get(r.c).Get())
	switch {
	case errors.Is(err, pflag.ErrHelp):
		_, err = fmt.Fprintf(r.console.Out, "%s\n\nUsage:\n  dsh run [flags] [task...]\n\nExamples:\n%s\n\nFlags:\n%s", About, Examples, set.FlagUsages())
		return nil, err
	case err != nil:
		return nil, flags.Explain(err, set, "see dsh run --help, or put -- before a task that starts with a dash")
	}
	run, err := r.flags.Resolve(ctx, r.c, set)
	if err != nil {
		return nil, err
	}
	run.Task = r.config.Task
	if run.Task == "" {
		run.Task, err = r.readTask(ctx, set.Args())
	}
	return run, err
}

// readTask reads standard input only if asked to or if there are no words, since
// a caller may well leave it open and never write.
func (r *runner) readTask(ctx context.Context, words []string) (string, error) {
	typed := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "-" })
	task := strings.Join(typed, " ")
	if len(typed) == len(words) && (len(words) > 0 || termtext.IsTerminal(r.console.In)) {
		return task, nil
	}

	var input []byte
	done := make(chan error, 1)
	go func() { // a read cannot be cancelled
		var err error
		input, err = textfile.ReadFrom(r.console.In, "standard input", textfile.Limit)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		return strings.TrimSpace(task + "\n\n" + string(input)), err
	}
}
