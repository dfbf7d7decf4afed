package mcp_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/attachments"
	"dsh.local/plugins/mcp"
	"dsh.local/profiles/plugintest"
	"dsh.local/runtime/cordis"
)

type object = map[string]any

const (
	patience = time.Minute
	tick     = 10 * time.Millisecond
)

// TestMain lets the test binary be a stdio server.
func TestMain(m *testing.M) {
	switch os.Getenv("MCP_TEST_SERVER") {
	case "serve":
		fmt.Print("a banner, which is no message\n\ufeff")
		_ = newServer().Run(context.Background(), &sdk.StdioTransport{})
	case "hang":
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "die":
		fmt.Fprintln(os.Stderr, "no database", os.Getenv("DB_TOKEN"))
		os.Exit(3)
	default:
		m.Run()
	}
}

func text(words string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: words}}}
}

func newServer() *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "test", Version: "1"}, nil)
	tool := func(name string, run sdk.ToolHandler) {
		s.AddTool(&sdk.Tool{Name: name, InputSchema: object{"type": "object"}}, run)
	}
	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3, 2)))

	tool("echo", func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return text(string(r.Params.Arguments)), nil
	})
	tool("fail", func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		result := &sdk.CallToolResult{}
		result.SetError(errors.New("out of paper"))
		return result, nil
	})
	tool("stall", func(ctx context.Context, _ *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	})
	tool("flood", func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return text(strings.Repeat("x", 17<<20)), nil
	})
	s.AddTool(&sdk.Tool{Name: "where", InputSchema: object{"type": "object"}, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}},
		func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			dir, err := os.Getwd()
			return text(strings.Join(append([]string{dir}, os.Args[1:]...), "\n")), err
		})
	tool("crash", func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		os.Exit(1) // called over stdio only
		return nil, nil
	})
	tool("draw", func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{
			&sdk.ImageContent{MIMEType: "image/png", Data: picture.Bytes()},
			&sdk.ImageContent{MIMEType: "image/png", Data: []byte("broken")},
		}}, nil
	})
	tool("change", func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		s.RemoveTools("fail")
		tool("fresh", func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) { return text("new"), nil })
		return text("changed"), nil
	})
	tool("ask", func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		answer, err := r.Session.Elicit(ctx, &sdk.ElicitParams{Message: "How many?", RequestedSchema: object{
			"type": "object", "required": []string{"count"}, "properties": object{"count": object{"type": "integer"}},
		}})
		if err != nil {
			return nil, err
		}
		encoded, err := json.Marshal(answer.Content)
		return text(answer.Action + " " + string(encoded)), err
	})

	s.AddResource(&sdk.Resource{URI: "test://note", Name: "a note"}, func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: "test://note", Text: "buy milk"}}}, nil
	})
	greet := &sdk.Prompt{Name: "greet", Arguments: []*sdk.PromptArgument{{Name: "who", Required: true}, {Name: "how"}}}
	s.AddPrompt(greet, func(_ context.Context, r *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
		words := fmt.Sprintf("Greet <%s> <%s>", r.Params.Arguments["who"], r.Params.Arguments["how"])
		return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: &sdk.TextContent{Text: words}}}}, nil
	})
	return s
}

// program returns the config of a stdio server that behaves as TestMain says.
func program(t *testing.T, behaviour string) object {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	return object{"transport": mcp.Stdio, "command": self, "env": object{"MCP_TEST_SERVER": behaviour}}
}

// serve returns the config of a new server.
func serve(t *testing.T, transport string) object {
	t.Helper()
	if transport == mcp.Stdio {
		return program(t, "serve")
	}
	return listen(t, transport, handlerFor(transport))
}

func handlerFor(transport string) http.Handler {
	s := newServer()
	get := func(*http.Request) *sdk.Server { return s }
	if transport == mcp.SSE {
		return sdk.NewSSEHandler(get, nil)
	}
	return sdk.NewStreamableHTTPHandler(get, nil)
}

func listen(t *testing.T, transport string, handler http.Handler) object {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return object{"transport": transport, "url": server.URL}
}

func mount(t *testing.T, config object) *plugintest.Host {
	t.Helper()
	config["serverName"] = "s"
	dir := t.TempDir()
	images := cordis.Define("images", func(c *cordis.Context, _ cordis.NoConfig) error {
		return c.Mount(attachments.Plugin, object{"dshHome": dir}).Wait(c)
	})
	return plugintest.Start(t, mcp.Client, config, images)
}

// connect mounts a server as "s", and waits for it.
func connect(t *testing.T, config object) *plugintest.Host {
	t.Helper()
	config["failOnStartupError"] = true
	return mount(t, config)
}

// eachTransport runs test with the config that server gives for each transport.
func eachTransport(t *testing.T, server func(*testing.T, string) object, test func(*testing.T, *plugintest.Host)) {
	t.Helper()
	for _, transport := range []string{mcp.Stdio, mcp.HTTP, mcp.SSE} {
		t.Run(transport, func(t *testing.T) { test(t, connect(t, server(t, transport))) })
	}
}

func call(t *testing.T, h *plugintest.Host, tool string, arguments object) string {
	t.Helper()
	result, err := h.Call(tool, arguments)
	require.NoError(t, err)
	return result
}
