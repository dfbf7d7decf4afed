// Package search holds the built-in search providers.
package search

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"dsh.local/plugins/llm/deepseek"
	"dsh.local/plugins/llm/endpoint"
	"dsh.local/plugins/llm/messages"
	"dsh.local/plugins/llm/transport"
	"dsh.local/plugins/settings"
	"dsh.local/plugins/webaccess"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// DeepSeekConfig is the row's config and the settings section web-search-deepseek.
type DeepSeekConfig struct {
	APIKeyEnv  string `json:"apiKeyEnv"`
	BaseURL    string `json:"baseURL,omitempty"`
	Model      string `json:"model"`
	APIVersion string `json:"apiVersion"`
	MaxTokens  int    `json:"maxTokens"`
	MaxUses    int    `json:"maxUses"`
}

// Defaults implements the step of [cordis.DecodeConfig].
func (c *DeepSeekConfig) Defaults() {
	*c = DeepSeekConfig{APIKeyEnv: "DEEPSEEK_API_KEY", Model: deepseek.DefaultModel, APIVersion: messages.Version, MaxTokens: 4096, MaxUses: 5}
}

// Validate implements the check of [cordis.DecodeConfig].
func (c *DeepSeekConfig) Validate() error {
	if min(c.MaxTokens, c.MaxUses) < 1 {
		return errors.New("maxTokens and maxUses must be at least 1")
	}
	return endpoint.CheckKeyName(c.APIKeyEnv)
}

// DeepSeek searches by having a model of DeepSeek use its server's search tool.
var DeepSeek = cordis.Define("web-search-deepseek", func(c *cordis.Context, config DeepSeekConfig) error {
	view, err := settings.Section(c, "web-search-deepseek", config)
	if err != nil {
		return err
	}
	d := deepSeek{c, view, endpoint.Connect(c), new(endpoint.Notice)}
	available := func(ctx cordis.Inline) (bool, error) {
		_, _, err := d.reach(ctx, view.Get())
		return err == nil, err
	}
	_, err = webaccess.Key.Get(c).RegisterSearchProvider(c, webaccess.SearchProvider{
		Provider: webaccess.Provider{ID: deepseek.Provider, Available: available, Yields: true}, Search: d.search,
	})
	return err
}, cordis.Inject(webaccess.Key, home.Key))

type deepSeek struct {
	c      *cordis.Context
	config *settings.View[DeepSeekConfig]
	client *transport.Client
	notice *endpoint.Notice
}

// reach returns the address and the key. DEEPSEEK_API_KEY often holds the key of
// another server, which DeepSeek must not get.
func (d deepSeek) reach(ctx context.Context, config DeepSeekConfig) (address string, key endpoint.Key, err error) {
	base := cmp.Or(config.BaseURL, home.Key.Get(d.c).Env["DEEPSEEK_SEARCH_BASE_URL"])
	if base == "" && deepseek.UsedElsewhere(d.c, config.APIKeyEnv) {
		return "", key, fmt.Errorf("%s is the key of a server other than DeepSeek's; name DeepSeek's in apiKeyEnv under web-search-deepseek in the settings", config.APIKeyEnv)
	}
	key, err = endpoint.FindKey(ctx, d.c, config.APIKeyEnv)
	return strings.TrimRight(cmp.Or(base, "https://api.deepseek.com/anthropic/v1"), "/") + "/messages", key, err
}

type object = map[string]any

func (d deepSeek) search(ctx context.Context, request webaccess.SearchRequest, _ cordis.Signal) (webaccess.SearchResult, error) {
	config := d.config.Get()
	address, key, err := d.reach(ctx, config)
	var answer struct{ Content []answerBlock }
	if err == nil {
		d.notice.Sending(d.c, key)
		header := http.Header{"X-Api-Key": {key.Value}, "Authorization": {"Bearer " + key.Value}, "Anthropic-Version": {config.APIVersion}} // gateways want either
		err = d.client.JSON(ctx, address, header, object{
			"model": config.Model, "max_tokens": config.MaxTokens,
			"messages": []object{{"role": "user", "content": []object{{"type": "text", "text": "Search the web for this: " + request.Query}}}},
			"tools":    []object{{"type": "web_search_20250305", "name": "web_search", "max_uses": config.MaxUses}},
		}, &answer)
	}
	var sources []webaccess.Source
	if err == nil {
		sources, err = sourcesOf(answer.Content)
	}
	return outcome(ctx, "DeepSeek", sources, transport.WithoutKey(err, key.Value))
}

type answerBlock struct {
	Type      string
	Content   json.RawMessage // of a search: its results, or an error
	Citations []struct {
		URL  string
		Text string `json:"cited_text"`
	}
}

// sourcesOf returns the results of the model's searches, with what it quoted from each.
func sourcesOf(blocks []answerBlock) (sources []webaccess.Source, _ error) {
	quotes, failure := map[string]string{}, errors.New("the model made no search")
	for _, block := range blocks {
		for _, citation := range block.Citations {
			quotes[citation.URL] = cmp.Or(quotes[citation.URL], citation.Text)
		}
	}
	for _, block := range blocks {
		var results []struct {
			URL, Title string
			Age        string `json:"page_age"`
		}
		switch {
		case block.Type != "web_search_tool_result":
		case json.Unmarshal(block.Content, &results) == nil:
			failure = nil
		case failure != nil:
			failure = errors.New(transport.Excerpt(string(block.Content)))
		}
		for _, r := range results {
			if r.URL != "" && !slices.ContainsFunc(sources, func(s webaccess.Source) bool { return s.URL == r.URL }) {
				sources = append(sources, webaccess.Source{URL: r.URL, Title: r.Title, Snippet: quotes[r.URL], PublishedAt: r.Age})
			}
		}
	}
	return sources, failure
}

func outcome(ctx context.Context, provider string, sources []webaccess.Source, err error) (webaccess.SearchResult, error) {
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = webaccess.Errorf("WEB_ABORTED", "the search was cancelled")
	default:
		err = webaccess.Errorf(webaccess.CodeProvider, "the search at %s failed: %v", provider, err)
	}
	return webaccess.SearchResult{Sources: sources}, err
}
