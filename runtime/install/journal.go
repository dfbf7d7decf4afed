package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"dsh.local/runtime/loader/profile"
	"dsh.local/runtime/textfile"
)

// journal makes the steps of a change happen all together or not at all.
//
// The steps are written down before the first is taken, and the file is removed
// after the last. Undoing a step looks at the disk to see how far it got, so one
// routine serves a failure, a kill, and a kill during the undoing.
type journal struct {
	home, dir string
	manifest  string
	steps     []step
}

// step moves a folder or a link, or else it writes a file.
type step struct {
	Target string `json:"target"`

	Staged string `json:"staged,omitempty"` // what takes the target's place, if anything does
	Inode  uint64 `json:"inode,omitempty"`  // of that
	Aside  string `json:"aside,omitempty"`  // where the target goes, unless the two are swapped

	Old   []byte `json:"old"` // nil if there is no such file
	New   []byte `json:"new"`
	write func() error
}

func newJournal(p *profile.Profile) journal {
	return journal{home: p.Home, dir: filepath.Join(p.Dir, stageDir), manifest: p.ManifestPath()}
}

func (j journal) file() string { return filepath.Join(j.dir, "journal.v1.json") }

func (j journal) unfinished() bool { return exists(j.file()) }

func (j *journal) add(s step) { j.steps = append(j.steps, s) }

// rewrite has the commit call write, which gives a file the content text, or if
// that is nil removes it.
func (j *journal) rewrite(path string, text []byte, write func() error) {
	old, _ := os.ReadFile(path) // it has just been read, if it exists
	j.add(step{Target: path, Old: old, New: text, write: write})
}

// commit takes every step, or else undoes them.
func (j *journal) commit() error {
	if len(j.steps) == 0 {
		return nil
	}
	// The paths start from the home, so that a copy of a home never undoes the original.
	var saved []step
	for _, s := range j.steps {
		saved = append(saved, s.withPaths(func(path string) string {
			inHome, _ := filepath.Rel(j.home, path) // all of a profile is in it
			return inHome
		}))
	}
	text, _ := json.Marshal(saved)                              // strings, bytes and numbers
	if err := os.WriteFile(j.file(), text, 0o600); err != nil { // a layer may hold a secret
		return err
	}
	for _, s := range j.steps {
		if err := s.do(); err != nil {
			return errors.Join(err, j.recover())
		}
	}
	return j.finish(j.steps)
}

// recover undoes the steps in the journal's file, the last one first.
func (j journal) recover() error {
	text, err := os.ReadFile(j.file())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var steps []step
	if json.Unmarshal(text, &steps) != nil {
		steps = nil // it was cut short, so no step was taken
	}
	for i, s := range steps {
		steps[i] = s.withPaths(func(path string) string { return filepath.Join(j.home, path) })
	}
	if j.builtOn(steps) {
		return j.finish(steps)
	}
	for _, s := range slices.Backward(steps) {
		if err := s.undo(); err != nil {
			return fmt.Errorf("restore %s: %w", s.Target, err)
		}
	}
	return j.finish(steps)
}

// builtOn reports whether the folders were all in place, and someone has edited the
// manifest since. That edit stays and may list the new plugins, so they must too.
func (j journal) builtOn(steps []step) bool {
	now, err := os.ReadFile(j.manifest)
	for _, s := range steps {
		if s.holdsStaged(s.Staged) {
			return false
		} else if s.Target == j.manifest && s.Aside == "" {
			return err == nil && !bytes.Equal(now, s.Old) && !bytes.Equal(now, s.New)
		}
	}
	return false
}

// finish makes the profile's state final, and removes the folders that are left empty.
func (j journal) finish(steps []step) error {
	if err := os.Remove(j.file()); err != nil {
		return err
	}
	for _, s := range steps {
		for dir := filepath.Dir(s.Target); s.Aside != "" && removeEmpty(dir); { // the stage keeps the profile's own
			dir = filepath.Dir(dir)
		}
	}
	return nil
}

func (s step) withPaths(convert func(string) string) step {
	for _, path := range []*string{&s.Target, &s.Staged, &s.Aside} {
		if *path != "" {
			*path = convert(*path)
		}
	}
	return s
}

// do takes the step. Where the system can swap, the target is never missing.
func (s step) do() error {
	if s.write != nil {
		return s.write()
	}
	if s.Staged != "" && swap(s.Staged, s.Target) == nil {
		return nil
	}
	if exists(s.Target) {
		if err := move(s.Target, s.Aside); err != nil {
			return err
		}
	}
	if s.Staged == "" {
		return nil
	}
	return move(s.Staged, s.Target)
}

// undo leaves alone a target that someone else has changed since.
func (s step) undo() error {
	if s.Aside == "" {
		switch now, _ := os.ReadFile(s.Target); {
		case !bytes.Equal(now, s.New) || bytes.Equal(now, s.Old):
			return nil
		case s.Old == nil:
			return os.Remove(s.Target)
		}
		return textfile.Write(s.Target, s.Old, 0o644)
	}

	if s.Staged != "" && !s.holdsStaged(s.Staged) && s.holdsStaged(s.Target) {
		if exists(s.Staged) {
			return swap(s.Staged, s.Target)
		}
		if err := move(s.Target, s.Staged); err != nil {
			return err
		}
	}
	if exists(s.Aside) && !exists(s.Target) {
		return move(s.Aside, s.Target)
	}
	return nil
}

func (s step) holdsStaged(path string) bool { return exists(path) && inode(path) == s.Inode }

func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// exists is true of a link that leads nowhere, too.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func removeEmpty(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && os.Remove(dir) == nil
}
