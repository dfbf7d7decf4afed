package llm

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"dsh.local/runtime/cordis"
)

func (s *service) Stream(ctx context.Context, request Request) Stream {
	return s.intercept(ctx, request, func(ctx context.Context, request Request) (Stream, error) {
		r, err := s.route(request.Provider)
		if err != nil {
			return nil, err
		}
		call, config, err := r.prepare(ctx, request.CallConfig)
		if err != nil {
			return nil, err
		}
		resolved := request
		resolved.CallConfig = config
		return call.Stream(ctx, s.project(r, call.Model, resolved)), nil
	})
}

func (s *service) ResolveCallConfig(ctx context.Context, config CallConfig) (CallConfig, error) {
	model, err := s.ResolveModelInfo(ctx, config.Provider, config.Model)
	if err != nil {
		return config, err
	}
	return model.complete(config)
}

func (s *service) PrepareCall(ctx context.Context, asked CallConfig) (PreparedCall, error) {
	r, err := s.route(asked.Provider)
	if err != nil {
		return PreparedCall{}, err
	}
	call, config, err := r.prepare(ctx, asked)
	if err != nil {
		return PreparedCall{}, err
	}
	policy, err := r.retryPolicy(ctx)
	return PreparedCall{
		Config: config,
		AdapterDefaults: AdapterDefaults{
			ReasoningEffort: config.ReasoningEffort != asked.ReasoningEffort,
			MaxTokens:       config.MaxTokens != asked.MaxTokens,
		},
		RetryPolicy:     policy,
		Context:         call.Model.Context,
		InputModalities: call.Model.InputModalities,
		Stream: func(ctx context.Context, request Request) Stream {
			return s.intercept(ctx, request, func(ctx context.Context, request Request) (Stream, error) {
				if !request.equal(config) {
					return nil, Failf("INVALID_PREPARED_CALL", "the request does not use the config that prepareCall returned")
				}
				return call.Stream(ctx, s.project(r, call.Model, request)), nil
			})
		},
	}, err
}

func (c CallConfig) equal(other CallConfig) bool {
	sameStop := slices.Equal(c.Stop, other.Stop) // also if one is nil and one empty
	c.Stop, other.Stop = nil, nil
	return sameStop && reflect.DeepEqual(c, other)
}

func (r route) prepare(ctx context.Context, config CallConfig) (call AdapterCall, _ CallConfig, err error) {
	if r.adapter.PrepareCall != nil {
		call, err = protect(func() (AdapterCall, error) { return r.adapter.PrepareCall(ctx, config.Provider, config.Model) })
	} else {
		call.Stream = r.adapter.Stream
		call.Model, err = r.resolve(ctx, config.Model)
	}
	if err == nil {
		config, err = call.Model.complete(config)
	}
	return call, config, err
}

// complete fills in what config leaves to the model.
func (m ModelInfo) complete(config CallConfig) (CallConfig, error) {
	config.MaxTokens = cmp.Or(config.MaxTokens, m.DefaultMaxTokens)
	var accepted []string
	if m.Reasoning != nil {
		config.ReasoningEffort = cmp.Or(config.ReasoningEffort, m.Reasoning.DefaultEffort)
		for _, effort := range m.Reasoning.Efforts {
			accepted = append(accepted, effort.ID)
		}
	}
	if config.ReasoningEffort != "" && !slices.Contains(accepted, config.ReasoningEffort) {
		return config, Failf(CodeUnsupportedEffort, "model %q of provider %q has no reasoning effort %q (it accepts: %s)",
			config.Model, config.Provider, config.ReasoningEffort, cmp.Or(strings.Join(accepted, ", "), "none"))
	}
	return config, nil
}

// intercept runs an adapter's stream through [Outgoing] and [Streaming]. Both the listeners and
// the caller get a stream that ends with a finish chunk.
func (s *service) intercept(ctx context.Context, request Request, open func(context.Context, Request) (Stream, error)) Stream {
	return finished(ctx, func(ctx context.Context) (Stream, error) {
		messages, err := Outgoing.Run(ctx, s.c, request, func(context.Context) ([]*Message, error) { return request.Messages, nil })
		if err != nil {
			return nil, err
		}
		if len(messages) == 0 && len(request.Messages) > 0 || slices.Contains(messages, nil) {
			return nil, Failf("INVALID_MESSAGES", "a listener of %s returned no messages, or an empty one", Outgoing.Name)
		}
		request := request // the stream may be read again
		request.Messages = messages
		return Streaming.Run(ctx, s.c, request, func(ctx context.Context) (Stream, error) {
			return finished(ctx, func(ctx context.Context) (Stream, error) { return open(ctx, request) }), nil
		})
	})
}

// finished opens a stream when it is read, and ends it with exactly one finish
// chunk, whatever the stream does. That chunk is held until the stream returns,
// so that code after a listener's or an adapter's last yield still runs.
func finished(ctx context.Context, open func(context.Context) (Stream, error)) Stream {
	return func(yield func(Chunk, error) bool) {
		var last Chunk
		var yielding, stopped bool
		err := cordis.Protect(func() error {
			stream, err := open(ctx)
			if err != nil || stream == nil {
				return cmp.Or[error](err, Failf(CodeEmptyResponse, "a model plugin returned no stream"))
			}
			var size tally
			for chunk, err := range stream {
				if err == nil {
					err = size.add(&chunk)
				}
				if err != nil {
					return err
				}
				if chunk.Type == ChunkFinish {
					last = chunk
					continue
				}
				yielding = true
				stopped = !yield(chunk, nil)
				yielding = false
				if stopped {
					break
				}
			}
			if last.Reason == nil {
				return ctx.Err()
			}
			return nil
		})
		switch {
		case yielding:
			panic(err) // the reader's own, which is not ours to contain
		case stopped:
			return
		case err != nil:
			last = failedFinish(ctx, err)
		case last.Reason == nil:
			last = Chunk{Type: ChunkFinish, Reason: &Finish{Kind: FinishStop}}
		case last.Reason.Failure == nil && (last.Reason.Kind == FinishError || last.Reason.Kind == FinishAborted):
			last.Reason = &Finish{Kind: last.Reason.Kind, Failure: Failf(CodeUnknown, "the model request failed, and its adapter gave no reason")}
		}
		yield(last, nil)
	}
}
