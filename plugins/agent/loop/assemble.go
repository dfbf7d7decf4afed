package loop

import (
	"context"
	"slices"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/prompt"
	"dsh.local/runtime/loader"
)

// assemble builds the prompt of a step. If a tool of the last request has gone,
// its row may be between two versions, and is waited for: without it the model
// would be told that the tool is no more, and the cached prefix would be lost.
func (t *turn) assemble(ctx context.Context) (*prompt.Assembly, error) {
	subject := prompt.Subject{Agent: t.runner}
	assembly, err := t.s.prompt.Assemble(ctx, subject)
	if err != nil || t.header == nil || offersAll(assembly.Tools, t.header.Tools) {
		return assembly, err
	}
	rows, ok := loader.Key.Lookup(t.scope)
	if !ok {
		return assembly, nil
	}
	waiting, cancel := context.WithTimeout(ctx, reloadWait)
	defer cancel()
	_ = rows.Await(waiting) // a row that takes longer is done without
	return t.s.prompt.Assemble(ctx, subject)
}

func offersAll(offered, wanted []llm.ToolSchema) bool {
	names := make(map[string]bool, len(offered))
	for _, tool := range offered {
		names[tool.Name] = true
	}
	return !slices.ContainsFunc(wanted, func(tool llm.ToolSchema) bool { return !names[tool.Name] })
}
