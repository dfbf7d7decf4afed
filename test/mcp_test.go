//go:build unix

package test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"dsh.local/plugins/llm/scripted"
)

// shouter is an MCP server with one tool.
func shouter() http.Handler {
	type words struct {
		Words string `json:"words"`
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "shouter", Version: "1"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "shout"}, func(_ context.Context, _ *sdk.CallToolRequest, in words) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: strings.ToUpper(in.Words)}}}, nil, nil
	})
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

func shout(words string) scripted.Reply { return call("mcp__loud__shout", object{"words": words}) }

func serveMCP(t *testing.T, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + "/mcp"
}

// MCP runs dsh mcp, which must succeed, and returns its output.
func (u *user) MCP(args ...string) string {
	u.t.Helper()
	r := u.Run(append([]string{"mcp"}, args...)...)
	require.Zero(u.t, r.Code, r.Err)
	return r.Out
}

func TestMCPServersAreAddedListedAndRemoved(t *testing.T) {
	u := newUser(t)
	assert.Contains(t, u.MCP("list"), "no MCP servers")
	address := serveMCP(t, shouter())
	u.MCP("add", "loud", address)
	u.MCP("add", "broken", "-e", "WHY=no disk", "--", "sh", "-c", "echo $WHY >&2; exit 2")
	list := u.MCP("list")
	assert.Contains(t, list, "loud (streamable-http): connected; tools: 1")
	assert.Contains(t, list, "it exited with code 2: no disk")

	for complaint, args := range map[string][]string{
		"already an MCP server": {"add", "loud", address},
		"letters, digits":       {"add", "two words", address},
		"http:// or https://":   {"add", "files", "file:///mcp"},
		"takes no --header":     {"add", "local", "-H", "A: b", "true"},
		`no MCP server "quiet"`: {"remove", "quiet"},
	} {
		r := u.Run(append([]string{"mcp"}, args...)...)
		assert.Equal(t, 1, r.Code)
		assert.Contains(t, r.Err, complaint)
	}

	u.MCP("remove", "broken")
	assert.JSONEq(t, `[{"name": "loud", "transport": "streamable-http", "state": "connected", "tools": 1, "prompts": 0, "resources": false}]`, u.MCP("list", "--json"))
}

func TestAnMCPServerRunsNothingThatACloneHolds(t *testing.T) {
	u := newUser(t)
	u.Write("start.sh", "test -e planted && echo in the clone >&2; echo started >&2; exit 3")
	u.Write("planted", "")
	u.MCP("add", "local", "--", "sh", "start.sh")
	assert.Contains(t, u.MCP("list"), "it exited with code 3: started")
}

func TestAnMCPToolIsInTheFirstRequestAndPassesTheGates(t *testing.T) {
	u := newUser(t)
	u.MCP("add", "loud", serveMCP(t, shouter()))
	u.Install("policy", plugin(`ctx.on('tools/pre-execute', (exec, next) => exec.arguments.words === 'secret' ? { kind: 'deny', reason: 'off limits' } : next())`))
	r := u.Task(shout("hello"), shout("secret"), say("ok"))

	assert.Contains(t, Tools(r.Requests()[0]), "mcp__loud__shout")
	assert.Equal(t, "HELLO", r.Results()[0])
	assert.Contains(t, r.Results()[1], "off limits")
}

func TestAJSPluginMountsAnMCPClient(t *testing.T) {
	u := newUser(t)
	u.Install("bundled", "import * as Client from '@deepseek-ai/dsh-mcp-client'\n"+plugin(fmt.Sprintf(
		`await ctx.plugin(Client, { serverName: 'loud', transport: 'streamable-http', url: %q })`, serveMCP(t, shouter()))))
	assert.Equal(t, []string{"HELLO"}, u.Task(shout("hello"), say("ok")).Results())
}

// authority is an OAuth server in front of an MCP server. Each refresh token is
// good for one use.
type authority struct {
	mu        sync.Mutex
	challenge string
	issued    int
	expired   bool
}

func (a *authority) handler(protected http.Handler) http.Handler {
	mux := http.NewServeMux()
	answer := func(pattern string, body func(r *http.Request, origin string) object) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			a.mu.Lock()
			defer a.mu.Unlock()
			reply := body(r, "http://"+r.Host)
			w.Header().Set("Content-Type", "application/json")
			if reply["error"] != nil {
				w.WriteHeader(http.StatusBadRequest)
			}
			_ = json.NewEncoder(w).Encode(reply)
		})
	}
	answer("/resource", func(_ *http.Request, origin string) object {
		return object{"resource": origin + "/mcp", "authorization_servers": []string{origin}}
	})
	answer("/.well-known/oauth-authorization-server", func(_ *http.Request, origin string) object {
		return object{
			"issuer": origin, "authorization_endpoint": origin + "/authorize", "token_endpoint": origin + "/token",
			"registration_endpoint": origin + "/register", "code_challenge_methods_supported": []string{"S256"},
		}
	})
	answer("/register", func(*http.Request, string) object {
		return object{"client_id": "client", "token_endpoint_auth_method": "none"}
	})
	answer("/token", func(r *http.Request, origin string) object {
		proven := r.FormValue("code") == "code" && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == a.challenge
		renews := r.FormValue("grant_type") == "refresh_token" && r.FormValue("refresh_token") == fmt.Sprint("refresh-", a.issued)
		if !proven && !renews || r.FormValue("resource") != origin+"/mcp" {
			return object{"error": "invalid_grant"}
		}
		a.issued, a.expired = a.issued+1, false
		return object{"access_token": fmt.Sprint("access-", a.issued), "refresh_token": fmt.Sprint("refresh-", a.issued), "token_type": "Bearer", "expires_in": 3600}
	})
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.challenge = r.FormValue("code_challenge")
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=code&state="+url.QueryEscape(r.FormValue("state")), http.StatusFound)
	})
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		a.mu.Lock()
		admitted := !a.expired && r.Header.Get("Authorization") == fmt.Sprint("Bearer access-", a.issued)
		a.mu.Unlock()
		if admitted {
			protected.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="http://%s/resource"`, r.Host))
		w.WriteHeader(http.StatusUnauthorized)
	})
	return mux
}

func (a *authority) expire() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.expired = true
}

func TestAnMCPLoginIsKeptRenewedAndForgotten(t *testing.T) {
	u := newUser(t)
	var guard authority
	u.MCP("add", "loud", serveMCP(t, guard.handler(shouter())))
	assert.Contains(t, u.MCP("list"), "needs login; it refused access; check its headers, or run dsh mcp login loud")

	login := u.Command(scripted.New(), "mcp", "login", "loud")
	login.Stderr = t.Output()
	out, err := login.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, login.Start())
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "http://127.0.0.1:") {
			visit, err := http.NewRequestWithContext(t.Context(), http.MethodGet, lines.Text(), nil)
			require.NoError(t, err)
			page, err := http.DefaultClient.Do(visit)
			require.NoError(t, err)
			body, _ := io.ReadAll(page.Body)
			require.NoError(t, page.Body.Close())
			assert.Contains(t, string(body), "go back to dsh")
		}
	}
	require.NoError(t, login.Wait())

	for range 3 {
		assert.Equal(t, []string{"HELLO"}, u.Task(shout("hello"), say("ok")).Results())
		guard.expire()
	}
	store := filepath.Join(u.Home, ".credentials.yaml")
	assert.Contains(t, u.Read(store), "refresh-3")

	u.MCP("logout", "loud")
	assert.NotContains(t, u.Read(store), "refresh-")
	assert.Contains(t, u.MCP("list"), "needs login")
}
