package notes

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"dsh.local/runtime/textfile"
)

const (
	pinsFile      = ".pins.json"
	sourcesFolder = ".sources" // has a file for each note, so that a change costs the same however many there are
	recordVersion = 1
	maxSources    = 20 // the latest, for each note
	lockWait      = 10 * time.Second
)

// Source says who wrote a version of a note.
type Source struct {
	By      string    `json:"by"` // "user" or "model"
	Session string    `json:"session,omitempty"`
	Time    time.Time `json:"time"`
	Version string    `json:"version"`
}

// record is a list about the notes, kept apart so that they stay plain.
type record[T any] struct {
	Version int `json:"version"`
	Entries []T `json:"entries"`
}

func load[T any](file string) ([]T, error) {
	var r record[T]
	switch data, err := textfile.Read(file); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case len(data) > 0 && (json.Unmarshal(data, &r) != nil || r.Version != recordVersion):
		return nil, fmt.Errorf("%s is damaged or from a later dsh; removing it loses no note", file)
	}
	return r.Entries, nil
}

func save[T any](file string, entries []T) error {
	data, _ := json.MarshalIndent(record[T]{recordVersion, entries}, "", "  ") // strings and times
	return textfile.Write(file, data, 0o600)
}

// locked runs change under a lock that other processes respect.
func (s Store) locked(ctx context.Context, change func() error) error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(filepath.Join(s.Dir, ".lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock %s: %w", s.Dir, err)
	}
	defer lock.Close()
	return change()
}

// Pinned returns the paths of the notes that are always shown, in the order of pinning.
func (s Store) Pinned() ([]string, error) { return load[string](filepath.Join(s.Dir, pinsFile)) }

// Pin pins a note, or unpins it.
func (s Store) Pin(ctx context.Context, path string, pinned bool) error {
	return s.locked(ctx, func() error {
		if _, err := s.Read(path); err != nil {
			if all, _ := s.Pinned(); pinned || !slices.Contains(all, path) {
				return err
			}
		}
		return s.pin(path, pinned)
	})
}

func (s Store) pin(path string, pinned bool) error {
	all, err := s.Pinned()
	if err != nil || slices.Contains(all, path) == pinned {
		return err
	}
	if all = slices.DeleteFunc(all, func(other string) bool { return other == path }); pinned {
		all = append(all, path)
	}
	return save(filepath.Join(s.Dir, pinsFile), all)
}

func (s Store) sourcesFile(path string) string {
	return filepath.Join(s.Dir, sourcesFolder, fmt.Sprintf("%x.json", sha256.Sum256([]byte(path))))
}

// Sources returns who wrote the latest versions of a note through this package, oldest first.
func (s Store) Sources(path string) ([]Source, error) { return load[Source](s.sourcesFile(path)) }
