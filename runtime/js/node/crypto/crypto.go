// Package crypto is node:crypto and the global crypto.
package crypto

import (
	"crypto"
	"crypto/hkdf"
	"crypto/hmac"
	_ "crypto/md5" // registers its hash
	"crypto/pbkdf2"
	"crypto/rand"
	_ "crypto/sha1"   // registers its hashes
	_ "crypto/sha256" // registers its hashes
	_ "crypto/sha3"   // registers its hashes
	_ "crypto/sha512" // registers its hashes
	"crypto/subtle"
	_ "embed" // for the JS half
	"hash"
	"maps"
	"math/big"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"
	_ "golang.org/x/crypto/blake2b" // registers its hashes
	_ "golang.org/x/crypto/blake2s" // registers its hashes
	"golang.org/x/crypto/scrypt"

	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/js/node/internal/interop"
	"dsh.local/runtime/js/node/internal/op"
)

var (
	//go:embed crypto.js
	cryptoJS string
	//go:embed base.js
	baseJS string
	//go:embed cipher.js
	cipherJS string
	//go:embed keys.js
	keysJS string
	//go:embed subtle.js
	subtleJS string
)

// Area returns the modules and the globals.
func Area() interop.Area {
	return interop.Area{
		Modules: map[string]engine.Module{
			"node:crypto":            op.Module(cryptoJS, basics),
			"internal/crypto/base":   {Source: baseJS},
			"internal/crypto/cipher": op.Module(cipherJS, ciphers),
			"internal/crypto/keys":   op.Module(keysJS, keys),
			"internal/crypto/subtle": {Source: subtleJS},
			"internal/crypto/global": {Source: `exports.crypto = require('node:crypto').webcrypto`},
		},
		Globals: map[string][]string{"internal/crypto/global": {"crypto"}, "internal/crypto/subtle": {"CryptoKey", "SubtleCrypto"}},
	}
}

func basics() op.Table {
	return op.Table{
		"hashes": func() []string { return slices.Sorted(maps.Keys(hashes())) },
		"hash":   newHash, "hmac": newHMAC, "copy": copyHash,
		"update": func(h hash.Hash, data []byte) { h.Write(data) },
		"digest": func(h hash.Hash) []byte { return h.Sum(nil) },

		"fill": func(view []byte) { rand.Read(view) },
		"bytes": func(size int) []byte {
			data := make([]byte, size)
			rand.Read(data)
			return data
		},
		"uuid":  uuid.NewString,
		"below": randomBelow,
		"equal": func(a, b []byte) bool { return subtle.ConstantTimeCompare(a, b) == 1 },

		"pbkdf2": derivePBKDF2, "hkdf": deriveHKDF, "scrypt": deriveScrypt,
	}
}

var hashes = sync.OnceValue(func() map[string]crypto.Hash {
	return map[string]crypto.Hash{
		"md5": crypto.MD5, "sha1": crypto.SHA1, "sha224": crypto.SHA224, "sha256": crypto.SHA256,
		"sha384": crypto.SHA384, "sha512": crypto.SHA512, "sha512-224": crypto.SHA512_224, "sha512-256": crypto.SHA512_256,
		"sha3-224": crypto.SHA3_224, "sha3-256": crypto.SHA3_256, "sha3-384": crypto.SHA3_384, "sha3-512": crypto.SHA3_512,
		"blake2b512": crypto.BLAKE2b_512, "blake2s256": crypto.BLAKE2s_256,
	}
})

// hashNamed accepts OpenSSL's spellings too, such as SHA-256 and RSA-SHA256.
func hashNamed(name string) (crypto.Hash, error) {
	plain := strings.Replace(strings.TrimPrefix(strings.ToLower(name), "rsa-"), "sha-", "sha", 1)
	if h, ok := hashes()[plain]; ok {
		return h, nil
	}
	return 0, op.Errorf("ERR_CRYPTO_INVALID_DIGEST", "Invalid digest: %s", name).OfClass("TypeError")
}

func newHash(name string) (hash.Hash, error) {
	h, err := hashNamed(name)
	if err != nil {
		return nil, op.Errorf("", "Digest method not supported: %s", name)
	}
	return h.New(), nil
}

func newHMAC(name string, key []byte) (hash.Hash, error) {
	h, err := hashNamed(name)
	if err != nil {
		return nil, err
	}
	return hmac.New(h.New, key), nil
}

func copyHash(h hash.Hash) (hash.Hash, error) {
	if cloner, ok := h.(hash.Cloner); ok {
		return cloner.Clone()
	}
	return nil, op.Unsupported("Copying this kind of hash")
}

func randomBelow(limit int64) (int64, error) {
	n, err := rand.Int(rand.Reader, big.NewInt(limit))
	if err != nil {
		return 0, err
	}
	return n.Int64(), nil
}

func derivePBKDF2(password, salt []byte, iterations, length int, digest string) ([]byte, error) {
	h, err := hashNamed(digest)
	if err != nil || length == 0 {
		return nil, err
	}
	return pbkdf2.Key(h.New, string(password), salt, iterations, length)
}

func deriveHKDF(digest string, secret, salt, info []byte, length int) ([]byte, error) {
	h, err := hashNamed(digest)
	if err != nil {
		return nil, err
	}
	if length > 255*h.Size() {
		return nil, op.Errorf("ERR_CRYPTO_INVALID_KEYLEN", "Invalid key length").OfClass("RangeError")
	}
	return hkdf.Key(h.New, secret, salt, string(info), length)
}

func deriveScrypt(password, salt []byte, length, n, r, p int, maxMemory float64) ([]byte, error) {
	invalid := func(why any) error {
		return op.Errorf("ERR_CRYPTO_INVALID_SCRYPT_PARAMS", "Invalid scrypt params: %v", why).OfClass("RangeError")
	}
	if 128*float64(r)*(float64(n)+float64(p)+2) > maxMemory {
		return nil, invalid("memory limit exceeded")
	}
	key, err := scrypt.Key(password, salt, n, r, p, max(length, 1))
	if err != nil {
		return nil, invalid(err)
	}
	return key[:length], nil
}
