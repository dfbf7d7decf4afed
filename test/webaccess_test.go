//go:build unix

package test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"
)

func TestWebFetchRefusesLoopbackUntilItIsAllowed(t *testing.T) {
	u := newUser(t)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html><h1>Tea</h1><p>is hot") }))
	defer site.Close()
	fetch := func(offset int) string {
		return u.Task(call("web_fetch", object{"url": site.URL, "offset": offset}), say("done")).Results()[0]
	}
	assert.Contains(t, fetch(0), "127.0.0.1 is not a public address")

	u.Patch("- {id: host-web-fetch, config: {allowAddresses: [127.0.0.1/32]}}\n- {id: tool-web, config: {fetchMaxOutputChars: 7}}\n")
	assert.Contains(t, fetch(0), "# Tea\n\n\n\n[The page goes on at offset 7.]")
	assert.Equal(t, site.URL+" (HTTP 200)\n\nis hot", fetch(7))
}

func TestWebSearchProviders(t *testing.T) {
	u := newUser(t)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/web/search" {
			assert.Equal(t, "brave-0123456789", r.Header.Get("X-Subscription-Token"))
			fmt.Fprintf(w, `{"web":{"results":[{"url":"https://example.com/b","title":%q,"description":"it&#x27;s hot"}]}}`, r.URL.Query().Get("q"))
			return
		}
		body, _ := io.ReadAll(r.Body)
		assert.Equal(t, apiKey, r.Header.Get("X-Api-Key"))
		assert.Equal(t, "Bearer "+apiKey, r.Header.Get("Authorization"))
		assert.Equal(t, "web_search_20250305", gjson.GetBytes(body, "tools.0.type").Str)
		fmt.Fprint(w, `{"content":[{"type":"web_search_tool_result","content":[{"type":"web_search_result","url":"https://example.com/d","title":"Tea"}]},
			{"type":"text","citations":[{"url":"https://example.com/d","cited_text":"quoted"}]}]}`)
	}))
	defer service.Close()
	u.Env["HTTPS_PROXY"] = service.URL // should a check fail, the request still stays here
	u.Patch("- {id: host-web-search-brave, config: {baseURL: '" + service.URL + "'}}\n")
	search := func() string {
		return u.Task(call("web_search", object{"queries": []string{"tea & milk"}}), say("done")).Results()[0]
	}
	assert.Contains(t, search(), "DEEPSEEK_API_KEY is the key of a server other than DeepSeek's")

	u.Write(".env", "BRAVE_API_KEY=brave-0123456789\n")
	twice := call("web_search", object{"queries": []string{"tea", "milk"}})
	assert.Equal(t, 1, strings.Count(u.Task(twice, twice, say("done")).Err, "using BRAVE_API_KEY in this project's .env"))
	assert.NotContains(t, u.Task(say("done")).Err, "BRAVE_API_KEY", "a key that is not used")

	u.Env["BRAVE_API_KEY"] = "brave-0123456789"
	assert.Equal(t, "tea & milk\nhttps://example.com/b\nit's hot", search())

	u.Env["DEEPSEEK_SEARCH_BASE_URL"] = service.URL
	assert.Equal(t, "Tea\nhttps://example.com/d\nquoted", search())

	u.Install("finder", "import { WebError } from '@deepseek-ai/dsh-web'\n"+plugin(`
		class Finder {
			id = 'finder'
			available() { return this.id === 'finder' }
			async search({ query }, signal) { return { content: [query, signal.aborted, duplicate].join(), sources: [], truncated: false } }
		}
		let duplicate
		ctx.web.registerSearchProvider(new Finder())
		try { ctx.web.registerSearchProvider(new Finder()) } catch (error) { duplicate = error instanceof WebError && error.code }`, "web"))
	assert.Equal(t, "tea & milk,false,WEB_DUPLICATE_PROVIDER", search())
}
