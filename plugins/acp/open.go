package acp

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/mcp"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/jsonrpc"
)

type openParams struct {
	SessionID  string      `json:"sessionId"`
	Cwd        string      `json:"cwd"`
	MCPServers []mcpServer `json:"mcpServers"`
}

// open answers session/new and session/load.
func (s *server) open(ctx context.Context, r *jsonrpc.Request) {
	var params openParams
	if err := r.Decode(&params); err != nil {
		r.Reply(nil, err)
		return
	}
	load := r.Method == "session/load"
	t, err := s.start(ctx, params, load)
	if err != nil {
		r.Reply(nil, err)
		return
	}
	s.mu.Lock()
	s.threads[t.Agent.ID()] = t
	s.mu.Unlock()
	if load {
		r.Reply(object{}, nil)
	} else {
		r.Reply(object{"sessionId": t.Agent.ID()}, nil)
	}
	// Only now does the editor know the session.
	commands.Changed.On(t.Agent.Ctx(), func(context.Context, struct{}) { t.sendCommands() })
	t.sendCommands()
}

func (s *server) start(ctx context.Context, params openParams, load bool) (*thread, error) {
	cwd, err := filepath.EvalSymlinks(params.Cwd)
	if info, _ := os.Stat(cwd); err != nil || !filepath.IsAbs(params.Cwd) || info == nil || !info.IsDir() {
		return nil, jsonrpc.Errorf(jsonrpc.InvalidParams, "cwd must be the absolute path of a folder, which %q is not", params.Cwd)
	}
	t := &thread{peer: s.peer, commands: commands.Key.Get(s.c), agents: agent.Key.Get(s.c)}
	setup := func(ctx context.Context, scoped *cordis.Context, a agent.Agent) error {
		// The editor would show one project while the tools change another.
		if own := a.Session().Header().Cwd; own != cwd {
			return jsonrpc.Errorf(jsonrpc.InvalidParams, "session %s belongs to the folder %s", a.ID(), own)
		}
		t.Agent = a
		t.follow(scoped, load)
		for _, server := range params.MCPServers {
			// A server that cannot be mounted is logged, and costs no session.
			_ = scoped.Mount(mcp.Client, server.config(cwd)).Wait(ctx)
		}
		return nil
	}

	var handle agent.Handle
	if !load {
		handle, err = t.agents.Create(ctx, s.c, agent.CreateOptions{Meta: session.Meta{Cwd: cwd}, AgentOptions: s.model, Setup: setup})
	} else if err = s.close(ctx, params.SessionID); err == nil {
		handle, err = t.agents.Resume(ctx, s.c, agent.ResumeOptions{ResumeSessionID: params.SessionID, AgentOptions: s.model, Setup: setup})
	}
	if cordis.Code(err) == session.CodeNotFound {
		return nil, jsonrpc.Errorf(codeNotFound, "%v", err)
	}
	t.dispose = handle.Dispose
	return t, err
}

// close ends a session if it is open.
func (s *server) close(ctx context.Context, id string) error {
	s.mu.Lock()
	t := s.threads[id]
	delete(s.threads, id)
	s.mu.Unlock()
	if t == nil {
		return nil
	}
	t.cancel(ctx)
	return t.dispose(ctx)
}

// mcpServer is a server that the editor brings to one session.
type mcpServer struct {
	Type, Name, Command, URL string
	Args                     []string
	Env, Headers             []pair
}

type pair struct{ Name, Value string }

func (m mcpServer) config(cwd string) (config mcp.Config) {
	config.Defaults()
	config.ServerName = fmt.Sprintf("%.*s", mcp.MaxNameLength, mcp.Plain(m.Name))
	config.Transport = cmp.Or(m.Type, mcp.Stdio)
	if m.Type == "http" {
		config.Transport = mcp.HTTP
	}
	config.Command, config.Args, config.Env, config.Cwd = m.Command, m.Args, mapOf(m.Env), cwd
	config.URL, config.Headers = m.URL, mapOf(m.Headers)
	return config
}

func mapOf(pairs []pair) map[string]string {
	values := map[string]string{}
	for _, p := range pairs {
		values[p.Name] = p.Value
	}
	return values
}
