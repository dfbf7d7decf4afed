package api

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"sync"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/approval"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/questions"
	"dsh.local/runtime/cordis"
)

// ask is an approval, or some questions, that wait for the user. It outlasts any
// connection, and the first answer from any page settles it.
type ask struct {
	ID        string               `json:"id"`
	Sessions  []string             `json:"sessions"` // the asker's, then its ancestors
	Tool      string               `json:"tool,omitempty"`
	Arguments string               `json:"arguments,omitempty"`
	Reason    string               `json:"reason,omitempty"`
	Questions []questions.Question `json:"questions,omitempty"`

	answered chan verdict
}

// verdict is the user's answer. The zero value refuses.
type verdict struct {
	Allow   bool
	Answers []questions.Answer
}

type asks struct {
	mu      sync.Mutex
	waiting []*ask
}

// take removes an ask, and returns it unless somebody else was first.
func (a *asks) take(id string) *ask {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.IndexFunc(a.waiting, func(q *ask) bool { return q.ID == id })
	if i < 0 {
		return nil
	}
	taken := a.waiting[i]
	a.waiting = slices.Delete(a.waiting, i, i+1)
	return taken
}

func (s *server) answerForUser() {
	approval.Requested.On(s.c, s.approve)
	s.c.Mount(cordis.Define("web-questions", func(c *cordis.Context, _ cordis.NoConfig) error {
		_, err := questions.Key.Get(c).RegisterProvider(c, questions.Provider{Ask: s.question})
		return err
	}, cordis.Inject(questions.Key)), nil)
}

// approve lets any plugin that has a rule for the request answer first.
func (s *server) approve(ctx context.Context, request approval.Request, next cordis.Next[approval.Outcome]) (approval.Outcome, error) {
	if outcome, err := next(ctx); err != nil || outcome != approval.Unavailable {
		return outcome, err
	}
	v, ok := s.await(ctx, request.Agent, &ask{Tool: request.ToolName, Arguments: headless.ArgumentsOf(request), Reason: request.Reason})
	switch {
	case !ok:
		return approval.Cancelled, nil
	case v.Allow:
		return approval.AllowedOnce, nil
	}
	return approval.Rejected, nil
}

func (s *server) question(ctx context.Context, request questions.Request) (questions.Reply, error) {
	v, ok := s.await(ctx, request.Agent, &ask{Questions: request.Questions})
	switch {
	case !ok:
		return questions.Reply{}, cordis.Errorf(questions.CodeAborted, "the questions were withdrawn")
	case len(v.Answers) == 0:
		return questions.Reply{}, cordis.Errorf(questions.CodeCancelled, "the user dismissed the questions")
	}
	return questions.Reply{Answers: v.Answers}, nil
}

// await shows q until it is answered, ctx ends or this plugin does.
func (s *server) await(ctx context.Context, asker agent.Agent, q *ask) (v verdict, ok bool) {
	q.ID, q.Sessions, q.answered = rand.Text(), []string{}, make(chan verdict, 1)
	for asker != nil {
		q.Sessions = append(q.Sessions, asker.ID())
		header := asker.Session().Header()
		if asker = nil; header.Origin != "" { // the parent of a mere fork has no say
			asker = s.live(header.ParentSession)
		}
	}
	s.asks.mu.Lock()
	s.asks.waiting = append(s.asks.waiting, q)
	s.asks.mu.Unlock()
	s.changes.touch(topicAsks)
	defer s.changes.touch(topicAsks)
	defer s.asks.take(q.ID)

	select {
	case v, ok = <-q.answered:
	case <-ctx.Done():
	case <-s.c.Done():
	}
	return v, ok
}

func (s *server) listAsks(*http.Request) ([]*ask, error) {
	s.asks.mu.Lock()
	defer s.asks.mu.Unlock()
	return list(slices.Clone(s.asks.waiting), nil)
}

func (s *server) answer(r *http.Request, v verdict) error {
	q := s.asks.take(r.PathValue("id"))
	if q == nil {
		return cordis.Errorf(codeNotFound, "that has been answered or withdrawn")
	}
	q.answered <- v
	return nil
}
