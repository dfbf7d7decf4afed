package main

import (
	"github.com/spf13/cobra"

	"dsh.local/profiles/doctor"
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
		switch graph, err := doctor.Inspect(cmd.Context(), options); {
		case err != nil:
			return err
		case *asChart:
			return graph.Mermaid(cmd.OutOrStdout())
		case *asJSON:
			return printJSON(cmd, graph)
		default:
			return graph.Print(cmd.OutOrStdout())
		}
	}
	return cmd
}
