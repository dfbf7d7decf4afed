package transport

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"dsh.local/plugins/llm"
)

// Refusal returns the failure for an answer with an error status. detail is all
// that the server said about it, whose wording may tell more than the status.
func Refusal(status int, header http.Header, message, detail string) *llm.Failure {
	return &llm.Failure{
		Message:              fmt.Sprintf("%s (HTTP %d)", cmp.Or(message, http.StatusText(status), "the request was refused"), status),
		Code:                 classify(status, message+" "+detail),
		Status:               status,
		ProviderRetryAfterMs: retryAfter(header).Milliseconds(),
		RequestID:            cmp.Or(header.Get("X-Request-Id"), header.Get("X-Deepseek-Request-Id"), header.Get("Request-Id")),
	}
}

// Reported returns the failure for an error that a server sent after a status of
// success. Unless it says otherwise it counts as the server's, which may pass.
func Reported(body []byte) *llm.Failure {
	problem := parseProblem(body)
	status := http.StatusInternalServerError
	switch code, _ := strconv.Atoi(strings.Trim(string(problem.Code), `"`)); {
	case code >= 400 && code <= 599:
		status = code
	case strings.Contains(problem.detail(), "rate_limit"):
		status = http.StatusTooManyRequests
	case strings.Contains(problem.detail(), "invalid_request"), problem.Type == "not_found_error", problem.Type == "request_too_large":
		status = http.StatusBadRequest
	case problem.Type == "authentication_error", problem.Type == "permission_error":
		status = http.StatusForbidden
	case problem.Type == "billing_error":
		status = http.StatusPaymentRequired
	}
	return &llm.Failure{Message: problem.Message, Code: classify(status, problem.Message+" "+problem.detail())}
}

// problem is an error's body. Servers send it bare, under "error", or as text.
type problem struct {
	Message string
	Type    string
	Code    json.RawMessage
	Error   json.RawMessage
}

func parseProblem(body []byte) (p problem) {
	for range 3 { // a gateway may wrap the error of the server behind it
		if p = (problem{}); json.Unmarshal(body, &p) != nil {
			_ = json.Unmarshal(body, &p.Message) // perhaps a string
		}
		if p.Message != "" || len(p.Error) == 0 || string(p.Error) == "null" {
			break
		}
		body = p.Error
	}
	p.Message = Excerpt(cmp.Or(p.Message, string(body)))
	return p
}

func (p problem) detail() string { return p.Type + " " + string(p.Code) }

// Excerpt makes a server's text one printable line of modest length.
func Excerpt(text string) string {
	const limit = 600
	words := strings.FieldsFunc(text[:min(len(text), 8*limit)], func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > limit {
		return string(line[:limit]) + "…"
	}
	return string(line)
}

func classify(status int, detail string) string {
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return llm.CodeAuth
	case status == http.StatusPaymentRequired || llm.SaysQuota(detail):
		return llm.CodeQuota
	case status == http.StatusTooManyRequests:
		return llm.CodeRateLimit
	case llm.SaysContextWindow(detail):
		return llm.CodeContextWindow
	case status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity:
		return llm.CodeInvalidRequest
	case status == http.StatusRequestTimeout:
		return llm.CodeTimeout
	case status >= http.StatusInternalServerError:
		return llm.CodeServer
	}
	return "HTTP_" + strconv.Itoa(status)
}

// retryAfter reads Retry-After-Ms, which OpenAI and Anthropic send, or else
// Retry-After, in seconds or as a date. It is zero if there is none to use.
func retryAfter(header http.Header) time.Duration {
	const longest = 365 * 24 * time.Hour // keeps the conversion from overflowing
	read := func(name string, unit time.Duration) time.Duration {
		if n, err := strconv.ParseFloat(header.Get(name), 64); err == nil && n > 0 {
			return time.Duration(min(n*float64(unit), float64(longest)))
		}
		return 0
	}
	var untilDate time.Duration
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		untilDate = max(time.Until(date), 0)
	}
	return cmp.Or(read("Retry-After-Ms", time.Millisecond), read("Retry-After", time.Second), untilDate)
}
