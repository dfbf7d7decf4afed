// Package acp is the application that an editor drives over standard input and
// output, with the Agent Client Protocol.
package acp

import (
	"context"
	"sync"
	"sync/atomic"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/attachments"
	"dsh.local/plugins/commands"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/jsonrpc"
)

const (
	protocolVersion = 1

	codeNotFound = -32002
)

// Plugin serves until standard input ends. Its config chooses the sessions' model.
var Plugin = cordis.Define("acp", func(c *cordis.Context, model agent.Options) error {
	home.ServeStdio(c, "the Agent Client Protocol", func(ctx context.Context, console *home.Console) error {
		s := &server{c: c, model: model, peer: jsonrpc.New(console.Out), threads: map[string]*thread{}}
		s.answerForUser()
		ctx, cancel := context.WithCancel(ctx)
		defer s.working.Wait()
		defer cancel()
		return s.peer.Serve(ctx, console.In, func(r *jsonrpc.Request) { s.handle(ctx, r) })
	})
	return nil
}, cordis.Inject(home.ArgsKey, agent.Key, commands.Key))

type object = map[string]any

type server struct {
	c       *cordis.Context
	model   agent.Options
	peer    *jsonrpc.Peer
	working sync.WaitGroup // the requests that have not been answered
	forms   atomic.Bool    // the editor can show them

	mu      sync.Mutex
	threads map[string]*thread
}

func (s *server) handle(ctx context.Context, r *jsonrpc.Request) {
	switch r.Method {
	case "initialize":
		r.Reply(s.initialize(r), nil)
	case "authenticate":
		r.Reply(object{}, nil)
	case "session/new", "session/load":
		s.working.Go(func() { s.open(ctx, r) })
	case "session/prompt", "session/cancel", "session/close":
		if err := s.handleSession(ctx, r); err != nil {
			r.Reply(nil, err)
		}
	default:
		r.Reply(nil, r.Unknown())
	}
}

func (s *server) initialize(r *jsonrpc.Request) object {
	var params struct {
		ClientCapabilities struct{ Elicitation struct{ Form *struct{} } }
	}
	_ = r.Decode(&params) // a capability that cannot be read is one that the editor lacks
	s.forms.Store(params.ClientCapabilities.Elicitation.Form != nil)
	_, images := attachments.Key.Lookup(s.c)
	return object{
		"protocolVersion": protocolVersion,
		"authMethods":     []object{},
		"agentCapabilities": object{
			"loadSession":         true,
			"promptCapabilities":  object{"embeddedContext": true, "image": images},
			"mcpCapabilities":     object{"http": true, "sse": true},
			"sessionCapabilities": object{"close": object{}},
		},
	}
}

// handleSession replies unless it fails. A prompt is claimed before the next
// message is read, so that a cancel right behind it finds it.
func (s *server) handleSession(ctx context.Context, r *jsonrpc.Request) error {
	var params struct {
		SessionID string  `json:"sessionId"`
		Prompt    []block `json:"prompt"`
	}
	if err := r.Decode(&params); err != nil {
		return err
	}
	t := s.thread(params.SessionID)
	if t == nil {
		return jsonrpc.Errorf(codeNotFound, "session %q is not open", params.SessionID)
	}
	switch r.Method {
	case "session/cancel":
		t.cancel(ctx)
		r.Reply(object{}, nil)
	case "session/close":
		s.working.Go(func() { r.Reply(object{}, s.close(ctx, params.SessionID)) })
	default:
		in, err := inputOf(params.Prompt)
		if err != nil {
			return err
		}
		ctx, release, err := t.claim(ctx)
		if err != nil {
			return err
		}
		s.working.Go(func() {
			reason, err := t.prompt(ctx, in)
			release()
			r.Reply(object{"stopReason": reason}, err)
		})
	}
	return nil
}

func (s *server) thread(id string) *thread {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.threads[id]
}
