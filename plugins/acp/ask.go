package acp

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/approval"
	"dsh.local/plugins/questions"
	"dsh.local/plugins/session"
	"dsh.local/plugins/subagents"
	"dsh.local/runtime/cordis"
)

// answerForUser puts approvals and questions to the editor.
func (s *server) answerForUser() {
	approval.Requested.On(s.c, s.approve)
	s.c.Mount(cordis.Define("acp-questions", func(c *cordis.Context, _ cordis.NoConfig) error {
		_, err := questions.Key.Get(c).RegisterProvider(c, questions.Provider{Ask: s.question})
		return err
	}, cordis.Inject(questions.Key)), nil)
}

// threadOf returns the session that a, or the agent that started it, is open in.
func (s *server) threadOf(a agent.Agent) *thread {
	if a == nil {
		return nil
	}
	return cmp.Or(s.thread(a.ID()), s.thread(subagents.RootOf(a).ID()))
}

// approve lets any plugin that has a rule for the request answer first.
func (s *server) approve(ctx context.Context, request approval.Request, next cordis.Next[approval.Outcome]) (approval.Outcome, error) {
	outcome, err := next(ctx)
	t := s.threadOf(request.Agent)
	if err != nil || outcome != approval.Unavailable || t == nil {
		return outcome, err
	}
	log := request.Agent.Session()
	call, logged := callOf(log.Records(), request.CallID)
	if !logged || call.Name != request.ToolName {
		call = session.Call{CallID: cmp.Or(request.CallID, request.ToolName), Name: request.ToolName}
	}
	shown := describe(call, log.Header().Cwd)
	if request.Reason != "" {
		shown.Content = append(shown.Content, textContent(request.Reason))
	}
	if request.Agent == t.Agent && logged {
		return t.askPermission(ctx, shown, "Allow once", "Reject"), nil
	}
	return t.askApart(ctx, shown, "Allow once", "Reject"), nil
}

// askApart asks about something that is no call in the editor's view, such as a
// subagent's. It is shown as a call that lasts until the answer.
func (t *thread) askApart(ctx context.Context, shown toolCall, yes, no string) approval.Outcome {
	shown.Update, shown.ID = "tool_call", uuid.NewString()
	t.send(shown)
	shown.Update = ""
	outcome := t.askPermission(ctx, shown, yes, no)
	end := toolCall{Update: "tool_call_update", ID: shown.ID, Status: "failed"}
	if outcome == approval.AllowedOnce {
		end.Status = "completed"
	}
	t.send(end)
	return outcome
}

func (t *thread) askPermission(ctx context.Context, shown toolCall, yes, no string) approval.Outcome {
	const allow, reject = "allow-once", "reject-once"
	var answer struct {
		Outcome struct{ Outcome, OptionID string }
	}
	err := t.peer.Call(ctx, "session/request_permission", object{
		"sessionId": t.Agent.ID(),
		"toolCall":  shown,
		"options": []object{
			{"optionId": allow, "name": yes, "kind": "allow_once"},
			{"optionId": reject, "name": no, "kind": "reject_once"},
		},
	}, &answer)
	switch {
	case ctx.Err() != nil || answer.Outcome.Outcome == "cancelled":
		return approval.Cancelled
	case err != nil:
		return approval.Unavailable
	case answer.Outcome.Outcome == "selected" && answer.Outcome.OptionID == allow:
		return approval.AllowedOnce
	}
	return approval.Rejected
}

// question uses a form if the editor has them. Any editor can approve a plan.
func (s *server) question(ctx context.Context, request questions.Request) (questions.Reply, error) {
	switch t, first := s.threadOf(request.Agent), request.Questions[0]; {
	case t == nil:
	case s.forms.Load():
		return t.fillForm(ctx, request.Questions)
	case len(request.Questions) == 1 && first.Intent != nil:
		return t.review(ctx, first)
	}
	return questions.Reply{}, cordis.Errorf(questions.CodeNoProvider, "the editor cannot show this question")
}

func dismissed() error {
	return cordis.Errorf(questions.CodeCancelled, "the user dismissed the questions")
}

func (t *thread) review(ctx context.Context, q questions.Question) (questions.Reply, error) {
	shown := toolCall{Title: q.Question, Kind: "switch_mode", Status: "pending", Content: []object{textContent(q.Detail)}}
	answer := questions.Answer{ID: q.ID}
	switch t.askApart(ctx, shown, q.Intent.Approve, "Not yet") {
	case approval.AllowedOnce:
		answer.Selected = []string{q.Intent.Approve}
	case approval.Cancelled, approval.Unavailable:
		return questions.Reply{}, dismissed()
	}
	return questions.Reply{Answers: []questions.Answer{answer}}, nil
}

func (t *thread) fillForm(ctx context.Context, asked []questions.Question) (reply questions.Reply, _ error) {
	var filled struct {
		Action  string
		Content object
	}
	message, fields := formOf(asked)
	err := t.peer.Call(ctx, "elicitation/create", object{
		"mode": "form", "sessionId": t.Agent.ID(), "message": message,
		"requestedSchema": object{"type": "object", "properties": fields},
	}, &filled)
	if err != nil || filled.Action != "accept" {
		return reply, cmp.Or(err, dismissed())
	}
	for i, q := range asked {
		answer := questions.Answer{ID: q.ID}
		answer.Custom, _ = filled.Content[fieldName(i, "words")].(string)
		choice := filled.Content[fieldName(i, "choice")]
		choices, _ := choice.([]any)
		for _, value := range append(choices, choice) {
			if label, _ := value.(string); label != "" {
				answer.Selected = append(answer.Selected, label)
			}
		}
		reply.Answers = append(reply.Answers, answer)
	}
	return reply, nil
}

// fieldName sorts in the order of the questions, as the keys of a form are sent.
func fieldName(question int, part string) string {
	return "q" + strconv.Itoa(1001 + question)[1:] + "_" + part
}

// formOf gives each question a field for its options, if it has any, and one for
// the user's own words.
func formOf(asked []questions.Question) (message string, fields object) {
	fields = object{}
	var texts []string
	for i, q := range asked {
		if q.Detail != "" {
			texts = append(texts, q.Detail)
		}
		words := object{"type": "string", "title": q.Question}
		if fields[fieldName(i, "words")] = words; len(q.Options) == 0 {
			continue
		}
		words["title"] = "Or, in your own words"
		var options []object
		for _, option := range q.Options {
			options = append(options, object{"const": option.Label, "title": option.Label, "description": option.Description})
		}
		choice := object{"type": "string", "title": q.Question, "oneOf": options}
		if q.MultiSelect {
			choice = object{"type": "array", "title": q.Question, "items": object{"anyOf": options}}
		}
		fields[fieldName(i, "choice")] = choice
	}
	heading := cmp.Or(asked[0].Header, "The agent needs your answer.")
	return strings.Join(append([]string{heading}, texts...), "\n\n"), fields
}
