package bundle

import "strings"

const (
	// esbuild's async generators skip the rest of a finally block when a loop
	// breaks out of them, which is how a cancelled stream cleans up.
	generatorBug = `resume(k === "return" ? k`
	generatorFix = `resume(k === "return" && v[1] ? k`

	// The start of esbuild's function from CommonJS exports to a namespace.
	interop       = `var __toESM = (mod, isNodeMode, target) => `
	sharedInterop = interop + `__shared(mod) ?? `
)

// separate turns esbuild's output into [Bundle.Helpers] and [Bundle.Code].
//
// The helpers are all that comes before the comment that names the first module.
// They are half of a small plugin's bundle and the same in many, so they are kept
// apart to be compiled once. Blank lines take their place, for the source map.
func separate(output string) (helpers, code string) {
	_, output, _ = strings.Cut(output, "\n") // the banner, which holds a line for the function's head
	end := max(strings.Index("\n"+output, "\n// "), 0)
	helpers, code = output[:end], output[end:]

	var names []string
	for line := range strings.Lines(helpers) {
		if declared, ok := strings.CutPrefix(line, "var "); ok {
			name, _, _ := strings.Cut(declared, " ")
			names = append(names, name)
		}
	}
	list, gap := strings.Join(names, ", "), strings.Repeat("\n", 1+strings.Count(helpers, "\n"))
	helpers = strings.NewReplacer(generatorBug, generatorFix, interop, sharedInterop).Replace(helpers)
	return `(function (require, __shared) { "use strict"; ` + helpers + "return [" + list + "] })",
		`(async function (__host, require, __meta, __done, ` + list + `) { "use strict";` + gap + code
}

// straySuper reports whether an async generator method uses super. esbuild moves
// its body into a plain function, and takes care of super only if it is to rewrite
// every async function as well, which makes them slower.
func straySuper(code string) bool {
	for {
		before, rest, found := strings.Cut(code, "return __asyncGenerator(this, ")
		if !found {
			return false
		}
		indent := before[strings.LastIndexByte(before, '\n')+1:]
		body, _, _ := strings.Cut(rest, "\n"+indent+"}")
		if strings.Contains(body, "super.") || strings.Contains(body, "super[") {
			return true
		}
		code = rest
	}
}
