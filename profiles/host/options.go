package host

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"dsh.local/profiles"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/install"
	"dsh.local/runtime/js/hostpkg"
	"dsh.local/runtime/loader/patch"
	"dsh.local/runtime/loader/profile"
	"dsh.local/runtime/logs"
)

// Options describe a host. The zero value is the headless profile as shipped, in
// the current directory, with no environment, reading none of the user's files
// and keeping nothing on disk.
type Options struct {
	// Launch is what the host knows of its surroundings. [home.FromProcess] gives
	// what the dsh command uses.
	Launch home.Launch

	// Plugins are added as rows, each with its name as its id.
	Plugins []*cordis.Plugin

	// Packages are what JS plugins can import, besides the shipped ones.
	Packages []hostpkg.Package

	PatchFiles []string // layers over the profile's own
	Patch      string   // the text of a layer over those
	Safe       bool     // mount only built-in plugins, and Plugins

	// Log gets a line for each record. It may be nil.
	Log io.Writer

	// Args and Console are for the profile's application; see [Host.Serve].
	Args    []string
	Console *home.Console
}

// Dump writes the rows that options compose, and runs none. What is wrong with
// the layers goes to the log.
func Dump(w io.Writer, options Options, bundlesOnly bool) error {
	launch, err := options.launch()
	if err != nil {
		return err
	}
	stack, err := options.stack(launch)
	if err != nil {
		return err
	}
	stack.BundlesOnly = bundlesOnly
	tree, err := stack.Compose()
	if err != nil {
		return err
	}
	for _, problem := range tree.Problems {
		options.log().Logger().Warn(problem.Text)
	}
	return tree.Dump(w)
}

func (o *Options) log() *logs.Log {
	return logs.New(cmp.Or(o.Log, io.Discard), o.Launch.Env["DSH_DEBUG"] != "")
}

// launch returns the host's own copy, with its defaults filled in.
func (o *Options) launch() (_ *home.Launch, err error) {
	launch := o.Launch
	launch.Profile, launch.DotEnv = cmp.Or(launch.Profile, "headless"), slices.Clone(launch.DotEnv)
	if launch.Cwd, err = filepath.Abs(launch.Cwd); err != nil {
		return nil, err
	}
	if info, err := os.Stat(launch.Cwd); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("cannot work in %s: there is no such folder", launch.Cwd)
	}
	// Sessions are filed under their folder, so it must have one name.
	if launch.Cwd, err = filepath.EvalSymlinks(launch.Cwd); err != nil {
		return nil, err
	}
	if launch.Home != "" {
		launch.Home = launch.Abs(launch.Home)
	}
	return &launch, nil
}

func (o *Options) stack(launch *home.Launch) (stack profile.Stack, err error) {
	stack = profile.Stack{Shipped: profiles.Bundle, Dir: launch.Cwd, Safe: o.Safe}
	for _, file := range o.PatchFiles {
		stack.Patches = append(stack.Patches, launch.Abs(file))
	}

	own := patch.Layer{Name: "(the program)", Quiet: true}
	stack.Compiled = own
	if launch.Home != "" {
		if stack.Profile, err = profile.Open(launch.Home, launch.Profile); err == nil {
			err = install.Recover(stack.Profile, profile.Shared(launch.Home))
		}
	} else {
		stack.Bundles = profile.Template(launch.Profile)
		err = own.SetDisabled("session-persistence-jsonl", true)
	}
	for _, plugin := range o.Plugins {
		err = errors.Join(err, stack.Compiled.Insert("", map[string]string{"id": plugin.Name, "name": rowName(plugin)}))
	}
	given, unreadable := patch.Parse("Options.Patch", []byte(o.Patch))
	stack.Layers = []patch.Layer{own, given}
	return stack, errors.Join(err, unreadable)
}

func rowName(plugin *cordis.Plugin) string { return "program:" + plugin.Name }
