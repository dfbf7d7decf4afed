package gates

import (
	"slices"
	"strings"

	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

// gating reports whether one of the labelled effects makes a plugin a gate.
func gating(effects []string) bool {
	return slices.ContainsFunc(effects, func(label string) bool {
		return label == "listener "+tools.PreExecute.Name || strings.HasPrefix(label, "guard ")
	})
}

// partName tells a part, which is a plugin that a row has mounted, from the row's
// others, also in a later run. Those that ctx.inject makes all have the row's name.
func partName(part cordis.Snapshot) string {
	if len(part.Injects) == 0 {
		return part.Name
	}
	return part.Name + " with " + strings.Join(part.Injects, " and ")
}

// checkingParts names the parts that gate, themselves or through their own.
func checkingParts(parts []cordis.Snapshot) (names []string) {
	for _, part := range parts {
		if inner := checkingParts(part.Children); len(inner) > 0 || gating(part.Effects) {
			names = append(append(names, partName(part)), inner...)
		}
	}
	return names
}

// downParts returns the parts, at any depth, that are not active.
func downParts(parts []cordis.Snapshot) (down []cordis.Snapshot) {
	for _, part := range parts {
		if part.State != cordis.Active {
			down = append(down, part)
		}
		down = append(down, downParts(part.Children)...)
	}
	return down
}
