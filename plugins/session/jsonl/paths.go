package jsonl

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

// The files in <root>/<project>/<id>.
const (
	plainName      = "session.jsonl"
	compressedName = "session.jsonl.zstd"
	lockName       = "session.lock"
)

func (s *store) Locate(header session.Header) session.Location {
	name := compressedName
	if s.config.Compression == "none" {
		name = plainName
	}
	return session.Location{Kind: "jsonl", Path: filepath.Join(s.projectDir(header.Cwd), idDir(header.ID), name)}
}

func isCompressed(path string) bool { return filepath.Base(path) == compressedName }

// projectDir is meant to be recognised, not decoded: two folders may share one.
func (s *store) projectDir(cwd string) string {
	if cwd == "" {
		return filepath.Join(s.config.Root, "_no-cwd")
	}
	isSeparator := func(r rune) bool { return r == '/' || r == '\\' || r == ':' }
	slug := strings.Join(strings.FieldsFunc(cwd, isSeparator), "-")
	if isSeparator(rune(cwd[len(cwd)-1])) {
		slug += "-"
	}
	if slug = strings.TrimLeft(escape(slug), "-"); slug == "" {
		slug = "root"
	}
	return filepath.Join(s.config.Root, "--"+slug[:min(len(slug), 251)]+"--")
}

func idDir(id string) string {
	if id == "." || id == ".." {
		return strings.Repeat("~002E", len(id))
	}
	return escape(id)
}

// escape writes each UTF-16 unit that is not safe in a file name as ~XXXX.
func escape(name string) string {
	var out []byte
	for _, u := range utf16.Encode([]rune(name)) {
		if 'a' <= u && u <= 'z' || 'A' <= u && u <= 'Z' || '0' <= u && u <= '9' || u == '.' || u == '_' || u == '-' {
			out = append(out, byte(u))
		} else {
			out = fmt.Appendf(out, "~%04X", u)
		}
	}
	return string(out)
}

// find returns the path of a session's log, in whichever project it is.
func (s *store) find(id string) (string, error) {
	if l, ok := (*s.surveyed.Load())[idDir(id)]; ok {
		if path := logIn(filepath.Dir(l.Path)); path != "" {
			return path, nil
		}
	}
	projects, err := subfolders(s.config.Root)
	if err != nil {
		return "", err
	}
	for _, project := range projects {
		if path := logIn(filepath.Join(project, idDir(id))); path != "" && id != "" {
			return path, nil
		}
	}
	return "", cordis.Errorf(session.CodeNotFound, "no stored session has the id %q; `dsh sessions list --all` shows them", id)
}

// logIn returns the log in a session's folder, or "". A later format is written
// as session.v2.jsonl and so on, beside the older log that it supersedes.
func logIn(dir string) (path string) {
	entries, _ := os.ReadDir(dir) // sorted, so the latest comes last
	for _, entry := range entries {
		name := entry.Name()
		later, _ := filepath.Match("session.v*.jsonl", strings.TrimSuffix(name, ".zstd"))
		if later || name == plainName || name == compressedName {
			path = filepath.Join(dir, name)
		}
	}
	return path
}

// subfolders returns none for a folder that does not exist.
func subfolders(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot list sessions: %w", err)
	}
	var paths []string
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, nil
}
