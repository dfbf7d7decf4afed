// Package retry makes a failed model request again, by its provider's policy.
package retry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/google/uuid"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

// MaxRetryAfter is the longest wait that a server may ask for, unless the
// policy's own longest delay is greater.
const MaxRetryAfter = 5 * time.Minute

// The events of a retry: one before its wait, and one after.
var (
	Scheduled = session.Type[Schedule]{Name: "llm/retry"}
	Started   = session.Type[Attempt]{Name: "llm/retry-started"}
)

// Attempt numbers a retry, from 1. The retries of one request share an id.
type Attempt struct {
	RetryID string `json:"retryId"`
	Turn    int    `json:"turn"`
	Step    int    `json:"step"`
	Retry   int    `json:"retry"`
}

// Schedule is a retry that is due after DelayMs.
type Schedule struct {
	Attempt
	Provider   string      `json:"provider"`
	Mode       string      `json:"mode"`
	PolicyKey  string      `json:"policyKey"`
	MaxRetries int         `json:"maxRetries,omitempty"`
	DelayMs    int64       `json:"delayMs"`
	Failure    llm.Failure `json:"failure"`
}

// Config is empty: a policy is its provider's.
type Config struct {
	Misplaced any `json:"retryPolicy,omitempty" js:"-"`
}

// Validate refuses a policy that would otherwise have no effect.
func (c *Config) Validate() error {
	if c.Misplaced != nil {
		return errors.New("move retryPolicy to the provider's row, such as llm-deepseek")
	}
	return nil
}

// Plugin retries requests. It keeps no state: the session's log has the count.
var Plugin = cordis.Define("llm-retry", func(c *cordis.Context, _ Config) error {
	models := llm.Key.Get(c)
	agent.RequestError.On(c, func(ctx context.Context, failed agent.FailedRequest, next cordis.Next[*agent.Recovery]) (*agent.Recovery, error) {
		policy, err := models.ProviderRetryPolicy(ctx, failed.Provider)
		if err != nil {
			return next(ctx) // the provider is gone, as the failure itself says
		}
		if policy.Mode == llm.RetryAlways {
			// Others go first, or a failure that they could mend would be retried for ever.
			if recovery, err := next(ctx); recovery != nil || err != nil {
				return recovery, err
			}
		}
		schedule, ok := plan(failed, policy)
		if !ok {
			return next(ctx)
		}
		if asked := millis(failed.Failure.ProviderRetryAfterMs); asked > millis(schedule.DelayMs) && policy.Mode != llm.RetryAlways {
			c.Logger().Warn(fmt.Sprintf("%s asks for a wait of %v, which is too long to retry", failed.Provider, asked.Round(time.Second)))
			return next(ctx)
		}
		return wait(ctx, c, failed.Agent.Session(), schedule)
	})
	return nil
}, cordis.Inject(llm.Key))

// plan returns the next retry of a request, if its policy allows one.
func plan(failed agent.FailedRequest, policy llm.RetryPolicy) (Schedule, bool) {
	s := Schedule{
		Attempt:  Attempt{RetryID: uuid.NewString(), Turn: failed.Turn, Step: failed.Step, Retry: 1},
		Provider: failed.Provider, Mode: policy.Mode, PolicyKey: policyKey(policy), Failure: failed.Failure,
	}
	for _, event := range slices.Backward(failed.Agent.Session().Records()) {
		if event.Type == session.StepStart.Name {
			break
		}
		if last, ok := Scheduled.Read(event); ok && last.Provider == s.Provider && last.PolicyKey == s.PolicyKey {
			s.RetryID, s.Retry = last.RetryID, last.Retry+1
			break
		}
	}
	s.DelayMs = delay(policy.Backoff, s.Retry, failed.Failure.ProviderRetryAfterMs)
	if policy.Mode == llm.RetryAlways {
		return s, true
	}
	s.MaxRetries = policy.MaxRetries
	return s, s.Retry <= policy.MaxRetries && slices.Contains(policy.RetryableCodes, failed.Failure.Code)
}

// delay returns the wait before a retry, in milliseconds: what the server asked
// for, up to the cap, or else the backoff.
func delay(b llm.Backoff, retry int, askedMs int64) int64 {
	if askedMs > 0 {
		return min(askedMs, max(MaxRetryAfter.Milliseconds(), int64(b.MaxDelayMs)))
	}
	doubled := min(math.Ldexp(b.InitialDelayMs, retry-1), b.MaxDelayMs)
	jittered := doubled * (1 + b.JitterRatio*(2*rand.Float64()-1))
	return int64(math.Ceil(min(jittered, b.MaxDelayMs)))
}

// policyKey tells policies apart in the log, so that a new one counts afresh.
func policyKey(p llm.RetryPolicy) string {
	parts := []any{p.Mode}
	if p.Mode != llm.RetryAlways {
		parts = append(parts, p.MaxRetries, slices.Sorted(slices.Values(p.RetryableCodes)))
	}
	key, _ := json.Marshal(append(parts, p.InitialDelayMs, p.MaxDelayMs, p.JitterRatio)) // an infinite delay gives "", which serves
	return string(key)
}

// wait announces a retry and sleeps until it is due. If the turn is cancelled or
// the plugin unloads first, the failure stands.
func wait(ctx context.Context, c *cordis.Context, s session.Session, schedule Schedule) (*agent.Recovery, error) {
	if ctx.Err() != nil {
		return nil, nil
	}
	if _, err := Scheduled.Append(ctx, s, schedule); err != nil {
		return nil, err
	}
	count := fmt.Sprint(schedule.Retry)
	if schedule.MaxRetries > 0 {
		count += fmt.Sprint(" of ", schedule.MaxRetries)
	}
	c.Logger().Warn(fmt.Sprintf("%s; retry %s in %v", schedule.Failure.Message, count, millis(schedule.DelayMs)))

	select {
	case <-time.After(millis(schedule.DelayMs)):
	case <-ctx.Done():
		return nil, nil
	case <-c.Done():
		return nil, nil
	}
	if _, err := Started.Append(ctx, s, schedule.Attempt); err != nil {
		return nil, err
	}
	return &agent.Recovery{Kind: "retry"}, nil
}

func millis(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }
