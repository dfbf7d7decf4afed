package jsonl

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

// reader reads a log one record at a time: a frame if it is compressed, and
// otherwise a line. It sees the file as long as it was when opened.
//
// A bad record with no good one after it is a torn tail, the trace of a write
// that never finished and so was never acknowledged. Reading just ends there.
// A bad record anywhere else is damage, and an error.
type reader struct {
	*os.File
	info   fs.FileInfo
	codec  *codec
	header session.Header

	in         *bufio.Reader
	start, end int64 // of the last good record
	seq        int   // of the next event
	raw, text  []byte
}

// openReader reads as far as the header.
func (s *store) openReader(path string) (*reader, error) {
	if name := filepath.Base(path); name != plainName && name != compressedName {
		return nil, unsupported(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &reader{File: file, codec: s.codec}
	if r.info, err = file.Stat(); err == nil {
		r.in = bufio.NewReader(io.LimitReader(file, r.info.Size()))
		err = r.readHeader()
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return r, nil
}

func unsupported(path string) error {
	return cordis.Errorf(session.CodeUnsupported, "%s is in a later session format than this dsh reads; it is left as it is", path)
}

func (r *reader) readHeader() error {
	var line headerLine
	text, err := r.record(r.in)
	if err == nil {
		err = session.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &line)
	}
	switch {
	case isReadFailure(err):
		return err
	case line.Version != 0:
		return unsupported(r.Name())
	case err != nil || line.Type != "session" || line.ID == "":
		return cordis.Errorf(session.CodeDamaged, "%s does not start with a session's header", r.Name())
	case idDir(line.ID) != filepath.Base(filepath.Dir(r.Name())):
		return cordis.Errorf(session.CodeDamaged, "%s belongs to session %q, but is in another's folder", r.Name(), line.ID)
	}
	r.header, r.end = line.Header, int64(len(r.raw))
	return nil
}

func isReadFailure(err error) bool {
	_, ok := errors.AsType[*fs.PathError](err)
	return ok
}

// record returns the lines of one record, which are good until the next call.
func (r *reader) record(in *bufio.Reader) (text []byte, err error) {
	if !isCompressed(r.Name()) {
		r.raw, err = readLine(in, r.raw[:0])
		return r.raw, err
	}
	if r.raw, err = readFrame(in, r.raw[:0]); err != nil {
		return nil, err
	}
	r.text, err = r.codec.decoder().DecodeAll(r.raw, r.text[:0])
	return r.text, err
}

// next returns the lines of the next record, or io.EOF.
func (r *reader) next(ctx context.Context) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	text, err := r.record(r.in)
	switch {
	case err == nil:
		r.start, r.end = r.end, r.end+int64(len(r.raw))
		return text, nil
	case errors.Is(err, io.EOF), isReadFailure(err):
		return nil, err
	case errors.Is(err, errTooLarge) || r.goodRecordAfter(r.end):
		return nil, r.damaged(r.end, err)
	}
	return nil, io.EOF
}

// each calls yield with every entry, until it returns false.
func (r *reader) each(ctx context.Context, yield func(*session.Event) bool) error {
	var events []*session.Event
	for {
		text, err := r.next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if events, err = parseLines(events[:0], text); err != nil {
			// A whole record is torn only if it is a line with the zeros of a power cut.
			if isCompressed(r.Name()) || !slices.Contains(text, 0) || r.goodRecordAfter(r.start) {
				return r.damaged(r.start, err)
			}
			r.end = r.start
			return nil
		}
		for _, e := range events {
			if e.Seq != r.seq {
				return r.damaged(r.start, fmt.Errorf("event %d is where %d should be, as when two programs write at once", e.Seq, r.seq))
			}
			if r.seq = e.Next(); !yield(e) {
				return nil
			}
		}
	}
}

// collect returns the entries, also those that came before an error.
func (r *reader) collect(ctx context.Context) (entries []*session.Event, err error) {
	err = r.each(ctx, func(e *session.Event) bool {
		entries = append(entries, e)
		return true
	})
	return entries, err
}

// torn returns how many bytes follow the last good record, once all are read.
func (r *reader) torn() int64 { return r.info.Size() - r.end }

// goodRecordAfter looks for events beyond the bad record at offset.
func (r *reader) goodRecordAfter(offset int64) bool {
	from := func(at int64) io.Reader { return io.NewSectionReader(r.File, at, r.info.Size()-at) }
	mark, past := byte('\n'), int64(0) // a line starts after its mark, and a frame with it
	if isCompressed(r.Name()) {
		mark, past = 0x28, -1
	}
	offset++
	scan, candidate := bufio.NewReader(from(offset)), bufio.NewReader(nil)
	for {
		skipped, err := scan.ReadSlice(mark)
		if offset += int64(len(skipped)); errors.Is(err, bufio.ErrBufferFull) {
			continue
		} else if err != nil {
			return isReadFailure(err)
		}
		candidate.Reset(from(offset + past))
		if text, err := r.record(candidate); err == nil {
			if events, _ := parseLines(nil, text); len(events) > 0 {
				return true
			}
		}
	}
}

func (r *reader) damaged(offset int64, cause error) error {
	return cordis.Errorf(session.CodeDamaged,
		"%s is damaged at byte %d: %w; it is left as it is, and `dsh sessions fork %s` copies the %d events before that to a new session",
		r.Name(), offset, cause, r.header.ID, r.seq)
}
