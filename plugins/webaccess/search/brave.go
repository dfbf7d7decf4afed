package search

import (
	"cmp"
	"context"
	"html"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"dsh.local/plugins/llm/endpoint"
	"dsh.local/plugins/llm/transport"
	"dsh.local/plugins/webaccess"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// BraveConfig is the row's config.
type BraveConfig struct {
	APIKeyEnv string `json:"apiKeyEnv"`
	BaseURL   string `json:"baseURL"`
}

// Defaults implements the step of [cordis.DecodeConfig].
func (c *BraveConfig) Defaults() {
	*c = BraveConfig{APIKeyEnv: "BRAVE_API_KEY", BaseURL: "https://api.search.brave.com/res/v1"}
}

// Validate implements the check of [cordis.DecodeConfig].
func (c *BraveConfig) Validate() error { return endpoint.CheckKeyName(c.APIKeyEnv) }

// Brave searches with the Brave Search API.
var Brave = cordis.Define("web-search-brave", func(c *cordis.Context, config BraveConfig) error {
	b := brave{c, config, endpoint.Connect(c), new(endpoint.Notice)}
	available := func(ctx cordis.Inline) (bool, error) {
		_, err := endpoint.FindKey(ctx, c, config.APIKeyEnv)
		return err == nil, err
	}
	_, err := webaccess.Key.Get(c).RegisterSearchProvider(c, webaccess.SearchProvider{
		Provider: webaccess.Provider{ID: "brave", Available: available, Yields: true}, Search: b.search,
	})
	return err
}, cordis.Inject(webaccess.Key, home.Key))

type brave struct {
	c      *cordis.Context
	config BraveConfig
	client *transport.Client
	notice *endpoint.Notice
}

func (b brave) search(ctx context.Context, request webaccess.SearchRequest, _ cordis.Signal) (webaccess.SearchResult, error) {
	const mostResults = 20
	var answer struct {
		Web struct {
			Results []struct {
				URL, Title, Description string
				Age                     string `json:"page_age"`
			}
		}
	}
	key, err := endpoint.FindKey(ctx, b.c, b.config.APIKeyEnv)
	if err == nil {
		b.notice.Sending(b.c, key)
		count := min(cmp.Or(request.MaxResults, mostResults), mostResults)
		query := url.Values{"q": {request.Query}, "count": {strconv.Itoa(count)}, "text_decorations": {"false"}}
		address := strings.TrimRight(b.config.BaseURL, "/") + "/web/search?" + query.Encode()
		err = b.client.JSON(ctx, address, http.Header{"X-Subscription-Token": {key.Value}}, nil, &answer)
	}
	var sources []webaccess.Source
	for _, r := range answer.Web.Results {
		sources = append(sources, webaccess.Source{URL: r.URL, Title: html.UnescapeString(r.Title), Snippet: html.UnescapeString(r.Description), PublishedAt: r.Age})
	}
	return outcome(ctx, "Brave", sources, transport.WithoutKey(err, key.Value))
}
