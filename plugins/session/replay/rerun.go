package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/approval"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

// Rerun plays a session again on the plugins of c. The prompts, the model's
// answers and the tools' results come from the log; the loop, the system prompt
// and every gate are today's. No model is asked, no tool runs, and nothing is
// stored.
func Rerun(ctx context.Context, c *cordis.Context, stored session.Stored) (report Report, err error) {
	agents, ok := agent.Key.Lookup(c)
	if !ok {
		return report, errors.New(`the service "agents" is not running; dsh doctor says why`)
	}
	script, err := Rebuild(stored)
	if err != nil {
		return report, err
	}
	if script = slices.DeleteFunc(script, func(x *Exchange) bool { return x.Answer == nil }); len(script) == 0 {
		return report, fmt.Errorf("the model never answered in session %s, so there is nothing to rerun", stored.Meta.ID)
	}

	// These listen to every agent, so that one that a plugin starts stays offline too.
	p := &player{script: script, id: session.NewID()}
	scope := c.NewScope("rerun", p)
	defer func() { err = errors.Join(err, scope.Close(context.WithoutCancel(ctx))) }()
	agent.Request.On(scope, p.config, cordis.Prepend, cordis.Global)
	llm.Streaming.On(scope, p.answer, cordis.Prepend, cordis.Global)
	tools.Execute.On(scope, p.result, cordis.Prepend, cordis.Global)
	tools.PostExecute.On(scope, keepContent, cordis.Prepend, cordis.Global)
	approval.Requested.On(scope, func(context.Context, approval.Request, cordis.Next[approval.Outcome]) (approval.Outcome, error) {
		return approval.AllowedOnce, nil // what the user said is in the recorded result
	}, cordis.Prepend, cordis.Global)

	handle, err := agents.Create(ctx, scope, agent.CreateOptions{
		SessionID: p.id,
		Meta:      session.Meta{Cwd: stored.Meta.Cwd, Ephemeral: true},
		Setup:     addStandIns,
	})
	if err != nil {
		return report, err
	}
	p.agent = handle.Agent
	err = p.play(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.report, err
}

// player stands in for the user, the model and the tools.
type player struct {
	id     string
	agent  agent.Agent
	script []*Exchange

	mu     sync.Mutex
	next   int // in script
	turn   int // that is being played
	report Report
	header string // how the last request's header differed
}

func (p *player) play(ctx context.Context) error {
	for {
		x := p.startTurn()
		if x == nil {
			return nil
		}
		prompts := typed(x.prompts)
		if len(prompts) == 0 { // a plugin started this turn
			prompts = x.prompts
		}
		for i, m := range prompts {
			send := p.agent.Inject
			if i == len(prompts)-1 {
				send = p.agent.Followup
			}
			if err := send(ctx, m); err != nil {
				return err
			}
		}
		if err := p.agent.WhenIdle(ctx); err != nil {
			return err
		}
	}
}

// startTurn passes over what is left of the last turn, and returns the first
// exchange of the next, or nil.
func (p *player) startTurn() *Exchange {
	end, _ := session.TurnEnd.Latest(p.agent.Session())
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.inTurn() {
		why := end.Reason.Kind
		if end.Reason.Error != nil {
			why = end.Reason.Error.Message
		}
		p.differ(p.script[p.next], "the turn ended before this request ("+why+")")
	}
	for p.inTurn() {
		p.next++
	}
	if p.next == len(p.script) {
		return nil
	}
	p.turn = p.script[p.next].Turn
	return p.script[p.next]
}

func (p *player) inTurn() bool { return p.next < len(p.script) && p.script[p.next].Turn == p.turn }

func (p *player) differ(x *Exchange, how string) {
	p.report.Differences = append(p.report.Differences, fmt.Sprintf("turn %d, step %d: %s", x.Turn, x.Step.Step, how))
}

// config chooses the model that was recorded.
func (p *player) config(context.Context, agent.Step, cordis.Next[llm.CallConfig]) (llm.CallConfig, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.script[min(p.next, len(p.script)-1)].Request.CallConfig, nil
}

func (p *player) answer(ctx context.Context, request llm.Request, _ cordis.Next[llm.Stream]) (llm.Stream, error) {
	x, steering := p.take(request)
	if x == nil {
		return nil, errors.New("the log has no answer to this request")
	}
	for _, m := range steering {
		if err := p.agent.Steer(ctx, m); err != nil {
			return nil, err
		}
	}
	return func(yield func(llm.Chunk, error) bool) {
		for i, block := range x.Answer.Message.Content {
			if !yield(llm.Chunk{Type: llm.ChunkBlockEnd, Index: i, Block: &block}, nil) {
				return
			}
		}
		finish := x.Finish
		if x.Answer.Interrupted || finish.Kind == "" {
			finish = llm.Finish{Kind: llm.FinishStop}
		}
		yield(llm.Chunk{Type: llm.ChunkFinish, Reason: &finish}, nil)
	}, nil
}

// take compares a request with the next recorded one. It returns that, and what
// the user added while it was being answered.
func (p *player) take(request llm.Request) (x *Exchange, steering []*llm.Message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if request.SessionID != p.id || request.Purpose != "" || !p.inTurn() {
		return nil, nil
	}
	x = p.script[p.next]
	p.next++
	p.report.Requests++
	if what := headerDifference(x.Request, request); what != p.header {
		if p.header = what; what != "" {
			p.differ(x, what+" changed")
		}
	}
	if how := newsDifference(news(x.Request), news(request)); how != "" {
		p.differ(x, how)
	}
	if p.inTurn() {
		steering = typed(p.script[p.next].prompts)
	}
	return x, steering
}

// typed returns the messages that the user wrote. Plugins write their own again.
func typed(messages []*llm.Message) []*llm.Message {
	return slices.DeleteFunc(slices.Clone(messages), func(m *llm.Message) bool { return m.Source.Kind() != "user" })
}
