package spec

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"
)

// forge returns the site behind a prefix such as "github", or "".
func forge(prefix string) string {
	return map[string]string{"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}[prefix]
}

// isShorthand reports whether text is "owner/repo", which means GitHub.
func isShorthand(text string) bool {
	repo, _, _ := strings.Cut(text, "#")
	owner, name, _ := strings.Cut(repo, "/")
	return ValidName(owner) && ValidName(name) && !strings.Contains(repo, "@") && !IsTarball(repo)
}

// isSCP reports whether text is like "git@example.com:owner/repo".
func isSCP(text string) bool {
	login, path, ok := strings.Cut(text, ":")
	user, host, _ := strings.Cut(login, "@")
	return ok && !strings.Contains(login, "/") && ValidName(user) && ValidName(host) && !strings.HasPrefix(path, "//") &&
		(strings.Contains(host, ".") || user == "git")
}

func isGit(text string) bool {
	repo, _, _ := strings.Cut(text, "#")
	protocol, rest, ok := strings.Cut(repo, ":")
	switch {
	case isShorthand(text), isSCP(repo):
		return true
	case !ok:
		return false
	case protocol == "http", protocol == "https", protocol == "file":
		_, _, isPage := forgePage(repo)
		return isPage || strings.HasPrefix(rest, "//") && strings.HasSuffix(repo, ".git")
	}
	return forge(protocol) != "" || protocol == "git" || protocol == "ssh" || strings.HasPrefix(protocol, "git+")
}

// forgePage reads the address that a browser shows for a repository, or on GitHub
// for a folder in one.
func forgePage(address string) (repo, fragment string, ok bool) {
	scheme, rest, _ := strings.Cut(strings.TrimSuffix(address, "/"), "://")
	parts := strings.SplitN(strings.TrimPrefix(rest, "www."), "/", 6)
	name, _, _ := strings.Cut(parts[0], ".")
	if scheme != "http" && scheme != "https" || len(parts) < 3 || name == "" || forge(name) != parts[0] || !isShorthand(parts[1]+"/"+parts[2]) {
		return "", "", false
	}
	repo = scheme + "://" + strings.Join(parts[:3], "/")
	if name == "github" && len(parts) > 4 && parts[3] == "tree" {
		return repo, strings.Join(parts[4:], "&path:"), true
	}
	return repo, "", len(parts) == 3
}

func parseGit(text string) (Spec, error) {
	repo, fragment, _ := strings.Cut(text, "#")
	if isShorthand(repo) {
		repo = "github:" + repo
	}
	if page, place, ok := forgePage(repo); ok {
		repo, fragment = page, place+"&"+fragment
	}
	if prefix, path, _ := strings.Cut(repo, ":"); forge(prefix) != "" {
		names := strings.Split(path, "/")
		if inGroups := prefix == "gitlab" && len(names) > 2; !isShorthand(path) && (!inGroups || slices.ContainsFunc(names, func(name string) bool { return !ValidName(name) })) {
			return Spec{}, fmt.Errorf("expected %s:owner/repo", prefix)
		}
		repo = "https://" + forge(prefix) + "/" + strings.TrimSuffix(path, ".git") + ".git"
	}
	s := Spec{Kind: Git, Target: strings.TrimPrefix(repo, "git+")}
	if rest, ok := strings.CutPrefix(s.Target, "ssh://"); ok && isSCP(rest) {
		if _, err := url.Parse(s.Target); err != nil { // what follows the colon is no port
			s.Target = rest
		}
	}
	if !isSCP(s.Target) {
		// Any other scheme would have git run a helper program.
		u, err := url.Parse(s.Target)
		if err != nil || !slices.Contains([]string{"https", "http", "ssh", "git", "file"}, u.Scheme) ||
			!strings.HasPrefix(s.Target, u.Scheme+"://") || strings.HasPrefix(u.Host, "-") || strings.HasPrefix(u.User.Username(), "-") {
			return s, errors.New("a git URL starts with https://, http://, ssh://, git:// or file://")
		}
	}

	// npm parts a fragment with "::", and pnpm with "&".
	for part := range strings.SplitSeq(strings.ReplaceAll(fragment, "::", "&"), "&") {
		if dir, ok := strings.CutPrefix(part, "path:"); ok {
			s.Subdir = strings.Trim(strings.TrimPrefix(dir, "./"), "/")
		} else if part != "" {
			s.Range = part
		}
	}
	if strings.HasPrefix(s.Range, "semver:") {
		var err error
		if s.Range, err = url.PathUnescape(s.Range); err != nil || strings.ContainsAny(s.Range[len("semver:"):], "%&:") {
			return s, errors.New("semver: must be followed by a range of versions")
		}
	}
	if s.Subdir != "" && (!fs.ValidPath(s.Subdir) || strings.ContainsAny(s.Subdir, `\:`)) {
		return s, errors.New("path: must be a folder inside the repository")
	}
	if !strings.HasPrefix(s.Range, "semver:") && (strings.IndexAny(s.Range, "-+") == 0 || strings.ContainsAny(s.Range, ` :~^?*[\`)) {
		return s, fmt.Errorf("%q is not a branch, tag or commit", s.Range)
	}
	return s, nil
}

func (s Spec) gitString() string {
	text := s.Target
	short := strings.TrimSuffix(strings.TrimPrefix(text, "https://github.com/"), ".git")
	if again, _ := parseGit("github:" + short); again.Target == text {
		text = "github:" + short
	} else if !isSCP(text) && !strings.HasPrefix(text, "git:") {
		text = "git+" + text
	}
	var fragment []string
	if s.Range != "" {
		fragment = append(fragment, s.Range)
	}
	if s.Subdir != "" {
		fragment = append(fragment, "path:/"+s.Subdir)
	}
	if fragment != nil {
		text += "#" + strings.Join(fragment, "&")
	}
	return text
}
