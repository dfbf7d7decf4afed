// Package filesystem provides the skills that are files: <name>/SKILL.md and
// <name>.md in the project's, the user's and custom folders. It also reads and
// writes that format.
//
// Every list looks at the disk and parses only what has changed, so it is never
// stale. Watching serves only to announce changes.
package filesystem

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"dsh.local/plugins/skills"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/watch"
)

// Config says where skills are.
type Config struct {
	ProviderName        string   `json:"providerName"`
	IncludeDefaultRoots bool     `json:"includeDefaultRoots"`
	DshHome             string   `json:"dshHome"`
	AgentsHome          string   `json:"agentsHome"`
	CustomSkillDirs     []string `json:"customSkillDirs"`
	BundledSkillDir     string   `json:"bundledSkillDir"`
	Watch               bool     `json:"watch"`
}

// Defaults sets the defaults.
func (c *Config) Defaults() {
	*c = Config{ProviderName: "filesystem", IncludeDefaultRoots: true, Watch: true}
}

// Plugin registers the provider. It reads nothing until skills are asked for.
var Plugin = cordis.Define("skill-filesystem", func(c *cordis.Context, config Config) error {
	_, err := skills.Key.Get(c).RegisterProvider(c, func(_ cordis.Inline, control skills.Control) (skills.Provider, error) {
		return New(c, home.Key.Get(c), control, config), nil
	})
	return err
}, cordis.Inject(skills.Key, home.Key))

// maxRoots is how many roots are remembered and watched; the oldest give way.
const maxRoots = 256

// settling is how long a file's time may fail to tell two saves apart.
const settling = 20 * time.Millisecond

type provider struct {
	c       *cordis.Context
	launch  *home.Launch
	config  Config
	watcher func() *watch.Set

	mu    sync.Mutex                    // one scan at a time, so that each file is parsed once
	known map[string]map[string]scanned // by root, then by file
	roots []string                      // the keys of known, oldest first
}

type scanned struct {
	info      fs.FileInfo // nil if the file must be read again
	candidate *skills.Candidate
}

// New returns a provider that lasts as long as c.
func New(c *cordis.Context, launch *home.Launch, control skills.Control, config Config) skills.Provider {
	p := &provider{c: c, launch: launch, config: config, known: map[string]map[string]scanned{}}
	p.watcher = sync.OnceValue(func() *watch.Set {
		return watch.New(c, func(ctx context.Context, _ []string) {
			if control.Invalidate != nil {
				control.Invalidate(ctx)
			}
		})
	})
	return skills.Provider{Name: config.ProviderName, List: p.list, Get: p.get, Volatile: true}
}

func (p *provider) list(_ context.Context, view skills.View) (skills.Listing, error) {
	var listing skills.Listing
	var news []*skills.Candidate // the problems that were not there before
	p.mu.Lock()
	for _, root := range p.config.Roots(p.launch, view.Cwd) {
		before, seen := p.known[root.Path]
		if !seen {
			p.remember(root.Path)
		}
		now := make(map[string]scanned, len(before))
		for _, file := range scan(root, before) {
			found, old := file.candidate, before[file.candidate.Path].candidate
			if found.Problem != "" && (old == nil || old.Problem != found.Problem) {
				news = append(news, found)
			}
			now[found.Path] = file
			listing.Candidates = append(listing.Candidates, found)
		}
		p.known[root.Path] = now
	}
	p.mu.Unlock()
	if len(news) > 0 && view.Scope != nil {
		p.c.Logger().Warn(fmt.Sprintf("the skill %s is left out: %s (%d in all; see dsh skills)", news[0].Path, news[0].Problem, len(news)))
	}
	return listing, nil
}

// remember makes room for a new root, and watches it.
func (p *provider) remember(root string) {
	if len(p.roots) == maxRoots {
		delete(p.known, p.roots[0])
		p.roots = p.roots[1:]
	}
	if p.roots = append(p.roots, root); p.config.Watch {
		p.watcher().WatchTo(1, p.roots...) // the files beside a SKILL.md are in no list
	}
}

func invalid(root Root, path string, err error) *skills.Candidate {
	return &skills.Candidate{Summary: skills.Summary{Name: NameOf(path), Source: root.Source, Path: path}, Rank: root.Rank, Problem: err.Error()}
}

func scan(root Root, before map[string]scanned) (files []scanned) {
	entries, err := os.ReadDir(root.Path)
	if errors.Is(err, fs.ErrNotExist) && root.Source != "custom" {
		return nil
	}
	if err == nil {
		err = root.Confine(filepath.Join(root.Path, FileName))
	}
	if err != nil {
		return []scanned{{candidate: invalid(root, root.Path, err)}}
	}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(root.Path, entry.Name())
		if strings.HasPrefix(name, ".") || strings.EqualFold(name, "README.md") {
			continue
		}
		if entry.IsDir() || filepath.Ext(name) != ".md" {
			path = filepath.Join(path, FileName)
		}
		info, err := os.Lstat(path)
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			if _, err := os.Lstat(filepath.Join(filepath.Dir(path), "skill.md")); err == nil {
				files = append(files, scanned{candidate: invalid(root, path, errors.New("its file is named skill.md; rename that to "+FileName))})
			}
			continue // a folder or a file that is no skill
		}
		linked := err != nil || (entry.Type()|info.Mode())&fs.ModeSymlink != 0
		if old := before[path]; !linked && unchanged(old.info, info) {
			files = append(files, old)
			continue
		}
		read := root.parse
		if linked {
			read = root.Read
		}
		var next scanned
		if !linked && time.Since(info.ModTime()) > settling {
			next.info = info
		}
		if file, err := read(path); err != nil {
			next.candidate = invalid(root, path, err)
		} else {
			next.candidate = &skills.Candidate{Summary: file.Skill.Summary, Rank: root.Rank}
		}
		files = append(files, next)
	}
	return files
}

func unchanged(old, now fs.FileInfo) bool {
	return old != nil && old.Size() == now.Size() && old.Mode() == now.Mode() && old.ModTime().Equal(now.ModTime()) && os.SameFile(old, now)
}

func (p *provider) get(_ context.Context, candidate *skills.Candidate, view skills.View) (*skills.Definition, error) {
	roots := p.config.Roots(p.launch, view.Cwd)
	i := slices.IndexFunc(roots, func(r Root) bool { return r.Holds(candidate.Path) })
	if i < 0 {
		return nil, nil
	}
	file, err := roots[i].Read(candidate.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", candidate.Path, err)
	}
	return &file.Skill, nil
}

// Holds reports whether path is where a skill of the root would be.
func (r Root) Holds(path string) bool {
	dir := filepath.Dir(path)
	return path == filepath.Clean(path) &&
		(dir == r.Path && filepath.Ext(path) == ".md" || filepath.Dir(dir) == r.Path && filepath.Base(path) == FileName)
}
