package home_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"dsh.local/runtime/home"
)

func TestSecretsInAnAddressAreMasked(t *testing.T) {
	for address, want := range map[string]string{
		"https://me:p@s/s@host/v1":                    "https://me:*@host/v1",
		"https://token@host":                          "https://*@host",
		"http://host:1/v1?api-version=2&api-key=k":    "http://host:1/v1?api-version=2&api-key=*",
		"https://host/0123456789abcdef01234567/v1":    "https://host/*/v1",
		"https://host/@scope/name?by=me@example.test": "https://host/@scope/name?by=me@example.test",
		"http://host:4873/@scope/name":                "http://host:4873/@scope/name",
		"see https://host, or ask me:you@there":       "see https://host, or ask me:you@there",
	} {
		assert.Equal(t, strings.ReplaceAll(want, "*", home.Mask), home.MaskURL(address))
	}
	assert.Equal(t, []string{"a%2Fb", "a/b"}, home.SecretsInURL("https://me:a%2Fb@host"))
}

func FuzzMaskURL(f *testing.F) {
	f.Add("https://me:pw@host:1/0123456789abcdef01234567?key=k&a=b")
	f.Fuzz(func(t *testing.T, address string) {
		if home.SecretsInURL(address) == nil {
			assert.Equal(t, address, home.MaskURL(address))
		} else {
			assert.Contains(t, home.MaskURL(address), home.Mask)
		}
	})
}
