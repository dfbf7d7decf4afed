package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"dsh.local/runtime/home"
	"dsh.local/runtime/install"
	"dsh.local/runtime/loader/profile"
	"dsh.local/runtime/termtext"
)

func newProfile() *cobra.Command {
	list := command("list", "List the profiles", "dsh profile list")
	withLaunch(list, func(launch *home.Launch, _ []string) error {
		names, err := profile.List(launch.Home)
		for _, name := range names {
			fmt.Fprintln(list.OutOrStdout(), termtext.Line(name))
		}
		return err
	})
	return group(command("profile", "List, create, copy and remove profiles", "dsh profile create review", `dsh --profile review "look at the last commit"`),
		list,
		withProfiles(command("create <new>", "Create a profile that can run a task", "dsh profile create review"), "created",
			func(ctx context.Context, p []*profile.Profile) error { return install.CreateProfile(ctx, p[0]) }),
		withProfiles(command("copy <profile> <new>", "Copy a profile with its patches and plugins", "dsh profile copy web web-trial"), "created",
			func(ctx context.Context, p []*profile.Profile) error { return install.CopyProfile(ctx, p[0], p[1]) }),
		withProfiles(command("remove <profile>", "Delete a profile with its patches and plugins", "dsh profile remove web-trial"), "removed",
			func(ctx context.Context, p []*profile.Profile) error { return install.RemoveProfile(ctx, p[0]) }),
	)
}

// withProfiles gives run the profiles that the arguments name, and then prints
// what was done to the last.
func withProfiles(cmd *cobra.Command, done string, run func(context.Context, []*profile.Profile) error) *cobra.Command {
	return withLaunch(cmd, func(launch *home.Launch, args []string) (err error) {
		named := make([]*profile.Profile, len(args))
		for i, name := range args {
			if named[i], err = profile.Named(launch.Home, name); err != nil {
				return err
			}
		}
		if err := run(cmd.Context(), named); err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), done, termtext.Line(named[len(named)-1].Dir))
		return err
	})
}
