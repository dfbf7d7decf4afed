package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"dsh.local/runtime/loader/profile"
)

// CreateProfile makes a profile that can run a task, or if it is web, serve the browser.
func CreateProfile(ctx context.Context, p *profile.Profile) error {
	return locked(ctx, p, func(*stage) error {
		if p.Exists() {
			return fmt.Errorf("the profile %s exists already", p.Name)
		}
		return p.Init(profile.Template(p.Name))
	})
}

// CopyProfile makes to a copy of from: its patches, its plugins, and dsh's own layer.
func CopyProfile(ctx context.Context, from, to *profile.Profile) error {
	if _, err := profile.Open(from.Home, from.Name); err != nil {
		return err
	}
	taken := fmt.Errorf("the profile %s exists already", to.Name)
	if to.Exists() { // which also keeps two opposite copies from waiting for each other
		return taken
	}
	return locked(ctx, from, func(*stage) error {
		return locked(ctx, to, func(s *stage) error {
			if to.Exists() {
				return taken
			}
			staged := s.path()
			if err := copyTree(ctx, from.Dir, staged); err != nil {
				return err
			}
			if err := os.RemoveAll(to.StateDir()); err != nil {
				return err
			}
			if err := copyTree(ctx, from.StateDir(), to.StateDir()); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			entries, err := os.ReadDir(staged)
			if err != nil {
				return err
			}
			for _, entry := range entries {
				if name := entry.Name(); name != "package.json" {
					s.put(filepath.Join(staged, name), filepath.Join(to.Dir, name))
				}
			}
			s.put(filepath.Join(staged, "package.json"), to.ManifestPath()) // last, since it is what makes a profile exist
			return s.commit()
		})
	})
}

// RemoveProfile deletes a profile with its patches and plugins. Sessions and the
// folders of linked plugins are not part of it.
func RemoveProfile(ctx context.Context, p *profile.Profile) error {
	return locked(ctx, p, func(*stage) error {
		if !p.Exists() {
			return fmt.Errorf("%w: %q", profile.ErrNotFound, p.Name)
		}
		if !isLink(p.Dir) {
			if err := os.Remove(p.ManifestPath()); err != nil {
				return err
			}
		} else if err := os.RemoveAll(filepath.Join(p.Dir, stageDir)); err != nil {
			return err
		}
		return errors.Join(os.RemoveAll(p.Dir), os.RemoveAll(p.StateDir()))
	})
}

func locked(ctx context.Context, p *profile.Profile, do func(*stage) error) error {
	if p.Name == "" {
		return errors.New("a profile needs a name")
	}
	s, err := openStage(ctx, p, func() {})
	if err != nil {
		return err
	}
	defer s.close()
	return do(s)
}

// copyTree keeps modes, which guard secrets, and links, except that a linked file
// at the top is copied: changing the copy must not change the original.
func copyTree(ctx context.Context, from, to string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		info, err := os.Stat(source)
		regular := err == nil && info.Mode().IsRegular()
		switch {
		case name == stageDir:
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(target, 0o755)
		case entry.Type()&fs.ModeSymlink != 0 && (!regular || filepath.Dir(name) != "."):
			link, err := os.Readlink(source)
			if err != nil {
				return err
			}
			return os.Symlink(link, target)
		case !regular:
			return err
		}
		data, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		return os.WriteFile(target, data, info.Mode().Perm())
	})
}
