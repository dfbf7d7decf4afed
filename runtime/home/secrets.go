package home

import (
	"slices"
	"strings"
	"unicode"
)

// Mask stands for a secret in text that is shown or shared.
const Mask = "[redacted]"

// IsCredential judges a variable or a config key by the words of its name:
// FOO_API_KEY and apiKey hold one, and FOO_TOKEN_URL and apiKeyEnv do not.
func IsCredential(name string) bool {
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

// Secrets returns the credentials in the environment and in the .env files.
func (l *Launch) Secrets() (secrets []string) {
	for _, layer := range append([]DotEnv{{Values: l.Env}}, l.DotEnv...) {
		for name, value := range layer.Values {
			if IsCredential(name) {
				secrets = append(secrets, value)
			}
			secrets = append(secrets, SecretsInURL(value)...)
		}
	}
	return secrets
}
