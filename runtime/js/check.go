package js

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Check says what of a plugin will not work, a line for each thing, without
// running any of it. An error means that it will not load at all.
func (h *Host) Check(ctx context.Context, request Request) (problems []string, err error) {
	b, err := h.bundler().Build(request.Dir, request.Specifier)
	if err == nil {
		_, err = h.compile(request.Name, b)
	}
	if err != nil {
		return nil, err
	}
	if len(b.Missing) > 0 {
		problems = append(problems, "it fails if it reaches an import of "+strings.Join(b.Missing, ", ")+", which dsh cannot load")
	}

	imports := b.HostImports()
	for _, module := range slices.Sorted(maps.Keys(imports)) {
		if slices.Contains(b.Missing, module) {
			continue
		}
		e := h.started().e
		err := e.Do(ctx, nil, func() {
			exports := e.Require(module).ToObject(e.VM)
			if absent := slices.DeleteFunc(imports[module], func(name string) bool { return exports.Get(name) != nil }); len(absent) > 0 {
				problems = append(problems, fmt.Sprintf("it imports %s, which %s does not have here", strings.Join(absent, ", "), module))
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return problems, nil
}
