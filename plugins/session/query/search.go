package query

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

func (f Filter) has(value string) bool { return slices.Contains(f.Values, value) }
func (f Filter) spans(n int64) bool {
	return (f.From == nil || n >= *f.From) && (f.To == nil || n <= *f.To)
}

func (f Filter) unknown() error {
	return cordis.Errorf("SESSION_QUERY_INVALID_FILTER", "there is no filter of the kind %q here", f.Kind)
}

func (s *service) FilterSessions(ctx context.Context, filters []Filter) ([]Record, error) {
	records, err := s.ListSessions(ctx)
	for _, f := range filters {
		keep := map[string]func(Record) bool{
			"id":           func(r Record) bool { return f.has(r.Header.ID) },
			"cwd":          func(r Record) bool { return f.has(r.Header.Cwd) },
			"parent":       func(r Record) bool { return f.has(r.Header.ParentSession) },
			"created-at":   func(r Record) bool { return f.spans(r.Header.CreatedAt) },
			"availability": func(r Record) bool { return r.Live && f.has("live") || r.Persisted && f.has("persisted") },
		}[f.Kind]
		if keep == nil {
			return nil, f.unknown()
		}
		records = slices.DeleteFunc(records, func(r Record) bool { return !keep(r) })
	}
	return records, err
}

func (s *service) FilterEvents(ctx context.Context, id string, filters []Filter) ([]Entry, error) {
	log, err := s.read(ctx, id)
	if err != nil {
		return nil, err
	}
	return log.filter(filters)
}

func (l Log) filter(filters []Filter) ([]Entry, error) {
	entries := l.entries()
	for i, e := range l.Events {
		if m := session.MessageOf(e); m != nil {
			entries[i].Text = textOf(m.Content)
		}
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Text == "" })
	for _, f := range filters {
		text, err := phrase(f.Text)
		keep := map[string]func(Entry) bool{
			"seq":     func(e Entry) bool { return f.spans(int64(e.Seq)) },
			"time":    func(e Entry) bool { return f.spans(e.Time) },
			"type":    func(e Entry) bool { return f.has(e.Type) },
			"surface": func(e Entry) bool { return f.has(e.Surface) },
			"text":    func(e Entry) bool { return text.MatchString(e.Text) },
		}[f.Kind]
		if keep == nil || f.Kind == "text" && err != nil {
			return nil, f.unknown()
		}
		entries = slices.DeleteFunc(entries, func(e Entry) bool { return !keep(e) })
	}
	return entries, nil
}

// textOf leaves out reasoning.
func textOf(blocks []llm.Block) string {
	var parts []string
	for _, b := range blocks {
		if b.Type != llm.BlockReasoning {
			parts = append(parts, b.Text, b.Name, b.Arguments, textOf(b.Content))
		}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return strings.TrimSpace(part) == "" }), "\n")
}

// phrase matches the words of text in order, in any case and however spaced.
func phrase(text string) (*regexp.Regexp, error) {
	words := strings.Fields(regexp.QuoteMeta(text))
	if len(words) == 0 {
		return nil, cordis.Errorf("SESSION_QUERY_INVALID_QUERY", "give some text to search for")
	}
	return regexp.Compile("(?i)" + strings.Join(words, `\s+`))
}

// search returns the matching events, the latest first.
func (l Log) search(query *regexp.Regexp, filters []Filter) (found []Entry, err error) {
	const margin = 120 // bytes
	entries, err := l.filter(filters)
	for _, e := range slices.Backward(entries) {
		if at := query.FindStringIndex(e.Text); at != nil {
			around := strings.ToValidUTF8(e.Text[max(at[0]-margin, 0):min(at[1]+margin, len(e.Text))], "")
			e.Text, e.Snippet = "", strings.Join(strings.Fields(around), " ")
			found = append(found, e)
		}
	}
	return found, err
}

// begin returns the query, and the page's bounds among the candidates.
func (r Search) begin() (query *regexp.Regexp, start, limit int, err error) {
	if start, err = strconv.Atoi(cmp.Or(r.Cursor, "0")); err != nil || start < 0 || r.Limit < 0 {
		return nil, 0, 0, cordis.Errorf("SESSION_QUERY_INVALID_CURSOR", "the limit must be positive, and the cursor one that a page gave")
	}
	query, err = phrase(r.Query)
	return query, start, cmp.Or(r.Limit, 20), err
}

func (s *service) SearchEvents(ctx context.Context, r Search) (page Page[Entry], err error) {
	query, start, limit, err := r.begin()
	if err != nil {
		return page, err
	}
	log, err := s.read(ctx, r.SessionID)
	if err != nil {
		return page, err
	}
	found, err := log.search(query, r.Filters)
	page.Session, page.Items = &log.Session, found[min(start, len(found)):]
	if len(page.Items) > limit {
		page.Items, page.NextCursor = page.Items[:limit], strconv.Itoa(start+limit)
	}
	return page, err
}

func (s *service) SearchSessions(ctx context.Context, r Search) (page Page[Hit], err error) {
	query, start, limit, err := r.begin()
	if err != nil {
		return page, err
	}
	records, err := s.FilterSessions(ctx, r.SessionFilters)
	for i := start; i < len(records) && err == nil; i++ {
		log, unread := s.read(ctx, records[i].Header.ID)
		if ctx.Err() != nil {
			return page, ctx.Err()
		} else if unread != nil {
			s.c.Logger().Warn("a session was not searched in full", "error", unread)
		}
		var found []Entry
		if found, err = log.search(query, r.EventFilters); found == nil {
			continue
		}
		if len(page.Items) == limit {
			page.NextCursor = strconv.Itoa(i)
			break
		}
		page.Items = append(page.Items, Hit{records[i], found[0]})
	}
	return page, err
}
