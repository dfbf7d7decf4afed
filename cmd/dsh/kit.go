package main

import (
	"embed"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"dsh.local/profiles/kit"
	"dsh.local/runtime/home"
	"dsh.local/runtime/termtext"
)

// source is this command, for dsh plugin build to compile again.
//
//go:embed *.go
var source embed.FS

func newPluginNew() *cobra.Command {
	cmd := command("new <name> --go|--js|--ts", "Start a plugin, with a test, in a new folder", "dsh plugin new my-plugin --ts")
	flags := map[kit.Language]*bool{
		kit.Go: cmd.Flags().Bool("go", false, "write it in Go"),
		kit.JS: cmd.Flags().Bool("js", false, "write it in JavaScript"),
		kit.TS: cmd.Flags().Bool("ts", false, "write it in TypeScript"),
	}
	return withLaunch(cmd, func(launch *home.Launch, args []string) error {
		var chosen []kit.Language
		for language, set := range flags {
			if *set {
				chosen = append(chosen, language)
			}
		}
		if len(chosen) != 1 {
			return errors.New("choose one language: --go, --js or --ts")
		}
		if err := kit.New(launch.Abs(args[0]), chosen[0]); err != nil {
			return err
		}
		linkSDK(cmd, launch, args)
		path := args[0]
		if filepath.IsLocal(path) {
			path = "./" + filepath.ToSlash(filepath.Clean(path))
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), `created %s
  dsh plugin test %[1]s   runs its tests
  dsh plugin dev %[1]s    runs it, and reloads it as you save
  dsh plugin add %[1]s    installs it
`, termtext.Line(path))
		return err
	})
}

// linkSDK readies for editors the folder that args name, and returns its path.
func linkSDK(cmd *cobra.Command, launch *home.Launch, args []string) string {
	dir := launch.Abs(args...)
	if err := kit.LinkSDK(cmd.Context(), launch, dir); err != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", termtext.Safe(err.Error()))
	}
	return dir
}

func newPluginDev() *cobra.Command {
	cmd := command("dev [folder]", "Run a plugin, reload it as you save, and call it by hand", "dsh plugin dev ./my-plugin")
	l := launcherOn(cmd, "profile", "patch", "cwd", "trace")
	return withLaunch(cmd, func(launch *home.Launch, args []string) error {
		options, err := l.options(cmd)
		if err != nil {
			return err
		}
		if l.cwd == "" {
			options.Launch.Cwd = ""
		}
		return kit.Dev(cmd.Context(), options, linkSDK(cmd, launch, args), cmd.InOrStdin(), cmd.OutOrStdout())
	})
}

func newPluginTest() *cobra.Command {
	cmd := command("test [folder]", "Run a plugin's tests in a real host, with no key", "dsh plugin test ./my-plugin --run denies")
	run := cmd.Flags().String("run", "", "run only the tests whose names match this `regexp`")
	return withLaunch(cmd, func(launch *home.Launch, args []string) error {
		err := kit.Test(cmd.Context(), launch, linkSDK(cmd, launch, args), *run, cmd.OutOrStdout())
		if errors.Is(err, kit.ErrFailed) {
			return exitCode(1)
		}
		return err
	})
}

func newPluginBuild() *cobra.Command {
	cmd := command("build <folder>...", "Make a dsh that has Go plugins compiled in", "dsh plugin build ./one ./two -o my-dsh")
	output := cmd.Flags().StringP("output", "o", "my-dsh", "the `file` to write")
	return withLaunch(cmd, func(launch *home.Launch, args []string) error {
		for i, dir := range args {
			args[i] = launch.Abs(dir)
		}
		if err := kit.Compile(cmd.Context(), launch, source, args, launch.Abs(*output), cmd.ErrOrStderr()); err != nil {
			return err
		}
		_, err := fmt.Fprintln(cmd.OutOrStdout(), "built", termtext.Line(*output))
		return err
	})
}
