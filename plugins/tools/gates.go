package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"dsh.local/plugins/approval"
	"dsh.local/plugins/llm"
	"dsh.local/runtime/cordis"
)

// Guarding stands for the event in the [cordis.Trace] of a guard. It is never dispatched.
var Guarding = &cordis.Event{Name: "tools/guard", Mode: cordis.ModeBail}

var errNoDecision = errors.New("it returned no valid decision; return next() to leave the call to the others")

// admit consults the gates and reports whether the tool may run. If not, the
// result is set.
func (r *run) admit(ctx context.Context) bool {
	if ctx.Err() != nil {
		r.result, r.final = aborted(CodeNotDispatched), true
		return false
	}
	if r.bypassesCode() {
		r.result, r.final = failure(cordis.Errorf(CodeUnknownTool, "unknown tool %q: call tools from a program, with %s", r.call.Name, RunCode)), true
		return false
	}
	if r.malformed != nil { // nothing will run, and listeners count on arguments that parsed
		r.result, r.final = failure(cordis.Errorf(CodeInvalidArgs, "invalid arguments: %w", r.malformed)), true
		return false
	}

	decision, err := r.consult(ctx, r.preExecute)
	if err == nil && decision.Kind != KindDeny {
		decision, err = r.consultGuards(ctx, r.approve(ctx, decision))
	}
	switch {
	case err != nil || ctx.Err() != nil:
		r.abandon(ctx, err, CodeNotDispatched)
	case decision.Kind == KindAllow:
		return true
	default:
		r.result = failure(errors.New(cmp.Or(decision.Reason, "the call was denied by "+decision.By)))
		r.result.By = decision.By
	}
	return false
}

func (r *run) consult(ctx context.Context, gates Next) (Decision, error) {
	decision, by, err := Consult.Decide(ctx, r.from, r.call, gates)
	if err != nil || by == nil {
		return decision, err
	}
	decision.By = cmp.Or(decision.By, by.Owner()) // a listener may deny in a gate's name
	return decision, decision.check(by, Consult.Name)
}

func (r *run) preExecute(ctx context.Context) (Decision, error) {
	decision, by, err := PreExecute.Decide(ctx, r.from, r.call, func(context.Context) (Decision, error) { return Allow(), nil })
	if err != nil || by == nil {
		return decision, err
	}
	decision.By = by.Owner()
	return decision, decision.check(by, PreExecute.Name)
}

func (d Decision) check(by *cordis.Fiber, event string) error {
	if d.Kind != KindAllow && d.Kind != KindDeny && d.Kind != KindAsk {
		return blame(by, event, errNoDecision)
	}
	return nil
}

// approve turns an ask into an allow or a denial.
func (r *run) approve(ctx context.Context, decision Decision) Decision {
	if decision.Kind != KindAsk {
		return decision
	}
	outcome, asks := approval.Unavailable, true
	if service, ok := approval.Key.Lookup(r.from); ok && r.call.Agent != nil {
		request := approval.Request{Agent: r.call.Agent, ToolName: r.call.Name, CallID: r.call.CallID, Reason: decision.Reason}
		if answer, err := service.Request(ctx, request); err == nil {
			outcome, asks = answer, service.Policy(r.call.Agent) == approval.Ask
		}
	}

	var reason string
	switch outcome {
	case approval.AllowedOnce:
		return Allow()
	case approval.Rejected:
		if reason = fmt.Sprintf("the user rejected tool %q", r.call.Name); !asks {
			reason = fmt.Sprintf("tool %q requires approval, and this session is set never to ask; the user can change that with /permission", r.call.Name)
		}
	case approval.Cancelled:
		reason = fmt.Sprintf("approval for tool %q was cancelled", r.call.Name)
	default:
		reason = fmt.Sprintf("tool %q requires approval, but there is nobody to ask", r.call.Name)
	}
	if decision.Reason != "" {
		reason += " (" + decision.Reason + ")"
	}
	return Decision{Kind: KindDeny, Reason: reason, By: decision.By}
}

// consultGuards gives the guards the last word on a call that is allowed so far.
func (r *run) consultGuards(ctx context.Context, decision Decision) (Decision, error) {
	if decision.Kind != KindAllow {
		return decision, nil
	}
	return r.consult(ctx, func(ctx context.Context) (Decision, error) {
		for _, entry := range r.s.guards.All(r.from.Scope()) {
			guard, reason, start := entry.Value, "", time.Now()
			err := cordis.Protect(func() (err error) {
				reason, err = guard.check(cordis.WithCaller(ctx, guard.author), r.call)
				return err
			})
			decision := Allow()
			if reason != "" {
				decision = Decision{Kind: KindDeny, Reason: reason, By: guard.author.Owner()}
			}
			cordis.Traced.Emit(ctx, r.from, cordis.Trace{
				Event: Guarding, Plugin: guard.author.Owner(), Payload: r.call, Result: decision, Err: err, Took: time.Since(start),
			})
			if err != nil {
				return Decision{}, blame(guard.author, "guard", err)
			}
			if reason != "" {
				return decision, nil
			}
		}
		return Allow(), nil
	})
}

// review applies what the listeners of [PostExecute] make of the result.
func (r *run) review(ctx context.Context) error {
	review, by, err := PostExecute.Decide(ctx, r.from, Outcome{Call: r.call, Result: r.result},
		func(context.Context) (Review, error) { return Review{Kind: KindAccept}, nil })
	if err != nil || by == nil {
		return err
	}

	contexts := slices.Concat(r.result.AdditionalContexts, review.AdditionalContexts)
	switch {
	case review.Kind == KindBlock:
		if len(review.Feedback) == 0 {
			review.Feedback = []llm.Block{llm.Text("Error: the result was blocked by " + by.Owner())}
		}
		r.result = Result{IsError: true, Error: &Failure{Message: llm.TextOf(review.Feedback)}, Content: review.Feedback, By: by.Owner()}
		contexts = review.AdditionalContexts
	case review.Kind != KindAccept:
		return blame(by, PostExecute.Name, errNoDecision)
	case review.Value != nil && review.Content != nil:
		return blame(by, PostExecute.Name, errors.New("it may replace the value or the content, but not both"))
	case review.Value != nil && r.result.IsError:
		return blame(by, PostExecute.Name, errors.New("a failed result has no value to replace"))
	case review.Value != nil:
		concludes := r.result.ConcludesTurn
		r.result = r.present(ctx, r.tool(), review.Value)
		r.result.ConcludesTurn = concludes && !r.result.IsError
	case review.Content != nil:
		r.result.Content = review.Content
	}
	r.result.AdditionalContexts = contexts
	return nil
}
