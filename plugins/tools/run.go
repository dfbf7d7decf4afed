package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"dsh.local/plugins/llm"
	"dsh.local/runtime/cordis"
)

// run is one call in the pipeline. Its stages are admit, dispatch if that
// allowed it, and finish.
type run struct {
	s    *service
	call *Call
	from *cordis.Context // whose listeners hear of it

	malformed error // why the arguments are fit for nobody to read
	result    Result
	final     bool // the result does not go through PostExecute

	mu        sync.Mutex // for what follows, which the tool's goroutines set
	rendered  Result     // the tool's own latest result
	deferred  []*llm.Message
	concluded bool
}

func (s *service) newRun(input Input) *run {
	r := &run{s: s, from: s.c}
	if input.Agent != nil {
		r.from = input.Agent.Ctx()
	}
	arguments := bytes.TrimSpace(input.Arguments)
	if len(arguments) == 0 {
		arguments = []byte("{}")
	}
	if r.malformed = checkJSON(arguments); r.malformed == nil {
		r.malformed = checkCase(arguments, s.find(input.Name, input.Agent))
	}
	if r.malformed != nil {
		arguments, _ = json.Marshal(string(arguments)) // a string always encodes
	}
	r.call = &Call{
		CallID:     input.CallID,
		RootCallID: cmp.Or(input.RootCallID, input.CallID),
		Name:       input.Name,
		Arguments:  arguments,
		Agent:      input.Agent,
		Token:      newToken(input.Parent),
		Parent:     input.Parent,
		DeferContext: func(m *llm.Message) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.deferred = append(r.deferred, m)
		},
		ConcludeTurn: func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.concluded = true
		},
	}
	return r
}

// tool looks the tool up afresh, since its plugin may reload between stages.
func (r *run) tool() *registered { return r.s.find(r.call.Name, r.call.Agent) }

func (r *run) acts() bool {
	tool := r.tool()
	return tool == nil || !tool.ReadOnly
}

func (r *run) mayOverlap(ctx cordis.Inline) (safe bool) {
	tool := r.tool()
	if tool == nil || tool.IsConcurrencySafe == nil || r.malformed != nil {
		return false
	}
	err := cordis.Protect(func() (err error) {
		safe, err = tool.IsConcurrencySafe(ctx, r.call.Arguments)
		return err
	})
	return safe && err == nil
}

// abandon ends the call with the failure of a listener or a guard.
func (r *run) abandon(ctx context.Context, err error, ifCancelled string) {
	r.final = true
	if ctx.Err() != nil {
		r.result = aborted(ifCancelled)
		return
	}
	r.result = failure(err)
	if named, ok := errors.AsType[*cordis.Error](err); ok {
		r.result.By = named.Plugin
	}
	r.s.c.Logger().Error("a call of "+r.call.Name+" was blocked", "error", err)
}

// dispatch runs the tool inside the listeners of [Execute].
func (r *run) dispatch(ctx context.Context) {
	if ctx.Err() != nil {
		r.result, r.final = aborted(CodeNotDispatched), true
		return
	}
	result, by, err := Execute.Decide(ctx, r.from, r.call, func(ctx context.Context) (Result, error) {
		result := r.invoke(ctx)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.rendered = result
		return result, nil
	})
	if err == nil && by != nil {
		result, err = r.adopt(ctx, result, by)
	}
	if err != nil {
		r.abandon(ctx, err, CodeAborted)
		return
	}
	r.result = result
}

// adopt checks a result that has been through a listener of [Execute]. A value
// that the tool did not give is validated and rendered as if it had.
func (r *run) adopt(ctx context.Context, result Result, by *cordis.Fiber) (Result, error) {
	r.mu.Lock()
	own := r.rendered
	r.mu.Unlock()
	switch {
	case result.IsError:
		if !own.IsError {
			result.By = by.Owner()
		}
		result.Error = cmp.Or(result.Error, &Failure{Message: llm.TextOf(result.Content)})
		return result, nil
	case len(result.Value) == 0:
		return Result{}, blame(by, Execute.Name, errors.New("it returned no result; return next() to run the tool"))
	case bytes.Equal(result.Value, own.Value):
		return result, nil
	}
	rendered := r.present(ctx, r.tool(), result.Value)
	rendered.AdditionalContexts, rendered.ConcludesTurn = result.AdditionalContexts, result.ConcludesTurn
	return rendered, nil
}

