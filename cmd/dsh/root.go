package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"dsh.local/plugins/tui"
	"dsh.local/profiles"
	"dsh.local/runtime/loader/profile"
	"dsh.local/runtime/suggest"
	"dsh.local/runtime/termtext"
)

func commands() []*cobra.Command {
	return []*cobra.Command{
		newRun(),
		newWeb(),
		newACP(),
		newMCP(),
		newPlugin(),
		newSkills(),
		newAgents(),
		newSessions(),
		newMemory(),
		newReplay(),
		newSample(),
		newProfile(),
		newDoctor(),
		newInspect(),
		newDemo(),
	}
}

func newRoot(args []string) *cobra.Command {
	l := newLauncher("")
	boots := l.namesProfile(args)
	root := &cobra.Command{
		Use:   "dsh [flags] [-- first message]",
		Short: "A plugin host for AI agents",
		Long: "dsh is a plugin host for AI agents. It runs the profiles, patches and plugins\n" +
			"of DeepSeek Harness, and needs no Node.\n\n" +
			"With no command it opens a conversation in this terminal. With --profile it boots\n" +
			"that profile, whose application gets the other arguments.",
		Example: `  dsh                                talk to the agent
  dsh demo                           see it work, with no key
  dsh run "fix the failing test"     do one task
  dsh doctor                         see what is loaded, and what is wrong`,
		Args:               cobra.ArbitraryArgs,
		DisableFlagParsing: true,
		SilenceErrors:      true,
		SilenceUsage:       true,
	}
	version := l.flags.BoolP("version", "V", false, "print the version")
	root.Flags().AddFlagSet(l.flags)
	new(tui.Flags).Declare(root.Flags()) // for help and completions; the plugin reads them
	root.RunE = func(cmd *cobra.Command, args []string) error {
		rest, err := l.parse(args)
		switch {
		case err != nil:
			return err
		case *version:
			_, err = fmt.Fprintln(cmd.OutOrStdout(), profiles.Version())
			return err
		case !boots && opensTerminal(cmd, rest):
			l.profile = profile.Terminal
		case !boots:
			return withoutProfile(cmd, rest)
		case len(rest) > 0 && slices.Contains([]string{"web", "plugin", "doctor"}, rest[0]):
			return fmt.Errorf("flags go after the command: dsh %s --help", rest[0])
		case len(rest) > 0 && rest[0] == "--":
			rest = rest[1:]
		}
		return l.launch(cmd, rest)
	}

	// After --profile every word is the application's, even one such as "run".
	if boots {
		root.CompletionOptions.DisableDefaultCmd = true
	} else {
		root.AddCommand(commands()...)
		explainMistakes(root)
	}
	if len(args) > 0 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd) {
		offerCompletions(root)
	}
	root.SetArgs(args)
	return root
}

// opensTerminal reports whether a command line without a command is for the
// terminal application. A bare word is rather a mistyped command.
func opensTerminal(root *cobra.Command, args []string) bool {
	if len(args) == 0 {
		return termtext.IsTerminal(root.InOrStdin()) && termtext.IsTerminal(root.OutOrStdout())
	}
	flag, _ := (&launcher{flags: root.Flags()}).find(args[0])
	return args[0] == "--" || flag != nil && flag.Name != "help"
}

func withoutProfile(root *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return helpAndFail(root)
	case args[0] == "-h" || args[0] == "--help":
		return root.Help()
	}
	if err := root.Flags().Parse(args[:1]); err != nil {
		return root.FlagErrorFunc()(root, err)
	}
	hint := cmp.Or(suggest.Hint(args[0], subcommands(root)), `; a task goes after "dsh run", and dsh --help lists the rest`)
	return fmt.Errorf("unknown command %q%s", args[0], hint)
}
