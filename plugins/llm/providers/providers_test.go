package providers_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/credentials"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/providers"
	"dsh.local/plugins/settings"
)

const key = "sk-test-0123456789"

type fixture struct {
	*agenttest.Host
	models llm.Service
	admin  providers.Service
}

func start(t *testing.T, document string) fixture {
	f := fixture{Host: agenttest.New(t)}
	require.NoError(t, os.WriteFile(f.Launch.Path("settings.yaml"), []byte(document), 0o600))
	f.Mount(providers.Plugin, nil)
	f.Mount(settings.Plugin, nil)
	f.Mount(credentials.Plugin, nil)
	f.models, _ = llm.Key.Lookup(f.Root)
	f.admin, _ = providers.Key.Lookup(f.Root)
	return f
}

// serve lists one model, named for the key that it was sent.
func serve(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `{"data":[{"id":"key:`+strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")+`"}]}`)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func (f fixture) sent(t *testing.T, provider string) string {
	models, err := f.models.ListModels(f.Context(), provider)
	require.NoError(t, err)
	return strings.TrimPrefix(models[0].ID, "key:")
}

func (f fixture) listed() (ids []string) {
	for _, p := range f.models.ListProviders(f.Context()) {
		ids = append(ids, p.ID)
	}
	return ids
}

func TestAKeyGoesOnlyToItsOwnAddress(t *testing.T) {
	first, second := serve(t), serve(t)
	f := start(t, "llm-pi-ai: {providers: {openai: {baseURL: '"+first+"', timeoutMs: 5}}}")
	secrets, _ := credentials.Key.Lookup(f.Root)
	require.NoError(t, secrets.Set(f.Context(), "OPENAI_API_KEY", "sk-for-openai-alone"))
	assert.Empty(t, f.sent(t, "openai"))

	require.NoError(t, f.admin.Save(f.Context(), providers.Edit{ID: "openai", APIKey: key}))
	assert.Equal(t, key, f.sent(t, "openai"))
	entries, err := f.admin.List(f.Context())
	require.NoError(t, err)
	shown, _ := json.Marshal(entries)
	assert.Contains(t, string(shown), `"hasKey":true`)
	saved, _ := os.ReadFile(f.Launch.Path("settings.yaml"))
	assert.NotContains(t, string(shown)+string(saved), key)
	assert.Contains(t, string(saved), "timeoutMs")

	found, err := f.models.DiscoverModels(f.Context(), "llm-pi-ai", llm.DiscoveryRequest{Provider: "openai", BaseURL: second})
	require.NoError(t, err)
	assert.Equal(t, "key:", found[0].ID)
	require.NoError(t, f.admin.Save(f.Context(), providers.Edit{ID: "openai", BaseURL: second}))
	assert.Empty(t, f.sent(t, "openai"))
}

func TestRefusedSignaturesAreLeftOutFromThenOn(t *testing.T) {
	var requests atomic.Int32
	var last atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		last.Store(string(body))
		n := requests.Add(1)
		if strings.Contains(string(body), "seal-1") {
			http.Error(w, `{"error":{"type":"invalid_request_error","message":"Invalid signature in thinking block"}}`, http.StatusBadRequest)
			return
		}
		for _, event := range []string{
			fmt.Sprintf(`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","signature":"seal-%d"}}`, n),
			`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"ok"}}`, `{"type":"message_stop"}`,
		} {
			fmt.Fprintf(w, "data: %s\n\n", event)
		}
	}))
	defer server.Close()
	f := start(t, "llm-pi-ai: {providers: {anthropic: {baseURL: '"+server.URL+"'}}}")
	f.Agent().SelectModel(agent.Selection{Provider: "anthropic", Model: "claude"})
	for range 3 {
		require.Equal(t, "completed", f.Run("hi").Kind)
	}
	assert.EqualValues(t, 4, requests.Load())
	assert.Contains(t, last.Load(), "seal-3")
}

