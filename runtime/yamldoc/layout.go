package yamldoc

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"go.yaml.in/yaml/v3"
)

// render returns the text of data, as close as it can be to old, whose parse is document.
func render(old []byte, document *yaml.Node, data map[string]any) ([]byte, error) {
	root := document.Content[0]
	if len(root.Content) == 0 {
		root.Style = 0 // not {}
	}
	if err := assign(root, data, nil); err != nil {
		return nil, err
	}
	before := strings.ReplaceAll(string(old), "\r\n", "\n")
	indented, err := encode(document, indentOf(before), false)
	if err != nil {
		return nil, err
	}
	compact, _ := encode(document, indentOf(before), true)

	// Laying out by lines knows no YAML, so each result is read back.
	for _, text := range []string{layOut(before, indented), layOut(before, compact), indented} {
		if _, again, err := parse([]byte(text)); err != nil || !reflect.DeepEqual(again, data) {
			continue
		}
		if bytes.Contains(old, []byte("\r\n")) {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		return []byte(text), nil
	}
	return nil, errors.New("this cannot be changed without changing what a YAML alias refers to; edit the file by hand")
}

// encode puts the dashes of a compact list level with its key.
func encode(document *yaml.Node, indent int, compact bool) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(indent)
	if compact {
		encoder.CompactSeqIndent()
	}
	err := errors.Join(encoder.Encode(document), encoder.Close())
	return text.String(), err
}

// indentOf goes by the first line that is indented, and is no comment.
func indentOf(text string) int {
	for line := range strings.Lines(text) {
		if rest := strings.TrimLeft(line, " "); rest != line && !strings.ContainsAny(rest[:min(len(rest), 1)], "#\n") {
			return min(max(len(line)-len(rest), 2), 8)
		}
	}
	return 2
}

// layOut returns fresh with what an encoder loses of old: its blank lines, its
// "---", and the spacing of each line that still says the same.
func layOut(old, fresh string) string {
	olds, oldWords := linesOf(old)
	news, newWords := linesOf(fresh)
	diff, err := udiff.ToUnifiedDiff("", "", oldWords, udiff.Lines(oldWords, newWords), len(olds)+len(news))
	if err != nil || len(diff.Hunks) != 1 {
		return fresh
	}
	var out, gap []string // a gap goes below what is added next to it
	for _, line := range diff.Hunks[0].Lines {
		switch {
		case line.Kind == udiff.Insert:
			out, news = append(out, news[0]), news[1:]
			continue
		case line.Kind == udiff.Equal:
			out, gap, news = append(append(out, gap...), olds[0]), nil, news[1:]
		case line.Content == "---\n":
			out, gap = append(append(out, gap...), olds[0]), nil
		case line.Content == "\n":
			gap = append(gap, olds[0])
		}
		olds = olds[1:]
	}
	return strings.Join(slices.Concat(out, gap), "\n") + "\n"
}

// linesOf also returns the text without its spaces.
func linesOf(text string) (lines []string, words string) {
	text = strings.TrimSuffix(text, "\n")
	if text == "" {
		return nil, ""
	}
	return strings.Split(text, "\n"), strings.NewReplacer(" ", "", "\t", "").Replace(text) + "\n"
}
