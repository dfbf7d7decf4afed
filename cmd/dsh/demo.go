package main

import (
	"github.com/spf13/cobra"

	"dsh.local/profiles/demo"
	"dsh.local/runtime/home"
)

func newDemo() *cobra.Command {
	cmd := command("demo", "See a task, a denial and a live reload, with no key", "dsh demo")
	cmd.Long = "Run the real agent loop, real tools and a real JS plugin in a scratch folder,\n" +
		"against a replayed model. It uses no network and none of your files."
	return withLaunch(cmd, func(launch *home.Launch, _ []string) error {
		return demo.Run(cmd.Context(), launch.Env, cmd.OutOrStdout())
	})
}
