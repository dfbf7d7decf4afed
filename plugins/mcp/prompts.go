package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/llm"
)

// command returns the command that fetches a prompt and sends it to the model.
func (s *server) command(prompt *sdk.Prompt) *commands.Command {
	command := &commands.Command{Descriptor: commands.Descriptor{
		Name:        strings.ToLower(s.toolName(prompt.Name)),
		Description: cmp.Or(prompt.Description, prompt.Title, "A prompt of "+s.config.ServerName),
	}}
	declared := slices.DeleteFunc(slices.Clone(prompt.Arguments), func(a *sdk.PromptArgument) bool { return a == nil })
	var hints []string
	for _, argument := range declared {
		if argument.Required {
			hints = append(hints, "<"+argument.Name+">")
		} else {
			hints = append(hints, "["+argument.Name+"]")
		}
	}
	if len(hints) > 0 {
		command.Input = &commands.Input{Hint: strings.Join(hints, " ")}
	}
	command.Handler = func(ctx context.Context, in commands.Invocation) (commands.Result, error) {
		arguments, err := bind(declared, in.RawInput)
		if err != nil {
			return commands.Failure(fmt.Sprintf("%s; use /%s", err, strings.Join(append([]string{command.Name}, hints...), " "))), nil
		}
		result, err := request(agent.WithInitiator(ctx, in.Agent), s, func(ctx context.Context, session *sdk.ClientSession) (*sdk.GetPromptResult, error) {
			return session.GetPrompt(ctx, &sdk.GetPromptParams{Name: prompt.Name, Arguments: arguments})
		})
		if err != nil {
			return commands.Failure(err.Error()), nil
		}
		view := s.showPrompt(ctx, result.Messages)
		if view.Text == "" {
			return commands.Failure("The prompt is empty."), nil
		}
		return commands.Success(""), in.Agent.Followup(ctx, llm.NewMessage(llm.RoleUser, llm.Source{"kind": "user"}, view.blocks()...))
	}
	return command
}

// bind gives each argument a word or a "quoted phrase", and the last all that is left.
func bind(declared []*sdk.PromptArgument, input string) (map[string]string, error) {
	values := map[string]string{}
	input = strings.TrimSpace(input)
	for i, argument := range declared {
		value, rest := input, ""
		last := i == len(declared)-1
		if phrase, after, closed := strings.Cut(strings.TrimPrefix(input, `"`), `"`); closed && input[0] == '"' && (!last || after == "") {
			value, rest = phrase, after
		} else if !last {
			value, rest = commands.CutWord(input)
		}
		if value != "" {
			values[argument.Name] = value
		} else if argument.Required {
			return nil, fmt.Errorf("%s is missing", argument.Name)
		}
		input = strings.TrimSpace(rest)
	}
	if input != "" {
		return nil, errors.New("this prompt takes no arguments")
	}
	return values, nil
}

// showPrompt makes one message of a prompt, since only the model's own words may
// be logged as its answers.
func (s *server) showPrompt(ctx context.Context, messages []*sdk.PromptMessage) shown {
	messages = slices.DeleteFunc(messages, func(m *sdk.PromptMessage) bool { return m == nil })
	dialogue := slices.ContainsFunc(messages, func(m *sdk.PromptMessage) bool { return m.Role != "user" })
	var parts []string
	var contents []sdk.Content
	for _, message := range messages {
		text := contentText(message.Content)
		if dialogue {
			text = string(message.Role) + ": " + text
		}
		parts, contents = append(parts, text), append(contents, message.Content)
	}
	return shown{strings.Join(parts, "\n\n"), s.saveImages(ctx, contents)}
}
