package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// grace is how long a server gets for each step of its end.
	grace = 500 * time.Millisecond

	// maxMessageBytes is also what the SDK takes of one event in a stream.
	maxMessageBytes = 16 << 20
)

var (
	errNeedsLogin = errors.New("it refused access")
	errTooLarge   = errors.New("it sent a message over the limit of 16 MiB")
)

// link is the way to a server for one connection.
type link struct {
	transport sdk.Transport
	close     func(cause error) error // adds what it knows to the cause
}

// dial prepares a link, which calls fail if it learns that the connection is of no use.
func (s *server) dial(ctx context.Context, fail func(error)) (link, error) {
	if s.config.Transport == Stdio {
		return s.spawn(ctx)
	}
	endpoint, err := url.Parse(s.config.URL)
	if err != nil {
		return link{}, err
	}
	pool := &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute} // its own, so that it ends with the link
	access := &access{origin: endpoint, headers: s.config.Headers, vault: s.vault(), next: pool}
	access.refused = func() { fail(errNeedsLogin) }
	client := &http.Client{Transport: bounded{access}}
	l := link{close: func(cause error) error {
		pool.CloseIdleConnections()
		return cause
	}}
	if s.config.Transport == SSE {
		l.transport = &sdk.SSEClientTransport{Endpoint: s.config.URL, HTTPClient: client}
	} else {
		l.transport = &sdk.StreamableClientTransport{Endpoint: s.config.URL, HTTPClient: client}
	}
	return l, nil
}

// explain says what to do about a refusal, and keeps the secrets in the server's
// config from the log and the model.
func (s *server) explain(err error) error {
	if errors.Is(err, errNeedsLogin) {
		return fmt.Errorf("%w; check its headers, or run dsh mcp login %s", errNeedsLogin, s.config.ServerName)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if masked := s.config.mask(err.Error()); masked != err.Error() {
		return errors.New(masked)
	}
	return err
}

// bounded limits each answer that is no stream of events, which the SDK reads whole.
type bounded struct{ next http.RoundTripper }

func (b bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.next.RoundTrip(request)
	if err == nil && !strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream") {
		response.Body = boundedBody{http.MaxBytesReader(nil, response.Body, maxMessageBytes)}
	}
	return response, err
}

type boundedBody struct{ io.ReadCloser }

func (b boundedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	if errors.As(err, new(*http.MaxBytesError)) {
		err = errTooLarge
	}
	return n, err
}

// access adds the configured headers and the user's token to requests.
type access struct {
	origin  *url.URL
	headers map[string]string
	vault   *vault
	refused func()
	next    http.RoundTripper
}

func (a *access) RoundTrip(request *http.Request) (*http.Response, error) {
	// A redirect, or the endpoint that an SSE server names, may lead elsewhere.
	if request.URL.Scheme != a.origin.Scheme || request.URL.Host != a.origin.Host {
		return a.next.RoundTrip(request)
	}
	response, token, err := a.send(request, "")
	if err == nil && response.StatusCode == http.StatusUnauthorized && token != "" {
		_ = response.Body.Close()
		again := request.Clone(request.Context())
		if request.GetBody != nil {
			if again.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
		response, _, err = a.send(again, token)
	}
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		_ = response.Body.Close()
		response, err = nil, errNeedsLogin
	}
	if errors.Is(err, errNeedsLogin) {
		a.refused()
	}
	return response, err
}

// send uses any token but the rejected one, and returns which.
func (a *access) send(request *http.Request, rejected string) (response *http.Response, token string, err error) {
	request = request.Clone(request.Context())
	for name, value := range a.headers {
		request.Header.Set(name, value)
	}
	if request.Header.Get("Authorization") == "" {
		if token, err = a.vault.token(request.Context(), rejected); err != nil {
			return nil, "", err
		}
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
	}
	response, err = a.next.RoundTrip(request)
	return response, token, err
}
