package tool

import (
	"html"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const base = "https://example.com/tea/"

func TestMarkdown(t *testing.T) {
	for name, tc := range map[string]struct{ source, want string }{
		"noise":        {`<head><title>T</title><style>a{}</style><nav><ul><li>Home</ul></nav><script>"</p>"</script><svg><title/></svg><svg/>a<!-- b -->`, "a"},
		"unclosed nav": {`<div><nav><a href="/">Home</a></div>kept`, "kept"},
		"headings":     {"<h1>Tea</h1>a\n  b<h2><div>Green</div></h2><h3></h3><p>c<p>d<br>e<hr>", "# Tea\n\na b\n\n## Green\n\nc\n\nd\ne\n\n---"},
		"inline":       {"a<b> b </b>c <em>d<code>e_f</code></em><b></b> 1&lt;2", "a **b** c *d`e_f`* 1<2"},
		"links": {
			`<a href="green">this</a> <a href="#top">top</a> <a href="/x"></a><img src="data:,x"><img src="/i.png" alt="cup">`,
			"[this](https://example.com/tea/green) top ![cup](https://example.com/i.png)",
		},
		"base":      {`<base href="/docs/"><a href="a">a</a>`, "[a](https://example.com/docs/a)"},
		"card":      {`<a href="/a"><h2>Title</h2><p>Text</p></a>`, "## [Title](https://example.com/a)\n\nText"},
		"code":      {"<pre>\n<code class='x language-go'>a &lt; b\n\n\t<span>c</span>\n```</code></pre>d", "````go\na < b\n\n\tc\n```\n````\n\nd"},
		"open code": {"<pre><div>a</div><div>b", "```\na\nb\n```"},
		"lists":     {`a<ul><li>b<ol start=9><li>c<li><p>d</ol><li>e<br>f</ul>g`, "a\n\n- b\n  9. c\n  10. d\n- e\n  f\n\ng"},
		"quote":     {`<blockquote>a<ul><li>b</ul></blockquote>c`, "> a\n\n> - b\n\nc"},
		"table":     {`a<table><tr><th><th>Heat<tr><td><p>Green</p><td><p>80</p><tr><td>x<td></table>b`, "a\n\n| | Heat\n| Green | 80\n| x\n\nb"},
		"merged cells": {
			`<table><tr><td rowspan=2>a<td>b<td>c<tr><td>d<td>e<tr><td colspan=2>f<td>g</table><table><tr><td>h</table>`,
			"| a | b | c\n| | d | e\n| f | | g\n\n| h",
		},
		"list in a cell": {`<table><tr><td>a<td><ul><li>b<li>c</ul><tr><td>d</table>`, "| a | \n- b\n- c\n| d"},
		"power":          {`10<sup>6</sup>`, "10^6^"},
		"icon":           {`<img src="data:,x" alt="Yes">`, "Yes"},
		"deep":           {strings.Repeat("<font><div>", 1000) + "a", "a"},
	} {
		text, cut := markdown(tc.source, base)
		assert.Equal(t, tc.want, text, name)
		assert.False(t, cut, name)
	}
}

// hostile returns pages of about size bytes that are made to cost much.
func hostile(size int) map[string]string {
	repeat := func(text string) string { return strings.Repeat(text, size/len(text)) }
	return map[string]string{
		"brackets":     repeat("["),
		"bodies":       repeat("<body a b c>"),
		"reopened":     "<p><a href='" + repeat("x") + "'>" + repeat("<p>a"),
		"long base":    "<base href='/" + strings.Repeat("x", 2000) + "/'>" + repeat("<a href=a>a"),
		"empty links":  "<base href='/" + strings.Repeat("x/", 1000) + "'>" + repeat("<a href=a>"),
		"quoted lines": strings.Repeat("<blockquote>", 400) + repeat("a<br>"),
		"quoted code":  strings.Repeat("<ol start=999999999><li>", 400) + "<pre>" + repeat("a\n"),
		"merged cells": "<td colspan=999999999 rowspan=999999999>" + repeat("<tr><td>a"),
		"cells":        repeat("<td>") + "a",
	}
}

func TestNoPageMakesMuchMarkdown(t *testing.T) {
	for name, source := range hostile(1 << 20) {
		text, cut := markdown(source, base)
		assert.Less(t, len(text), maxMarkdown+len(source), name)
		assert.True(t, cut || len(text) <= maxMarkdown, name)
	}
}

// Whatever tags come before it, text that is for reading is kept.
func FuzzMarkdownKeepsText(f *testing.F) {
	f.Add([]byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 140, 141}, "a < b")
	names := strings.Fields("a b code pre ul ol li blockquote table tr td h1 p div br hr img base")
	f.Fuzz(func(t *testing.T, tags []byte, text string) {
		markdown(text, base)
		if strings.ContainsFunc(text, unicode.IsControl) {
			t.Skip()
		}
		var source strings.Builder
		for _, tag := range tags {
			source.WriteString([]string{"<", "</"}[tag/128] + names[int(tag)%len(names)] + " href=x>.")
		}
		got, _ := markdown(source.String()+html.EscapeString(text), base)
		require.Contains(t, strings.Join(strings.Fields(got), " "), strings.Join(strings.Fields(text), " "))
	})
}

func BenchmarkMarkdown(b *testing.B) {
	pages := hostile(5_000_000)
	pages["article"] = strings.Repeat(`<h2>Title</h2><p>Some <b>bold</b> words and <a href="/x">a link</a>.</p><ul><li>One<li>Two</ul>`, 2000)
	for name, source := range pages {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				markdown(source, base)
			}
		})
	}
}
