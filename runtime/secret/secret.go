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
	words := strings.FieldsFunc(string(spaced), func(r rune) bool { return r == '_' || r == '-' })
	has := func(wanted ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
	}
	return has("KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "PASS", "PAT", "AUTHORIZATION") && words[len(words)-1] != "ENV" &&
		!has("URL", "URI", "HOST", "ENDPOINT", "SERVER", "PATH", "FILE", "DIR", "CMD", "COMMAND", "BIN", "HELPER", "MODE")
}

// Hide returns a value with [Mask] in place of its secrets. name is the key, the
// variable or the [Flag] that it is the value of, or "".
func Hide(name, value string) string {
	return replace(name, value, func(string) string { return Mask })
}

// In returns what [Hide] hides, in each form in which it may be quoted.
func In(name, value string) (secrets []string) {
	replace(name, value, func(secret string) string {
		secrets = append(secrets, secret)
		if _, token, ok := strings.Cut(secret, " "); ok { // after such as "Bearer"
			secrets = append(secrets, token)
		}
		if plain, err := url.PathUnescape(secret); err == nil && plain != secret {
			secrets = append(secrets, plain)
		}
		return secret
	})
	return secrets
}

// InData is [In] for all the text in decoded JSON.
func InData(name string, data any) (secrets []string) {
	switch data := data.(type) {
	case string:
		return In(name, data)
	case map[string]any:
		for key, value := range data {
			secrets = append(secrets, InData(key, value)...)
		}
	case []any:
		before := ""
		for _, item := range data {
			secrets = append(secrets, InData(Flag(before), item)...)
			before, _ = item.(string)
		}
	}
	return secrets
}

// Flag returns an item of a list of arguments if the next may be its value, or else "".
func Flag(argument string) string {
	if !strings.HasPrefix(argument, "-") || strings.Contains(argument, "=") {
		return ""
	}
	return argument
}

func replace(name, value string, with func(secret string) string) string {
	if value != "" && IsName(name) {
		return with(value)
	}
	for _, separator := range []string{"=", ": "} { // --token=x, TOKEN=x, Authorization: x
		if name, rest, _ := strings.Cut(value, separator); rest != "" && !strings.ContainsAny(name, " /") && IsName(name) {
			return name + separator + with(rest)
		}
	}
	return replaceInURL(value, with)
}
