// Package endpoint calls a model over HTTP in either protocol. It is what the
// built-in providers share; they only say where a request goes.
package endpoint

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/history"
	"dsh.local/plugins/llm/messages"
	"dsh.local/plugins/llm/transport"
	"dsh.local/runtime/secret"
)

// What is sent of one image. [history.MaxImages] of them are under 20 MiB as base64.
const (
	MaxImagePixels = 2_000_000
	maxImageBytes  = 750 << 10
)

const defaultIdleMs = 300_000

// Endpoint is where a request goes, and in what form.
type Endpoint struct {
	BaseURL string
	Key     Key // none is sent if it is empty
	Headers map[string]string
	Format  history.Format // of package chat or messages
	IdleMs  float64        // how long the server may send nothing
	Pixels  int            // the most in one image; zero if the model takes none
}

// CheckURL says what is wrong with a base URL, in words that follow its name.
func CheckURL(base string) error {
	u, err := url.Parse(strings.TrimSpace(base))
	if err != nil || u.Host == "" || u.Fragment != "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("must be an http or https address, such as https://api.example.com/v1")
	}
	return nil
}

// address returns the URL of an operation. The base may already end in the one
// for requests and, for Messages, in its version.
func (e Endpoint) address(operation string) string {
	u, err := url.Parse(strings.TrimSpace(e.BaseURL))
	if err != nil {
		return e.BaseURL // for the request to refuse
	}
	u.Path = strings.TrimRight(u.Path, "/")
	if _, ok := e.Format.(messages.Format); ok {
		u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/messages"), "/v1") + "/v1"
	}
	u.Path = strings.TrimSuffix(u.Path, "/chat/completions") + "/" + operation
	if _, ok := e.Format.(messages.Format); ok && operation == "models" {
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&limit=1000", "&") // a page has 20 otherwise
	}
	return u.String()
}

func (e Endpoint) header() http.Header {
	header, name, value := http.Header{}, "Authorization", "Bearer "+e.Key.Value
	if _, ok := e.Format.(messages.Format); ok {
		header.Set("Anthropic-Version", messages.Version)
		name, value = "X-Api-Key", e.Key.Value
	}
	for name, value := range e.Headers {
		header.Set(name, value)
	}
	if e.Key.Value != "" {
		header.Set(name, value)
	}
	return header
}

// explain says what to do about a refusal, and takes out the secrets that it quotes.
func (e Endpoint) explain(err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*llm.Failure](err); ok {
		advised := *failure
		switch {
		case failure.Status == http.StatusNotFound:
			advised.Message += "; check the model's name and the base URL"
		case failure.Status == http.StatusUnauthorized && e.Key.Value == "":
			advised.Message += "; no key was sent: name one with apiKeyEnv in the provider's settings"
		case failure.Status == http.StatusUnauthorized && e.Key.Name != "":
			advised.Message += "; check " + e.Key.String()
		}
		err = &advised
	}
	secrets := append(secret.In("", e.BaseURL), e.Key.Value)
	for name, value := range e.Headers {
		secrets = append(secrets, secret.In(name, value)...)
	}
	return transport.WithoutKey(err, secrets...)
}
