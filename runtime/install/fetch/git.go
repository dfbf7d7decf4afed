package fetch

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"dsh.local/runtime/install/spec"
	"dsh.local/runtime/proc"
	"dsh.local/runtime/textfile"
)

// verbatim has git archive every file as it was committed, and run no filter,
// whatever the repository's own attributes ask for.
const verbatim = "* -export-ignore -export-subst -filter -text -ident\n"

// commitPath returns where the archive of a spec whose ref is a commit is cached.
func (f *Fetcher) commitPath(s spec.Spec) string {
	return filepath.Join(f.cache, fmt.Sprintf("git-%x", sha256.Sum256([]byte(s.Range+":"+s.Subdir))))
}

// clone caches the files at a spec's ref, and returns the commit. Nothing is
// checked out, and what the user gave follows "--" or "--end-of-options".
func (f *Fetcher) clone(ctx context.Context, s spec.Spec) (commit string, err error) {
	dir, err := os.MkdirTemp(f.scratch, "git")
	if err != nil {
		return "", err
	}
	git := func(args ...string) (string, error) { return f.git(ctx, dir, args...) }
	if _, err := git("init", "--quiet", "--bare", "--template="); err != nil {
		return "", err
	}
	if err := textfile.Write(filepath.Join(dir, "info", "attributes"), []byte(verbatim), 0o644); err != nil {
		return "", err
	}

	ref := cmp.Or(s.Range, "HEAD")
	if versionRange, ok := strings.CutPrefix(ref, "semver:"); ok {
		listing, err := git("ls-remote", "--tags", "--refs", "--", s.Target)
		tags := Matching(versionRange, strings.Fields(strings.ReplaceAll(listing, "refs/tags/", "")))
		if err != nil || len(tags) == 0 {
			return "", cmp.Or(err, fmt.Errorf("no tag matches %s", versionRange))
		}
		ref = "refs/tags/" + tags[0]
	}
	fetched := "FETCH_HEAD"
	_, err = git("fetch", "--quiet", "--no-tags", "--depth=1", "--", s.Target, ref)
	if err != nil && strings.Trim(ref, "0123456789abcdef") == "" {
		// A short hash, or a server that gives out only the tips of its refs.
		fetched = ref
		_, err = git("fetch", "--quiet", "--tags", "--", s.Target, "refs/heads/*:refs/remotes/origin/*")
	} else if err != nil && strings.Contains(err.Error(), "shallow") {
		_, err = git("fetch", "--quiet", "--no-tags", "--", s.Target, ref)
	}
	if err != nil {
		return "", err
	}
	if s.Range, err = git("rev-parse", "--verify", "--quiet", "--end-of-options", fetched+"^{commit}"); err != nil {
		return "", fmt.Errorf("the repository has no commit %s", ref)
	}
	if kind, _ := git("cat-file", "-t", s.Range+":"+s.Subdir); kind != "tree" {
		return "", fmt.Errorf("the repository has no folder %s", s.Subdir)
	}
	_, err = f.keep(func(file *os.File) (string, error) {
		_, err := git("archive", "--format=tar", "--prefix=package/", "--output="+file.Name(), s.Range+":"+s.Subdir)
		return f.commitPath(s), cmp.Or(err, file.Sync())
	})
	return s.Range, err
}

func (f *Fetcher) git(ctx context.Context, dir string, args ...string) (string, error) {
	ctx, cancel := limitTransfer(ctx)
	defer cancel()
	var out, problems bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &problems
	for name, value := range f.launch.Env {
		// Inside a hook, these point at the user's own repository.
		if !slices.Contains([]string{"GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}, name) {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.Env = append(cmd.Env, "GIT_DIR="+dir, "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=https:http:ssh:git:file", "LC_ALL=C")
	switch err := proc.Run(cmd); {
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("git is not on the PATH; install it, or add the URL of a tarball")
	case ctx.Err() != nil:
		return "", fmt.Errorf("git %s: %w", args[0], context.Cause(ctx))
	case err != nil:
		cause, _, _ := strings.Cut(strings.TrimSpace(problems.String()), "\n")
		if strings.Contains(cause, "terminal prompts disabled") {
			cause = "the repository is private or does not exist; check its name, give git a credential helper, or add it as git+ssh://"
		}
		return "", fmt.Errorf("git %s: %s", args[0], cmp.Or(spec.Redact(strings.TrimPrefix(cause, "fatal: ")), err.Error()))
	}
	return strings.TrimSpace(out.String()), nil
}
