package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

// The limits on all the calls under one call of the model. The host holds what
// they log, so a loop of calls must not go on for ever.
const (
	maxNesting = 8
	maxLogged  = 256 << 20
	callCost   = 4 << 10 // counted for each, besides its arguments and content
)

// Nest is the calls that one call makes. They are scheduled like those of a step.
type Nest struct {
	// Start queues a call, and returns the promise of its value.
	Start func(name string, args json.RawMessage) cordis.Promise[json.RawMessage]

	// Close cancels the calls that are left, and waits for those that have begun.
	Close func(ctx context.Context) error
}

// Token stands for one call, and gives no access to it.
type Token struct {
	cordis.Identity
	depth  int
	logged *atomic.Int64 // shared by the calls under one call of the model
}

func newToken(parent *Token) *Token {
	if parent == nil || parent.logged == nil {
		return &Token{logged: &atomic.Int64{}}
	}
	return &Token{depth: parent.depth + 1, logged: parent.logged}
}

// spend counts size bytes of log, and returns which limit has been passed, if any.
func (t *Token) spend(size int) error {
	if t.depth >= maxNesting {
		return fmt.Errorf("tools may call tools only %d deep", maxNesting)
	}
	if t.logged != nil && t.logged.Add(int64(size)) > maxLogged {
		return fmt.Errorf("the calls made from this one have filled %d MiB of the log; make fewer", maxLogged>>20)
	}
	return nil
}

// What a [Nest] logs, at the start and the end of each call.
var (
	DispatchStarted = session.Type[Dispatch]{Name: "tool/code-dispatch-start"}
	Dispatched      = session.Type[DispatchResult]{Name: "tool/code-dispatch"}
)

// Dispatch is a call in a [Nest].
type Dispatch struct {
	RootCallID   string          `json:"rootCallId"`
	ParentCallID string          `json:"parentCallId"`
	SubCallID    string          `json:"subCallId"`
	Name         string          `json:"name"`
	Arguments    json.RawMessage `json:"arguments"`
}

// DispatchResult is how a [Dispatch] ended.
type DispatchResult struct {
	Dispatch
	IsError bool        `json:"isError"`
	Content []llm.Block `json:"content"`
	By      string      `json:"by,omitempty"` // the plugin that denied or blocked it
}

// DispatchLog is the payload of [LoggingDispatch].
type DispatchLog struct {
	Exec      *Call // the outer call
	Agent     agent.Agent
	SubCallID string
	Name      string
	IsError   bool
	Content   []llm.Block
}

// LoggedArguments returns the arguments of a call, direct or nested, or "".
func LoggedArguments(s session.Session, callID string) string {
	for _, event := range slices.Backward(s.Records()) {
		if call, ok := session.ToolCall.Read(event); ok && call.CallID == callID {
			return call.Arguments
		}
		if call, ok := DispatchStarted.Read(event); ok && call.SubCallID == callID {
			return string(call.Arguments)
		}
	}
	return ""
}

var errNestClosed = errors.New("the call that this one belongs to is over")

type nest struct {
	s      *service
	parent *Call
	token  *Token
	more   chan struct{} // holds a token while queue may not be empty
	done   chan struct{}

	mu     sync.Mutex
	queue  []*nested
	serial int

	calls []*nested // by their index in the schedule, whose goroutine owns them
}

type nested struct {
	Dispatch
	settled chan struct{}
	value   json.RawMessage
	err     error
}

func (s *service) Nest(ctx cordis.Inline, parent *Call) Nest {
	n := &nest{s: s, parent: parent, token: cmp.Or(parent.Token, newToken(nil)), more: make(chan struct{}, 1), done: make(chan struct{})}
	life, cancel := context.WithCancelCause(ctx)
	q := &schedule{cancel: cancel, returned: make(chan *slot), more: n.more}
	q.Batch = Batch{Limit: s.config.MaxParallelSubCalls, Begin: n.begin, End: n.end, Commit: n.sync}
	go func() {
		defer close(n.done)
		n.drive(life, q)
	}()
	return Nest{Start: n.start, Close: func(context.Context) error {
		cancel(errNestClosed)
		<-n.done
		return q.err
	}}
}

