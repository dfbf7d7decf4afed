package notes

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"dsh.local/plugins/project"
	"dsh.local/plugins/sandbox"
)

// The scopes.
const (
	User    = "user"
	Project = "project"
)

// OfUser returns the user's own notes under root.
func OfUser(root string) Store { return Store{User, filepath.Join(root, User)} }

// OfProject returns the notes of the checkout in dir. A linked worktree that has
// none starts with a copy of the main worktree's, and goes its own way from there.
func OfProject(root, dir string) (Store, error) {
	store := Store{Project, projectDir(root, dir)}
	main := mainWorktree(dir)
	if main == "" || exists(store.Dir) || !exists(projectDir(root, main)) {
		return store, nil
	}
	if err := copyNotes(projectDir(root, main), store.Dir); err != nil && !exists(store.Dir) {
		return store, fmt.Errorf("cannot copy the notes of %s: %w", main, err)
	}
	return store, nil
}

func projectDir(root, dir string) string {
	dir = sandbox.Canonical(dir)
	sum := sha256.Sum256([]byte(dir))
	return filepath.Join(root, "projects", fmt.Sprintf("%.40s-%x", strings.Trim(filepath.Base(dir), `./\`), sum[:8]))
}

// mainWorktree returns the checkout that dir is a linked worktree of, or "". That
// checkout must link back, or any folder could claim another project's notes.
func mainWorktree(dir string) string {
	follow := func(file string) string {
		text, err := project.Read(file, 4096)
		if err != nil || len(text) == 0 {
			return ""
		}
		target := strings.TrimSpace(strings.TrimPrefix(string(text), "gitdir:"))
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(file), target)
		}
		return sandbox.Canonical(filepath.Clean(target))
	}
	link := filepath.Join(sandbox.Canonical(dir), ".git")
	admin := follow(link) // <main>/.git/worktrees/<name>
	common := filepath.Dir(filepath.Dir(admin))
	if filepath.Base(common) != ".git" || follow(filepath.Join(admin, "gitdir")) != link {
		return ""
	}
	return filepath.Dir(common)
}

// copyNotes makes the folder to appear whole or not at all.
func copyNotes(from, to string) error {
	staging, err := os.MkdirTemp(filepath.Dir(to), ".copy-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := os.CopyFS(staging, os.DirFS(from)); err != nil {
		return err
	}
	return os.Rename(staging, to)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
