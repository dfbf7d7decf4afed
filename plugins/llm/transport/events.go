package transport

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"

	"dsh.local/plugins/llm"
)

// MaxEvent is the size of the largest event that is read, in bytes.
const MaxEvent = 16 << 20

// Done is the data with which OpenAI's protocols end a stream.
const Done = "[DONE]"

// Events yields the data of each server-sent event in r, valid until the next.
// A last event that lacks its blank line counts if its data is whole.
func Events(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewScanner(r)
		lines.Buffer(make([]byte, 16<<10), MaxEvent)
		lines.Split(splitLines())
		var data []byte
		for first := true; len(data) <= MaxEvent && lines.Scan(); first = false {
			line := lines.Bytes()
			if first {
				line = bytes.TrimPrefix(line, []byte("\uFEFF"))
			}
			if value, ok := bytes.CutPrefix(line, []byte("data:")); ok {
				data = append(append(data, bytes.TrimPrefix(value, []byte(" "))...), '\n')
			} else if len(line) == 0 {
				if event := bytes.TrimSpace(data); len(event) > 0 && !yield(event, nil) {
					return
				}
				data = data[:0]
			}
		}
		switch err, last := lines.Err(), bytes.TrimSpace(data); {
		case len(data) > MaxEvent || errors.Is(err, bufio.ErrTooLong):
			yield(nil, llm.Failf(llm.CodeMalformedResponse, "the server sent an event of more than %d MiB", MaxEvent>>20))
		case err != nil:
			yield(nil, err)
		case string(last) == Done || json.Valid(last):
			yield(last, nil)
		}
	}
}

// splitLines ends a line at LF, CRLF or CR. It does not wait to see what follows a CR.
func splitLines() bufio.SplitFunc {
	afterCR := false
	return func(data []byte, atEOF bool) (int, []byte, error) {
		skipped := 0
		if afterCR && len(data) > 0 {
			if afterCR = false; data[0] == '\n' {
				skipped, data = 1, data[1:]
			}
		}
		line := data
		if lf := bytes.IndexByte(line, '\n'); lf >= 0 {
			line = line[:lf]
		}
		if cr := bytes.IndexByte(line, '\r'); cr >= 0 {
			line, afterCR = line[:cr], true
		}
		switch {
		case len(line) < len(data):
			return skipped + len(line) + 1, line, nil
		case atEOF && len(line) > 0:
			return skipped + len(line), line, nil
		}
		return skipped, nil, nil
	}
}
