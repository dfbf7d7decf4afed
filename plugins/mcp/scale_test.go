package mcp_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/mcp"
	"dsh.local/profiles/plugintest"
)

func BenchmarkATurnAmongManyTools(b *testing.B) {
	for _, count := range []int{100, 1000, 10_000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			s := sdk.NewServer(&sdk.Implementation{Name: "big", Version: "1"}, nil)
			for i := range count {
				s.AddTool(&sdk.Tool{Name: "tool_" + strconv.Itoa(i), InputSchema: object{"type": "object"}},
					func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) { return text("ok"), nil })
			}
			server := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, nil))
			b.Cleanup(server.Close)
			h := plugintest.Start(b, mcp.Client, object{"serverName": "s", "transport": mcp.HTTP, "url": server.URL, "failOnStartupError": true})
			for b.Loop() {
				_, err := h.Turn("go")
				require.NoError(b, err)
			}
		})
	}
}
