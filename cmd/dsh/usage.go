package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dsh.local/runtime/flags"
	"dsh.local/runtime/suggest"
)

// command returns a command whose usage line says which arguments it takes:
// <needed> or [optional], and any number of one that ends in "...".
func command(use, short string, examples ...string) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Example: "  " + strings.TrimSpace(strings.Join(examples, "\n  "))}
}

// group gives cmd its subcommands, and makes it fail without one.
func group(cmd *cobra.Command, members ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(members...)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return helpAndFail(cmd) }
	return cmd
}

func helpAndFail(cmd *cobra.Command) error {
	cmd.SetOut(cmd.ErrOrStderr())
	return errors.Join(cmd.Help(), exitCode(1))
}

// explainMistakes makes every command under root answer a wrong flag, subcommand
// or number of arguments in the same way.
func explainMistakes(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return flags.Explain(err, cmd.Flags(), "see "+cmd.CommandPath()+" --help")
	})
	walk(root, func(cmd *cobra.Command) {
		switch {
		case cmd.Name() == "help":
			cmd.Args = checkTopic
		case cmd.Name() == "completion":
			cmd.Example = "  source <(dsh completion bash)\n  dsh completion fish > ~/.config/fish/completions/dsh.fish"
			group(cmd).Args = checkArguments
		case cmd.Args == nil:
			cmd.Args = checkArguments
		}
	})
}

func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		walk(sub, visit)
	}
}

func subcommands(cmd *cobra.Command) (names []string) {
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
	}
	return names
}

func unknownCommand(parent *cobra.Command, name string) error {
	known := subcommands(parent)
	hint := cmp.Or(suggest.Hint(name, known), "; there are "+strings.Join(known, ", "))
	return fmt.Errorf("unknown command %q after %q%s", name, parent.CommandPath(), hint)
}

func checkTopic(help *cobra.Command, args []string) error {
	if topic, rest, err := help.Root().Find(args); err == nil && len(rest) > 0 && topic.HasSubCommands() {
		return unknownCommand(topic, rest[0])
	}
	return nil
}

// parameters returns the arguments in the usage line of cmd, such as "<id>".
func parameters(cmd *cobra.Command) []string {
	return slices.DeleteFunc(strings.Fields(cmd.Use), func(word string) bool {
		return word == "[flags]" || word[0] != '<' && word[0] != '['
	})
}

// parameterAt returns the one that the argument at index i is for, or "".
func parameterAt(cmd *cobra.Command, i int) string {
	switch all := parameters(cmd); {
	case i < len(all):
		return all[i]
	case len(all) > 0 && strings.HasSuffix(all[len(all)-1], "..."):
		return all[len(all)-1]
	}
	return ""
}

func checkArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && cmd.HasSubCommands() {
		return unknownCommand(cmd, args[0])
	}
	for i, arg := range args {
		if parameterAt(cmd, i) == "" {
			return usageError(cmd, fmt.Sprintf("has no use for %q", arg))
		}
	}
	for i, parameter := range parameters(cmd) {
		if parameter[0] == '<' && (i >= len(args) || args[i] == "") {
			return usageError(cmd, "needs "+strings.TrimSuffix(parameter, "..."))
		}
	}
	return nil
}

func usageError(cmd *cobra.Command, problem string) error {
	return fmt.Errorf("%s %s\nUsage:\n  %s\nExamples:\n%s", strings.TrimPrefix(cmd.CommandPath(), "dsh "), problem, cmd.UseLine(), cmd.Example)
}
