package main

import (
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dsh.local/plugins/mcp"
	"dsh.local/plugins/memory/notes"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/session/archive"
	"dsh.local/profiles/host"
	"dsh.local/runtime/home"
	"dsh.local/runtime/loader/profile"
	"dsh.local/runtime/termtext"
)

// maxSessions is how many of the latest sessions are offered.
const maxSessions = 50

// offerCompletions readies the commands under root for a shell's request.
func offerCompletions(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.SetErr(io.Discard) // PowerShell would show what cobra notes there
	walk(root, func(cmd *cobra.Command) {
		cmd.DisableFlagParsing = false // or no flag's value would be completed
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			var value string
			value, flag.Usage = pflag.UnquoteUsage(flag)
			if complete := completerOf("--"+flag.Name, value); complete != nil {
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // it fails for a flag that two commands share
			}
		})
		if cmd.ValidArgsFunction == nil && !cmd.HasSubCommands() {
			cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
				if complete := completerOf("", strings.Trim(parameterAt(cmd, len(args)), "<>[].")); complete != nil {
					return complete(cmd, args, word)
				}
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
		}
	})
}

// completerOf goes by the name of a flag, or by what the help calls a value.
func completerOf(flag, value string) cobra.CompletionFunc {
	switch {
	case flag == "--profile", value == "profile":
		return listed(profileNames)
	case flag == "--resume", flag == "" && value == "id":
		return listed(sessionIDs)
	case value == "plugin":
		return listed(pluginNames)
	case flag == "--permission":
		return oneOf(sandbox.Modes()...)
	case flag == "--transport":
		return oneOf(mcp.Stdio, mcp.HTTP, mcp.SSE)
	case flag == "--format":
		return oneOf("jsonl", "md")
	case flag == "--mode":
		return oneOf("spawn", "fork")
	case value == "scope":
		return oneOf(notes.User, notes.Project)
	case value == "folder":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case value == "file", value == "spec", value == "task", value == "argument", flag == "--template":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	}
	return nil
}

func oneOf[T ~string](values ...T) cobra.CompletionFunc {
	var choices []string
	for _, value := range values {
		choices = append(choices, string(value))
	}
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

// listed offers what list finds. A shell has no place for an error, so that is
// left for the command to report.
func listed(list func(cmd *cobra.Command, launch *home.Launch, prefix string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, word string) (choices []string, _ cobra.ShellCompDirective) {
		if launch, err := home.FromProcess(); err == nil {
			for _, choice := range list(cmd, launch, word) {
				if strings.HasPrefix(choice, word) && !slices.Contains(args, choice) {
					choices = append(choices, termtext.Line(choice))
				}
			}
		}
		return choices, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func profileNames(_ *cobra.Command, launch *home.Launch, _ string) []string {
	names, _ := profile.List(launch.Home)
	names = append(names, profile.Shipped()...) // these are made when first used
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func pluginNames(cmd *cobra.Command, launch *home.Launch, _ string) (names []string) {
	name, _ := cmd.Flags().GetString("profile")
	if in, err := host.NewInstaller(launch, name); err == nil {
		plugins, _ := in.List()
		for _, plugin := range plugins {
			names = append(names, plugin.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// sessionIDs boots a host that has the home's sessions and nothing else of it, since
// a key press must start none of the user's plugins or servers.
func sessionIDs(cmd *cobra.Command, launch *home.Launch, prefix string) (choices []string) {
	ctx := cmd.Context()
	cwd, _ := cmd.Flags().GetString("cwd")
	root, _ := json.Marshal(launch.Path("sessions"))
	h, err := host.Boot(ctx, host.Options{
		Launch: home.Launch{Cwd: launch.Abs(cwd)},
		Patch:  "- {id: session-persistence-jsonl, disabled: false, config: {root: " + string(root) + "}}",
	})
	if err != nil {
		return nil
	}
	defer func() { _ = h.Shutdown(ctx) }() // it has only read
	stored, err := archive.Open(h.Root)
	if err != nil {
		return nil
	}
	listings, _ := stored.Select(ctx, archive.Query{Cwd: h.Launch.Cwd})
	for _, l := range listings {
		id := l.ID
		if !strings.HasPrefix(id, prefix) {
			id = strings.TrimPrefix(id, "session-") // which may be left out
		}
		if l.Problem == "" && strings.HasPrefix(id, prefix) && len(choices) < maxSessions {
			choices = append(choices, cobra.CompletionWithDesc(id, termtext.Clip(stored.TitleOf(ctx, &l), 60)))
		}
	}
	return choices
}
