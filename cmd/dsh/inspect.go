package main

import (
	"errors"

	"github.com/spf13/cobra"

	"dsh.local/profiles"
	"dsh.local/profiles/host"
	"dsh.local/runtime/inspect"
)

func newInspect() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect",
		Short: "Show a profile's plugins, services and listener chains",
		Long: "Boot a profile without running its application, and show its tree of plugins, who\n" +
			"provides and who needs each service, and each event's listeners in order.",
		Example: "  dsh inspect --profile web\n  dsh inspect --graph > plugins.mmd",
	}
	l := bootFlags(cmd)
	asChart := cmd.Flags().Bool("graph", false, "print a Mermaid flowchart")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("graph", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options, err := l.options(cmd)
		if err != nil {
			return err
		}
		h, err := host.Boot(cmd.Context(), options)
		if err != nil {
			return err
		}
		switch graph := inspect.Of(h.Root, profiles.Events()...); {
		case *asChart:
			err = graph.Mermaid(cmd.OutOrStdout())
		case *asJSON:
			err = printJSON(cmd, graph)
		default:
			err = graph.Print(cmd.OutOrStdout())
		}
		return errors.Join(err, h.Shutdown(cmd.Context()))
	}
	return cmd
}
