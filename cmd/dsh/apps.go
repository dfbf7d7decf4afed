package main

import (
	"slices"

	"github.com/spf13/cobra"

	"dsh.local/plugins/goal"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/presets"
	"dsh.local/plugins/webserver"
)

// The commands here start a profile's application. That is a plugin and reads its
// own flags, which are declared here only for help and completions.

func newRun() *cobra.Command {
	cmd := shortcut("headless", command("run [flags] [task]...", "Do one task, print the answer and exit", headless.Examples))
	cmd.Long = headless.About + "\n\nPlugins may add flags, which dsh --profile headless --help lists."
	new(headless.Flags).Declare(cmd.Flags())
	new(goal.Flags).Declare(cmd.Flags())
	new(presets.TemplateFlag).Declare(cmd.Flags())
	return cmd
}

func newWeb() *cobra.Command {
	cmd := shortcut("web", command("web [flags]", "Talk to the agent, and manage plugins, in a browser", "dsh web", "dsh web --port 0 --no-open"))
	cmd.Long = webserver.About
	new(webserver.Flags).Declare(cmd.Flags())
	return cmd
}

func newACP() *cobra.Command {
	cmd := shortcut("acp", command("acp [flags]", "Serve an editor over the Agent Client Protocol", "dsh acp --patch editor.yml"))
	cmd.Long = "Speak the Agent Client Protocol on standard input and output.\nAn editor starts this: name it as the agent's command in the editor's settings."
	return cmd
}

// shortcut makes cmd stand for "dsh --profile <profile>". Its help boots nothing,
// so it is there whatever state the profile is in.
func shortcut(profile string, cmd *cobra.Command) *cobra.Command {
	l := newLauncher(profile)
	cmd.Flags().AddFlagSet(l.flags)
	cmd.DisableFlagParsing, cmd.Args = true, cobra.ArbitraryArgs
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		rest, err := l.parse(args)
		switch {
		case err != nil:
			return cmd.FlagErrorFunc()(cmd, err)
		case asksForHelp(rest):
			return cmd.Help()
		}
		return l.launch(cmd, rest)
	}
	return cmd
}

func asksForHelp(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--help") || slices.Contains(args, "-h")
}
