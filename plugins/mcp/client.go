package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"dsh.local/plugins/commands"
	"dsh.local/plugins/credentials"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/prompt"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/subprocess"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// Client connects to one server in the background, for the scope it is mounted in.
var Client = cordis.Define("mcp-client", func(c *cordis.Context, config Config) error {
	s := &server{
		c:       c,
		config:  config,
		status:  Status{Name: config.ServerName, Transport: config.Transport, State: Connecting},
		calls:   map[*call]bool{},
		offered: map[string]offer{},
		redial:  make(chan struct{}, 1),
		stale:   make(chan struct{}, 1),
		tried:   make(chan struct{}),
		due:     time.Now().Add(milliseconds(config.StartupWaitMs)),
	}
	if _, err := Key.Get(c).registry.Add(c, config.ServerName, s); err != nil {
		return err
	}
	s.holdFirstUse()
	credentials.RecordUpdated.On(c, func(_ context.Context, key string) {
		if key == s.vault().key && s.describe().State == NeedsLogin {
			signal(s.redial)
		}
	})
	c.Go("MCP connection", s.keep)

	if config.FailOnStartupError {
		select {
		case <-c.Done():
			return context.Cause(c)
		case <-s.tried:
		}
		if status := s.describe(); status.State != Connected {
			return errors.New(status.Cause)
		}
	}
	return nil
}, cordis.Inject(Key, home.Key, tools.Key, commands.Key, credentials.Key, subprocess.Key, sandbox.Key))

// server is one mount of [Client].
type server struct {
	c      *cordis.Context
	config Config

	redial chan struct{} // asks for a new connection
	stale  chan struct{} // says that a list has changed
	tried  chan struct{} // closed when the first attempt has ended
	due    time.Time     // when nothing waits for that any longer
	late   sync.Once

	offered map[string]offer // only keep touches it

	mu      sync.Mutex
	status  Status
	session *sdk.ClientSession // nil unless it is connected
	calls   map[*call]bool
}

func (s *server) describe() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status
}

// holdFirstUse makes what needs the server's lists wait a little for them, which
// the host's start does not.
func (s *server) holdFirstUse() {
	prompt.Assembling.On(s.c, func(ctx context.Context, draft prompt.Draft, next cordis.Next[*prompt.Assembly]) (*prompt.Assembly, error) {
		s.awaitStart(ctx)
		// The draft may be older than the tools.
		drafted := slices.Clip(draft.Assembly.Tools)
		all := drafted
		known := make(map[string]bool, len(drafted))
		for _, schema := range drafted {
			known[schema.Name] = true
		}
		for _, schema := range tools.Key.Get(s.c).Schemas(draft.Subject.Agent) {
			if !known[schema.Name] && s.supplies(schema.Name) {
				all = append(all, schema)
			}
		}
		if len(all) > len(drafted) {
			slices.SortStableFunc(all, func(a, b llm.ToolSchema) int { return cmp.Compare(a.Name, b.Name) })
			draft.Assembly.Tools = all
		}
		return next(ctx)
	}, cordis.Prepend)

	headless.Running.On(s.c, func(ctx context.Context, run *headless.Run, next cordis.Next[struct{}]) (struct{}, error) {
		if strings.HasPrefix(run.Task, "/"+strings.ToLower(s.prefix())) {
			s.awaitStart(ctx)
		}
		return next(ctx)
	})
}

func (s *server) supplies(tool string) bool {
	return strings.HasPrefix(tool, s.prefix()) || tool == listTool || tool == readTool
}

func (s *server) awaitStart(ctx context.Context) {
	select {
	case <-s.tried:
	case <-ctx.Done():
	case <-s.c.Done():
	case <-time.After(time.Until(s.due)):
		if s.describe().State == Connecting {
			s.late.Do(func() {
				s.c.Logger().Warn(fmt.Sprintf("MCP server %s has not answered yet, so work goes on without its tools; raise startupWaitMs to wait longer", s.config.ServerName))
			})
		}
	}
}

// call is a request to the server that is under way.
type call struct {
	ctx     context.Context
	timeout *time.Timer
}

// request runs send on the connection, within the time limit. Nothing is sent
// twice: a call that was cut off may have acted.
func request[R any](ctx context.Context, s *server, send func(context.Context, *sdk.ClientSession) (R, error)) (result R, err error) {
	name, limit := s.config.ServerName, milliseconds(s.config.ToolCallTimeoutMs)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	pending := &call{ctx: ctx, timeout: time.AfterFunc(limit, func() {
		cancel(cordis.Errorf(tools.CodeTimeout, "MCP server %s did not answer in %s", name, limit))
	})}
	defer pending.timeout.Stop()

	s.mu.Lock()
	session, status := s.session, s.status
	s.calls[pending] = true
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.calls, pending)
	}()

	if session == nil {
		return result, fmt.Errorf("the MCP server is not connected: %s", Summary([]Status{status}))
	}
	if result, err = send(ctx, session); err != nil {
		return result, cmp.Or(context.Cause(ctx), fmt.Errorf("MCP server %s: %w", name, s.explain(err)))
	}
	return result, nil
}
