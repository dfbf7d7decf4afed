package replay

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"dsh.local/plugins/llm"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/termtext"
	"dsh.local/runtime/textfile"
)

// Write prints a request as JSON, to be read, or edited and given to [ReadFile].
func Write(out io.Writer, request llm.Request) error {
	encoder := json.NewEncoder(termtext.JSON(out))
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(request)
}

// ReadFile reads a request that [Write] printed.
func ReadFile(path string) (request llm.Request, err error) {
	data, err := textfile.Read(path)
	if err != nil {
		return request, err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return request, fmt.Errorf("%s is empty; `dsh replay ID -r 1` prints a request to start from", path)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields() // a misspelt edit would otherwise be sent as no edit
	if err := decoder.Decode(&request); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			path = fmt.Sprintf("%s:%d", path, 1+bytes.Count(data[:syntax.Offset], []byte("\n")))
		}
		return request, fmt.Errorf("%s: not a request as dsh replay prints one: %w", path, err)
	}
	if rest := data[decoder.InputOffset():]; len(bytes.TrimSpace(rest)) > 0 {
		return request, fmt.Errorf("%s:%d: more text follows the end of the request; look for a stray }", path, 1+bytes.Count(data[:len(data)-len(rest)], []byte("\n")))
	}
	if request.Provider == "" || request.Model == "" || len(request.Messages) == 0 {
		return request, fmt.Errorf("%s: a request needs a provider, a model and messages", path)
	}
	for i, m := range request.Messages {
		if m == nil || m.Role == "" {
			return request, fmt.Errorf("%s: message %d has no role", path, i+1)
		}
	}
	for i, tool := range request.Tools {
		request.Tools[i].Parameters = json.RawMessage(encode(tool.Parameters)) // without the indentation
	}
	return request, nil
}

// Send makes one request and prints the answer. It runs no tool and logs nothing.
func Send(ctx context.Context, c *cordis.Context, out io.Writer, request llm.Request) error {
	models, ok := llm.Key.Lookup(c)
	if !ok {
		return errors.New(`the service "llm" is not running; dsh doctor says why`)
	}
	var answer llm.Assembler
	for chunk, err := range models.Stream(ctx, request) {
		if err != nil {
			return err
		}
		answer.Push(chunk)
	}
	for _, block := range answer.Blocks() {
		text := termtext.Safe(block.Text)
		switch block.Type {
		case llm.BlockReasoning:
			text = "[reasoning] " + text
		case llm.BlockToolCall:
			text = termtext.Line("[call, not run] " + block.Name + " " + block.Arguments)
		}
		if _, err := fmt.Fprintln(out, text); err != nil {
			return err
		}
	}
	switch finish := answer.Finish(); {
	case finish.Failure != nil:
		return finish.Failure
	case finish.Kind == llm.FinishMaxTokens:
		return errors.New("the answer was cut off at the model's token limit")
	}
	return nil
}
