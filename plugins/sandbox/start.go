package sandbox

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/proc"
)

// CodeUnavailable is the code of the error that says no sandbox is to be had.
const CodeUnavailable = "SANDBOX_UNAVAILABLE"

func unavailable(format string, args ...any) error {
	return cordis.Errorf(CodeUnavailable, "commands cannot be confined here: "+format, args...)
}

// Start is [proc.Start] inside the fence. If the operating system cannot enforce
// it, nothing runs and the error has [CodeUnavailable]. cmd.Env must be set.
func (f *Fence) Start(cmd *exec.Cmd) (*proc.Tree, error) {
	if f.policy.Mode == FullAccess {
		return proc.Start(cmd)
	}
	writable := f.writable
	if f.policy.Mode == WorkspaceWrite {
		if dir := f.cacheDir(); dir != "" {
			writable = append(slices.Clip(writable), dir)
			cmd.Env = append(cmd.Env, f.cacheEnv(dir)...)
		}
	}
	return f.confine(cmd, writable)
}

// cacheDir returns a folder that stands in for the user's build caches, or "".
// The real ones stay read-only: what is in them is later run unconfined.
func (f *Fence) cacheDir() string {
	if f.launch.UserHome == "" {
		return ""
	}
	base := cmp.Or(f.launch.Env["XDG_CACHE_HOME"], filepath.Join(f.launch.UserHome, ".cache"))
	if runtime.GOOS == "darwin" {
		base = filepath.Join(f.launch.UserHome, "Library", "Caches")
	}
	digest := sha256.Sum256([]byte(f.policy.WorkspaceRoot))
	name := fmt.Sprintf("%s-%x", filepath.Base(f.policy.WorkspaceRoot), digest[:6])
	// Where base is writable, a command could have made a link of the rest.
	dir := filepath.Join(Canonical(filepath.Clean(base)), "dsh", "sandbox", name)
	if !filepath.IsAbs(dir) || Canonical(dir) != dir || os.MkdirAll(filepath.Join(dir, "tmp"), 0o700) != nil {
		return ""
	}
	return dir
}

// cacheEnv points build tools at dir, unless the user has pointed them at
// somewhere writable.
func (f *Fence) cacheEnv(dir string) []string {
	var env []string
	for _, cache := range [][2]string{
		{"GOCACHE", "go-build"}, {"GOLANGCI_LINT_CACHE", "golangci-lint"}, {"STATICCHECK_CACHE", "staticcheck"},
		{"npm_config_cache", "npm"}, {"PIP_CACHE_DIR", "pip"}, {"UV_CACHE_DIR", "uv"},
		{"CCACHE_DIR", "ccache"}, {"CLANG_MODULE_CACHE_PATH", "clang"}, {"ZIG_GLOBAL_CACHE_DIR", "zig"},
	} {
		if _, err := f.WriteRoot(f.launch.Env[cache[0]]); err != nil {
			env = append(env, cache[0]+"="+filepath.Join(dir, cache[1]))
		}
	}
	// Landlock cannot allow new files in a folder that holds something protected.
	if temp := cmp.Or(f.launch.Env["TMPDIR"], "/tmp"); holdsAny(Canonical(temp), f.protected) {
		env = append(env, "TMPDIR="+filepath.Join(dir, "tmp"))
	}
	return env
}
