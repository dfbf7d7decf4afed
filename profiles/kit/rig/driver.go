package rig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tools"
	"dsh.local/profiles/host"
)

// Driver does to an agent by hand what a model or a user would.
type Driver struct {
	*host.Host
	Handle agent.Handle
}

// Call runs a tool through every gate, and returns the text that a model would
// get. A denial or a failure is an error with that text.
func (d *Driver) Call(ctx context.Context, name string, arguments json.RawMessage) (string, error) {
	service, ok := tools.Key.Lookup(d.Root)
	if !ok {
		return "", errors.New(`the service "tools" is not running`)
	}
	result := service.Execute(ctx, tools.Input{CallID: llm.NewCallID(), Name: name, Arguments: arguments, Agent: d.Handle.Agent})
	text := llm.TextOf(result.Content)
	if result.IsError {
		return "", errors.New(strings.TrimPrefix(text, "Error: "))
	}
	return text, nil
}

// Command runs a line such as "/notes clear".
func (d *Driver) Command(ctx context.Context, line string) (string, error) {
	service, ok := commands.Key.Lookup(d.Root)
	if !ok {
		return "", errors.New(`the service "commands" is not running`)
	}
	switch done, err := service.Execute(ctx, d.Handle.Agent, line, nil); {
	case err != nil:
		return "", err
	case done == nil:
		return "", fmt.Errorf("%q is no known command", line)
	case done.Result.Kind == commands.KindError:
		return "", errors.New(done.Result.Text)
	default:
		return done.Result.Text, nil
	}
}

// Say runs a turn and returns the model's answer.
func (d *Driver) Say(ctx context.Context, text string) (string, error) {
	log := d.Handle.Agent.Session()
	first := log.Seq()
	for _, err := range host.Turn(ctx, d.Handle.Agent, text) {
		if err != nil {
			return "", err
		}
	}
	return headless.Outcome(session.Since(log.Records(), first))
}
