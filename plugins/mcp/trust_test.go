package mcp_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/approval"
	"dsh.local/plugins/mcp"
	"dsh.local/plugins/sandbox"
	"dsh.local/runtime/cordis"
)

func TestInReadOnlyModeAToolThatMayWriteAsks(t *testing.T) {
	config := serve(t, mcp.HTTP)
	config["readOnlyTools"] = []string{"dr*"}
	h := connect(t, config)
	_, err := h.Command("/permission read-only")
	require.NoError(t, err)
	call(t, h, "mcp__s__where", object{})
	call(t, h, "mcp__s__draw", object{})
	_, err = h.Call("mcp__s__echo", object{})
	require.ErrorContains(t, err, "does not say that this tool only reads")

	answer := approval.Rejected
	approval.Requested.On(h.Agent.Ctx(), func(context.Context, approval.Request, cordis.Next[approval.Outcome]) (approval.Outcome, error) {
		return answer, nil
	})
	_, err = h.Call("mcp__s__echo", object{})
	require.ErrorContains(t, err, "rejected")
	answer = approval.AllowedOnce
	assert.Equal(t, "{}", call(t, h, "mcp__s__echo", object{}))
}

func TestPlanModeAllowsOnlyTheToolsThatRead(t *testing.T) {
	h := connect(t, serve(t, mcp.HTTP))
	_, err := h.Command("/plan")
	require.NoError(t, err)
	call(t, h, "mcp__s__where", object{})
	_, err = h.Call("mcp__s__echo", object{})
	assert.ErrorContains(t, err, "plan")
}

func TestAServerRunsInTheWorkspaceOnlyIfItsRowSaysSo(t *testing.T) {
	config := serve(t, mcp.Stdio)
	config["args"] = []string{".", "./data", "@scope/name", "--root=.", ".:/work", "./run http://a"}
	h := connect(t, config)
	lines := strings.Split(call(t, h, "mcp__s__where", object{}), "\n")
	assert.False(t, sandbox.Within(sandbox.Canonical(h.Dir), lines[0]), lines[0])
	assert.Equal(t, []string{h.Dir, h.Dir + "/data", "@scope/name", "--root=" + h.Dir, h.Dir + ":/work", h.Dir + "/run http://a"}, lines[1:])

	config["cwd"] = "."
	h = connect(t, config)
	assert.Equal(t, sandbox.Canonical(h.Dir)+"\n.\n./data\n@scope/name\n--root=.\n.:/work\n./run http://a", call(t, h, "mcp__s__where", object{}))
}

func TestAServersLastWordsLoseItsSecrets(t *testing.T) {
	config := program(t, "die")
	config["env"].(object)["DB_TOKEN"] = "hunter2-hunter2"
	config["reconnect"] = object{"enabled": false}
	awaitStatus(t, mount(t, config), "no database [redacted]")
}

func TestARowChoosesAmongAServersTools(t *testing.T) {
	config := serve(t, mcp.HTTP)
	config["tools"] = []string{"echo", "f*"}
	h := connect(t, config)
	awaitStatus(t, h, "tools: 3,")
	_, err := h.Call("mcp__s__draw", object{})
	assert.ErrorContains(t, err, "unknown tool")
}

func TestAnOversizedAnswerIsRefused(t *testing.T) {
	whole := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return newServer() }, &sdk.StreamableHTTPOptions{JSONResponse: true})
	for _, config := range []object{serve(t, mcp.Stdio), listen(t, mcp.HTTP, whole)} {
		_, err := connect(t, config).Call("mcp__s__flood", object{})
		assert.ErrorContains(t, err, "limit of 16 MiB")
	}
}

func TestEveryPageIsListedAndAnAbandonedCallIsCancelled(t *testing.T) {
	cancelled := make(chan struct{})
	server := sdk.NewServer(&sdk.Implementation{Name: "paged", Version: "1"}, &sdk.ServerOptions{PageSize: 1})
	for _, name := range []string{"a", "b.c", strings.Repeat("long", 30)} {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: object{"type": "object"}}, func(ctx context.Context, _ *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			<-ctx.Done()
			close(cancelled)
			return nil, ctx.Err()
		})
	}
	config := listen(t, mcp.SSE, sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return server }, nil))
	config["toolCallTimeoutMs"] = 500
	h := connect(t, config)
	awaitStatus(t, h, "tools: 3,")
	_, err := h.Call("mcp__s__a", object{})
	require.ErrorContains(t, err, "did not answer")
	<-cancelled
}
