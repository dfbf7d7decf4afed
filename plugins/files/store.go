package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"dsh.local/plugins/sandbox"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/textfile"
)

func (l *local) WriteText(ctx context.Context, t Target, content string, intent *Intent, _ cordis.Signal, policy *sandbox.Policy) (Change, error) {
	return l.change(ctx, t, intent, policy, func(old string, _ error) (string, error) { return inStyleOf(old, content), nil })
}

func (l *local) EditText(ctx context.Context, t Target, edit Edit, expected *Intent, _ cordis.Signal, policy *sandbox.Policy) (Change, error) {
	return l.change(ctx, t, expected, policy, func(old string, unreadable error) (string, error) {
		if unreadable != nil {
			return "", unreadable
		}
		return edit.apply(t, old)
	})
}

// rewrite returns a file's new content, given its text or why there is none.
type rewrite func(old string, unreadable error) (string, error)

func (l *local) change(ctx context.Context, t Target, intent *Intent, policy *sandbox.Policy, rewrite rewrite) (Change, error) {
	if policy == nil {
		policy = new(l.policies.Resolve(ctx, sandbox.Request{}))
	}
	fence := sandbox.NewFence(l.launch, *policy)
	t.TargetKey = sandbox.Canonical(l.absolute(t.TargetKey, PathOptions{})) // it may be old, or made up
	if fence.Hides(t.TargetKey) {
		return Change{}, Hidden(t.DisplayPath)
	}
	root, err := fence.WriteRoot(t.TargetKey)
	if err != nil {
		return Change{}, cordis.Errorf(CodeSandboxDenied, "cannot write %q: %w\n%s", t.DisplayPath, err, sandbox.Denial(policy.Mode))
	}

	l.writing.Lock()
	defer l.writing.Unlock()
	if err := errors.Join(ctx.Err(), intent.check(t)); err != nil {
		return Change{}, failure("write", t.DisplayPath, err)
	}
	old, unreadable := loadText(fence, t)
	content, err := rewrite(old.text, unreadable)
	if err != nil {
		return Change{}, err
	}
	data, err := textFile{content, old.utf16}.bytes()
	if err != nil {
		return Change{}, failure("write", t.DisplayPath, err)
	} else if len(data) > MaxFileBytes {
		return Change{}, tooLarge("write", t, MaxFileBytes)
	}
	info, err := store(root, t.TargetKey, data)
	if err != nil {
		return Change{}, failure("write", t.DisplayPath, err)
	}

	change := Change{Operation: "update", Version: infoOf(info).Version, After: plain(content)}
	if unreadable == nil {
		change.Before = new(plain(old.text))
	} else if cordis.Code(unreadable) == CodeNotFound {
		change.Operation = "create"
	}
	return change, nil
}

// check says why t may not be changed under the intent, which may be nil.
func (i *Intent) check(t Target) error {
	info, err := os.Stat(t.TargetKey)
	switch {
	case errors.Is(err, fs.ErrNotExist) && i != nil && i.Version != "":
		return cordis.Errorf(CodeStale, "%q has been removed since it was read; read it again to confirm that", t.DisplayPath)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return needRegular("write", t, info)
	case info.Mode()&0o222 == 0 || !mayWrite(t.TargetKey): // a rename would take no notice
		return cordis.Errorf(CodePermissionDenied, "cannot write %q: it is marked read-only for this user", t.DisplayPath)
	case i != nil && i.Kind == CreateIfAbsent:
		return cordis.Errorf(CodeNotObserved, "%q already exists; read it before replacing it", t.DisplayPath)
	case i != nil && i.Version != "" && i.Version != infoOf(info).Version:
		return cordis.Errorf(CodeStale, "%q has changed since it was read; read it again, then retry", t.DisplayPath)
	}
	return nil
}

func mayWrite(path string) bool {
	file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err == nil {
		_ = file.Close()
	}
	return !errors.Is(err, fs.ErrPermission)
}

// store replaces the file at a canonical path under root, which "" leaves open.
func store(root, path string, data []byte) (fs.FileInfo, error) {
	parent, name := filepath.Dir(path), filepath.Base(path)
	if root == "" || root == path {
		if err := os.MkdirAll(parent, 0o777); err != nil {
			return nil, err
		}
		root = parent
	}
	dir, err := descend(root, parent)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	if err := textfile.WriteIn(dir, name, data, 0o666); err != nil {
		return nil, err
	}
	return dir.Lstat(name)
}

// descend opens a folder under root, making what is missing. The fence has judged
// a path without links, and a running command could since have put one in it. An
// os.Root would keep that inside root, but not out of a dsh home that is inside
// root too, so each folder is checked to be the one that was named.
func descend(root, path string) (*os.Root, error) {
	dir, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	named, err := os.Lstat(root)
	rest := strings.FieldsFunc(path[len(root):], func(r rune) bool { return r == filepath.Separator })
	for {
		opened, openedErr := dir.Stat(".")
		if err != nil || openedErr != nil || !os.SameFile(named, opened) {
			_ = dir.Close()
			return nil, cordis.Errorf(CodeSandboxDenied, "a folder on the way to %q has become a link", path)
		}
		if len(rest) == 0 {
			return dir, nil
		}
		made := dir.Mkdir(rest[0], 0o777)
		next, openErr := dir.OpenRoot(rest[0])
		named, err = dir.Lstat(rest[0])
		_ = dir.Close()
		if errors.Is(openErr, fs.ErrNotExist) && made != nil {
			return nil, made
		} else if openErr != nil {
			return nil, openErr
		}
		dir, rest = next, rest[1:]
	}
}
