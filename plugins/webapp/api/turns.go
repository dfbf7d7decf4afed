package api

import (
	"cmp"
	"net/http"
	"strings"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/plugins/workspace"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// live returns a session's agent, or nil if it has none in this host.
func (s *server) live(id string) agent.Agent {
	if agents, ok := agent.Key.Lookup(s.c); ok {
		return agents.Get(id)
	}
	return nil
}

// resume returns the agent of the request's session, and starts it if need be.
func (s *server) resume(r *http.Request) (agent.Agent, error) {
	agents, err := need(s, agent.Key)
	if err != nil {
		return nil, err
	}
	id := r.PathValue("id")
	if a := agents.Get(id); a != nil {
		return a, nil
	}
	s.resuming.Lock() // or a second request would find the session locked by the first
	defer s.resuming.Unlock()
	if a := agents.Get(id); a != nil {
		return a, nil
	}
	handle, err := agents.Resume(s.c, s.c, agent.ResumeOptions{ResumeSessionID: id})
	if err == nil {
		s.handles.Store(id, handle)
	}
	return handle.Agent, err
}

func (s *server) createSession(r *http.Request, in struct{ Cwd string }) (reference, error) {
	agents, err := need(s, agent.Key)
	if err != nil {
		return reference{}, err
	}
	place, err := s.addWorkspace(r, folder{Path: cmp.Or(in.Cwd, home.Key.Get(s.c).Cwd)})
	if err != nil {
		return reference{}, err
	}
	handle, err := agents.Create(s.c, s.c, agent.CreateOptions{Meta: session.Meta{Cwd: place.Path}})
	if err != nil {
		return reference{}, err
	}
	id := handle.Agent.ID()
	s.handles.Store(id, handle)
	if registry, ok := workspace.Key.Lookup(s.c); ok {
		if w := registry.Get(place.ID); w != nil {
			err = w.AttachSession(r.Context(), id)
		}
	}
	return reference{id}, err
}

type input struct {
	Text  string
	Steer bool // join the running turn, rather than wait for its end
}

// send runs a command, or gives the agent a message. Either goes on if the client leaves.
func (s *server) send(r *http.Request, in input) (commands.Result, error) {
	if strings.TrimSpace(in.Text) == "" {
		return commands.Result{}, cordis.Errorf(codeBadRequest, "the message is empty")
	}
	a, err := s.resume(r)
	if err != nil {
		return commands.Result{}, err
	}
	if result, err := headless.Command(s.c, s.c, a, in.Text); result != nil || err != nil {
		return *cmp.Or(result, &commands.Result{}), err
	}
	deliver := a.Followup
	if in.Steer {
		deliver = a.Steer
	}
	return commands.Success(""), deliver(s.c, llm.UserText(in.Text))
}

func (s *server) unqueue(r *http.Request, _ none) error {
	if a := s.live(r.PathValue("id")); a == nil || !a.Inbox().Remove(r.Context(), r.PathValue("m")) {
		return cordis.Errorf(codeNotFound, "that message is no longer waiting")
	}
	return nil
}

// cancel keeps the inbox, since it holds what the user typed.
func (s *server) cancel(r *http.Request, _ none) error {
	if a := s.live(r.PathValue("id")); a != nil {
		a.Cancel(r.Context(), session.CancelCause{Kind: "user"}, agent.CancelOptions{KeepInbox: true})
	}
	return nil
}
