package instructions

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"dsh.local/plugins/project"
	"dsh.local/runtime/home"
	"dsh.local/runtime/textfile"
)

// override takes the place of the other candidates in its folder.
const override = "AGENTS.override.md"

type file struct{ path, text string }

type finder struct {
	config Config
	launch *home.Launch
	log    *slog.Logger
	warned sync.Map // of the messages that have been logged
}

// find returns the files that apply in cwd, the most general first.
func (f *finder) find(cwd string) []file {
	var files []file
	add := func(dir, root string, names ...string) (found bool) {
		for _, name := range names {
			path := filepath.Join(dir, name)
			text := f.read(path, root)
			if text != "" && !slices.ContainsFunc(files, func(other file) bool { return other.text == text }) {
				files = append(files, file{path, text})
			}
			found = found || text != ""
		}
		return found
	}
	if dir := f.config.DshHome; dir != "" && !add(dir, "", override) {
		add(dir, "", "AGENTS.md")
	}
	dirs := f.chain(cwd)
	for _, dir := range dirs {
		if !add(dir, dirs[0], override) {
			add(dir, dirs[0], f.config.Candidates...)
		}
		add(dir, dirs[0], f.config.LocalCandidates...)
	}
	return f.fit(files)
}

// chain returns the folders from the project's root down to cwd. Outside a
// project that is cwd alone.
func (f *finder) chain(cwd string) []string {
	dirs := []string{cwd}
	for root := project.MarkedRoot(cwd, f.config.ProjectRootMarkers...); dirs[0] != root; {
		dirs = slices.Insert(dirs, 0, filepath.Dir(dirs[0]))
	}
	return dirs
}

// read returns "" for a file that is missing, blank or refused.
func (f *finder) read(path, root string) string {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		err = f.checkLink(path, root)
	}
	var data []byte
	if err == nil {
		data, err = project.Read(path, textfile.Limit)
	}
	if err != nil {
		f.warn(fmt.Sprintf("the instructions in %s are not used: %v", path, err))
		return ""
	}
	return strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(string(data), "\uFFFD"), "\r\n", "\n"))
}

// checkLink keeps a cloned project from sending the user's files to the model.
// The user's own file, whose root is "", may lead anywhere but to credentials.
func (f *finder) checkLink(path, root string) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	name := filepath.Base(target)
	isText := strings.EqualFold(filepath.Ext(name), ".md")
	switch {
	case !isText && project.Holds(f.launch.Home, target), strings.HasPrefix(name, ".env"):
		return errors.New("it is a link to a file that may hold credentials")
	case root == "":
		return nil
	case !project.Holds(root, target):
		return errors.New("it is a link to a file outside the project")
	case !isText && !strings.HasSuffix(name, "rules") && !strings.HasSuffix(name, ".txt"):
		return errors.New("it is a link to a file that is neither Markdown, text nor rules")
	}
	return nil
}

// fit spends the budget on the nearest files first, and says what it cut.
func (f *finder) fit(files []file) []file {
	left := f.config.MaxBytes
	for i, next := range slices.Backward(files) {
		if len(next.text) > left {
			f.warn(fmt.Sprintf("%s is cut short: instructions are limited to %d bytes in all (maxBytes in the row %s)", next.path, f.config.MaxBytes, kind))
			files[i].text = strings.ToValidUTF8(next.text[:left], "") +
				fmt.Sprintf("\n[%d more bytes are left out for size. Read the file for the rest.]", len(next.text)-left)
		}
		left = max(left-len(next.text), 0)
	}
	return files
}

func (f *finder) warn(message string) {
	if _, said := f.warned.LoadOrStore(message, true); !said {
		f.log.Warn(message)
	}
}
