package search

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// pattern is a glob by the rules of .gitignore: one with a slash is matched
// against the whole relative path, and any other against the name.
type pattern struct {
	glob     string // in doublestar's syntax
	anchored bool
	negated  bool
	dirsOnly bool

	// Every match starts and ends with these, which rules out most paths at once.
	prefix, suffix string
}

func parsePattern(text string) (p pattern) {
	text, p.negated = strings.CutPrefix(text, "!")
	text, p.dirsOnly = strings.CutSuffix(text, "/")
	p.anchored = strings.Contains(text, "/")
	p.glob = strings.TrimPrefix(text, "/")
	if strings.HasSuffix(p.glob, "/**") { // all that is inside, but not the folder
		p.glob += "/*"
	}
	const special = `*?[]{}\`
	p.prefix, p.suffix = p.glob, p.glob
	if first := strings.IndexAny(p.glob, special); first >= 0 {
		p.prefix = strings.TrimSuffix(p.glob[:first], "/") // a ** that matches nothing takes a slash with it
		p.suffix = strings.TrimPrefix(p.glob[strings.LastIndexAny(p.glob, special)+1:], "/")
	}
	return p
}

// matches takes a relative path with forward slashes.
func (p *pattern) matches(path string) bool {
	if !strings.HasSuffix(path, p.suffix) {
		return false
	}
	if !p.anchored {
		path = path[strings.LastIndexByte(path, '/')+1:]
	}
	return strings.HasPrefix(path, p.prefix) && doublestar.MatchUnvalidated(p.glob, path)
}

// parseIgnore reads one line of an ignore file. A line that git would match
// against nothing is not ok.
func parseIgnore(line string) (p pattern, ok bool) {
	var glob strings.Builder
	spaces := 0 // they count only if something follows
	for rest := strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"); rest != ""; {
		token := rest[:1]
		rest = rest[1:]
		switch token {
		case " ":
			spaces++
			continue
		case "{", "}": // git has no alternatives
			token = `\` + token
		case `\`:
			if rest == "" {
				return p, false
			}
			token, rest = token+rest[:1], rest[1:]
		case "*":
			if after := strings.TrimLeft(rest, "*"); after != rest {
				token, rest = "**", after
			}
		case "[":
			if token, rest, ok = cutClass(rest); !ok {
				return p, false
			}
		}
		glob.WriteString(strings.Repeat(" ", spaces) + token)
		spaces = 0
	}
	p = parsePattern(glob.String())
	p.glob = strings.ReplaceAll(p.glob, negatedClass, "[!/")
	hasEmptyName := strings.Contains("/"+p.glob+"/", "//")
	return p, !hasEmptyName && line[0] != '#' && doublestar.ValidatePattern(p.glob)
}

// negatedClass opens a class that, as in git, must not match a slash. It gets that
// slash only once the pattern is parsed, since one would anchor it.
const negatedClass = "[!\x00"

// cutClass translates the character class whose "[" came just before text. In git,
// a class may start with "]", and may name sets as POSIX does.
func cutClass(text string) (class, rest string, ok bool) {
	opening := "["
	if strings.HasPrefix(text, "!") || strings.HasPrefix(text, "^") {
		opening, text = negatedClass, text[1:]
	}
	var members strings.Builder
	for text != "" && (text[0] != ']' || members.Len() == 0) {
		size := 1
		switch name, _, closed := strings.Cut(text[:min(len(text), len("[:xdigit:]"))], ":]"); {
		case closed && strings.HasPrefix(name, "[:"):
			set := namedSet(name[2:])
			if set == "" {
				return "", "", false
			}
			size = len(name) + 2
			members.WriteString(set)
		case text[0] == '\\' && len(text) > 1:
			size = 2
			members.WriteString(text[:2])
		case text[0] == ']', text[0] == '-' && (members.Len() == 0 || strings.HasPrefix(text, "-]")):
			members.WriteString(`\` + text[:1])
		default:
			members.WriteByte(text[0])
		}
		text = text[size:]
	}
	rest, ok = strings.CutPrefix(text, "]")
	return opening + members.String() + "]", rest, ok
}

func namedSet(name string) string {
	return map[string]string{
		"alnum": "0-9A-Za-z", "alpha": "A-Za-z", "blank": " \t", "cntrl": "\x00-\x1f\x7f", "digit": "0-9", "graph": `\!-~`,
		"lower": "a-z", "print": " -~", "punct": `\!-.:-@\[-` + "`{-~", "space": " \t-\r", "upper": "A-Z", "xdigit": "0-9A-Fa-f",
	}[name]
}
