package module

import (
	"fmt"

	"dsh.local/runtime/js/engine"
)

// absent is a module of Node's that dsh lacks but that popular libraries import
// without using. Importing it works, and each function throws by name.
func absent(name, functions, facts string) engine.Module {
	return engine.Module{Source: fmt.Sprintf(`require('internal/errors').refuse(module.exports = %s, %q, %q.split(' '))`, facts, name, functions)}
}
