package headless

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"dsh.local/plugins/questions"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/termtext"
)

// answerQuestions puts the model's questions to the terminal, unless a plugin
// answers them.
func (r *runner) answerQuestions() {
	service, ok := questions.Key.Lookup(r.c)
	if !ok || !termtext.IsTerminal(r.console.Err) {
		return
	}
	askAll := func(ctx context.Context, request questions.Request) (reply questions.Reply, err error) {
		lines := r.keyboard()
		if lines == nil {
			return reply, cordis.Errorf(questions.CodeNoProvider, "there is no terminal to ask on")
		}
		r.asking.Lock()
		defer r.asking.Unlock()
		for _, question := range request.Questions {
			answer, err := askQuestion(ctx, question, lines, r.console.Err)
			if err != nil {
				return reply, err
			}
			reply.Answers = append(reply.Answers, answer)
		}
		return reply, nil
	}
	if _, err := service.RegisterProvider(r.c, questions.Provider{Ask: askAll}); err != nil {
		r.c.Logger().Debug("questions will not come to the terminal", "error", err)
	}
}

func askQuestion(ctx context.Context, q questions.Question, lines <-chan string, out io.Writer) (questions.Answer, error) {
	if q.Detail != "" {
		fmt.Fprintf(out, "\n  | %s\n", setOff(q.Detail))
	}
	fmt.Fprintf(out, "\n%s\n", termtext.Line(q.Question))
	for i, option := range q.Options {
		fmt.Fprintf(out, "  %d. %s\n", i+1, termtext.Line(strings.TrimSuffix(option.Label+": "+option.Description, ": ")))
	}
	invitation := "A number, or your own answer: "
	if len(q.Options) == 0 {
		invitation = "Your answer: "
	} else if q.MultiSelect {
		invitation = "Numbers, or your own answer: "
	}
	line, ok := prompt(ctx, invitation, lines, out)
	if !ok {
		return questions.Answer{}, cmp.Or(ctx.Err(), cordis.Errorf(questions.CodeCancelled, "the user dismissed the question"))
	}
	return readAnswer(q, line), nil
}

// readAnswer takes a line as the user's own words unless it is all numbers of options.
func readAnswer(q questions.Question, line string) questions.Answer {
	answer := questions.Answer{ID: q.ID}
	for word := range strings.FieldsSeq(strings.ReplaceAll(line, ",", " ")) {
		n, err := strconv.Atoi(word)
		if err != nil || n < 1 || n > len(q.Options) || len(answer.Selected) > 0 && !q.MultiSelect {
			return questions.Answer{ID: q.ID, Custom: line}
		}
		if label := q.Options[n-1].Label; !slices.Contains(answer.Selected, label) {
			answer.Selected = append(answer.Selected, label)
		}
	}
	return answer
}
