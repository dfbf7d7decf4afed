// Package trace makes a session's log explain what plugins did to it: which
// listeners ran for each tool call, what each decided and how long it took, and
// when a plugin changed.
package trace

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

// Logged is added to the session before each call's result. It is ignorable, and
// the model never sees it.
var Logged = session.Type[Record]{Name: "tool/trace"}

// Record is the way of one call through the pipeline.
type Record struct {
	Version int    `json:"version"` // of this format
	CallID  string `json:"callId"`
	Tool    string `json:"tool"`
	Steps   []Step `json:"steps"` // in the order they began
}

// Step is what one listener or guard did.
type Step struct {
	Event    string `json:"event"`
	Plugin   string `json:"plugin"`
	Decision string `json:"decision"` // allow, deny, ask, ok, error, accept, replace, block, or failed
	Reason   string `json:"reason,omitempty"`
	Passed   bool   `json:"passed,omitempty"` // the decision is that of the listeners after it

	// Took leaves out the listeners after it. For the last around the tool, it
	// includes the tool.
	Took time.Duration `json:"tookNs"`
}

// Config is the config of [Plugin].
type Config struct {
	// Print also writes each record to the host's log.
	Print bool `json:"print"`
}

// Plugin traces for as long as it is mounted.
var Plugin = cordis.Define("trace", func(c *cordis.Context, config Config) error {
	var (
		mu    sync.Mutex
		calls = map[*tools.Call][]Step{}
	)
	cordis.Traced.On(c, func(_ context.Context, t cordis.Trace) {
		call, _ := t.Payload.(*tools.Call)
		if outcome, ok := t.Payload.(tools.Outcome); ok {
			call = outcome.Call
		}
		if call != nil && strings.HasPrefix(t.Event.Name, "tools/") {
			mu.Lock()
			defer mu.Unlock()
			calls[call] = append(calls[call], stepOf(t))
		}
	})
	tools.Finished.On(c, func(ctx context.Context, outcome tools.Outcome) {
		call := outcome.Call
		mu.Lock()
		ended := calls[call]
		delete(calls, call)
		mu.Unlock()

		record := Record{Version: 1, CallID: call.CallID, Tool: call.Name, Steps: unwind(ended)}
		if config.Print {
			record.print(c)
		}
		if call.Agent == nil {
			return
		}
		if _, err := Logged.Append(ctx, call.Agent.Session(), record); err != nil {
			c.Logger().Warn("a trace was not logged", "error", err)
		}
	})
	return nil
})

func stepOf(t cordis.Trace) Step {
	step := Step{Event: t.Event.Name, Plugin: t.Plugin, Decision: "ok", Took: t.Took}
	switch result := t.Result.(type) {
	case tools.Decision:
		step.Decision, step.Reason = result.Kind, result.Reason
	case tools.Result:
		if result.IsError {
			step.Decision = "error"
		}
	case tools.Review:
		step.Decision, step.Reason = result.Kind, llm.TextOf(result.Feedback)
		if result.Content != nil || result.Value != nil {
			step.Decision = "replace"
		}
	}
	if t.Err != nil {
		step.Decision, step.Reason = "failed", t.Err.Error()
	} else if t.Result == nil || step.Decision == "" {
		step.Decision, step.Reason = "failed", "it returned no decision"
	}
	return step
}

// unwind takes steps in the order they ended, which in a waterfall is from the
// inside out, each with the time of those inside it.
func unwind(ended []Step) []Step {
	steps := []Step{}
	for len(ended) > 0 {
		n := 1
		for n < len(ended) && ended[n].Event == ended[0].Event && ended[0].Event != tools.Guarding.Name {
			n++
		}
		for i, step := range slices.Backward(ended[:n]) {
			if i > 0 {
				inner := ended[i-1]
				step.Took = max(0, step.Took-inner.Took)
				step.Passed = step.Decision == inner.Decision && step.Reason == inner.Reason
			}
			// What wraps the gates is news only when it overrules them.
			same := func(other Step) bool { return other.Decision == step.Decision && other.Reason == step.Reason }
			if step.Event != tools.Consult.Name || step.Decision != tools.KindAllow && !slices.ContainsFunc(steps, same) {
				steps = append(steps, step)
			}
		}
		ended = ended[n:]
	}
	return steps
}

func (r Record) print(c *cordis.Context) {
	log := c.LoggerFor("trace")
	log.Info(fmt.Sprintf("%s (%s)", r.Tool, r.CallID))
	for _, step := range r.Steps {
		decision := step.Decision
		if step.Passed {
			decision = "passed on " + decision
		} else if step.Reason != "" {
			decision += ": " + step.Reason
		}
		log.Info(fmt.Sprintf("  %-12s %-20s %8.2f ms  %s",
			strings.TrimPrefix(step.Event, "tools/"), step.Plugin, step.Took.Seconds()*1000, decision))
	}
}