func TestProvidersComeAndGoLive(t *testing.T) {
	f := start(t, "")
	assert.Equal(t, []string{"scripted"}, f.listed())
	secrets, _ := credentials.Key.Lookup(f.Root)
	require.NoError(t, secrets.Set(f.Context(), "XAI_API_KEY", key))
	require.ErrorContains(t, f.admin.Save(f.Context(), providers.Edit{ID: "acme"}), "needs a baseURL")
	require.NoError(t, f.admin.Save(f.Context(), providers.Edit{ID: "acme", BaseURL: serve(t), APIKey: "acme-key-0123", Models: []providers.Model{{ID: "m"}}}))
	assert.Equal(t, []string{"scripted", "acme", "xai"}, f.listed())

	require.NoError(t, f.admin.Remove(f.Context(), "acme"))
	assert.Equal(t, []string{"scripted", "xai"}, f.listed())
	stored, _ := os.ReadFile(f.Launch.Path(".credentials.yaml"))
	assert.NotContains(t, string(stored), "acme-key")
}

func TestAPluginMayTakeAPresetsName(t *testing.T) {
	f := start(t, "llm-pi-ai:\n  providers:\n    ollama:\n")
	assert.Equal(t, []string{"scripted", "ollama"}, f.listed())
	_, err := f.models.RegisterAdapter(f.Plugin("mine"), []string{"ollama"}, llm.Adapter{Stream: func(context.Context, llm.Request) llm.Stream { return nil }})
	require.NoError(t, err)
	assert.Equal(t, []string{"scripted", "ollama"}, f.listed())
	info, err := f.models.ResolveModelInfo(f.Context(), "ollama", "m")
	require.NoError(t, err)
	assert.Nil(t, info.Context)
}

func TestUpstreamsSectionIsReadAsFarAsItMaps(t *testing.T) {
	f := start(t, `llm-pi-ai:
  providers:
    google: {apiKeyEnv: GEMINI_API_KEY}
    acme:
      baseURL: http://127.0.0.1:1
      reasoning: max
      models: [{id: think, contextWindow: 9000, reasoningEfforts: {off: , max: ultra}}, {id: plain, reasoningEfforts: false}]
`)
	models, err := f.models.ListModels(f.Context(), "acme")
	require.NoError(t, err)
	assert.Equal(t, &llm.Reasoning{Efforts: llm.Efforts("off", "max"), DefaultEffort: "max"}, models[0].Reasoning)
	assert.Equal(t, 9000, models[0].Context.ContextWindow)
	assert.Nil(t, models[1].Reasoning)
	_, err = f.models.ResolveModelInfo(f.Context(), "google", "gemini")
	require.ErrorContains(t, err, "needs a baseURL")
}

func TestAnAddressIsShownWithoutItsSecretsAndKeepsThem(t *testing.T) {
	address := serve(t) + "/v1?key=hush-hush"
	f := start(t, "llm-pi-ai: {providers: {acme: {baseURL: '"+address+"'}}}")
	entries, err := f.admin.List(f.Context())
	require.NoError(t, err)
	shown := entries[0].BaseURL
	assert.NotContains(t, shown, "hush")

	require.NoError(t, f.admin.Save(f.Context(), providers.Edit{ID: "acme", DisplayName: "Acme", BaseURL: shown}))
	require.ErrorContains(t, f.admin.Save(f.Context(), providers.Edit{ID: "acme", BaseURL: shown + "&a=b"}), "in full")
	saved, err := os.ReadFile(f.Launch.Path("settings.yaml"))
	require.NoError(t, err)
	assert.Contains(t, string(saved), address)
}

func TestEveryModelOfAMessagesServerIsAskedFor(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `{"data":[{"id":"`+r.URL.String()+`"}]}`)
	}))
	t.Cleanup(server.Close)
	f := start(t, "llm-pi-ai: {providers: {anthropic: {baseURL: '"+server.URL+"'}}}")
	assert.Equal(t, "/v1/models?limit=1000", f.sent(t, "anthropic"))
}
