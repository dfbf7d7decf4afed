// Package url is URL, URLSearchParams, and Node's url and querystring.
package url

import (
	_ "embed" // for the JS
	"encoding/hex"
	"net/url"
	"strings"

	"github.com/dop251/goja"
	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/idna"

	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/js/node/internal/interop"
)

var (
	//go:embed url.js
	urlJS string
	//go:embed whatwg.js
	whatwgJS string
	//go:embed legacy.js
	legacyJS string
	//go:embed querystring.js
	querystringJS string
)

// Area declares the package's modules and globals.
func Area() interop.Area {
	return interop.Area{
		Modules: map[string]engine.Module{
			"node:url":            {Source: urlJS, Native: native},
			"node:querystring":    {Source: querystringJS, Native: native},
			"internal/url":        {Source: whatwgJS, Native: native},
			"internal/url/legacy": {Source: legacyJS},
		},
		Globals: map[string][]string{"internal/url": {"URL", "URLSearchParams"}},
	}
}

// part is a property of a URL that can be read and assigned.
type part struct {
	name string
	get  func(*whatwg.Url) string
	set  func(*whatwg.Url, string)
}

func parts() []part {
	type u = whatwg.Url
	return []part{
		{"protocol", (*u).Protocol, (*u).SetProtocol},
		{"username", (*u).Username, (*u).SetUsername},
		{"password", (*u).Password, (*u).SetPassword},
		{"host", (*u).Host, (*u).SetHost},
		{"hostname", (*u).Hostname, (*u).SetHostname},
		{"port", (*u).Port, (*u).SetPort},
		{"pathname", (*u).Pathname, (*u).SetPathname},
		{"search", (*u).Search, (*u).SetSearch},
		{"hash", (*u).Hash, (*u).SetHash},
	}
}

func native(e *engine.Engine) goja.Value {
	parts := parts()
	record := func(u *whatwg.Url, err error) goja.Value {
		if err != nil {
			return goja.Null()
		}
		object := e.VM.NewObject()
		engine.Set(object, "href", e.VM.ToValue(u.Href(false)))
		for _, p := range parts {
			engine.Set(object, p.name, e.VM.ToValue(p.get(u)))
		}
		return object
	}
	return interop.Object(e, map[string]any{
		// These return a URL's parts, or null if it is not valid.
		"parse": func(input string) goja.Value { return record(whatwg.Parse(input)) },
		"resolve": func(input, base string) goja.Value {
			u, err := whatwg.Parse(base)
			if err != nil {
				return goja.Null()
			}
			return record(u.Parse(input))
		},
		"assign": func(href, name, value string) goja.Value {
			u, err := whatwg.Parse(href)
			for _, p := range parts {
				if p.name == name && err == nil {
					p.set(u, value)
				}
			}
			return record(u, err)
		},
		// These two are for application/x-www-form-urlencoded.
		"parseQuery": func(call goja.FunctionCall) goja.Value {
			var pairs []any
			for field := range strings.SplitSeq(strings.ReplaceAll(strings.TrimPrefix(call.Argument(0).String(), "?"), "+", " "), "&") {
				if name, value, _ := strings.Cut(field, "="); field != "" {
					pairs = append(pairs, e.VM.NewArray(interop.UTF8.Text(e, unescape(name)), interop.UTF8.Text(e, unescape(value))))
				}
			}
			return e.VM.NewArray(pairs...)
		},
		"encode": func(call goja.FunctionCall) goja.Value {
			escaped := url.QueryEscape(call.Argument(0).String()) // which differs in two characters
			return e.VM.ToValue(strings.ReplaceAll(strings.ReplaceAll(escaped, "%2A", "*"), "~", "%7E"))
		},
		"unescape":  func(text string) goja.Value { return interop.UTF8.Text(e, unescape(text)) },
		"toUnicode": idna.ToUnicode,
	})
}

// unescape decodes percent signs, and leaves those that start no escape.
func unescape(text string) []byte {
	data := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		b := text[i]
		if b == '%' && i+2 < len(text) {
			if decoded, err := hex.DecodeString(text[i+1 : i+3]); err == nil {
				b = decoded[0]
				i += 2
			}
		}
		data = append(data, b)
	}
	return data
}
