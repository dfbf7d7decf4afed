package watch

import (
	"fmt"
	"hash/fnv"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	maxDepth   = 4
	maxFolders = 2000 // of one target
)

// target is one watched path.
type target struct {
	set         *Set
	given, path string
	depth       int // how many levels of folders inside it count

	since   time.Time       // until it is first armed: changes after this are reported
	places  []string        // where it really is, and each link on the way there
	folders map[string]bool // itself and those inside it, if it is a folder

	fingerprint uint64 // what look last gave, while the hub is polling
}

// concerns reports whether an event for name may change what is at t.
func (t *target) concerns(name string) bool {
	leadsTo := func(place string) bool {
		rest, ok := strings.CutPrefix(place, name)
		return ok && (rest == "" || os.IsPathSeparator(rest[0]))
	}
	return slices.ContainsFunc(t.places, leadsTo) || t.folders[filepath.Dir(name)]
}

// modified tells from timestamps whether t may have changed before it was
// watched. A removal or a rename shows in the timestamp of the folder.
func (t *target) modified() bool {
	recent := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.ModTime().After(t.since)
	}
	for folder := range t.folders {
		entries, _ := os.ReadDir(folder)
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return recent(filepath.Join(folder, e.Name())) }) {
			return true
		}
	}
	folder, _ := existingFolder(filepath.Dir(t.places[0]))
	return recent(t.path) || recent(folder)
}

// look returns a number that changes with the size, time or place of anything at t.
func (t *target) look() uint64 {
	hash := fnv.New64a()
	note := func(path string) {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(hash, path, info.Size(), info.Mode(), info.ModTime().UnixNano())
		}
	}
	note(t.places[0])
	for _, folder := range slices.Sorted(maps.Keys(t.folders)) {
		entries, _ := os.ReadDir(folder)
		for _, e := range entries {
			note(filepath.Join(folder, e.Name()))
		}
	}
	return hash.Sum64()
}

// survey is one look at the disk, to find the folders that need a watch.
type survey struct {
	folders map[string]fs.FileInfo
	routes  map[string][]string
}

func newSurvey() *survey {
	return &survey{folders: map[string]fs.FileInfo{}, routes: map[string][]string{}}
}

func (s *survey) locate(t *target) {
	t.places, t.folders = nil, map[string]bool{}
	s.enter(t, t.path, 0)
}

func (s *survey) enter(t *target, path string, depth int) {
	route := s.route(path)
	if depth == 0 || route[0] != path {
		t.places = append(t.places, route...)
		for _, place := range route {
			if parent := filepath.Dir(place); s.folders[parent] == nil {
				if folder, info := existingFolder(parent); info != nil {
					s.folders[folder] = info
				}
			}
		}
	}

	folder := route[0]
	info, err := os.Stat(folder)
	if err != nil || !info.IsDir() || len(t.folders) == maxFolders || t.folders[folder] {
		return
	}
	s.folders[folder], t.folders[folder] = info, true
	if depth == t.depth {
		return
	}
	entries, _ := os.ReadDir(folder)
	for _, e := range entries {
		if !e.Type().IsRegular() && e.Name() != ".git" && e.Name() != "node_modules" {
			s.enter(t, filepath.Join(folder, e.Name()), depth+1)
		}
	}
}

// route returns where path really is, or would be, and then the links on the way.
func (s *survey) route(path string) []string {
	if known := s.routes[path]; known != nil {
		return known
	}
	s.routes[path] = []string{path} // the answer for a root, and for a loop of links
	if parent := filepath.Dir(path); parent != path {
		route := slices.Clone(s.route(parent))
		folder := route[0]
		route[0] = filepath.Join(folder, filepath.Base(path))
		if link, err := os.Readlink(route[0]); err == nil {
			if !filepath.IsAbs(link) {
				link = filepath.Join(folder, link)
			}
			route = slices.Concat(s.route(filepath.Clean(link)), route)
		}
		s.routes[path] = route
	}
	return s.routes[path]
}

// existingFolder returns path, or else the nearest folder above it that exists.
func existingFolder(path string) (string, fs.FileInfo) {
	for {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return path, info
		}
		if path == filepath.Dir(path) {
			return path, nil
		}
		path = filepath.Dir(path)
	}
}
