package main

import (
	"context"

	"github.com/spf13/cobra"

	"dsh.local/plugins/session/archive"
	"dsh.local/plugins/session/replay"
	"dsh.local/profiles/host"
)

func newReplay() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay [id]",
		Short: "Rebuild a session's requests, send one again, or rerun it offline",
		Example: `  dsh replay ID                       list the requests, and what each shares with the last
  dsh replay ID -r 3 > request.json   print the third
  dsh replay ID -r 3 --send           send it again; no tool runs
  dsh replay --file request.json      send it as you have edited it
  dsh replay ID --offline             rerun on today's plugins, with no model and no tools`,
	}
	number := cmd.Flags().IntP("request", "r", 0, "print the request with this `number`")
	send := cmd.Flags().Bool("send", false, "send that request, or else the last, and print the answer")
	file := cmd.Flags().String("file", "", "send the request in this `file`")
	offline := cmd.Flags().Bool("offline", false, "rerun the session; the exit code is 1 if a request differs")
	cmd.MarkFlagsMutuallyExclusive("request", "file", "offline")
	cmd.MarkFlagsMutuallyExclusive("send", "offline")
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if *file == "" && len(args) == 0 {
			return usageError(cmd, "needs the id of a session, or --file")
		}
		return nil
	}

	return withArchive(cmd, func(ctx context.Context, h *host.Host, a *archive.Archive, args []string) error {
		out := cmd.OutOrStdout()
		if *file != "" {
			request, err := replay.ReadFile(*file)
			if err != nil {
				return err
			}
			return replay.Send(ctx, h.Root, out, request)
		}
		stored, err := a.Load(ctx, args[0])
		if err != nil {
			return err
		}
		if *offline {
			report, err := replay.Rerun(ctx, h.Root, stored)
			if err == nil {
				err = report.Print(out)
			}
			if err == nil && len(report.Differences) > 0 {
				return exitCode(1)
			}
			return err
		}

		if !cmd.Flags().Changed("request") {
			if !*send {
				return replay.List(out, stored)
			}
			number = nil
		}
		request, err := replay.Request(stored, number)
		switch {
		case err != nil:
			return err
		case *send:
			return replay.Send(ctx, h.Root, out, request)
		}
		return replay.Write(out, request)
	})
}
