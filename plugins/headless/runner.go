package headless

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/termtext"
)

// runner is one run of the application.
type runner struct {
	c       *cordis.Context
	console *home.Console
	config  Config
	flags   Flags

	keyboard func() <-chan string
	asking   sync.Mutex // one question at a time

	first   int        // the number of the run's first event
	stream  *jsonLines // nil without --json
	command *commands.Result
}

func (r *runner) main(ctx context.Context) error {
	run, err := r.parse(ctx)
	if run == nil || err != nil {
		return err
	}
	r.keyboard = sync.OnceValue(r.openKeyboard)
	r.answerApprovals()
	r.answerQuestions()
	_, err = Running.Run(ctx, r.c, run, func(ctx context.Context) (struct{}, error) { return struct{}{}, r.perform(ctx, run) })
	if run.Agent == nil {
		return err
	}
	r.showUsage(ctx, run.Agent.Session())
	if sessions, ok := session.Key.Lookup(r.c); ok {
		_, unsaved := sessions.Flush(context.WithoutCancel(ctx), run.Agent.Session())
		err = errors.Join(err, unsaved)
	}
	if err != nil {
		return err
	}
	return r.conclude(session.Since(run.Agent.Session().Records(), r.first), run.Unfinished)
}

func (r *runner) perform(ctx context.Context, run *Run) error {
	if strings.TrimSpace(run.Task) == "" {
		return errors.New(`give a task, as in: dsh run "fix the failing test"`)
	}
	if err := r.start(ctx, run); err != nil {
		return err
	}
	if err := r.submit(ctx, run.Agent, run.Task); err != nil {
		return err
	}
	return Await(ctx, run.Agent)
}

func (r *runner) start(ctx context.Context, run *Run) error {
	follow := func(_ context.Context, scoped *cordis.Context, a agent.Agent) error {
		if run.Resume != "" {
			r.first = a.Session().Seq()
		}
		if r.flags.JSON {
			r.stream = streamJSON(scoped, a.Session(), r.first, r.console.Out)
		}
		showProgress(scoped, a.Session(), r.console.Err)
		return nil
	}
	run.Setup = slices.Insert(run.Setup, 0, follow)
	handle, err := run.Start(ctx, r.c)
	run.Agent = handle.Agent
	return err
}

// submit runs task as a command if it is one, and otherwise sends it to the model.
func (r *runner) submit(ctx context.Context, a agent.Agent, task string) (err error) {
	if r.command, err = Command(ctx, r.c, a, task); r.command != nil || err != nil {
		return err
	}
	return a.Followup(ctx, llm.UserText(task))
}

// conclude prints the answer, and returns why the run failed if it did.
func (r *runner) conclude(events []*session.Event, unfinished error) error {
	answer, err := Outcome(events)
	if r.command != nil {
		if r.command.Kind == commands.KindError {
			return errors.New(r.command.Text)
		}
		if errors.Is(err, errNoTurn) {
			answer, err = r.command.Text, nil
		}
	}
	err = cmp.Or(unfinished, err)
	if r.stream != nil {
		return errors.Join(err, r.stream.failure())
	}
	if answer == "" && err != nil {
		return err
	}
	if termtext.IsTerminal(r.console.Out) {
		answer = termtext.Safe(answer)
	}
	_, unwritten := fmt.Fprintln(r.console.Out, answer)
	return errors.Join(err, unwritten)
}
