package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dsh.local/runtime/cordis"
)

// Codes of a [Failure]. The set is open.
const (
	CodeAborted           = "ABORTED"
	CodeAuth              = "AUTH"
	CodeContextWindow     = "CONTEXT_WINDOW_EXCEEDED"
	CodeEmptyResponse     = "EMPTY_RESPONSE"
	CodeInvalidCredential = "INVALID_CREDENTIAL"
	CodeInvalidRequest    = "INVALID_REQUEST"
	CodeMalformedResponse = "MALFORMED_RESPONSE"
	CodeMissingCredential = "MISSING_CREDENTIAL"
	CodeNoAdapter         = "NO_ADAPTER"
	CodeQuota             = "QUOTA"
	CodeRateLimit         = "RATE_LIMIT"
	CodeServer            = "SERVER"
	CodeStreamClosed      = "STREAM_CLOSED"
	CodeTimeout           = "TIMEOUT"
	CodeTransport         = "TRANSPORT"
	CodeUnknown           = "UNKNOWN"
	CodeUnsupportedEffort = "UNSUPPORTED_REASONING_EFFORT"
)

// Failure is why a request or a turn failed.
type Failure struct {
	Message              string `json:"message"`
	Code                 string `json:"code"`
	Status               int    `json:"status,omitempty"`
	ProviderRetryAfterMs int64  `json:"providerRetryAfterMs,omitempty"`
	RequestID            string `json:"requestId,omitempty"`
}

// Failf returns a failure with a formatted message.
func Failf(code, format string, args ...any) *Failure {
	return &Failure{Code: code, Message: fmt.Sprintf(format, args...)}
}

// FailureOf describes any error as a failure.
func FailureOf(err error) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	return &Failure{Message: cordis.Message(err), Code: cmp.Or(cordis.Code(err), CodeUnknown)}
}

func (f *Failure) Error() string { return f.Message }

// ErrorCode implements [cordis.Coded].
func (f *Failure) ErrorCode() string { return f.Code }

// ErrorProperties makes f an LlmError in JS.
func (f *Failure) ErrorProperties() map[string]any {
	return map[string]any{"name": "LlmError", "failure": f}
}

// failedFinish is the last chunk of a stream that err ended.
func failedFinish(ctx context.Context, err error) Chunk {
	reason := &Finish{Kind: FinishError, Failure: FailureOf(err)}
	if ctx.Err() != nil {
		reason.Failure = Failf(CodeAborted, "the model request was cancelled")
	}
	if reason.Failure.Code == CodeAborted {
		reason.Kind = FinishAborted
	}
	return Chunk{Type: ChunkFinish, Reason: reason}
}

// UsableKey returns an API key without the space around it, or says why it
// cannot go in a header. ref names the key; the error never quotes it.
func UsableKey(raw, ref string) (string, error) {
	key := strings.TrimSpace(raw)
	if key == "" {
		return "", Failf(CodeInvalidCredential, "the API key %s is blank; set it to the key", ref)
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", Failf(CodeInvalidCredential, "the API key %s has a space or a character that is not printable ASCII; set it to the key alone", ref)
	}
	return key, nil
}

// SaysQuota reports whether an error's text says that the account has run out.
func SaysQuota(detail string) bool {
	return mentions(detail, "insufficient quota", "insufficient balance", "insufficient credit", "current quota",
		"quota exceeded", "quota exhausted", "quota reached", "exceeded quota", "exceeded your quota",
		"usage limit exceeded", "usage limit reached", "balance exhausted", "balance depleted", "balance is too low",
		"credits exhausted", "credits depleted", "out of credit", "out of budget")
}

// SaysContextWindow reports whether an error's text says that the input is too long.
func SaysContextWindow(detail string) bool {
	return mentions(detail, "prompt is too long", "input is too long", "too long for this model", "too long for the model") ||
		mentions(detail, "context length", "context window", "context size", "context limit", "model context", "model's context") &&
			mentions(detail, "exceed", "overflow", "maximum", "too long", "too large", "larger than", "longer than")
}

// mentions finds a phrase in prose or in an identifier such as insufficient_quota.
func mentions(text string, phrases ...string) bool {
	text = strings.NewReplacer("_", " ", "-", " ").Replace(strings.ToLower(text))
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
