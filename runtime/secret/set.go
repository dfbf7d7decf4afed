package secret

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Shortest spares values such as "true" and "none", which would match ordinary text.
const Shortest = 8

// Set masks known secrets wherever they turn up. The zero Set is empty, and a Set
// is safe for concurrent use.
type Set struct {
	// Shortest, if not zero, stands in for the constant.
	Shortest int

	mu       sync.Mutex
	known    map[string]bool
	replacer *strings.Replacer // nil until it is needed
}

// Add remembers secrets, both as they are and as they look inside a JSON string.
func (s *Set) Add(secrets ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); len(secret) < cmp.Or(s.Shortest, Shortest) || s.known[secret] {
			continue
		}
		if s.known == nil {
			s.known = map[string]bool{}
		}
		s.known[secret], s.known[quoted(secret)], s.replacer = true, true, nil
	}
}

// Hide returns text with [Mask] for each secret of the set.
func (s *Set) Hide(text string) string {
	s.mu.Lock()
	if s.replacer == nil {
		var pairs []string
		longestFirst := func(a, b string) int { return len(b) - len(a) } // one may begin with another
		for _, secret := range slices.SortedFunc(maps.Keys(s.known), longestFirst) {
			pairs = append(pairs, secret, Mask)
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	replacer := s.replacer
	s.mu.Unlock()
	return replacer.Replace(text)
}

func quoted(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // any string encodes
	return out.String()[1 : out.Len()-len("\"\n")]
}
