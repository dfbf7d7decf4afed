package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"dsh.local/plugins/commands"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

const (
	// maxListed ends a list whose pages never do.
	maxListed = 10_000

	// manyTools is as many as some providers take in a request.
	manyTools = 128
)

// offer is a tool or a command that stands for something of the server's.
type offer struct {
	source   string // the server's definition, to tell a change by
	register func() (*cordis.Effect, error)
	effect   *cordis.Effect
}

func (s *server) prefix() string { return "mcp__" + s.config.ServerName + "__" }

// toolName returns a name that every provider accepts. If the tool's own had to be
// changed for that, a hash keeps it apart from others.
func (s *server) toolName(own string) string {
	const longest, hashBytes = 64, 6
	name := s.prefix() + Plain(own)
	if name == s.prefix()+own && len(name) <= longest {
		return name
	}
	hash := sha256.Sum256([]byte(s.config.ServerName + "\x00" + own))
	return fmt.Sprintf("%.*s_%x", longest-2*hashBytes-1, name, hash[:hashBytes])
}

// refresh reads the server's lists, and registers what they hold.
func (s *server) refresh(ctx context.Context, session *sdk.ClientSession) error {
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	can := session.InitializeResult().Capabilities
	if can == nil {
		can = &sdk.ServerCapabilities{}
	}
	listed, err := collect(can.Tools != nil, session.Tools(ctx, nil))
	if err != nil {
		return fmt.Errorf("list its tools: %w", err)
	}
	if len(s.config.Tools) > 0 {
		listed = slices.DeleteFunc(listed, func(tool *sdk.Tool) bool { return !named(s.config.Tools, tool.Name) })
	}
	if len(listed) > manyTools && s.describe().Tools <= manyTools {
		s.c.Logger().Warn(fmt.Sprintf("MCP server %s adds %d tools to every request, which a provider may refuse; list those that you want under tools in its row", s.config.ServerName, len(listed)))
	}
	prompts, err := collect(can.Prompts != nil, session.Prompts(ctx, nil))
	if err != nil && ctx.Err() == nil {
		s.c.Logger().Warn("the prompts of MCP server "+s.config.ServerName+" are left out", "error", s.explain(err))
	}

	offers := map[string]offer{}
	offerTool := func(tool *tools.Tool, source any) {
		offers[tool.Name] = offer{source: encode(source), register: func() (*cordis.Effect, error) { return tools.Key.Get(s.c).Register(s.c, tool) }}
	}
	for _, tool := range listed {
		offerTool(s.tool(tool), tool)
	}
	if can.Resources != nil {
		for _, tool := range Key.Get(s.c).resourceTools() {
			offerTool(tool, nil)
		}
	}
	for _, prompt := range prompts {
		command := s.command(prompt)
		offers["/"+command.Name] = offer{source: encode(prompt), register: func() (*cordis.Effect, error) { return commands.Key.Get(s.c).Register(s.c, command) }}
	}

	s.mu.Lock()
	s.session = session // before any of its tools can be called
	s.mu.Unlock()
	s.publish(ctx, offers)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status.State, s.status.Cause = Connected, ""
	s.status.Tools, s.status.Prompts, s.status.Resources = len(listed), len(prompts), can.Resources != nil
	return nil
}

// publish makes offers all that is registered, and leaves alone what has not changed.
func (s *server) publish(ctx cordis.Inline, offers map[string]offer) {
	for name, old := range s.offered {
		if offers[name].source != old.source {
			_ = old.effect.Dispose(ctx) // leaving a registry cannot fail
			delete(s.offered, name)
		}
	}
	for name, fresh := range offers {
		if _, kept := s.offered[name]; kept {
			continue
		}
		var err error
		if fresh.effect, err = fresh.register(); err == nil {
			s.offered[name] = fresh
		} else if !errors.Is(err, cordis.ErrInactive) {
			s.c.Logger().Warn(name+" is left out", "error", err)
		}
	}
}

// collect reads all pages of a list. A server that lacks the list has an empty one.
func collect[T any](declared bool, list iter.Seq2[*T, error]) (items []*T, _ error) {
	if !declared {
		return nil, nil
	}
	for item, err := range list {
		switch refusal, _ := errors.AsType[*jsonrpc.Error](err); {
		case refusal != nil && refusal.Code == jsonrpc.CodeMethodNotFound:
			return nil, nil
		case err != nil:
			return nil, err
		case len(items) == maxListed:
			return nil, fmt.Errorf("a list may hold %d items", maxListed)
		case item != nil:
			items = append(items, item)
		}
	}
	return items, nil
}

// encode returns the JSON of a value that was read from JSON.
func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
