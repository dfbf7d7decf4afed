package library

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"dsh.local/plugins/skills/filesystem"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/textfile"
)

const maxName = 64 // as in the Agent Skills specification

func (s *service) Preview(draft Draft) (string, error) {
	named := draft.Summary
	named.Description = "unwritten" // a preview comes while the form is being filled in
	if err := named.Check(); err != nil {
		return "", err
	}
	if len(draft.Name) > maxName {
		return "", fmt.Errorf("the name of a skill has at most %d characters", maxName)
	}
	roots := s.roots(draft.Cwd)
	if draft.Path != "" {
		from, err := s.rootOf(draft.Path, draft.Cwd)
		if err != nil {
			return "", err
		}
		if file, err := from.Read(draft.Path); err == nil && file.Skill.Name == draft.Name && scopeOf(from) == draft.Scope {
			return draft.Path, nil
		}
		roots = slices.Insert(roots, 0, from) // a renamed skill stays in its root
	}
	i := slices.IndexFunc(roots, func(r filesystem.Root) bool { return scopeOf(r) == draft.Scope })
	if i < 0 {
		return "", fmt.Errorf("there is no folder for the scope %q; the scopes are global, conversation and, with a cwd, project", draft.Scope)
	}
	path := filepath.Join(roots[i].Path, draft.Name, filesystem.FileName)
	if err := roots[i].Confine(path); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return path, nil
}

func (s *service) Save(ctx context.Context, draft Draft) (string, error) {
	path, err := s.Preview(draft)
	if err != nil {
		return "", err
	}
	file, oldName := &filesystem.File{}, draft.Name
	if draft.Path != "" {
		from, _ := s.rootOf(draft.Path, draft.Cwd) // Preview has checked it
		if file, err = from.Read(draft.Path); err != nil {
			return "", fmt.Errorf("%s: %w", draft.Path, err)
		}
		oldName = file.Skill.Name
	}
	file.Skill = draft.Definition
	data, err := file.Format()
	if err != nil {
		return "", fmt.Errorf("skill %s is not saved: %w", draft.Name, err)
	}
	items, err := s.List(ctx, draft.Cwd)
	if err != nil {
		return "", err
	}
	var shown []string
	for _, item := range items {
		if path != draft.Path && item.Path != draft.Path && item.Name == draft.Name && item.Scope == draft.Scope {
			return "", duplicate(item.Path)
		}
		shown = append(shown, item.Name)
	}

	return path, s.edit(ctx, func(content Object, bound bindings) error {
		if err := place(draft.Path, path); err != nil {
			return err
		}
		if err := textfile.Write(path, data, 0o644); err != nil {
			return err
		}
		if s.managed.Holds(draft.Path) && path != draft.Path {
			delete(bound, filesystem.NameOf(draft.Path))
		}
		if draft.Scope == Conversation {
			bound.set(filesystem.NameOf(path), draft.Sessions)
		}
		content.Set("rank", rerank(slices.Concat(content.Rank(), shown, []string{oldName}), oldName, draft.Name))
		return nil
	})
}

// rerank renames one name in its place, and keeps the first of each.
func rerank(rank []string, from, to string) []string {
	seen := map[string]bool{}
	var kept []string
	for _, name := range rank {
		if name == from {
			name = to
		}
		if !seen[name] {
			seen[name], kept = true, append(kept, name)
		}
	}
	return kept
}

func duplicate(path string) error {
	return cordis.Errorf(CodeDuplicate, "%s exists already; choose another name, or edit that skill", path)
}

// place claims to, and moves there the skill at from, if any, with its files.
func place(from, to string) error {
	if from == to {
		return nil
	}
	claimed := to
	if filepath.Base(from) == filesystem.FileName {
		from, claimed = filepath.Dir(from), filepath.Dir(to)
	}
	if _, err := os.Lstat(claimed); !errors.Is(err, fs.ErrNotExist) {
		return duplicate(claimed)
	}
	if err := os.MkdirAll(filepath.Dir(claimed), 0o755); err != nil || from == "" {
		return err
	}
	if err := os.Rename(from, claimed); !errors.Is(err, syscall.EXDEV) {
		return err
	}
	return moveAcross(from, claimed)
}

// moveAcross moves a file or a folder to another file system, as from the home to
// a project in a container. The original goes only once the copy is whole.
func moveAcross(from, to string) error {
	data, err := os.ReadFile(from)
	if errors.Is(err, syscall.EISDIR) {
		err = os.CopyFS(to, os.DirFS(from))
	} else if err == nil {
		err = textfile.Write(to, data, 0o644)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(to))
	}
	return os.RemoveAll(from)
}

func (s *service) Delete(ctx context.Context, path, cwd string) error {
	root, err := s.rootOf(path, cwd)
	if err != nil {
		return err
	}
	return s.edit(ctx, func(content Object, bound bindings) error {
		name, dir := filesystem.NameOf(path), filepath.Dir(path)
		if info, err := os.Lstat(dir); err == nil && info.Mode()&fs.ModeSymlink != 0 && dir != root.Path {
			path = dir // the skill is kept elsewhere, and only the link goes
		}
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if dir != root.Path {
			_ = os.Remove(dir) // fails, as it should, if the user has other files there
		}
		if root == s.managed {
			delete(bound, name)
		}
		content.Set("rank", slices.DeleteFunc(content.Rank(), func(other string) bool { return other == name }))
		return nil
	})
}
