package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"dsh.local/plugins/code"
	"dsh.local/runtime/cordis"
)

// RunCode is the tool through which a model calls the others from a program. An
// agent has it unless its tools are presented as [Native].
const RunCode = "run_code"

// CodeRunFailed is the code of a program's failure.
const CodeRunFailed = "CODE_RUN_FAILED"

type runCodeArgs struct {
	Code        string `json:"code" jsonschema:"The body of an async function, in TypeScript or JavaScript."`
	Description string `json:"description" jsonschema:"What the program does, in a few words, for the user."`
}

type programOutput struct {
	Logs   []string        `json:"logs"`
	Result json.RawMessage `json:"result,omitempty"`
}

func (o programOutput) Text() string {
	lines := o.Logs
	if text := string(o.Result); text != "" {
		_ = json.Unmarshal(o.Result, &text) // a string is shown without its quotes, and all else as it is
		lines = append(lines, text)
	}
	if len(lines) == 0 {
		return "(the program printed and returned nothing)"
	}
	return strings.Join(lines, "\n")
}

func (s *service) defineRunCode() *registered {
	tool := Define(RunCode, "Runs a program that calls tools, as `await tools.name(args)`; the system prompt declares them. "+
		"You see only what it prints or returns, so let it filter and combine results.", s.runProgram)
	tool.Confined = true
	return &registered{Tool: tool, author: s.c.Fiber(), output: &validator{source: &tool.Output.Schema}}
}

func (s *service) runProgram(ctx context.Context, args runCodeArgs, call *Call) (programOutput, error) {
	runtime, ok := code.Key.Lookup(s.c)
	if !ok {
		return programOutput{}, errors.New("no program can run: the user must add a row for @deepseek-ai/dsh-code-runtime-worker-thread to this profile")
	}
	nest := s.Nest(ctx, call)
	functions := map[string]code.Function{}
	for _, tool := range s.list(call.Agent).schemas {
		functions[tool.Name] = func(_ cordis.Inline, args json.RawMessage) (cordis.Promise[json.RawMessage], error) {
			return nest.Start(tool.Name, args), nil
		}
	}
	delete(functions, RunCode)

	result, err := runtime.Run(ctx, code.Request{Program: args.Code, Bindings: []code.Namespace{{
		Global: "tools", Functions: functions, ErrorClass: &code.ErrorClass{Name: "ToolCallError", MemberNameProperty: "toolName"},
	}}})
	if err := errors.Join(err, nest.Close(ctx)); err != nil {
		return programOutput{}, err
	}
	if result.Error == nil {
		return programOutput{Logs: result.Logs, Result: result.Value}, nil
	}
	message := fmt.Sprintf("code run failed (%s): %s", result.Error.Kind, result.Error.Message)
	if len(result.Logs) > 0 {
		message += "\nIt had printed:\n" + strings.Join(result.Logs, "\n")
	}
	return programOutput{}, cordis.Errorf(CodeRunFailed, "%s", message)
}
