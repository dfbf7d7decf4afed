package tool

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

const maxMarkdown = 2 << 20

// markdown converts a page whose address is base, and says if it was cut short.
//
// It makes one pass over the tokens and builds no tree. Nothing can interrupt a
// conversion, and for a page made to that end, both html.Parse and the usual
// converters take time and memory that grow with the square of its size. The
// reader is a model, so nothing is escaped.
func markdown(source, base string) (text string, cut bool) {
	c := converter{tokens: html.NewTokenizer(strings.NewReader(source))}
	c.base, _ = url.Parse(base) // without one, links stay as they are
	for max(c.out.Len(), c.linked) <= maxMarkdown {
		switch kind := c.tokens.Next(); kind {
		case html.ErrorToken: // reading a string fails only at its end
			c.endCode()
			return c.out.String(), c.out.Len() > maxMarkdown
		case html.TextToken:
			c.text(string(c.tokens.Text()))
		case html.StartTagToken, html.SelfClosingTagToken:
			c.start(c.tokens.Token())
		case html.EndTagToken:
			name, _ := c.tokens.TagName()
			c.end(string(name))
		}
	}
	return c.out.String(), true
}

// converter tells a layout what each token means.
type converter struct {
	layout
	tokens *html.Tokenizer
	base   *url.URL
	linked int // the bytes of the URLs made so far, which cost work even if they are not written

	skipped  map[string]int   // the elements open inside one that is not for reading; nil outside
	code     *strings.Builder // the text of the open <pre>, or nil
	language string
}

func (c *converter) text(text string) {
	switch {
	case c.skipped != nil:
	case c.code != nil:
		c.code.WriteString(text)
	default:
		c.words(text)
	}
}

func (c *converter) start(tag html.Token) {
	empty := tag.Type == html.SelfClosingTagToken
	switch name := tag.Data; {
	case c.skipped != nil && empty:
		c.tokens.NextIsNotRawText() // such as <title/> in a drawing
	case c.skipped != nil:
		c.skipped[name]++
	case isNoise(name) && (name != "svg" || !empty):
		c.skipped = map[string]int{}
	case c.code == nil:
		c.open(tag)
	case name == "br":
		c.code.WriteByte('\n')
	case name == "code":
		c.language = cmp.Or(c.language, languageOf(tag))
	}
}

func (c *converter) open(tag html.Token) {
	switch name := tag.Data; name {
	case "base":
		if base, err := url.Parse(c.link(tag, "href")); err == nil && base.IsAbs() {
			c.base = base
		}
	case "a":
		if target := c.link(tag, "href"); target != "" {
			c.openSpan("[", "]("+target+")")
		}
	case "img":
		if target := c.link(tag, "src"); target != "" {
			c.words("![" + attribute(tag, "alt") + "](" + target + ")")
		} else {
			c.words(attribute(tag, "alt")) // an icon may be all that a cell says
		}
	case "pre":
		c.code, c.language = &strings.Builder{}, languageOf(tag)
	case "h1", "h2", "h3", "h4", "h5", "h6":
		c.heading(int(name[1] - '0'))
	case "ul", "ol", "blockquote":
		c.enter(name, number(tag, "start"))
	case "li":
		c.item()
	case "table":
		c.paragraph()
		c.grid = grid{}
	case "tr":
		c.row()
	case "td", "th":
		c.cell(number(tag, "colspan"), number(tag, "rowspan"))
	case "br":
		c.newLine()
	case "hr":
		c.verbatim("---")
	default:
		if mark := markOf(name); mark != "" {
			c.openSpan(mark, mark)
		} else if isBlock(name) {
			c.paragraph()
		}
	}
}

func (c *converter) end(name string) {
	switch {
	case c.skipped[name] > 0:
		c.skipped[name]--
		return
	case c.skipped != nil: // its own end, or that of an element around it
		c.skipped = nil
	}
	switch {
	case name == "pre":
		c.endCode()
	case c.code != nil:
		if isBlock(name) && !strings.HasSuffix(c.code.String(), "\n") { // a highlighter's element for each line
			c.code.WriteByte('\n')
		}
	case name == "a":
		c.closeSpan("[")
	case markOf(name) != "":
		c.closeSpan(markOf(name))
	case name == "ul", name == "ol", name == "blockquote":
		c.leave(name)
	case isBlock(name):
		c.endBlock(name == "table" || name[0] == 'h' && len(name) == 2)
	}
}

func (c *converter) endCode() {
	if c.code == nil {
		return
	}
	code, fence := strings.Trim(c.code.String(), "\n"), "```"
	for strings.Contains(code, fence) && len(fence) < 10 {
		fence += "`"
	}
	if c.code = nil; code != "" {
		c.verbatim(fence + c.language + "\n" + code + "\n" + fence)
	}
}

// link returns an attribute as an absolute URL, or "" if it leads to no other page.
func (c *converter) link(tag html.Token, key string) string {
	text := strings.TrimSpace(attribute(tag, key))
	target, err := url.Parse(text)
	switch {
	case err != nil || text == "" || text[0] == '#' || target.Scheme == "data" || target.Scheme == "javascript":
		return ""
	case c.base != nil:
		target = c.base.ResolveReference(target)
	}
	text = target.String()
	c.linked += len(text)
	return text
}

func attribute(tag html.Token, key string) string {
	for _, a := range tag.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

// number returns an attribute that is 1 unless it is given.
func number(tag html.Token, key string) int {
	if n, err := strconv.ParseInt(attribute(tag, key), 10, 32); err == nil {
		return int(n)
	}
	return 1
}

func languageOf(tag html.Token) string {
	for class := range strings.FieldsSeq(attribute(tag, "class")) {
		if language, ok := strings.CutPrefix(class, "language-"); ok {
			return language
		}
	}
	return ""
}

func markOf(name string) string {
	switch name {
	case "b", "strong":
		return "**"
	case "i", "em":
		return "*"
	case "del", "s":
		return "~~"
	case "sup": // or a million would read as 106
		return "^"
	case "code", "kbd", "samp", "tt":
		return "`"
	}
	return ""
}

func isNoise(name string) bool {
	switch name {
	case "title", "script", "style", "noscript", "template", "nav", "svg", "iframe", "noembed", "noframes", "select", "textarea":
		return true
	}
	return false
}

func isBlock(name string) bool {
	switch name {
	case "p", "div", "h1", "h2", "h3", "h4", "h5", "h6", "table", "caption", "dl", "dt", "dd", "main", "article", "section", "aside",
		"header", "footer", "address", "figure", "figcaption", "details", "summary", "form", "fieldset", "center":
		return true
	}
	return false
}
