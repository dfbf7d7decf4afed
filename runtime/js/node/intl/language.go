package intl

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/dop251/goja"
	"github.com/rivo/uniseg"
	"golang.org/x/text/collate"
	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/js/node/internal/interop"
)

func tags(e *engine.Engine) goja.Value {
	return interop.Object(e, map[string]any{
		// Whether Go's tables have the language.
		"known": func(name string) bool {
			index, _ := language.CompactIndex(language.Make(name))
			return index != 0
		},
		// The likeliest [language, script, region] of a tag.
		"likely": func(name string) goja.Value {
			tag := language.Make(name)
			base, _ := tag.Base()
			script, _ := tag.Script()
			region, _ := tag.Region()
			return e.VM.NewArray(base.String(), script.String(), region.String())
		},
	})
}

// plurals is category(locale, ordinal, whole, fraction), the last two in digits.
func plurals(e *engine.Engine) goja.Value {
	names := map[plural.Form]string{
		plural.Zero: "zero", plural.One: "one", plural.Two: "two", plural.Few: "few", plural.Many: "many", plural.Other: "other",
	}
	operand := func(digits string) int { // no rule looks further than this from the end
		n, _ := strconv.Atoi(digits[max(len(digits)-7, 0):])
		if len(digits) > 7 {
			n += 1e7
		}
		return n
	}
	return e.VM.ToValue(func(locale string, ordinal bool, whole, fraction string) string {
		rules, trimmed := plural.Cardinal, strings.TrimRight(fraction, "0")
		if ordinal {
			rules = plural.Ordinal
		}
		return names[rules.MatchPlural(language.Make(locale), operand(whole), len(fraction), len(trimmed), operand(fraction), operand(trimmed))]
	})
}

func text(e *engine.Engine) goja.Value {
	return interop.Object(e, map[string]any{
		// collator(...) returns compare(a, b).
		"collator": func(locale, sensitivity string, numeric bool) func(goja.FunctionCall) goja.Value {
			compare := comparer(language.Make(locale), sensitivity, numeric)
			return func(call goja.FunctionCall) goja.Value {
				return e.VM.ToValue(compare(call.Argument(0).String(), call.Argument(1).String()))
			}
		},
		"segments": func(text, granularity string) goja.Value { return interop.Array(e, segments(text, granularity)) },
	})
}

// comparer prepares text itself for two of the options, because collate's Numeric
// misplaces zeros and its IgnoreDiacritics works only together with IgnoreCase.
func comparer(tag language.Tag, sensitivity string, numeric bool) func(a, b string) int {
	collator := collate.New(tag, map[string][]collate.Option{
		"base":   {collate.Loose},
		"accent": {collate.IgnoreCase, collate.IgnoreWidth},
	}[sensitivity]...)
	unaccented := transform.Chain(norm.NFD, runes.Remove(runes.In(unicode.Mn)))
	digits := regexp.MustCompile(`[0-9]+`)

	prepare := func(text string) string {
		if sensitivity == "case" {
			text, _, _ = transform.String(unaccented, text) // neither step can fail
		}
		if numeric {
			text = digits.ReplaceAllStringFunc(text, func(number string) string {
				number = strings.TrimLeft(number, "0")
				return fmt.Sprintf("%03d%s", len(number), number) // the longer is the greater
			})
		}
		return text
	}
	return func(a, b string) int { return collator.CompareString(prepare(a), prepare(b)) }
}

func segments(text, granularity string) []string {
	var all []string
	for state := -1; text != ""; {
		var segment string
		switch granularity {
		case "word":
			segment, text, state = uniseg.FirstWordInString(text, state)
		case "sentence":
			segment, text, state = uniseg.FirstSentenceInString(text, state)
		default:
			segment, text, _, state = uniseg.FirstGraphemeClusterInString(text, state)
		}
		all = append(all, segment)
	}
	return all
}
