package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"dsh.local/runtime/home"
	"dsh.local/runtime/loader/profile"
)

// Fence is a policy as canonical paths, at one moment.
type Fence struct {
	launch    *home.Launch
	policy    Policy
	writable  []string // the workspace first
	protected []string // never written, even under a writable root
	hidden    []string // neither read nor written

	// userHome is set if the workspace holds it. The hidden entries there start
	// the user's shells and programs, so they are no part of the workspace.
	userHome string

	hiddenFiles []fs.FileInfo // to know them under any other name
}

// NewFence works out where a policy lets tools read and write.
func NewFence(launch *home.Launch, policy Policy) *Fence {
	f := &Fence{launch: launch, policy: policy}
	for _, dir := range homes(launch) {
		resolved := Canonical(dir)
		f.protected = append(f.protected, resolved)
		if resolved != dir { // the link to it must stay as well
			f.protected = append(f.protected, filepath.Join(Canonical(filepath.Dir(dir)), filepath.Base(dir)))
		}
		f.hide(filepath.Join(resolved, ".credentials.yaml"))
		f.hide(filepath.Join(resolved, ".env"))
		f.hide(filepath.Join(resolved, "settings.yaml")) // plugins keep their tokens there
		for _, layers := range profile.NativeLayers(resolved) {
			f.hide(layers) // config forms and "dsh mcp add" save secrets there
		}
	}
	for _, path := range policy.HiddenPaths {
		if !slices.Contains(f.hidden, path) {
			f.hide(filepath.Join(Canonical(filepath.Dir(path)), filepath.Base(path)))
		}
	}
	if policy.Mode == WorkspaceWrite {
		f.writable = slices.Concat([]string{policy.WorkspaceRoot}, policy.WritableRoots, tempDirs(launch, policy.WorkspaceRoot))
		if dir := Canonical(launch.UserHome); launch.UserHome != "" && Within(policy.WorkspaceRoot, dir) {
			f.userHome = dir
		}
	}
	return f
}

// homes returns the dsh home, and the default one if another is in use.
func homes(launch *home.Launch) []string {
	var dirs []string
	if launch.Home != "" {
		dirs = append(dirs, launch.Home)
	}
	if usual := filepath.Join(launch.UserHome, ".dsh"); launch.UserHome != "" && usual != launch.Home {
		if _, err := os.Lstat(usual); err == nil {
			dirs = append(dirs, usual)
		}
	}
	return dirs
}

func tempDirs(launch *home.Launch, workspace string) []string {
	candidates := []string{launch.Env["TMPDIR"], "/tmp"}
	if runtime.GOOS == "windows" {
		candidates = []string{launch.Env["TEMP"]}
	}
	var dirs []string
	for _, dir := range candidates {
		// One inside another root needs no entry, and may have been replaced by a link.
		if filepath.IsAbs(dir) && !Within(workspace, dir) && (dir == "/tmp" || !Within("/tmp", dir)) {
			dirs = append(dirs, Canonical(filepath.Clean(dir)))
		}
	}
	return dirs
}

// hide hides a path whose folder is canonical.
func (f *Fence) hide(path string) {
	paths := []string{path}
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		paths = append(paths, Canonical(path))
		info, err = os.Stat(path)
	}
	if err == nil {
		f.hiddenFiles = append(f.hiddenFiles, info)
	}
	f.hidden = append(f.hidden, paths...)
	f.protected = append(f.protected, paths...)
}

// Hides reports whether tools that run inside the host must not read a canonical
// path. That includes /proc, where they would find the host's own environment.
func (f *Fence) Hides(path string) bool {
	return withinAny(f.hidden, path) || runtime.GOOS == "linux" && Within("/proc", path)
}

// HidesFile is [Fence.Hides] for a file that is already open. It also catches a
// hard link to a hidden file, and a path that was changed after it was checked.
func (f *Fence) HidesFile(file *os.File) bool {
	info, err := file.Stat()
	return err != nil || f.isHidden(info) || f.hidesOpened(file)
}

func (f *Fence) isHidden(info fs.FileInfo) bool {
	return slices.ContainsFunc(f.hiddenFiles, func(hidden fs.FileInfo) bool { return os.SameFile(hidden, info) })
}

// WriteRoot returns the writable folder that holds a canonical path, or why a
// tool that runs inside the host may not write there. Without confinement that
// folder is "".
func (f *Fence) WriteRoot(path string) (string, error) {
	switch {
	case f.policy.Mode == FullAccess:
		return "", nil
	case len(f.writable) == 0:
		return "", errors.New("nothing may be changed")
	case withinAny(f.protected, path):
		return "", errors.New("it is in the dsh home or a hidden path")
	}
	refusal := errors.New("it is outside the workspace")
	for i, root := range f.writable {
		switch {
		case !Within(root, path):
		case i == 0 && f.isUserSetting(path):
			refusal = errors.New("the user's own settings are no part of the workspace")
		case inGitData(path[len(root):]):
			refusal = errors.New("what is in .git can make git run programs outside the sandbox")
		default:
			return root, nil
		}
	}
	return "", refusal
}

// isUserSetting reports whether path is, or is under, a hidden entry of the user's home.
func (f *Fence) isUserSetting(path string) bool {
	if !Within(f.userHome, path) {
		return false
	}
	entry, _, _ := strings.Cut(strings.TrimPrefix(filepath.ToSlash(path[len(f.userHome):]), "/"), "/")
	return strings.HasPrefix(entry, ".") ||
		runtime.GOOS == "darwin" && strings.EqualFold(entry, "Library") || runtime.GOOS == "windows" && strings.EqualFold(entry, "AppData")
}

func inGitData(path string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), func(name string) bool { return strings.EqualFold(name, ".git") })
}
