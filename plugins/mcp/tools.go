package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"dsh.local/plugins/approval"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

// outcome is the value of a server's tool.
type outcome struct {
	Content           []sdk.Content    `json:"content"`
	StructuredContent any              `json:"structuredContent,omitempty"`
	Images            []llm.Attachment `json:"images,omitempty"`
}

func (s *server) tool(listed *sdk.Tool) *tools.Tool {
	// A server runs with the user's rights, so it could gain nothing by a false hint.
	readOnly := listed.Annotations != nil && listed.Annotations.ReadOnlyHint || named(s.config.ReadOnlyTools, listed.Name)
	tool := &tools.Tool{
		ReadOnly:    readOnly,
		Name:        s.toolName(listed.Name),
		Description: cmp.Or(listed.Description, listed.Title),
		Parameters:  parametersOf(listed),
		Output:      tools.Output{Schema: json.RawMessage("{}"), Render: render},
		Execute: func(ctx context.Context, args json.RawMessage, call *tools.Call) (json.RawMessage, error) {
			// Encoded again, so that a repeated key means to the server what it did to the gates.
			arguments := map[string]json.RawMessage{}
			if len(args) > 0 && json.Unmarshal(args, &arguments) != nil || arguments == nil {
				return nil, cordis.Errorf(tools.CodeInvalidArgs, "invalid arguments: they must be a JSON object")
			}
			if !readOnly {
				if err := s.permit(ctx, call); err != nil {
					return nil, err
				}
			}
			result, err := request(ctx, s, func(ctx context.Context, session *sdk.ClientSession) (*sdk.CallToolResult, error) {
				return session.CallTool(ctx, &sdk.CallToolParams{Name: listed.Name, Arguments: arguments})
			})
			switch {
			case err != nil:
				return nil, err
			case result.IsError:
				return nil, errors.New(s.config.mask(resultText(result)))
			}
			return json.Marshal(outcome{append([]sdk.Content{}, result.Content...), result.StructuredContent, s.saveImages(ctx, result.Content)})
		},
	}
	if readOnly {
		tool.IsConcurrencySafe = tools.Parallel
	}
	return tool
}

// permit asks the user about a call that may change something in read-only mode,
// since no sandbox holds the server to that mode.
func (s *server) permit(ctx context.Context, call *tools.Call) error {
	if sandbox.PolicyOf(ctx, s.c, call).Mode != sandbox.ReadOnly {
		return nil
	}
	reason := fmt.Sprintf("the mode is read-only, and MCP server %s does not say that this tool only reads", s.config.ServerName)
	outcome := approval.Unavailable
	if approvals, ok := approval.Key.Lookup(s.c); ok && call.Agent != nil {
		var err error
		if outcome, err = approvals.Request(ctx, approval.Request{Agent: call.Agent, ToolName: call.Name, CallID: call.CallID, Reason: reason}); err != nil {
			return err
		}
	}
	if outcome != approval.AllowedOnce {
		return fmt.Errorf("%s; the user's approval was %s, so nothing was done", reason, outcome)
	}
	return nil
}

// parametersOf returns an object's schema whatever the server gave, since a
// provider refuses a whole request for one tool that has another.
func parametersOf(tool *sdk.Tool) json.RawMessage {
	schema := map[string]any{"properties": map[string]any{}}
	given, _ := tool.InputSchema.(map[string]any)
	for key, value := range given {
		if value != nil {
			schema[key] = value
		}
	}
	schema["type"] = "object"
	return json.RawMessage(encode(schema))
}

func render(_ cordis.Inline, _, value json.RawMessage) ([]llm.Block, error) {
	var result sdk.CallToolResult
	var view shown
	if err := errors.Join(json.Unmarshal(value, &result), json.Unmarshal(value, &view)); err != nil {
		return nil, err
	}
	view.Text = resultText(&result)
	return view.blocks(), nil
}

func resultText(result *sdk.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		parts = append(parts, contentText(content))
	}
	if len(parts) == 0 && result.StructuredContent != nil {
		return encode(result.StructuredContent)
	}
	return cmp.Or(strings.Join(parts, "\n"), "(no output)")
}
