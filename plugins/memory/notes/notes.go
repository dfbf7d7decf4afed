// Package notes keeps a folder of Markdown notes that people and models both
// edit. A change names the version that it replaces, so none is lost.
package notes

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"dsh.local/runtime/textfile"
)

// Index is the note that introduces the others.
const Index = "MEMORY.md"

// MaxBytes is the size of the largest note.
const MaxBytes = 1 << 20

// Store is the folder of one scope. It need not exist.
type Store struct {
	Scope string // "user" or "project"
	Dir   string
}

// Note is a note as it was read.
type Note struct {
	Path    string
	Text    string
	Version string
}

func newNote(path, text string) Note {
	sum := sha256.Sum256([]byte(text))
	return Note{Path: path, Text: text, Version: hex.EncodeToString(sum[:6])}
}

// locate returns the file of a note. Each note has only one spelling.
func (s Store) locate(path string) (string, error) {
	odd := func(r rune) bool { return !unicode.IsGraphic(r) || strings.ContainsRune(`\:*?"<>|`, r) }
	file, err := filepath.Localize(path)
	if err != nil || !strings.HasSuffix(path, ".md") || strings.Contains("/"+path, "/.") || strings.ContainsFunc(path, odd) {
		return "", fmt.Errorf("%q cannot name a note; use a relative path that ends in .md, such as workflow.md", path)
	}
	return filepath.Join(s.Dir, file), nil
}

// List returns the paths of the notes, sorted.
func (s Store) List() (paths []string, err error) {
	err = fs.WalkDir(os.DirFS(s.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		}
		if _, err := s.locate(path); err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return paths, nil
	} else if err != nil {
		return paths, fmt.Errorf("%s: %w", s.Dir, err)
	}
	return paths, nil
}

type missingError struct{ scope, path string }

func (e missingError) Error() string { return fmt.Sprintf("there is no %s note %s", e.scope, e.path) }
func (missingError) Unwrap() error   { return fs.ErrNotExist }

// Read returns a note, or an error that is [fs.ErrNotExist].
func (s Store) Read(path string) (Note, error) {
	file, err := s.locate(path)
	if err != nil {
		return Note{}, err
	}
	text, err := textfile.ReadLimit(file, MaxBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return Note{}, missingError{s.Scope, path}
	} else if err != nil {
		return Note{}, err
	}
	return newNote(path, strings.ReplaceAll(string(text), "\r\n", "\n")), nil
}

// Write replaces the given version of a note, or makes a new note if there is none.
func (s Store) Write(ctx context.Context, path, text, version string, source Source) (Note, error) {
	file, err := s.locate(path)
	text = strings.TrimRight(strings.ReplaceAll(strings.TrimLeft(text, "\ufeff"), "\r\n", "\n"), "\r\n") + "\n"
	switch {
	case err != nil:
		return Note{}, err
	case strings.TrimSpace(text) == "":
		return Note{}, errors.New("the note is empty; give it some text, or delete it")
	case len(text) > MaxBytes:
		return Note{}, fmt.Errorf("a note may hold %d bytes; split this one", MaxBytes)
	}
	note := newNote(path, strings.ToValidUTF8(text, "\ufffd"))
	return note, s.locked(ctx, func() error {
		if err := s.expect(path, version); err != nil {
			return err
		}
		sources, err := s.Sources(path)
		if err == nil {
			err = textfile.Write(file, []byte(note.Text), 0o600)
		}
		if err != nil {
			return err
		}
		source.Time, source.Version = time.Now().UTC().Truncate(time.Second), note.Version
		return save(s.sourcesFile(path), append(sources[max(len(sources)+1-maxSources, 0):], source))
	})
}

// Delete removes the given version of a note.
func (s Store) Delete(ctx context.Context, path, version string) error {
	file, err := s.locate(path)
	if err != nil {
		return err
	}
	return s.locked(ctx, func() error {
		if err := s.expect(path, version); err != nil {
			return err
		} else if version == "" {
			return missingError{s.Scope, path}
		}
		if err := s.pin(path, false); err != nil {
			return err
		}
		_ = os.Remove(s.sourcesFile(path)) // a note from an editor has none
		return os.Remove(file)
	})
}

// expect fails unless the note has version, or is absent and version is empty.
func (s Store) expect(path, version string) error {
	note, err := s.Read(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && version == "":
		return nil
	case err != nil:
		return err
	case version == "":
		return fmt.Errorf("the %s note %s exists; read it, and edit the version that you read", s.Scope, path)
	case version != note.Version:
		return fmt.Errorf("the %s note %s has changed since version %s; read it again", s.Scope, path, version)
	}
	return nil
}
