// Package sample puts one prompt to several agents at once, to show how far their
// answers agree. It is what "dsh sample" does.
package sample

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/suggest"
)

// MaxCount is the most samples that one run takes.
const MaxCount = 50

// Options describe a run.
type Options struct {
	Prompt string
	Count  int
	Agent  agent.Options
	Tools  []string        // that the agents may use, all in the same folder; none by default
	From   *session.Stored // the session that each is forked from, if any
	Keep   bool            // store the sessions, as is always done with Tools
}

// Sample is what one agent made of the prompt.
type Sample struct {
	SessionID string // empty unless it is stored
	Model     string
	Blocks    []llm.Block // that the model wrote, over all its steps
	Usage     llm.Usage
	Took      time.Duration
	Err       error
}

// Run takes the samples. One that fails does not stop the others.
func Run(ctx context.Context, c *cordis.Context, o Options) ([]Sample, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	agents, hasAgents := agent.Key.Lookup(c)
	registry, hasTools := tools.Key.Lookup(c)
	if !hasAgents || !hasTools {
		return nil, errors.New("the agent loop is not running; dsh doctor says why")
	}
	create, err := o.create(registry)
	if err != nil {
		return nil, err
	}
	samples := make([]Sample, o.Count)
	var running sync.WaitGroup
	for i := range samples {
		running.Go(func() {
			handle, err := agents.Create(ctx, c, create)
			if err == nil {
				samples[i], err = take(ctx, handle.Agent, o.Prompt)
				err = errors.Join(err, handle.Dispose(context.WithoutCancel(ctx)))
			}
			samples[i].Err = err
		})
	}
	running.Wait()
	return samples, ctx.Err()
}

func (o Options) check() error {
	if strings.TrimSpace(o.Prompt) == "" {
		return errors.New(`give a prompt, as in: dsh sample -n 3 "name this project"`)
	}
	if o.Count < 1 || o.Count > MaxCount {
		return fmt.Errorf("the number of samples must be from 1 to %d, not %d", MaxCount, o.Count)
	}
	return nil
}

func (o Options) create(registry tools.Service) (agent.CreateOptions, error) {
	create := agent.CreateOptions{AgentOptions: o.Agent}
	for _, name := range o.Tools {
		if registry.Get(name, nil) == nil {
			var known []string
			for _, schema := range registry.Schemas(nil) {
				known = append(known, schema.Name)
			}
			return create, fmt.Errorf("there is no tool %q%s", name, suggest.Hint(name, known))
		}
	}
	if o.From != nil {
		fork, err := session.ForkOf(o.From.Meta, o.From.Events, nil)
		if err != nil {
			return create, err
		}
		create.Seed, create.Meta = fork.Seed, fork.Meta
	}
	create.Meta.Ephemeral = !o.Keep && len(o.Tools) == 0
	create.Setup = func(_ context.Context, scoped *cordis.Context, _ agent.Agent) error {
		_, err := registry.Restrict(scoped, tools.Filter{Allow: append([]string{}, o.Tools...)})
		return err
	}
	return create, nil
}

func take(ctx context.Context, a agent.Agent, prompt string) (s Sample, err error) {
	log, started := a.Session(), time.Now()
	first := log.Seq()
	if !log.Header().Ephemeral {
		s.SessionID = log.ID()
	}
	if err := a.Followup(ctx, llm.UserText(prompt)); err != nil {
		return s, err
	}
	if err := headless.Await(ctx, a); err != nil {
		return s, err
	}
	s.Took = time.Since(started).Round(time.Millisecond)
	events := session.Since(log.Records(), first)
	for _, e := range events {
		answer, ok := session.AssistantMessage.Read(e)
		if !ok {
			continue
		}
		s.Model, s.Blocks = answer.Message.Source.Get("model"), append(s.Blocks, answer.Message.Content...)
		if usage := answer.Usage; usage != nil {
			s.Usage.InputTokens += usage.InputTokens
			s.Usage.OutputTokens += usage.OutputTokens
			s.Usage.CacheReadTokens += usage.CacheReadTokens
		}
	}
	_, err = headless.Outcome(events)
	return s, err
}
