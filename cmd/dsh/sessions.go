package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"dsh.local/plugins/session/archive"
	"dsh.local/profiles/host"
)

func newSessions() *cobra.Command {
	return group(&cobra.Command{
		Use:   "sessions",
		Short: "List, show, search, export and fork stored sessions",
		Long:  "List, show, search, export and fork stored sessions.\nAn id may be cut to its first characters.",
		Example: `  dsh sessions list
  dsh sessions search "race condition"
  dsh sessions show 3f9c`,
	}, newSessionsList(), newSessionsShow(), newSessionsSearch(), newSessionsExport(), newSessionsFork())
}

// queryFlags adds the flags that select sessions.
func queryFlags(cmd *cobra.Command) func(*host.Host) archive.Query {
	all := cmd.Flags().BoolP("all", "a", false, "include every folder, and subagents")
	limit := cmd.Flags().UintP("limit", "n", 50, "print at most this `number`; 0 for no limit")
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object a line")
	return func(h *host.Host) archive.Query {
		q := archive.Query{Limit: int(*limit), JSON: *asJSON}
		if !*all {
			q.Cwd = h.Launch.Cwd
		}
		return q
	}
}

func nothingFound(cmd *cobra.Command, q archive.Query, what string) {
	if q.Cwd != "" {
		what += " in this folder; --all looks in every one"
	}
	cmd.PrintErrln("dsh:", what)
}

func newSessionsList() *cobra.Command {
	cmd := command("list", "List this folder's sessions, the latest first", "dsh sessions list --all --limit 10")
	query := queryFlags(cmd)
	return withArchive(cmd, func(ctx context.Context, h *host.Host, a *archive.Archive, _ []string) error {
		q := query(h)
		matched, err := a.List(ctx, cmd.OutOrStdout(), q)
		if err == nil && matched == 0 {
			nothingFound(cmd, q, "no sessions")
		} else if q.Limit > 0 && matched > q.Limit {
			cmd.PrintErrf("dsh: %d of %d sessions; --limit 0 lists them all\n", q.Limit, matched)
		}
		return err
	})
}

func newSessionsSearch() *cobra.Command {
	cmd := command("search <text>...", "Find text in this folder's sessions, whatever its case", `dsh sessions search "race condition"`)
	query := queryFlags(cmd)
	return withArchive(cmd, func(ctx context.Context, h *host.Host, a *archive.Archive, args []string) error {
		q := query(h)
		found, err := a.Search(ctx, cmd.OutOrStdout(), q, strings.Join(args, " "))
		if err == nil && found == 0 {
			nothingFound(cmd, q, "no match")
			return exitCode(1)
		} else if err == nil && found == q.Limit {
			cmd.PrintErrf("dsh: stopped at %d matches; --limit 0 finds them all\n", found)
		}
		return err
	})
}

func newSessionsShow() *cobra.Command {
	cmd := command("show <id>", "Print a session for reading", "dsh sessions show 3f9c --full")
	full := cmd.Flags().Bool("full", false, "do not shorten calls, results and reasoning")
	return withArchive(cmd, func(ctx context.Context, _ *host.Host, a *archive.Archive, args []string) error {
		return a.Show(ctx, cmd.OutOrStdout(), args[0], *full)
	})
}

func newSessionsExport() *cobra.Command {
	cmd := command("export <id>", "Print a whole session, without its secrets", "dsh sessions export 3f9c --format md > session.md")
	format := cmd.Flags().String("format", "jsonl", "the `format`: jsonl or md")
	return withArchive(cmd, func(ctx context.Context, _ *host.Host, a *archive.Archive, args []string) error {
		return a.Export(ctx, cmd.OutOrStdout(), args[0], *format)
	})
}

func newSessionsFork() *cobra.Command {
	cmd := command("fork <id>", "Copy a session to a new one, and print its id", `dsh --resume "$(dsh sessions fork 3f9c --turn 2)"`)
	turn := cmd.Flags().Int("turn", 0, "copy only up to the end of the turn with this `number`")
	return withArchive(cmd, func(ctx context.Context, _ *host.Host, a *archive.Archive, args []string) error {
		id, err := a.Fork(ctx, args[0], *turn)
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), id)
		}
		return err
	})
}