func (n *nest) start(name string, arguments json.RawMessage) cordis.Promise[json.RawMessage] {
	if err := n.token.spend(callCost + len(name) + len(arguments)); err != nil {
		return func(context.Context) (json.RawMessage, error) { return nil, err }
	}
	if len(arguments) == 0 {
		arguments = json.RawMessage("{}")
	}
	n.mu.Lock()
	n.serial++
	call := &nested{settled: make(chan struct{}), Dispatch: Dispatch{
		RootCallID: cmp.Or(n.parent.RootCallID, n.parent.CallID), ParentCallID: n.parent.CallID,
		SubCallID: fmt.Sprintf("%s:code:%d", n.parent.CallID, n.serial), Name: name, Arguments: arguments,
	}}
	n.queue = append(n.queue, call)
	n.mu.Unlock()
	select {
	case n.more <- struct{}{}:
	default:
	}
	return func(context.Context) (json.RawMessage, error) {
		select {
		case <-call.settled:
			return call.value, call.err
		case <-n.done:
			return nil, errNestClosed
		}
	}
}

// drive feeds the schedule until ctx ends. Calls that have not begun by then
// never do, and are not logged.
func (n *nest) drive(ctx context.Context, q *schedule) {
	for {
		n.mu.Lock()
		arrived := n.queue
		n.queue = nil
		n.mu.Unlock()
		for _, call := range arrived {
			n.calls = append(n.calls, call)
			q.slots = append(q.slots, &slot{run: n.s.newRun(Input{
				CallID: call.SubCallID, RootCallID: call.RootCallID, Name: call.Name, Arguments: call.Arguments,
				Agent: n.parent.Agent, Parent: n.token,
			})})
		}
		if ctx.Err() != nil {
			q.slots = q.slots[:q.begun]
		}
		switch {
		case q.ended < len(q.slots):
			q.start(ctx, q.admit(ctx))
			q.collect(ctx)
		case ctx.Err() != nil:
			return
		default:
			select {
			case <-n.more:
			case <-ctx.Done():
			}
		}
	}
}

func (n *nest) begin(ctx cordis.Inline, i int) error {
	err := n.token.spend(0) // results may have filled the log since it was queued
	if a := n.parent.Agent; a != nil {
		_, failed := DispatchStarted.Append(context.WithoutCancel(ctx), a.Session(), n.calls[i].Dispatch)
		err = errors.Join(err, failed)
	}
	return err
}

func (n *nest) sync(ctx context.Context) (err error) {
	if sessions, ok := session.Key.Lookup(n.s.c); ok && n.parent.Agent != nil {
		_, err = sessions.Flush(context.WithoutCancel(ctx), n.parent.Agent.Session())
	}
	return err
}

func (n *nest) end(ctx cordis.Inline, i int, result Result) error {
	call := n.calls[i]
	n.calls[i] = nil // a long program must not make the host keep every value
	defer close(call.settled)
	if call.value = result.Value; result.IsError {
		call.err = errors.New(result.Error.Message)
	}
	n.passOn(result)
	_ = n.token.spend(len(llm.TextOf(result.Content))) // it is the next call that is refused

	a := n.parent.Agent
	if a == nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	entry := DispatchLog{Exec: n.parent, Agent: a, SubCallID: call.SubCallID, Name: call.Name, IsError: result.IsError, Content: result.Content}
	content, err := LoggingDispatch.Run(ctx, a.Ctx(), entry, func(context.Context) ([]llm.Block, error) { return result.Content, nil })
	if err != nil || content == nil {
		content = append([]llm.Block{}, result.Content...)
	}
	_, err = Dispatched.Append(ctx, a.Session(), DispatchResult{call.Dispatch, result.IsError, content, result.By})
	return err
}

// passOn gives the outer call what a result has for the model and the turn.
func (n *nest) passOn(result Result) {
	if n.parent.DeferContext == nil {
		return // it stands for something that is no tool call, such as a command
	}
	if !result.IsError && slices.ContainsFunc(result.Content, func(b llm.Block) bool { return b.Type == llm.BlockImage }) {
		n.parent.DeferContext(llm.NewMessage(llm.RoleUser, llm.Source{"kind": "plugin", "plugin": "tools-code-mode"}, result.Content...))
	}
	for _, m := range result.AdditionalContexts {
		n.parent.DeferContext(m)
	}
	if result.ConcludesTurn {
		n.parent.ConcludeTurn()
	}
}
