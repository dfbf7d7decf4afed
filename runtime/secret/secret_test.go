package secret_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"dsh.local/runtime/secret"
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
		assert.Equal(t, strings.ReplaceAll(want, "*", secret.Mask), secret.Hide("", address))
	}
	assert.Equal(t, []string{"a%2Fb", "a/b"}, secret.In("", "https://me:a%2Fb@host"))
}

func FuzzHide(f *testing.F) {
	f.Add("https://me:pw@host:1/0123456789abcdef01234567?key=k&a=b")
	f.Fuzz(func(t *testing.T, address string) {
		if secret.In("", address) == nil {
			assert.Equal(t, address, secret.Hide("", address))
		} else {
			assert.Contains(t, secret.Hide("", address), secret.Mask)
		}
	})
}

func TestSecretsInAConfigAreFoundByTheirNames(t *testing.T) {
	assert.ElementsMatch(t, []string{"a", "Bearer b", "b", "c", "d", "e", "f"}, secret.InData("", map[string]any{
		"apiKey": "a", "apiKeyEnv": "NAME", "maxTokens": 5.0, "headers": map[string]any{"Authorization": "Bearer b"},
		"args": []any{"token", "plain", "--api-key", "c", "--token=d", "plain", "GH_TOKEN=e", "X-Api-Key: f", "--token-file", "plain"},
	}))
	assert.Equal(t, "--token="+secret.Mask, secret.Hide("", "--token=d"))
}

func TestOrdinaryTextInAConfigIsNoSecret(t *testing.T) {
	assert.Empty(t, secret.InData("", map[string]any{
		"key": "assistant", "sortKey": "createdAt", "apiKeyHeader": "Authorization", "apiKeyRef": "DEEPSEEK_API_KEY",
		"persona": "Key: answer in few words", "args": []any{"--no-token", "server.js"}, "root": "file:///srv/quarterly-reports-2026-final",
	}))
	for name, value := range map[string]string{
		"key": "a1b2c3d4", "cacheKey": "abcdefghijklmnopqrstuvwx", "signingKey": "sunshine", "token": "sunshine", "SECRET_KEY_BASE": "sunshine",
	} {
		assert.Equal(t, []string{value}, secret.InData(name, value), name)
	}
}

func TestThePasswordOfASecretAddressIsASecretToo(t *testing.T) {
	assert.ElementsMatch(t, []string{"db://me:pw@host", "pw"}, secret.In("DB_SECRET", "db://me:pw@host"))
}

func TestASetMasksItsSecretsWhole(t *testing.T) {
	var set secret.Set
	assert.Equal(t, "password", set.Hide("password"))
	set.Add("password", "password2\n", `"quoted<"`, "true")
	assert.Equal(t, strings.ReplaceAll("* * * * true", "*", secret.Mask), set.Hide(`password2 password "quoted<" \"quoted<\" true`))
}
