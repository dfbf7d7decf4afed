package archive

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"dsh.local/plugins/session"
	"dsh.local/runtime/termtext"
)

// Match is a part of a message that holds the text that was searched for.
type Match struct {
	ID      string `json:"id"`
	Seq     int    `json:"seq"`
	Who     string `json:"who"`
	Excerpt string `json:"excerpt"`
}

// Search prints each message that holds text, whatever its case, and returns how
// many it printed. It also finds what a compaction has hidden from the model.
func (a *Archive) Search(ctx context.Context, out io.Writer, q Query, text string) (found int, err error) {
	if strings.TrimSpace(text) == "" {
		return 0, errors.New("give some text to search for")
	}
	listings, err := a.Select(ctx, q)
	if err != nil {
		return 0, err
	}
	text = strings.ToLower(text)
	for _, l := range listings {
		if l.Problem != "" {
			a.c.Logger().Warn("not searched: " + l.Problem)
			continue
		}
		for e, err := range a.store.StreamRecords(ctx, l.ID) {
			if ctx.Err() != nil {
				return found, ctx.Err()
			} else if err != nil {
				a.c.Logger().Warn("searched only in part: " + err.Error())
				break
			}
			for _, p := range partsOf(session.MessageOf(e)) {
				if excerpt, ok := around(p.text, text); ok {
					found++
					if err := (Match{l.ID, e.Seq, p.who, excerpt}).print(out, q.JSON); err != nil || found == q.Limit {
						return found, err
					}
				}
			}
		}
	}
	return found, nil
}

func (m Match) print(out io.Writer, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(termtext.JSON(out)).Encode(m)
	}
	_, err := fmt.Fprintln(out, termtext.Line(fmt.Sprintf("%s:%d  %s: %s", m.ID, m.Seq, m.Who, m.Excerpt)))
	return err
}

// around returns the surroundings of wanted, which is in lower case, on one line.
func around(text, wanted string) (string, bool) {
	const margin = 40
	lower := strings.ToLower(text) // rune for rune, though not byte for byte
	before, _, found := strings.Cut(lower, wanted)
	if !found {
		return "", false
	}
	runes, at := []rune(text), utf8.RuneCountInString(before)
	excerpt := runes[max(at-margin, 0):min(at+utf8.RuneCountInString(wanted)+margin, len(runes))]
	return strings.Join(strings.Fields(string(excerpt)), " "), true
}
