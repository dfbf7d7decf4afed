package deepseek_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/deepseek"
	"dsh.local/plugins/llm/scripted"
	"dsh.local/plugins/session"
	"dsh.local/plugins/settings"
	"dsh.local/runtime/cordis"
)

const key = "sk-test-0123456789"

type fixture struct {
	*agenttest.Host
	t           *testing.T
	connections atomic.Int32
}

func start(t *testing.T, handler http.Handler, config any) *fixture {
	f, server := &fixture{t: t}, httptest.NewUnstartedServer(handler)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			f.connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	f.Host = agenttest.New(t)
	f.Launch.Env["DEEPSEEK_BASE_URL"], f.Launch.Env["DEEPSEEK_API_KEY"] = server.URL+"/", key
	f.Mount(deepseek.Plugin, config)
	return f
}

func (f *fixture) stream(ctx context.Context, model string) llm.Stream {
	models, _ := llm.Key.Lookup(f.Root)
	return models.Stream(ctx, llm.Request{CallConfig: llm.CallConfig{Provider: deepseek.Provider, Model: model}, Messages: []*llm.Message{llm.UserText("hi")}})
}

func (f *fixture) ask(model string) *llm.Failure {
	var answer llm.Assembler
	for chunk, err := range f.stream(f.Context(), model) {
		require.NoError(f.t, err)
		answer.Push(chunk)
	}
	return answer.Finish().Failure
}

func TestATurnExtendsItsRequestsOverOneConnection(t *testing.T) {
	step := scripted.Call("nope", nil)
	step.Reasoning = "thinking it over"
	usage := &llm.Usage{InputTokens: 3, OutputTokens: 2, CacheReadTokens: 64}
	model := scripted.New(step, step, scripted.Reply{Text: "γειά", Chunks: 3, Usage: usage})
	f := start(t, model, nil)
	a := f.Create(agent.CreateOptions{AgentOptions: agent.Options{Provider: deepseek.Provider, Model: deepseek.DefaultModel}}).Agent
	require.NoError(t, a.Followup(t.Context(), llm.UserText("go")))
	require.Equal(t, session.EndCompleted, f.Wait(a).Kind)

	last := agenttest.Logged(a, session.AssistantMessage)[2]
	assert.Equal(t, "γειά", llm.TextOf(last.Message.Content))
	assert.Equal(t, usage, last.Usage)
	requests := model.Requests()
	for i, request := range requests[1:] {
		assert.True(t, strings.HasPrefix(string(request.Body), strings.TrimSuffix(string(requests[i].Body), "]}")))
	}
	assert.Contains(t, string(model.Last().Body), `"content":"","reasoning_content":"thinking it over"`)
	assert.Contains(t, string(model.Last().Body), `"thinking":{"type":"enabled"},"reasoning_effort":"high","max_tokens":256000`)
	assert.Equal(t, "Bearer "+key, model.Last().Header.Get("Authorization"))
	assert.EqualValues(t, 1, f.connections.Load())
}

func TestOtherModelsGetOnlyStandardFields(t *testing.T) {
	model := scripted.New(scripted.Say("ok"))
	require.Nil(t, start(t, model, nil).ask("qwen3"))
	assert.JSONEq(t, `{"model":"qwen3","stream":true,"stream_options":{"include_usage":true},"messages":[{"role":"user","content":"hi"}]}`, string(model.Last().Body))
}

func TestSettingsApplyToTheNextRequest(t *testing.T) {
	model := scripted.New(scripted.Say("ok"))
	f := start(t, model, map[string]any{"maxTokens": 7})
	f.Mount(settings.Plugin, nil)
	store, _ := settings.Key.Lookup(f.Root)
	require.NoError(t, store.Update(t.Context(), "llm-deepseek", map[string]any{"reasoningEffort": "off"}, nil))
	require.Nil(t, f.ask(deepseek.DefaultModel))
	assert.Contains(t, string(model.Last().Body), `"thinking":{"type":"disabled"},"max_tokens":7`)
}

func TestFailuresAreNamed(t *testing.T) {
	raw := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
	for _, c := range []struct {
		server     http.Handler
		code, says string
	}{
		{scripted.New(scripted.Fail(401, "bad key "+key)), llm.CodeAuth, "bad key [API key] (HTTP 401); check DEEPSEEK_API_KEY in the environment"},
		{scripted.New(scripted.Fail(429, "You exceeded your current quota")), llm.CodeQuota, "quota"},
		{scripted.New(scripted.Fail(400, "This model's maximum context length is 8 tokens")), llm.CodeContextWindow, "8 tokens"},
		{scripted.New(scripted.Reply{Text: "part", Cut: true}), llm.CodeStreamClosed, "stopped"},
		{raw(502, "bad\r\n\x1b[2Jgateway"), llm.CodeServer, "bad [2Jgateway"},
		{raw(200, "<html>"), llm.CodeMalformedResponse, "check the base URL"},
		{raw(200, `{"error":{"message":"Insufficient Balance"}}`), llm.CodeQuota, "Balance"},
		{raw(307, ""), "HTTP_307", "/elsewhere"},
		{http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), llm.CodeTransport, "127.0.0.1"},
	} {
		failure := start(t, c.server, nil).ask("m")
		require.NotNil(t, failure, c.code)
		assert.Equal(t, c.code, failure.Code)
		assert.Contains(t, failure.Message, c.says)
	}
}

func TestSecretsInTheAddressStayOutOfFailures(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusNotFound, http.StatusTemporaryRedirect} {
		f := start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", r.URL.String())
			w.WriteHeader(status)
			_, _ = io.WriteString(w, "<p>cannot post to "+r.URL.String())
		}), nil)
		address := strings.Replace(f.Launch.Env["DEEPSEEK_BASE_URL"], "://", "://hush-the-user@", 1)
		f.Launch.Env["DEEPSEEK_BASE_URL"] = address + "hush0123456789abcdef01234567/v1?key=hush-the-query"
		message := f.ask("m").Message
		assert.Contains(t, message, "/v1/chat/completions")
		assert.NotContains(t, message, "hush")
	}
}

func TestAMissingKeySaysHowToSetIt(t *testing.T) {
	model := scripted.New()
	failure := start(t, model, map[string]any{"apiKeyEnv": "MY_KEY"}).ask("m")
	assert.Equal(t, llm.CodeMissingCredential, failure.Code)
	assert.Contains(t, failure.Message, "set MY_KEY in the environment")
	assert.Empty(t, model.Requests())
}

func TestAStalledStreamEnds(t *testing.T) {
	model := scripted.New(scripted.Reply{Text: "part", Hang: true})
	assert.Equal(t, llm.CodeTimeout, start(t, model, map[string]any{"streamIdleTimeoutMs": 20}).ask("m").Code)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var answer llm.Assembler
	for chunk, err := range start(t, model, nil).stream(ctx, "m") {
		require.NoError(t, err)
		answer.Push(chunk)
		cancel()
	}
	assert.Equal(t, llm.FinishAborted, answer.Finish().Kind)
}

func TestBadConfigNamesItsKey(t *testing.T) {
	for name, value := range map[string]any{
		"baseURL": "localhost:8080", "apiKeyEnv": key, "thinking": "on", "reasoningEffort": "huge", "maxTokens": -1,
		"models": []any{map[string]any{}}, "retryPolicy": map[string]any{"mode": "never"},
	} {
		_, err := cordis.DecodeConfig[deepseek.Config](map[string]any{name: value})
		require.ErrorContains(t, err, name)
		assert.NotContains(t, err.Error(), key)
	}
}
