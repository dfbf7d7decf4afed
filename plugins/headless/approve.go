package headless

import (
	"context"
	"fmt"
	"io"
	"strings"

	"dsh.local/plugins/approval"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/termtext"
)

// answerApprovals puts to the terminal what no other plugin answers.
func (r *runner) answerApprovals() {
	approval.Requested.On(r.c, func(ctx context.Context, request approval.Request, next cordis.Next[approval.Outcome]) (approval.Outcome, error) {
		if outcome, err := next(ctx); err != nil || outcome != approval.Unavailable {
			return outcome, err
		}
		lines := r.keyboard()
		if lines == nil {
			r.c.Logger().Warn(fmt.Sprintf("%s was refused, as there is no terminal to ask on: %s", request.ToolName, request.Reason))
			return approval.Unavailable, nil
		}
		r.asking.Lock()
		defer r.asking.Unlock()
		return ask(ctx, request, lines, r.console.Err), nil
	})
}

func ask(ctx context.Context, request approval.Request, lines <-chan string, out io.Writer) approval.Outcome {
	fmt.Fprintf(out, "\n%s needs your approval: %s\n", termtext.Line(request.ToolName), setOff(request.Reason))
	if arguments := ArgumentsOf(request); arguments != "" {
		fmt.Fprintf(out, "  %s\n", termtext.Line(arguments))
	}
	line, _ := prompt(ctx, "Allow it once? [y/N] ", lines, out)
	switch answer := strings.ToLower(line); {
	case ctx.Err() != nil:
		return approval.Cancelled
	case answer == "y" || answer == "yes":
		return approval.AllowedOnce
	}
	return approval.Rejected
}

// setOff marks the further lines of a text, so that none can pass for ours.
func setOff(text string) string { return strings.ReplaceAll(termtext.Safe(text), "\n", "\n  | ") }

// ArgumentsOf returns all of what is being approved, from the log.
func ArgumentsOf(request approval.Request) string {
	if request.Agent == nil {
		return ""
	}
	return tools.LoggedArguments(request.Agent.Session(), request.CallID)
}
