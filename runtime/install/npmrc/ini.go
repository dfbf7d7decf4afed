package npmrc

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"strings"
)

// entries yields the keys and values of npm's dialect of INI. It stops at the first
// section, since npm reads no setting from one.
func entries(text string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
			if strings.HasPrefix(line, "[") && strings.HasSuffix(strings.TrimSpace(line), "]") {
				return
			}
			key, value, assigns := strings.Cut(line, "=")
			if key = unquote(key); assigns && key != "" && !yield(key, unquote(value)) {
				return
			}
		}
	}
}

// unquote returns what is before a comment, without its quotes and escapes.
func unquote(text string) string {
	text = strings.TrimSpace(text)
	if inside, quoted := insideQuotes(text); quoted {
		return inside
	}
	var bare strings.Builder
	for i := 0; i < len(text) && text[i] != ';' && text[i] != '#'; i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.ContainsAny(text[i+1:i+2], `\;#`) {
			i++
		}
		bare.WriteByte(text[i])
	}
	inside, _ := insideQuotes(strings.TrimSpace(bare.String()))
	return inside
}

func insideQuotes(text string) (inside string, quoted bool) {
	if len(text) < 2 || text[0] != text[len(text)-1] || text[0] != '"' && text[0] != '\'' {
		return text, false
	}
	if json.Unmarshal([]byte(text), &inside) != nil {
		inside = text[1 : len(text)-1]
	}
	return inside, true
}

// expand replaces ${NAME}, npm's ${NAME?} and pnpm's ${NAME:-fallback}, unless a
// backslash comes first.
func expand(text string, env map[string]string) (_ string, err error) {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "${")
		inside, after, ok := strings.Cut(rest, "}")
		if !ok {
			return out.String() + text, err
		}
		slashes := len(before) - len(strings.TrimRight(before, `\`))
		out.WriteString(before[:len(before)-(slashes+1)/2])
		name, fallback, hasFallback := strings.Cut(strings.Replace(inside, "?", ":-", 1), ":-")
		value, isSet := env[name]
		if slashes%2 == 1 {
			value = "${" + inside + "}"
		} else if !isSet && !hasFallback && err == nil {
			err = fmt.Errorf("the variable %s is not set", name)
		}
		out.WriteString(cmp.Or(value, fallback))
		text = after
	}
}
