package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"dsh.local/plugins/sandbox"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/textfile"
)

const (
	chunkBytes = 64 << 10

	// stallLimit ends a read of a kernel file that looks regular but waits for data.
	stallLimit = 5 * time.Second
)

// open opens a regular file that the fence does not hide.
func open(fence *sandbox.Fence, t Target) (*os.File, int64, error) {
	if fence.Hides(t.TargetKey) {
		return nil, 0, Hidden(t.DisplayPath)
	}
	info, err := os.Stat(t.TargetKey) // first, as even opening a device can act on it
	if err != nil {
		return nil, 0, failure("read", t.DisplayPath, err)
	}
	if err := needRegular("read", t, info); err != nil {
		return nil, 0, err
	}
	file, err := os.OpenFile(t.TargetKey, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, failure("read", t.DisplayPath, err)
	}
	if fence.HidesFile(file) {
		_ = file.Close()
		return nil, 0, Hidden(t.DisplayPath)
	}
	_ = file.SetReadDeadline(time.Now().Add(stallLimit)) // an ordinary file takes none
	return file, info.Size(), nil
}

func needRegular(verb string, t Target, info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return cordis.Errorf(CodeNotRegularFile, "cannot %s %q: it is a folder", verb, t.DisplayPath)
	case !info.Mode().IsRegular():
		return cordis.Errorf(CodeNotRegularFile, "cannot %s %q: it is a device, a pipe or a socket", verb, t.DisplayPath)
	}
	return nil
}

func load(fence *sandbox.Fence, t Target, limit int64) ([]byte, error) {
	file, size, err := open(fence, t)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var data bytes.Buffer
	if size <= limit {
		data.Grow(int(size) + bytes.MinRead)
		if size, err = data.ReadFrom(io.LimitReader(file, limit+1)); err != nil {
			return nil, failure("read", t.DisplayPath, err)
		}
	}
	if size > limit {
		return nil, tooLarge("load", t, limit)
	}
	return data.Bytes(), nil
}

func tooLarge(verb string, t Target, limit int64) error {
	return cordis.Errorf(CodeTooLarge, "cannot %s %q: the limit is %d bytes; a command can handle a larger file", verb, t.DisplayPath, limit)
}

// textFile is the content of a text file.
type textFile struct {
	text  string            // with its byte order mark and its line ends
	utf16 encoding.Encoding // nil for UTF-8
}

func (f textFile) bytes() ([]byte, error) {
	if f.utf16 == nil {
		return []byte(f.text), nil
	}
	return f.utf16.NewEncoder().Bytes([]byte(f.text))
}

// loadText refuses a file that could not be written back byte for byte.
func loadText(fence *sandbox.Fence, t Target) (textFile, error) {
	data, err := load(fence, t, MaxFileBytes)
	if err != nil {
		return textFile{}, err
	}
	utf16 := textfile.UTF16(data)
	if utf16 != nil {
		decoded, _ := utf16.NewDecoder().Bytes(data) // what is invalid is replaced, which the next line finds
		if again, _ := utf16.NewEncoder().Bytes(decoded); !bytes.Equal(again, data) {
			return textFile{}, notText(t, "not valid UTF-16, although it starts as that does; use a command")
		}
		data = decoded
	}
	if err := needText(t, data); err != nil {
		return textFile{}, err
	}
	return textFile{string(data), utf16}, nil
}

func needText(t Target, data []byte) error {
	switch {
	case bytes.IndexByte(data, 0) >= 0:
		return notText(t, "a binary file")
	case !utf8.Valid(data):
		return notText(t, "not UTF-8; use a command, such as iconv, that is told its encoding")
	}
	return nil
}

func notText(t Target, what string) error {
	return cordis.Errorf(CodeNotText, "cannot read %q as text: it is %s", t.DisplayPath, what)
}

func (l *local) ReadBytes(ctx context.Context, t Target, _ cordis.Signal, maxBytes int64) ([]byte, error) {
	return load(l.fence(ctx), t, min(maxBytes, 1<<40))
}

func (l *local) ReadText(ctx context.Context, t Target) (string, error) {
	stored, err := loadText(l.fence(ctx), t)
	return strings.TrimPrefix(stored.text, bom), err
}

func (l *local) StreamText(ctx context.Context, t Target) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if err := l.stream(ctx, t, func(piece string) bool { return yield(piece, nil) }); err != nil {
			yield("", failure("read", t.DisplayPath, err))
		}
	}
}

func (l *local) stream(ctx context.Context, t Target, yield func(string) bool) error {
	file, size, err := open(l.fence(ctx), t)
	if err != nil {
		return err
	}
	defer file.Close()

	raw := bufio.NewReader(file)
	source := io.Reader(raw)
	if start, _ := raw.Peek(2); textfile.UTF16(start) != nil { // a read that fails will fail again below
		source = textfile.UTF16(start).NewDecoder().Reader(raw)
	}
	buffer := make([]byte, min(size+bytes.MinRead, chunkBytes))
	for kept, mark := 0, bom; ctx.Err() == nil; mark = "" {
		n, err := io.ReadFull(source, buffer[kept:])
		last := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !last {
			return err
		}
		end := kept + n
		cut := end
		if !last { // the last character may be incomplete, so it waits for the next piece
			for cut--; cut > end-utf8.UTFMax && !utf8.RuneStart(buffer[cut]); {
				cut--
			}
		}
		if err := needText(t, buffer[:cut]); err != nil {
			return err
		}
		if !yield(strings.TrimPrefix(string(buffer[:cut]), mark)) || last {
			return nil
		}
		kept = copy(buffer, buffer[cut:end])
	}
	return ctx.Err()
}
