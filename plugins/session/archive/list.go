package archive

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"dsh.local/plugins/session"
	"dsh.local/plugins/session/title"
	"dsh.local/runtime/termtext"
)

// Query selects sessions and says how to print them.
type Query struct {
	Cwd   string // the folder that they were started in or under; all of them, subagents' too, if empty
	Limit int    // of lines; 0 is no limit
	JSON  bool   // one object a line
}

// Select returns the sessions of q, the last written first. A log that cannot
// be read is in every selection, since nobody knows where it belongs.
func (a *Archive) Select(ctx context.Context, q Query) ([]session.Listing, error) {
	listings, err := a.store.Survey(ctx)
	return slices.DeleteFunc(listings, func(l session.Listing) bool {
		if q.Cwd == "" || l.Problem != "" {
			return false
		}
		relative, err := filepath.Rel(q.Cwd, l.Cwd)
		return err != nil || !filepath.IsLocal(relative) || l.Origin != ""
	}), err
}

// List prints a line for each session, and returns how many the query matches.
func (a *Archive) List(ctx context.Context, out io.Writer, q Query) (int, error) {
	listings, err := a.Select(ctx, q)
	matched := len(listings)
	if err != nil || matched == 0 {
		return 0, err
	}
	if q.Limit > 0 {
		listings = listings[:min(matched, q.Limit)]
	}
	table, lines := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), json.NewEncoder(termtext.JSON(out))
	if !q.JSON {
		fmt.Fprintln(table, "ID\tUPDATED\tFOLDER\tTITLE")
	}
	for _, l := range listings {
		name := a.TitleOf(ctx, &l)
		if q.JSON {
			if err := lines.Encode(struct {
				session.Listing
				Title string `json:"title"`
			}{l, name}); err != nil {
				return matched, err
			}
			continue
		}
		if name = termtext.Clip(name, 80); l.Problem != "" {
			name = "unreadable: " + termtext.Line(l.Problem)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", termtext.Line(l.ID), localTime(l.UpdatedAt), termtext.Line(l.Cwd), name)
	}
	return matched, table.Flush()
}

// titleWindow is how many records of a log a title is looked for in, so that a list costs
// the same whatever the length of its sessions.
const titleWindow = 1000

// TitleOf returns a session's title or else its first prompt. It notes in l any
// damage that it meets.
func (a *Archive) TitleOf(ctx context.Context, l *session.Listing) (name string) {
	if l.Problem != "" {
		return ""
	}
	read := 0
	for e, err := range a.store.StreamRecords(ctx, l.ID) {
		if err != nil {
			l.Problem = err.Error()
		}
		if read++; err != nil || read > titleWindow {
			break
		}
		if named, ok := title.Named.Read(e); ok {
			name = named.Title
		} else if prompt, ok := title.PromptOf(e); ok && name == "" {
			name = firstLine(prompt.Text)
		}
	}
	return name
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

func localTime(ms int64) string { return time.UnixMilli(ms).Format("2006-01-02 15:04") }
