// Package intl is Intl, localeCompare and the toLocale methods.
//
// Collation, plurals, segmentation and time zones come from Go's libraries and
// cover some 200 languages. Go has no such data for dates, numbers and lists, so those
// know the locales of data.js, and otherwise fall back as the standard provides.
package intl

import (
	_ "embed" // for the JS

	"github.com/dop251/goja"

	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/js/node/internal/interop"
)

var (
	//go:embed intl.js
	intlJS string
	//go:embed locale.js
	localeJS string
	//go:embed data.js
	dataJS string
	//go:embed date.js
	dateJS string
	//go:embed number.js
	numberJS string
	//go:embed text.js
	textJS string
	//go:embed phrases.js
	phrasesJS string
)

// Area declares the package's globals.
func Area() interop.Area {
	return interop.Area{
		Modules: map[string]engine.Module{
			"internal/intl":         {Source: intlJS},
			"internal/intl/locale":  {Source: localeJS, Native: tags},
			"internal/intl/data":    {Source: dataJS},
			"internal/intl/date":    {Source: dateJS, Native: zones},
			"internal/intl/number":  {Source: numberJS, Native: plurals},
			"internal/intl/text":    {Source: textJS, Native: text},
			"internal/intl/phrases": {Source: phrasesJS},
		},
		Globals: map[string][]string{"internal/intl": {"Intl"}},
		Setup:   setup,
	}
}

func setup(e *engine.Engine) {
	for _, class := range []string{"Number", "BigInt", "Date"} {
		interop.Method(e, class+".prototype", "toLocaleString", "internal/intl")
	}
	interop.Method(e, "Date.prototype", "toLocaleDateString", "internal/intl")
	interop.Method(e, "Date.prototype", "toLocaleTimeString", "internal/intl")

	// goja's own localeCompare is right, and much faster, when it has no options to ignore.
	prototype := e.VM.Get("String").(*goja.Object).Get("prototype").(*goja.Object)
	plain := prototype.Get("localeCompare")
	interop.Method(e, "String.prototype", "localeCompare", "internal/intl")
	full := prototype.Get("localeCompare")
	interop.Hidden(prototype, "localeCompare", e.Func(func(call goja.FunctionCall) goja.Value {
		if len(call.Arguments) > 1 {
			return e.Invoke(full, call.This, call.Arguments...)
		}
		return e.Invoke(plain, call.This, call.Arguments...)
	}))
}
