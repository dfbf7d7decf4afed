package install

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"dsh.local/runtime/install/fetch"
	"dsh.local/runtime/install/spec"
	"dsh.local/runtime/install/tree"
	"dsh.local/runtime/textfile"
)

const (
	lockName    = "dsh-lock.json"
	lockVersion = 1

	// stampName marks a folder as one that dsh made, and says from which entry.
	stampName = ".dsh-installed"
)

// lockFile records exactly what dsh installed in a profile.
type lockFile struct {
	Version  int               `json:"lockVersion"`
	Plugins  map[string]*entry `json:"plugins"`
	Disabled []string          `json:"disabled,omitempty"` // bundles that are kept out of the list

	path string
	read []byte
}

// entry is one plugin.
type entry struct {
	Spec string `json:"spec"` // as in the manifest
	fetch.Pin

	// Row is the name in the row of a plugin that is no package.
	Row string `json:"row,omitempty"`

	// Wants are the dependencies that Packages was resolved from.
	Wants    map[string]string `json:"wants,omitempty"`
	Packages tree.Tree         `json:"packages,omitempty"`
}

// stamp is equal for entries that install the same files.
func (e *entry) stamp() []byte {
	data, _ := json.Marshal([]any{e.Pin, e.Row, e.Packages}) // it is all strings
	return fmt.Appendf(nil, "%x\n", sha256.Sum256(data))
}

// readStamp returns nil for a folder that dsh did not make.
func readStamp(dir string) []byte {
	stamp, _ := os.ReadFile(filepath.Join(dir, stampName))
	return stamp
}

// readLock returns an empty lock file if there is none, and along with an error.
func readLock(dir string) (*lockFile, error) {
	path := filepath.Join(dir, lockName)
	empty := &lockFile{Version: lockVersion, Plugins: map[string]*entry{}, path: path}
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(text)) == 0 {
		return empty, nil
	} else if err != nil {
		return empty, err
	}

	l := &lockFile{path: path, read: text}
	err = json.Unmarshal(text, l)
	if l.Version > lockVersion {
		return empty, fmt.Errorf("%s has format %d, which is newer than this dsh; upgrade dsh", path, l.Version)
	}
	for name, e := range l.Plugins {
		if e == nil || !spec.ValidName(name) {
			err = fmt.Errorf("a bad entry for %q", name)
		}
	}
	if err != nil {
		return empty, fmt.Errorf("%s is damaged (%w); mend it, or delete it and run `dsh plugin update`", path, err)
	}
	if l.Plugins == nil {
		l.Plugins = empty.Plugins
	}
	return l, nil
}

// rows returns the names of the plugins that are rows in dsh's own layer.
func (l *lockFile) rows() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.Plugins)), func(name string) bool { return !l.isRow(name) })
}

func (l *lockFile) isRow(name string) bool {
	return l.Plugins[name] != nil && l.Plugins[name].Row != ""
}

func (l *lockFile) setDisabled(name string, disabled bool) {
	if l.Disabled = without(l.Disabled, name); disabled {
		l.Disabled = append(l.Disabled, name)
	}
}

// text returns what the file should hold, or nil if there should be none.
func (l *lockFile) text() []byte {
	if len(l.Plugins)+len(l.Disabled) == 0 {
		return nil
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	l.Version = lockVersion
	_ = encoder.Encode(l) // it is all strings
	return text.Bytes()
}

func (l *lockFile) save() error {
	switch text := l.text(); {
	case bytes.Equal(text, l.read):
		return nil
	case text == nil:
		return os.Remove(l.path)
	default:
		return textfile.Write(l.path, text, 0o644)
	}
}

func without(names []string, name string) []string {
	return slices.DeleteFunc(names, func(other string) bool { return other == name })
}
