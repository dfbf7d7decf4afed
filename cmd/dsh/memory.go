package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dsh.local/plugins/memory"
	"dsh.local/runtime/flags"
	"dsh.local/runtime/home"
	"dsh.local/runtime/termtext"
	"dsh.local/runtime/textfile"
)

func newMemory() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "memory",
		Short:   "Manage the notes that outlast a session",
		Long:    "Manage the notes that outlast a session. A scope is user or project.\nA text of - is read from standard input.",
		Example: `  dsh memory save project workflow.md "Use Bun for this project."` + "\n  dsh memory list",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmd.Help(); err != nil {
				return err
			}
			return withNotes(cmd, func(m *memory.Manager) (string, error) {
				where, err := m.Where()
				return "\n" + where, err
			})
		},
	}
	for _, action := range memory.Actions() {
		cmd.AddCommand(newMemoryAction(action))
	}
	return cmd
}

func newMemoryAction(action memory.Action) *cobra.Command {
	sample := strings.NewReplacer("<scope>", "project", "[scope]", "project", "<path>", "workflow.md", "<text>", `"Use Bun."`, "<words>", "bun", " [offset]", "")
	cmd := command(action.Name+" "+action.Args, action.Summary, "dsh memory "+action.Name+" "+sample.Replace(action.Args))
	cmd.Args = cobra.ArbitraryArgs // the manager counts them
	request := memory.Request{Action: action.Name}
	if action.Name == "edit" || action.Name == "delete" {
		cmd.Flags().StringVar(&request.Version, "version", "", "the `version` that read gave")
		cmd.Example += " --version 3f9c1a7be204"
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return flags.Explain(err, cmd.Flags(), "see "+cmd.CommandPath()+" --help, or put -- before a text that starts with a dash")
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request.Args = args
		if strings.HasSuffix(action.Args, "<text>") && len(args) == 3 && args[2] == "-" {
			text, err := textfile.ReadFrom(cmd.InOrStdin(), "standard input", textfile.Limit)
			if err != nil {
				return err
			}
			request.Args = slices.Concat(args[:2], []string{string(text)})
		}
		return withNotes(cmd, func(m *memory.Manager) (string, error) { return m.Do(cmd.Context(), request) })
	}
	return cmd
}

// withNotes prints what do says of the notes of this folder. It boots no profile.
func withNotes(cmd *cobra.Command, do func(*memory.Manager) (string, error)) error {
	launch, err := home.FromProcess()
	if err != nil {
		return err
	}
	text, err := do(&memory.Manager{Place: memory.PlaceOf(launch, "")})
	if err != nil {
		return err
	}
	if termtext.IsTerminal(cmd.OutOrStdout()) {
		text = termtext.Safe(text)
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), text)
	return err
}
