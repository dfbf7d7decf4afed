package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"dsh.local/plugins/session/archive"
	"dsh.local/plugins/session/sample"
	"dsh.local/profiles/host"
)

func newSample() *cobra.Command {
	cmd := command("sample [flags] <prompt>...", "Run one prompt several times, and compare the answers on a page",
		`dsh sample -n 3 "name this project"`, `dsh sample --resume 3f9c --effort max "what would you try next?"`)
	var o sample.Options
	flags := cmd.Flags()
	flags.IntVarP(&o.Count, "count", "n", 3, "take this `number` of samples")
	flags.StringVar(&o.Agent.Provider, "provider", "", "use this `provider`")
	flags.StringVar(&o.Agent.Model, "model", "", "use this `model`")
	flags.StringVar(&o.Agent.ReasoningEffort, "effort", "", "the `level` of reasoning, such as off, high or max")
	flags.StringSliceVar(&o.Tools, "tools", nil, "allow these `tools`, which all samples use in the same folder")
	flags.BoolVar(&o.Keep, "keep", false, "store each sample as a session, as --tools always does")
	from := flags.String("resume", "", "fork each sample from the session with this `id`")
	path := flags.StringP("out", "o", "", "write the page to this `file`, not to samples/ in the dsh home")

	return withArchive(cmd, func(ctx context.Context, h *host.Host, a *archive.Archive, args []string) error {
		o.Prompt = strings.Join(args, " ")
		if *from != "" {
			stored, err := a.Load(ctx, *from)
			if err != nil {
				return err
			}
			o.From = &stored
		}
		return sample.Compare(ctx, h.Root, cmd.OutOrStdout(), *path, o)
	})
}
