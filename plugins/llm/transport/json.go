package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"

	"dsh.local/plugins/llm"
	"dsh.local/runtime/secret"
)

// JSON makes a request that is answered at once, and decodes the answer into
// out. It posts body, or gets address if that is nil.
func (c *Client) JSON(ctx context.Context, address string, header http.Header, body, out any) error {
	method, payload := http.MethodGet, []byte(nil)
	sent := http.Header{"Accept": {"application/json"}, "User-Agent": {llm.UserAgent}}
	if body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return err
		}
		method, sent["Content-Type"] = http.MethodPost, []string{"application/json"}
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(payload))
	if err != nil {
		return badAddress()
	}
	maps.Copy(sent, header)
	request.Header = sent
	response, err := c.http.Do(request)
	if err != nil {
		return networkFailure(request.URL.Host, err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, MaxEvent))
	switch {
	case err != nil:
		return networkFailure(request.URL.Host, err)
	case response.StatusCode/100 != 2:
		problem := parseProblem(text)
		return Refusal(response.StatusCode, response.Header, problem.Message, problem.detail())
	case json.Unmarshal(text, out) != nil:
		return llm.Failf(llm.CodeMalformedResponse, "%s did not answer as its API does; check the base URL. It sent: %s", request.URL.Host, Excerpt(string(text)))
	}
	return nil
}

// WithoutKey keeps the keys that a server quoted out of logs and terminals.
func WithoutKey(err error, keys ...string) error {
	for _, key := range keys {
		if err != nil && len(key) >= secret.Shortest && strings.Contains(err.Error(), key) {
			failure := *llm.FailureOf(err)
			failure.Message = strings.ReplaceAll(failure.Message, key, "[API key]")
			err = &failure
		}
	}
	return err
}
