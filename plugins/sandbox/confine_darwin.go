package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"dsh.local/runtime/proc"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// baseProfile allows everything but writing, looking into other processes, and
// having the system start a program, which would then be outside the sandbox. A
// process's environment is given out if either of two operations is allowed.
const baseProfile = `(version 1) (allow default) (deny file-write*)
(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|dtracehelper)$")
  (regex #"^/dev/fd/[0-9]+$") (regex #"^/dev/ttys[0-9]+$"))
(deny process-info*) (allow process-info* (target same-sandbox))
(deny process-info-pidinfo) (allow process-info-pidinfo (target same-sandbox))
(deny sysctl-read (sysctl-name-regex #"procargs"))
(deny lsopen) (deny appleevent-send) (deny job-creation)
`

// confine runs cmd under a Seatbelt profile, in which a later rule overrides an
// earlier one. Paths go in as parameters, so that none is read as profile text.
func (f *Fence) confine(cmd *exec.Cmd, writable []string) (*proc.Tree, error) {
	if _, err := os.Stat(sandboxExec); err != nil {
		return nil, unavailable("%w", err)
	}
	var profile strings.Builder
	profile.WriteString(baseProfile)
	var parameters []string
	rule := func(action, filter string, paths ...string) {
		for _, path := range paths {
			name := fmt.Sprintf("P%d", len(parameters)/2)
			parameters = append(parameters, "-D", name+"="+path)
			fmt.Fprintf(&profile, "(%s (%s (param %q)))\n", action, filter, name)
		}
	}
	protected := f.protected
	if len(writable) > 0 {
		rule("allow file-write*", "subpath", writable[0])
		if f.userHome != "" {
			rule("deny file-write*", "prefix", strings.TrimSuffix(f.userHome, "/")+"/.")
			rule("deny file-write*", "subpath", filepath.Join(f.userHome, "Library"))
		}
		rule("allow file-write*", "subpath", writable[1:]...)
		protected = slices.Concat(protected, gitSettings(writable[0]))
	}
	rule("deny file-write*", "subpath", protected...)
	rule("deny file-read-data", "subpath", f.hidden...)
	for _, path := range protected { // rules go by path, so its folders must not move
		for dir := filepath.Dir(path); dir != "/" && withinAny(writable, dir); dir = filepath.Dir(dir) {
			rule("deny file-write-unlink", "literal", dir)
		}
	}

	cmd.Args = slices.Concat([]string{sandboxExec, "-p", profile.String()}, parameters, []string{"--", cmd.Path}, cmd.Args[1:])
	cmd.Path = sandboxExec
	return proc.Start(cmd)
}

// gitSettings returns what makes git run programs in the repository at dir, if there is one.
func gitSettings(dir string) (paths []string) {
	dir = filepath.Join(dir, ".git")
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return nil
	}
	for _, name := range []string{"hooks", "config", "config.worktree", "commondir"} {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

func (*Fence) hidesOpened(*os.File) bool { return false }

func describeMechanism() string { return "sandbox-exec" }
