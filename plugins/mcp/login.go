package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"dsh.local/plugins/credentials"
)

const loginLimit = 10 * time.Minute

// Login has the user authorize dsh with a server, by OAuth, and keeps the tokens.
// visit sends them to a page. Every host on the same home takes up the login.
func (all *Servers) Login(ctx context.Context, name string, visit func(page string)) error {
	s, err := all.find(nil, name)
	if err != nil {
		return err
	}
	if s.config.Transport == Stdio {
		return fmt.Errorf("%s is a local program and has no login; give it its secrets in env", name)
	}
	v := s.vault()
	ctx, cancel := context.WithTimeoutCause(ctx, loginLimit, fmt.Errorf("it was not finished in %s", loginLimit))
	defer cancel()
	g, err := s.authorize(ctx, visit)
	if err != nil {
		return fmt.Errorf("log in to %s: %w", name, s.explain(err))
	}
	_, err = credentials.Key.Get(s.c).ModifyRecord(ctx, v.key, func(context.Context, *credentials.Record) (*credentials.Record, error) { return v.seal(g), nil })
	return err
}

// Logout forgets a server's tokens, if it has any.
func (all *Servers) Logout(ctx context.Context, name string) error {
	s, err := all.find(nil, name)
	if err != nil {
		return err
	}
	return s.vault().forget(ctx)
}

func (s *server) authorize(ctx context.Context, visit func(page string)) (g *grant, _ error) {
	settings := s.config.OAuth
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", settings.CallbackPort))
	if err != nil {
		return nil, err
	}
	defer listener.Close()

	resource := s.config.URL
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL:           "http://" + listener.Addr().String() + "/callback",
		RequestRefreshToken:   true,
		AcceptUnadvertisedIss: true,
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			if page, err := url.Parse(args.URL); err == nil {
				resource = cmp.Or(page.Query().Get("resource"), resource)
			}
			return awaitCode(ctx, listener, args.URL, visit)
		},
		NewTokenSource: func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			g = &grant{ClientID: c.ClientID, ClientSecret: c.ClientSecret, TokenURL: c.Endpoint.TokenURL, AuthStyle: c.Endpoint.AuthStyle, Resource: resource, Token: token}
			return oauth2.StaticTokenSource(token), nil
		},
	}
	if settings.ClientID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName:              "dsh",
			RedirectURIs:            []string{config.RedirectURL},
			GrantTypes:              []string{"authorization_code", "refresh_token"},
			ResponseTypes:           []string{"code"},
			TokenEndpointAuthMethod: "none",
		}}
	} else {
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: settings.ClientID}
		if settings.ClientSecret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: settings.ClientSecret}
		}
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return nil, err
	}
	request, challenge, err := s.challenge(ctx) //nolint:bodyclose // it has no body
	if err != nil {
		return nil, err
	}
	if err := handler.Authorize(ctx, request, challenge); err != nil {
		return nil, err
	}
	return g, nil
}

// challenge knocks without a token. The headers of the answer say who grants one.
func (s *server) challenge(ctx context.Context) (*http.Request, *http.Response, error) {
	method, body := http.MethodPost, `{"jsonrpc":"2.0","id":0,"method":"ping"}`
	if s.config.Transport == SSE {
		method, body = http.MethodGet, ""
	}
	request, err := http.NewRequestWithContext(ctx, method, s.config.URL, strings.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	for name, value := range s.config.Headers {
		request.Header.Set(name, value)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	return request, &http.Response{StatusCode: http.StatusUnauthorized, Header: response.Header, Body: http.NoBody}, nil
}

// awaitCode sends the user to page, and waits for their browser to come back.
func awaitCode(ctx context.Context, listener net.Listener, page string, visit func(string)) (*auth.AuthorizationResult, error) {
	parsed, err := url.Parse(page)
	if err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return nil, errors.New("its login page is no web address")
	}
	state, returned := parsed.Query().Get("state"), make(chan url.Values, 1)
	callback := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != state {
			http.Error(w, "This is not the login that dsh is waiting for.", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, "You can close this page and go back to dsh.")
		select {
		case returned <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = callback.Serve(listener) }() // it ends with the listener
	defer func() {
		brief, cancel := context.WithTimeout(ctx, grace)
		defer cancel()
		_ = callback.Shutdown(brief) // for the page to be sent
		_ = callback.Close()
	}()

	visit(page)
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case query := <-returned:
		if query.Has("error") {
			return nil, fmt.Errorf("it was refused: %q", cmp.Or(query.Get("error_description"), query.Get("error")))
		}
		return &auth.AuthorizationResult{Code: query.Get("code"), State: state, Iss: query.Get("iss")}, nil
	}
}
