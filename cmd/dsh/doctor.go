package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"dsh.local/profiles/doctor"
	"dsh.local/runtime/termtext"
)

func newDoctor() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Show what a profile loads, and what is wrong with it",
		Long: "Boot a profile without running its application, and report on each row, the\n" +
			"sandbox and the credentials. The exit code is 1 if something is wrong.\n\n" +
			"The profile is headless, that of dsh run, unless --profile names another.\n" +
			"Plain dsh runs the profile terminal, and dsh web the profile web.",
		Example: "  dsh doctor\n  dsh doctor --profile web --offline",
	}
	l := bootFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print the report as JSON")
	offline := cmd.Flags().Bool("offline", false, "do not try the key with a request to the default model")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options, err := l.options(cmd)
		if err != nil {
			return err
		}
		report := doctor.Examine(cmd.Context(), options, *offline)
		if *asJSON {
			encoder := json.NewEncoder(termtext.JSON(cmd.OutOrStdout()))
			encoder.SetIndent("", "  ")
			err = encoder.Encode(report)
		} else {
			err = report.Print(cmd.OutOrStdout())
		}
		if err == nil && !report.Healthy {
			return exitCode(1)
		}
		return err
	}
	return cmd
}
