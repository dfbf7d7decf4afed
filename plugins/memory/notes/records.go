package notes

import (
	"context"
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
	catalogFile    = ".catalog.json"
	catalogVersion = 1
	maxSources     = 20 // the latest, for each note
	lockWait       = 10 * time.Second
)

// Source says who wrote a version of a note.
type Source struct {
	By      string    `json:"by"` // "user" or "model"
	Session string    `json:"session,omitempty"`
	Time    time.Time `json:"time"`
	Version string    `json:"version"`
}

// catalog is what is known about the notes, kept apart so that they stay plain.
type catalog struct {
	Version int                 `json:"version"`
	Pinned  []string            `json:"pinned,omitempty"`
	Sources map[string][]Source `json:"sources,omitempty"`
}

func (c *catalog) record(path, version string, source Source) {
	if c.Sources == nil {
		c.Sources = map[string][]Source{}
	}
	source.Time, source.Version = time.Now().UTC().Truncate(time.Second), version
	c.Sources[path] = append(c.Sources[path], source)
	c.Sources[path] = c.Sources[path][max(len(c.Sources[path])-maxSources, 0):]
}

func (s Store) catalog() (catalog, error) {
	c, file := catalog{Version: catalogVersion}, filepath.Join(s.Dir, catalogFile)
	data, err := textfile.Read(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return c, nil
	case err != nil:
		return c, err
	case len(data) > 0 && (json.Unmarshal(data, &c) != nil || c.Version != catalogVersion):
		return catalog{}, fmt.Errorf("%s is damaged or from a later dsh; removing it loses only pins and sources", file)
	}
	return c, nil
}

// update runs change under a lock that other processes respect, and then saves the catalog.
func (s Store) update(ctx context.Context, change func(*catalog) error) error {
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

	c, err := s.catalog()
	if err == nil {
		err = change(&c)
	}
	if err != nil {
		return err
	}
	data, _ := json.MarshalIndent(c, "", "  ") // strings and times
	return textfile.Write(filepath.Join(s.Dir, catalogFile), data, 0o600)
}

// Pinned returns the paths of the notes that are always shown, in the order of pinning.
func (s Store) Pinned() ([]string, error) {
	c, err := s.catalog()
	return c.Pinned, err
}

// Pin pins a note, or unpins it.
func (s Store) Pin(ctx context.Context, path string, pinned bool) error {
	return s.update(ctx, func(c *catalog) error {
		if _, err := s.Read(path); err != nil && (pinned || !slices.Contains(c.Pinned, path)) {
			return err
		}
		c.Pinned = slices.DeleteFunc(c.Pinned, func(other string) bool { return other == path })
		if pinned {
			c.Pinned = append(c.Pinned, path)
		}
		return nil
	})
}

// Sources returns who wrote the latest versions of a note through this package, oldest first.
func (s Store) Sources(path string) ([]Source, error) {
	c, err := s.catalog()
	return c.Sources[path], err
}
