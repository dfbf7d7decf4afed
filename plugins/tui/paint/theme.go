// Package paint turns text into styled lines of a given width. It is the one way
// from outside text to the screen, so it is where escape sequences become text.
package paint

import (
	"image/color"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Style is the sequence that switches a look on. Styles combine with +.
type Style string

// The styles that need no colour.
const (
	Plain     Style = ""
	Bold      Style = "\x1b[1m"
	Italic    Style = "\x1b[3m"
	Underline Style = "\x1b[4m"
	Struck    Style = "\x1b[9m"
)

// Theme is a set of colours. No meaning rests on colour alone, since the
// terminal may show none.
type Theme struct {
	Accent, Muted, Faint, Good, Warn, Bad Style
	Code, Keyword, Literal, Number, Call  Style
	Added, Removed, Raised                Style // backgrounds
}

// NewTheme returns the colours for a dark background or a light one.
func NewTheme(dark bool) *Theme {
	pick := func(onLight, onDark string) color.Color {
		if dark {
			return ansi.XParseColor(onDark)
		}
		return ansi.XParseColor(onLight)
	}
	ink := func(onLight, onDark string) Style {
		return Style(ansi.Style{}.ForegroundColor(pick(onLight, onDark)).String())
	}
	paper := func(onLight, onDark string) Style {
		return Style(ansi.Style{}.BackgroundColor(pick(onLight, onDark)).String())
	}
	return &Theme{
		Accent: ink("#2f54d8", "#7c9cff"), Muted: ink("#626a78", "#929aab"), Faint: ink("#a3aab6", "#565e70"),
		Good: ink("#1a7f37", "#7ccf8c"), Warn: ink("#946200", "#e6b962"), Bad: ink("#c9252d", "#f47f85"),
		Code: ink("#0b7285", "#79cfdc"), Keyword: ink("#8639c9", "#c49af5"), Literal: ink("#1a7f37", "#a3d48b"),
		Number: ink("#b35400", "#f0a570"), Call: ink("#2f54d8", "#85b4ff"),
		Added: paper("#dcf7e3", "#14361d"), Removed: paper("#ffe4e4", "#481818"), Raised: paper("#eceff5", "#2b2c2f"),
	}
}

// BoxMargin is how many columns a box takes for itself.
const BoxMargin = 4

// Box frames lines that are at most width less [BoxMargin] wide.
func (t *Theme) Box(lines []string, width int, alert bool) []string {
	border := t.Faint
	if alert {
		border = t.Warn
	}
	inner := max(width-BoxMargin, 0)
	rule, side := strings.Repeat("─", inner+2), border.Line("│")
	boxed := []string{border.Line("╭" + rule + "╮")}
	for _, line := range lines {
		boxed = append(boxed, side+" "+Pad(Clip(line, inner), inner)+" "+side)
	}
	return append(boxed, border.Line("╰"+rule+"╯"))
}
