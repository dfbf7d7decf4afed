package watch

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/fsnotify/fsnotify"
)

const (
	maxPending     = 10_000 // names of events that the hub has yet to take
	maxDescriptors = 4096   // for kqueue, which opens each file of a watched folder
)

var errNoRoom = errors.New("too many files are watched")

// system is the watcher of the operating system.
type system struct {
	watcher *fsnotify.Watcher // nil until it has been opened
	heard   chan struct{}     // there is something to take
	folders map[string]watched
	room    int // in descriptors

	mu      sync.Mutex
	pending map[string]fsnotify.Op
	lost    bool
}

type watched struct {
	info fs.FileInfo
	cost int
}

func usesKqueue() bool {
	return slices.Contains([]string{"darwin", "freebsd", "openbsd", "netbsd", "dragonfly"}, runtime.GOOS)
}

func newSystem() *system {
	s := &system{heard: make(chan struct{}, 1), folders: map[string]watched{}, pending: map[string]fsnotify.Op{}, room: math.MaxInt}
	if usesKqueue() {
		s.room = maxDescriptors
	}
	return s
}

// listen has a goroutine to itself. On Windows, adding or removing a watch waits
// until the events before it have been read.
func (s *system) listen() {
	for open := true; open; poke(s.heard) {
		var event fsnotify.Event
		select {
		case event, open = <-s.watcher.Events:
		case _, open = <-s.watcher.Errors: // such as an overflow
		}
		s.mu.Lock()
		if event.Name == "" || len(s.pending) == maxPending {
			s.lost = true
		} else {
			s.pending[event.Name] |= event.Op
		}
		s.mu.Unlock()
	}
}

// take returns the names that events have come for, and whether some are lost.
// It forgets each folder that may be gone: a new one may get the same inode.
func (s *system) take() (names []string, lost bool) {
	s.mu.Lock()
	pending, lost := s.pending, s.lost
	s.pending, s.lost = map[string]fsnotify.Op{}, false
	s.mu.Unlock()
	for name, op := range pending {
		if names = append(names, name); op.Has(fsnotify.Remove | fsnotify.Rename) {
			s.forget(name)
		}
	}
	if lost {
		for folder := range s.folders {
			s.forget(folder)
		}
	}
	return names, lost
}

// follow makes wanted the watched folders, and reports whether any is new. The
// error is why some are not watched.
func (s *system) follow(wanted map[string]fs.FileInfo) (added bool, err error) {
	if s.watcher == nil {
		watcher, err := fsnotify.NewWatcher()
		if err != nil {
			return false, err
		}
		s.watcher = watcher
		go s.listen()
	}
	for folder, was := range s.folders {
		if now := wanted[folder]; now == nil || !os.SameFile(was.info, now) {
			s.forget(folder)
		}
	}
	for folder, info := range wanted {
		if _, known := s.folders[folder]; known {
			continue
		}
		if refusal := s.add(folder, info); refusal == nil {
			added = true
		} else {
			err = refusal
		}
	}
	return added, err
}

func (s *system) add(folder string, info fs.FileInfo) error {
	cost := 1
	if usesKqueue() {
		entries, _ := os.ReadDir(folder)
		cost += len(entries)
	}
	if cost > s.room {
		return errNoRoom
	}
	if err := s.watcher.Add(folder); err != nil {
		_ = s.watcher.Remove(folder) // kqueue may have opened some of its files
		return err
	}
	s.folders[folder], s.room = watched{info, cost}, s.room-cost
	return nil
}

func (s *system) forget(folder string) {
	if was, known := s.folders[folder]; known {
		_ = s.watcher.Remove(folder) // it has ended by itself if the folder is gone
		s.room += was.cost
		delete(s.folders, folder)
	}
}

func (s *system) close() {
	if s.watcher != nil {
		go s.watcher.Close() // the kernel can take tens of milliseconds
	}
}
