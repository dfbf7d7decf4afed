package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"dsh.local/plugins/session"
)

type headerLine struct {
	Type string `json:"type"`
	session.Header
}

func writeJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// WriteHeader writes the first line of a log.
func WriteHeader(w io.Writer, header session.Header) error {
	return writeJSON(w, headerLine{"session", header})
}

// WriteEntry writes any later line: an event, or a [session.Run].
func WriteEntry(w io.Writer, e *session.Event) (err error) {
	if run, ok := e.Data.(session.Run); ok {
		_, err = fmt.Fprintf(w, `{"type":%q,"seq0":%d,"time0":%d,"data":%s}`+"\n", e.Type, e.Seq, e.Time, run)
	} else if err = writeJSON(w, e); err != nil {
		err = fmt.Errorf("event %d (%s): %w", e.Seq, e.Type, err)
	}
	return err
}

// entryLine is an event or a run, with its data still encoded.
type entryLine struct {
	Type  string          `json:"type"`
	Seq   int             `json:"seq"`
	Time  int64           `json:"time"`
	Seq0  int             `json:"seq0"`
	Time0 int64           `json:"time0"`
	Data  json.RawMessage `json:"data"`
	session.Surface
	Ignorable bool `json:"ignorable"`
}

// parseLines appends the entries in text, which it does not keep.
func parseLines(entries []*session.Event, text []byte) ([]*session.Event, error) {
	for line := range bytes.Lines(text) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		e, err := parseLine(line)
		if err != nil {
			return entries, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func parseLine(line []byte) (*session.Event, error) {
	var l entryLine
	if err := session.Unmarshal(line, &l); err != nil || l.Type == "" || l.Data == nil {
		return nil, errors.New("a line is not an event")
	}
	if !session.IsPacked(l.Type) {
		return &session.Event{
			Type: l.Type, Seq: l.Seq, Time: l.Time, Data: l.Data, Surface: l.Surface,
			Ignorable: l.Ignorable || !session.IsKnown(l.Type),
		}, nil
	}
	run, ok := session.ParseRun(l.Type, l.Data)
	if !ok {
		return nil, errors.New("a line is not a run of chunks")
	}
	return &session.Event{Type: l.Type, Seq: l.Seq0, Time: l.Time0, Data: run}, nil
}
