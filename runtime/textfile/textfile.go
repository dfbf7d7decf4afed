// Package textfile reads and replaces the text files that people edit.
package textfile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limit is the size in bytes of the largest file that [Read] accepts.
const Limit = 16 << 20

// ErrTooLarge is the cause of refusing a file for its size.
var ErrTooLarge = errors.New("file is too large")

// Read is [ReadLimit] with the usual [Limit].
func Read(path string) ([]byte, error) { return ReadLimit(path, Limit) }

// ReadLimit returns the text of a file without its byte order mark, and as
// UTF-8 if the mark says UTF-16. Line ends are kept. Errors name the file.
func ReadLimit(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadFrom(file, path, limit)
}

// ReadFrom is [ReadLimit] for a stream, which errors call path.
func ReadFrom(stream io.Reader, path string, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(stream, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s: %w: the limit is %d bytes", path, ErrTooLarge, limit)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// UTF16 returns the encoding of text that starts with a byte order mark of
// UTF-16, or else nil. The encoding passes the mark through, as U+FEFF.
func UTF16(text []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(text, []byte{0xFF, 0xFE}):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(text, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// Write replaces a file so that a reader, or a crash, sees all of the old
// content or all of the new. An existing file keeps its mode, owner and extended
// attributes, and a link stays a link. A new file gets mode, and its folders are made.
func Write(path string, data []byte, mode fs.FileMode) error {
	path = Canonical(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err == nil {
		defer dir.Close()
		err = WriteIn(dir, filepath.Base(path), data, mode)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// WriteIn is [Write] for a file directly in dir. It writes through no link,
// symbolic or hard: the name is given to a new file.
func WriteIn(dir *os.Root, name string, data []byte, mode fs.FileMode) error {
	old, err := dir.Lstat(name)
	replacing := err == nil && old.Mode().IsRegular()
	if replacing {
		mode = old.Mode().Perm()
	}
	tempName := ".dsh-" + rand.Text() + ".tmp"
	temp, err := dir.OpenFile(tempName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if replacing {
		keepMetadata(temp, filepath.Join(dir.Name(), name), old)
		err = errors.Join(err, temp.Chmod(mode)) // in spite of the umask
	}
	if err = errors.Join(err, temp.Sync(), temp.Close()); err == nil {
		err = dir.Rename(tempName, name)
	}
	if err != nil {
		_ = dir.Remove(tempName)
	}
	return err
}
