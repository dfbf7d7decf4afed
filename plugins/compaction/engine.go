package compaction

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tokens"
	"dsh.local/runtime/cordis"
)

// Plugin provides the service, and compacts by itself unless told not to.
var Plugin = cordis.Define("compaction-basic", func(c *cordis.Context, config Config) error {
	e := &engine{c: c, config: config, models: llm.Key.Get(c), meter: tokens.Key.Get(c), sessions: session.Key.Get(c)}
	e.attempts = session.NewFold(c, func(*attempts, []*session.Event) {})
	if config.Auto {
		// First, so that the others see what was hidden and can say it again.
		agent.PreStep.On(c, e.beforeStep, cordis.Prepend)
		agent.RequestError.On(c, e.afterFailure)
	}
	return Key.Provide(c, e)
}, cordis.Inject(llm.Key, tokens.Key, session.Key))

type engine struct {
	c        *cordis.Context
	config   Config
	models   llm.Service
	meter    tokens.Service
	sessions session.Service
	attempts *session.Fold[attempts]
}

// job is one compaction.
type job struct {
	Ref
	Policy
	agent   agent.Agent
	trigger string
	header  session.RequestHeader // of the last request, with the model of the next
	window  int                   // zero if unknown
	moved   bool                  // the next request goes to another model than the last
}

// newJob goes by the model that the agent has now. One that the user has left
// may be out of reach, or no longer meant to see the conversation.
func (e *engine) newJob(ctx context.Context, a agent.Agent, trigger string) job {
	j, next := job{agent: a, trigger: trigger}, a.Options()
	last := a.Session().RequestHeader(ctx)
	if last != nil {
		j.header = *last
	}
	if j.header.Config.Provider != next.Provider || j.header.Config.Model != next.Model {
		j.moved = last != nil
		j.header.Config = llm.CallConfig{Provider: next.Provider, Model: next.Model, ReasoningEffort: next.ReasoningEffort}
	}
	if j.moved {
		model, _ := e.models.ResolveModelInfo(ctx, next.Provider, next.Model) // the request will say what is wrong
		j.header.Config.MaxTokens = cmp.Or(next.MaxTokens, model.DefaultMaxTokens)
		j.window = cmp.Or(model.Context, &llm.ModelContext{}).ContextWindow
	} else if model := a.Session().RequestContext(ctx); model != nil {
		j.window = model.ContextWindow
	}
	j.Policy = e.config.policyFor(next.Provider, next.Model)
	return j
}

// most returns four fifths of h, or more if the policy retains less.
func (j job) most(h history) history {
	keep := h.tokens() / 5
	if j.window > 0 {
		keep = min(keep, j.retained(j.window))
	}
	return h.older(keep, keep)
}

func (e *engine) CompactNow(ctx context.Context, a agent.Agent, _ cordis.Signal, commandID string) (result *Result, err error) {
	_, err = a.RunMaintenance(ctx, func(ctx context.Context, _ cordis.Signal) (cordis.Opaque, error) {
		j := e.newJob(ctx, a, Manual)
		j.SourceCommandID = commandID
		if result, err = e.compact(ctx, j, j.most(historyOf(a.Session()))); err != nil {
			return cordis.Opaque{}, err
		}
		if _, err := e.sessions.Flush(ctx, a.Session()); err != nil {
			return cordis.Opaque{}, cordis.Errorf("persistence", "the compacted session could not be saved: %w", err)
		}
		return cordis.Opaque{}, nil
	})
	if cordis.Code(err) == agent.CodeBusy {
		err = cordis.Errorf("busy", "the agent is at work; compact when its turn has ended")
	}
	return result, err
}

func (e *engine) CompactRegion(ctx context.Context, start, end int, a agent.Agent, _ cordis.Signal) (*Result, error) {
	h := historyOf(a.Session())
	first, last := h.index(start), h.index(end)
	switch {
	case first < 0 || last < first:
		return nil, fmt.Errorf("events %d to %d are not a stretch of the history", start, end)
	case h.parts(first) || h.parts(last+1):
		return nil, fmt.Errorf("compacting events %d to %d would part a call from its result", start, end)
	}
	return e.compact(ctx, e.newJob(ctx, a, Manual), h[first:last+1])
}

// compact replaces region with its summary. If it fails, the history is as it was.
func (e *engine) compact(ctx context.Context, j job, region history) (*Result, error) {
	if len(region) == 0 {
		return nil, nil
	}
	s := j.agent.Session()
	j.CompactionID = uuid.NewString()
	bracket := Bracket{Ref: j.Ref, Turn: openTurn(s)}
	start, err := Started.Append(ctx, s, bracket)
	if err != nil {
		return nil, err
	}
	result := &Result{Ref: j.Ref, Shadow: region.shadow(), StartSeq: start.Seq}
	if err = e.replace(ctx, j, region, result); err != nil {
		bracket.Error = cordis.Message(err)
	}
	end, unlogged := Ended.Append(context.WithoutCancel(ctx), s, bracket)
	if err := cmp.Or(err, unlogged); err != nil {
		return nil, err
	}
	result.EndSeq = end.Seq

	outcome := Outcome{Agent: j.agent, Trigger: j.trigger, Summary: llm.TextOf(result.Summary)}
	if err := Compacted.Run(ctx, j.agent.Ctx(), outcome); err != nil {
		e.c.Logger().Error("a plugin failed after a compaction", "error", err)
	}
	return result, nil
}

// errNoGain is a summary that would save nothing.
var errNoGain = errors.New("the summary was no shorter than the messages that it would replace")

func (e *engine) replace(ctx context.Context, j job, region history, result *Result) error {
	record, err := e.summarize(ctx, j, region)
	if ctx.Err() != nil {
		return cordis.Errorf("cancelled", "the compaction was cancelled")
	} else if err != nil {
		return cordis.Errorf("summary", "no summary could be written: %w", err)
	}
	record.Ref, record.Shadow, result.Summary = j.Ref, result.Shadow, record.Summary

	source := llm.Source{"kind": "plugin", "plugin": "compact", "compactionId": j.CompactionID}
	if j.SourceCommandID != "" {
		source["sourceCommandId"] = j.SourceCommandID
	}
	message := llm.NewMessage(llm.RoleUser, source, llm.Text(e.introduce(j.agent, llm.TextOf(record.Summary))))
	if tokens.Estimate(message) >= record.ShadowedTokenCount {
		return cordis.Errorf("summary", "%w", errNoGain)
	}
	s := j.agent.Session()
	nodes := s.Surface().Nodes
	if at := slices.Index(nodes, region[0].seq); at < 0 || !slices.Equal(nodes[at:min(at+len(region), len(nodes))], record.ShadowedSeqs) {
		return cordis.Errorf("changed", "the history changed while it was being summarized")
	}

	logged, err := Summarized.Append(ctx, s, record)
	if err != nil {
		return err
	}
	result.SummarySeq = logged.Seq
	surface := session.Replace(record.ShadowedSeqs...)
	surface.SourceEventSeqs = append([]int{result.StartSeq, logged.Seq}, surface.SourceEventSeqs...)
	_, err = s.Append(ctx, session.UserMessage.Name, message, surface)
	return err
}

func openTurn(s session.Session) *int {
	start, began := session.TurnStart.Latest(s)
	if end, ended := session.TurnEnd.Latest(s); !began || ended && end.Turn == start.Turn {
		return nil
	}
	return &start.Turn
}
