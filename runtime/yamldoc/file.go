// Package yamldoc keeps a YAML mapping that people edit and programs write to,
// such as settings.yaml. It follows the file as that changes, writes under the
// lock that upstream's processes take too, and keeps the comments, the order and
// the layout of whatever a write does not change.
package yamldoc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"go.yaml.in/yaml/v3"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/textfile"
	"dsh.local/runtime/watch"
)

// Location is the config of a row that keeps such a file.
type Location struct {
	Path    string `json:"path"`
	DshHome string `json:"dshHome"` // the folder, if Path is not given
	Watch   *bool  `json:"watch"`

	// DebounceMs is accepted for upstream's sake. The host has one watcher, with one delay.
	DebounceMs float64 `json:"debounceMs"`
}

// Options say what the file is.
type Options struct {
	Name     string        // in the dsh home
	LockWait time.Duration // for another writer

	// Check, if set, refuses data that was read or is about to be written.
	Check func(path string, data map[string]any) error

	// Changed follows each change of the data. No lock is held.
	Changed func(ctx context.Context, change Change)
}

// Change is the data before and after.
type Change struct {
	Before, After map[string]any
	External      bool // it was found in the file, and not made by [File.Edit]
}

// File is the last good content of a file. In a host with no home it lives in
// memory.
type File struct {
	path    string
	options Options
	turn    sync.Mutex // orders reads and writes; Data does not take it
	data    atomic.Pointer[map[string]any]
}

// Open reads the file, which need not exist, and follows it until the plugin of
// c unloads. That plugin injects [home.Key].
func Open(c *cordis.Context, location Location, options Options) (*File, error) {
	f, launch := &File{options: options}, home.Key.Get(c)
	if folder := cmp.Or(location.DshHome, launch.Home); location.Path != "" {
		f.path = launch.Abs(location.Path)
	} else if folder != "" {
		f.path = launch.Abs(folder, options.Name)
	}
	f.data.Store(&map[string]any{})
	if _, _, err := f.load(); err != nil {
		return nil, err
	}
	if f.path != "" && (location.Watch == nil || *location.Watch) {
		watch.New(c, func(ctx context.Context, _ []string) {
			f.turn.Lock()
			_, change, err := f.load()
			f.turn.Unlock()
			if err != nil {
				c.Logger().Warn("keeping the last good content", "error", err)
			}
			f.announce(ctx, change)
		}).Watch(f.path)
	}
	return f, nil
}

// Path returns where the file is, or "".
func (f *File) Path() string { return f.path }

// Data returns the content as JSON data, which must not be changed.
func (f *File) Data() map[string]any { return *f.data.Load() }

// Edit takes the lock, reads the file again, lets edit change a copy of its
// data, and writes that. A file that is not valid is left as it is.
func (f *File) Edit(ctx context.Context, edit func(data map[string]any) error) error {
	found, made, err := f.edit(ctx, edit)
	f.announce(ctx, found)
	f.announce(ctx, made)
	return err
}

func (f *File) edit(ctx context.Context, edit func(map[string]any) error) (found, made Change, err error) {
	f.turn.Lock()
	defer f.turn.Unlock()
	if f.path != "" {
		unlock, err := Lock(ctx, f.path, f.options.LockWait)
		if err != nil {
			return found, made, err
		}
		defer unlock()
	}
	old, found, err := f.load()
	if err != nil {
		return found, made, err
	}
	data, err := Data(f.Data())
	if err == nil {
		err = edit(data)
	}
	if err == nil {
		data, err = f.save(old, data)
	}
	if err != nil {
		return found, made, err
	}
	return found, Change{Before: *f.data.Swap(&data), After: data}, nil
}

// save returns data as the next read would give it.
func (f *File) save(old source, data map[string]any) (map[string]any, error) {
	data, err := Data(data)
	if err == nil && f.options.Check != nil {
		err = f.options.Check(f.path, data)
	}
	if err != nil || f.path == "" || reflect.DeepEqual(data, f.Data()) {
		return data, err
	}
	text, err := render(old.text, old.document, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	return data, textfile.Write(f.path, text, 0o600)
}

// source is a file as it was read.
type source struct {
	text     []byte
	document *yaml.Node
}

func (f *File) load() (source, Change, error) {
	if f.path == "" {
		return source{}, Change{}, nil
	}
	text, err := textfile.Read(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return source{}, Change{}, err
	}
	document, data, err := parse(text)
	if err == nil && f.options.Check != nil {
		err = f.options.Check(f.path, data)
	}
	if err != nil {
		return source{}, Change{}, fmt.Errorf("%s: %w", f.path, err)
	}
	return source{text, document}, Change{Before: *f.data.Swap(&data), After: data, External: true}, nil
}

func (f *File) announce(ctx context.Context, change Change) {
	if !reflect.DeepEqual(change.Before, change.After) {
		f.options.Changed(ctx, change)
	}
}
