// Package transport is what model protocols have in common: a streamed HTTP
// request, server-sent events, and the naming of what goes wrong.
package transport

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/net/http/httpproxy"

	"dsh.local/plugins/llm"
)

const (
	maxErrorBody = 64 << 10
	maxIdleConns = 256                    // for one server, so that parallel agents keep theirs
	drainLimit   = 100 * time.Millisecond // how long a finished response may take to end
)

var errIdle = errors.New("idle")

// Client makes streamed requests and keeps their connections for the next.
type Client struct{ http http.Client }

// NewClient returns a client that honours the proxy variables in env.
func NewClient(env map[string]string) *Client {
	proxies := httpproxy.Config{
		HTTPProxy:  cmp.Or(env["HTTP_PROXY"], env["http_proxy"]),
		HTTPSProxy: cmp.Or(env["HTTPS_PROXY"], env["https_proxy"]),
		NoProxy:    cmp.Or(env["NO_PROXY"], env["no_proxy"]),
	}
	proxy := proxies.ProxyFunc()
	return &Client{http.Client{
		Transport: &http.Transport{
			Proxy:               func(r *http.Request) (*url.URL, error) { return proxy(r.URL) },
			DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
			TLSHandshakeTimeout: 30 * time.Second,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: maxIdleConns,
			IdleConnTimeout:     90 * time.Second,
		},
		// The conversation and the key go to the configured address and nowhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Close drops the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Request is a POST of JSON that is answered with server-sent events.
type Request struct {
	URL    string
	Header http.Header
	Body   [][]byte      // sent one after another, and not changed
	Idle   time.Duration // how long the server may send nothing
}

// Events makes the request and yields the data of each event, which is valid
// until the next. An error is an [*llm.Failure], unless ctx ended.
func (c *Client) Events(ctx context.Context, request Request) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		call, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		watch := &idleReader{limit: request.Idle, timer: time.AfterFunc(request.Idle, func() { cancel(errIdle) })}
		defer watch.timer.Stop()

		post, err := request.build(call)
		if err != nil {
			yield(nil, badAddress())
			return
		}
		err = c.exchange(post, watch, yield)
		switch {
		case err == nil:
		case ctx.Err() != nil:
			yield(nil, ctx.Err())
		case errors.Is(context.Cause(call), errIdle):
			yield(nil, llm.Failf(llm.CodeTimeout, "%s sent nothing for %v", post.URL.Host, request.Idle))
		default:
			yield(nil, networkFailure(post.URL.Host, err))
		}
	}
}

func (r Request) build(ctx context.Context) (*http.Request, error) {
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL, nil)
	if err != nil {
		return nil, err
	}
	post.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"text/event-stream"}, "User-Agent": {llm.UserAgent}}
	maps.Copy(post.Header, r.Header)
	open := func() io.ReadCloser { return io.NopCloser(new(net.Buffers(slices.Clone(r.Body)))) }
	post.Body, post.GetBody = open(), func() (io.ReadCloser, error) { return open(), nil }
	for _, piece := range r.Body {
		post.ContentLength += int64(len(piece))
	}
	return post, nil
}

// exchange returns nil if the events end or yield has had enough.
func (c *Client) exchange(post *http.Request, watch *idleReader, yield func([]byte, error) bool) error {
	response, err := c.http.Do(post)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	watch.body = response.Body
	body := bufio.NewReaderSize(watch, 512) // only to peek; larger reads pass it by
	if err := refusal(response, body); err != nil {
		return err
	}
	for data, err := range Events(body) {
		if err != nil {
			return err
		}
		if !yield(data, nil) {
			// A connection is kept only if its response was read to the end.
			watch.timer.Reset(drainLimit)
			_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // failing costs only the connection
			break
		}
	}
	return nil
}

// refusal returns the failure of a response that is not a stream of events.
func refusal(response *http.Response, body *bufio.Reader) error {
	ok := response.StatusCode/100 == 2
	if ok {
		// The content type is not to be trusted, but no event starts as JSON or HTML does.
		first, err := body.Peek(1)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil || first[0] != '{' && first[0] != '<' {
			return err
		}
	}
	text, _ := io.ReadAll(io.LimitReader(body, maxErrorBody)) // whatever came will do
	var envelope struct{ Error any }
	switch location := response.Header.Get("Location"); {
	case ok && json.Unmarshal(text, &envelope) == nil && envelope.Error != nil:
		return Reported(text)
	case ok:
		return llm.Failf(llm.CodeMalformedResponse, "%s did not answer with a stream of events; check the base URL. It sent: %s",
			response.Request.URL.Host, Excerpt(string(text)))
	case response.StatusCode/100 == 3 && location != "":
		return Refusal(response.StatusCode, response.Header, "the server redirects to "+Excerpt(location)+"; if you trust that address, set the base URL to match", "")
	}
	problem := parseProblem(text)
	return Refusal(response.StatusCode, response.Header, problem.Message, problem.detail())
}

// badAddress does not quote the address, which may hold a password.
func badAddress() *llm.Failure {
	return llm.Failf(llm.CodeInvalidRequest, "the server's address is not a valid URL; check the base URL")
}

func networkFailure(host string, err error) *llm.Failure {
	if failure, ok := errors.AsType[*llm.Failure](err); ok {
		return failure
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	code := llm.CodeTransport
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		code = "UNTRUSTED_CERTIFICATE" // which no retry will mend
	}
	return llm.Failf(code, "the connection to %s failed: %v", host, err)
}

// idleReader runs a timer while it waits for the server, and only then, so that
// a slow reader is not taken for a silent server.
type idleReader struct {
	body  io.Reader
	timer *time.Timer
	limit time.Duration
}

func (r *idleReader) Read(p []byte) (int, error) {
	r.timer.Reset(r.limit)
	defer r.timer.Stop()
	return r.body.Read(p)
}
