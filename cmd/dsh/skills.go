package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"dsh.local/plugins/skills"
	"dsh.local/plugins/skills/library"
	"dsh.local/profiles/host"
)

func newSkills() *cobra.Command {
	cmd := command("skills", "List this folder's skills, with those that are shadowed or invalid", "dsh skills --cwd ../other-project")
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object a line")
	return withService(cmd, library.Key, func(ctx context.Context, h *host.Host, service library.Service, _ []string) error {
		items, err := service.List(ctx, h.Launch.Cwd)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, items...)
		}
		var entries []skills.Entry
		for _, item := range items {
			if item.Scope == library.Conversation {
				item.Description = fmt.Sprintf("(conversations: %d) %s", len(item.Sessions), item.Description)
			}
			entries = append(entries, item.Entry)
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), skills.Describe(entries))
		return err
	})
}
