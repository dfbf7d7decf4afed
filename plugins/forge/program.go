package forge

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dsh.local/plugins/hooks"
	"dsh.local/plugins/subprocess"
	"dsh.local/runtime/home"
)

// locate finds forge for a session in workspace. It runs unconfined, so nothing
// that comes with a clone may choose it: not the project's .env, a relative
// path, or a folder of the project's on the PATH.
func (b *bridge) locate(workspace string) (hooks.Process, error) {
	variable, _ := b.launch.Lookup("FORGE_BIN", home.SourceProcess, home.SourceUser)
	name := cmp.Or(b.config.ForgeBin, variable.Value, "forge")
	if rest, ok := strings.CutPrefix(filepath.ToSlash(name), "~/"); ok {
		name = filepath.Join(b.launch.UserHome, rest)
	}
	if !filepath.IsAbs(name) && filepath.Base(name) != name {
		return hooks.Process{}, fmt.Errorf("%s would be a different program in each project; give an absolute path", name)
	}

	env := map[string]string{}
	maps.Copy(env, b.launch.Env)
	env["PATH"] = hooks.TrustedPath(b.launch, workspace)
	program, err := subprocess.LookPath(name, "", env)
	if err != nil {
		return hooks.Process{}, fmt.Errorf("cannot find the program %s; install @agent_forge/forge, or set forgeBin or FORGE_BIN", name)
	}

	// Forge's hooks call forge by name, and must get this one.
	if found, _ := subprocess.LookPath("forge", "", env); found != program {
		env["PATH"] = strings.Join(slices.Insert(filepath.SplitList(env["PATH"]), 0, filepath.Dir(program)), string(filepath.ListSeparator))
	}
	env["NoDefaultCurrentDirectoryInExePath"] = "1" // or cmd.exe would look in the project first
	return hooks.Process{Program: program, Dir: workspace, Env: env, Timeout: time.Duration(b.config.TimeoutMs) * time.Millisecond}, nil
}
