//go:build unix

package search_test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dsh.local/plugins/files/search"
	"dsh.local/plugins/sandbox"
)

func (h host) git(t *testing.T, dir string, arguments ...string) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=n", "-c", "user.email=n@example.com", "-c", "core.ignoreCase=false"}, arguments...)...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + h.Launch.UserHome, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	require.NoError(t, err)
	return string(out)
}

// agreesWithGit compares the files that a search of dir sees with git's.
func (h host) agreesWithGit(t *testing.T, dir, why string) {
	t.Helper()
	want := strings.FieldsFunc(h.git(t, dir, "ls-files", "-z", "--others", "--exclude-standard"), func(r rune) bool { return r == 0 })
	slices.Sort(want)
	got := search.Paths(t.Context(), h.Launch, sandbox.Policy{WorkspaceRoot: dir}, 10_000)
	require.Equal(t, strings.Join(want, "\n"), strings.Join(got, "\n"), "%q", why)
}

func TestPatternsMeanWhatTheyDoToGit(t *testing.T) {
	tree := map[string]string{}
	for _, dir := range []string{"", "d/", "d/d/", "d/e/d/", "e/", "e1/d/"} {
		for _, name := range []string{"a", "b", "ab", "a.b", "a1", "1", "a b", "a ", "#a", "!a", "{a}", "{a,b}", "[a]", "]", "-", "*", `\`, "é"} {
			tree[dir+name] = ""
		}
	}
	h := newHost(t, tree)
	h.git(t, h.Launch.Cwd, "init", "-q")
	parts := []string{
		"a", "a", "b", "d", "d", "e", "1", ".", "/", "/", "/", "*", "*", "/**/", "/**", "/***/", "a?", "!", "#", " ", `\ `, `\`, `\#`, `\!`, `\*`, "{", "}", `\{a`, "{a,b}",
		"[ab]", "a[!a]", "a[^1]", "[a-c]", "[]]", "[a-]", "[-a]", "[", "]", "[[:digit:]]", "[[:punct:]]", "[[:alpha:]1]", "[[:nope:]]", "d[!x]a", "/d[!x]a",
	}
	random := rand.New(rand.NewPCG(1, 2))
	rules := func() string {
		var text strings.Builder
		for range 1 + random.IntN(5) {
			text.WriteString([]string{"", "", "", "!", "**/"}[random.IntN(5)])
			for range 1 + random.IntN(3) {
				text.WriteString(parts[random.IntN(len(parts))])
			}
			text.WriteString([]string{"\n", "\r\n"}[random.IntN(2)])
		}
		return text.String()
	}
	for range 150 {
		top, inner := rules(), rules()
		require.NoError(t, os.WriteFile(filepath.Join(h.Launch.Cwd, ".gitignore"), []byte(top), 0o644))
		require.NoError(t, os.WriteFile(filepath.Join(h.Launch.Cwd, "d", ".gitignore"), []byte(inner), 0o644))
		h.agreesWithGit(t, h.Launch.Cwd, top+"---\n"+inner)
	}
}

func TestExcludesAreFoundWhereGitFindsThem(t *testing.T) {
	h := newHost(t, nil)
	main, linked := h.Launch.Cwd, filepath.Join(t.TempDir(), "linked")
	put := func(text string, path ...string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(path...)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(path...), []byte(text), 0o644))
	}
	h.git(t, main, "init", "-q")
	h.git(t, main, "commit", "-q", "--allow-empty", "-m", "first")
	h.git(t, main, "worktree", "add", "-q", linked)
	for _, name := range []string{"local", "usual", "global", "own", "kept"} {
		put("", main, name)
		put("", linked, name)
	}
	put("local\n", main, ".git", "info", "exclude")
	put("usual\n", h.Launch.UserHome, ".config", "git", "ignore")
	put("global\n", h.Launch.UserHome, "my ignores")
	put("own\n", h.Launch.UserHome, "own")
	check := func(why string) {
		h.agreesWithGit(t, main, why)
		h.agreesWithGit(t, linked, why+", in a linked worktree")
	}
	check("the usual place")
	put("[user]\n\texcludesfile = no\r\n[Core]\r\n\texcludesfile = \"~/my ignores\" # mine\r\n", h.Launch.UserHome, ".gitconfig")
	check("the user's config")
	h.git(t, main, "config", "core.excludesFile", "~/own")
	check("the repository's config")
}