// invoke runs the tool itself. It waits for one that ignores its context, so
// that no tool is still acting once its result is logged.
func (r *run) invoke(ctx context.Context) Result {
	tool := r.tool()
	if tool == nil {
		return unknown(r.call.Name)
	}
	limited := cordis.WithCaller(ctx, tool.author)
	if tool.TimeoutMs > 0 {
		var cancel context.CancelFunc
		limit := time.Duration(min(tool.TimeoutMs, 1e12) * float64(time.Millisecond))
		limited, cancel = context.WithTimeoutCause(limited, limit,
			cordis.Errorf(CodeTimeout, "tool call timed out after %.0fms", tool.TimeoutMs))
		defer cancel()
	}

	var value json.RawMessage
	err := cordis.Protect(func() (err error) {
		value, err = tool.Execute(limited, r.call.Arguments, r.call)
		return err
	})
	switch _, panicked := errors.AsType[*cordis.PanicError](err); {
	case panicked:
		err = blame(tool.author, "tool "+tool.Name, err)
		r.s.c.Logger().Error("a tool failed", "error", err)
		return failure(err)
	case limited.Err() != nil && ctx.Err() == nil:
		return failure(context.Cause(limited))
	case err != nil && ctx.Err() != nil:
		return aborted(CodeAborted)
	case err != nil:
		return failure(err)
	case len(value) == 0:
		value = json.RawMessage("null")
	}
	return r.present(ctx, tool, value)
}

// present turns a value of the tool into a result.
func (r *run) present(ctx cordis.Inline, tool *registered, value json.RawMessage) Result {
	if tool == nil {
		return unknown(r.call.Name)
	}
	result := Result{Value: value}
	err := cordis.Protect(func() (err error) {
		if err := tool.output.checkValue(value); err != nil {
			return err
		}
		if result.Content, err = tool.Output.Render(ctx, r.call.Arguments, value); err != nil {
			return fmt.Errorf("output.render failed: %s", cordis.Message(err))
		}
		if tool.Output.PresentationMeta == nil {
			return nil
		}
		if result.Meta, err = tool.Output.PresentationMeta(ctx, r.call.Arguments, value); err != nil {
			return fmt.Errorf("output.presentationMeta failed: %s", cordis.Message(err))
		}
		return nil
	})
	if err != nil {
		return failure(cordis.Errorf(CodeInvalidOutput, "tool %q returned invalid output: %w", tool.Name, err))
	}
	return result
}

// finish reviews the result, fixes what the model is shown, and announces it.
func (r *run) finish(ctx context.Context) Result {
	r.mu.Lock()
	r.result.AdditionalContexts = slices.Concat(r.deferred, r.result.AdditionalContexts)
	r.result.ConcludesTurn = (r.result.ConcludesTurn || r.concluded) && !r.result.IsError
	r.mu.Unlock()

	if !r.final {
		if err := r.review(ctx); err != nil {
			r.abandon(ctx, err, CodeAborted)
		}
	}
	r.finalize(ctx)
	r.result.Content = clip(r.result.Content, r.s.config.MaxResultBytes)
	r.result.AdditionalContexts = slices.DeleteFunc(r.result.AdditionalContexts, func(m *llm.Message) bool { return m == nil })
	Finished.Emit(ctx, r.from, Outcome{Call: r.call, Result: r.result})
	return r.result
}

func (r *run) finalize(ctx cordis.Inline) {
	tool := r.tool()
	if tool == nil || tool.FinalizeContent == nil {
		return
	}
	var content []llm.Block
	err := cordis.Protect(func() (err error) {
		content, err = tool.FinalizeContent(ctx, r.call, r.result)
		return err
	})
	if err != nil {
		r.result = failure(err)
	} else if content != nil {
		r.result.Content = content
	}
}
