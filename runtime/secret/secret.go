// Package secret tells a secret by the name that it is under or by its place in an
// address, and keeps known ones out of text that is shown or shared.
package secret

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// Mask stands for a secret.
const Mask = "[redacted]"

// IsName judges a variable or a config key by the words of its name:
// FOO_API_KEY and apiKey hold one, and FOO_TOKEN_URL and apiKeyEnv do not.
func IsName(name string) bool {
	w := wordsOf(name)
	return w.has("KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "PASS", "PAT", "AUTHORIZATION") && !w.last().has("ENV") &&
		!w.has("URL", "URI", "HOST", "ENDPOINT", "SERVER", "PATH", "FILE", "DIR", "CMD", "COMMAND", "BIN", "HELPER", "MODE")
}

// isOrdinary reports whether a config's value is a word under a name that only sounds
// like a credential's, as in sortKey: createdAt or apiKeyHeader: Authorization.
func isOrdinary(name, value string) bool {
	w := wordsOf(name)
	switch {
	case len(value) >= shortestToken, strings.ContainsAny(value, "0123456789"), w.has("SECRET", "PASSWORD"):
		return false
	case w.last().has("KEY"):
		return len(w) == 1 || w.has("SORT", "GROUP", "CACHE", "STORAGE", "STATE", "SETTINGS", "PROJECT", "HOT", "SHORTCUT")
	}
	return w.has("KEY", "TOKEN") && !w.last().has("TOKEN")
}

// words are those of a name, in capitals.
type words []string

func wordsOf(name string) words {
	var (
		spaced []rune
		last   rune
	)
	for _, r := range name {
		if unicode.IsLower(last) && unicode.IsUpper(r) {
			spaced = append(spaced, '_')
		}
		spaced, last = append(spaced, unicode.ToUpper(r)), r
	}
	return strings.FieldsFunc(string(spaced), func(r rune) bool { return r == '_' || r == '-' })
}

func (w words) last() words { return w[max(len(w)-1, 0):] }

func (w words) has(wanted ...string) bool {
	return slices.ContainsFunc(w, func(word string) bool { return slices.Contains(wanted, word) })
}

// Hide returns a value with [Mask] in place of its secrets. name is its key, its
// variable, what [Item] gives, or "".
func Hide(name, value string) string {
	return replace(name, value, func(string) string { return Mask })
}

// In returns what [Hide] hides, in each form in which it may be quoted.
func In(name, value string) (secrets []string) {
	add := func(secret string) string {
		secrets = append(secrets, secret)
		if _, token, ok := strings.Cut(secret, " "); ok { // after such as "Bearer"
			secrets = append(secrets, token)
		}
		if plain, err := url.PathUnescape(secret); err == nil && plain != secret {
			secrets = append(secrets, plain)
		}
		return secret
	}
	replace(name, value, func(secret string) string {
		replaceInURL(secret, add) // its password may be quoted alone
		return add(secret)
	})
	return secrets
}

// InData is [In] for all the text in decoded JSON, less the ordinary words that
// would garble a log or an export if they were masked throughout.
func InData(name string, data any) (secrets []string) {
	switch data := data.(type) {
	case string:
		if isOrdinary(name, data) {
			name = ""
		}
		return In(name, data)
	case map[string]any:
		for key, value := range data {
			secrets = append(secrets, InData(key, value)...)
		}
	case []any:
		before := ""
		for _, item := range data {
			secrets = append(secrets, InData(Item(name, before), item)...)
			before, _ = item.(string)
		}
	}
	return secrets
}

// Item returns the name of an item in a list: the flag before it, if it may be that
// flag's value, or else the singular of the list's name.
func Item(list, before string) string {
	if strings.HasPrefix(before, "-") && !strings.HasPrefix(before, "--no-") && !strings.Contains(before, "=") {
		return before
	}
	return strings.TrimSuffix(strings.Join(wordsOf(list), "_"), "S")
}

func replace(name, value string, with func(secret string) string) string {
	if value != "" && IsName(name) {
		return with(value)
	}
	for _, separator := range []string{"=", ": "} { // --token=x, TOKEN=x, Authorization: Bearer x
		name, rest, _ := strings.Cut(value, separator)
		isProse := separator == ": " && len(strings.Fields(rest)) > 2
		if rest != "" && !isProse && !strings.ContainsAny(name, " /") && IsName(name) {
			return name + separator + with(rest)
		}
	}
	return replaceInURL(value, with)
}
