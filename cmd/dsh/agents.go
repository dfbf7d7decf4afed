package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dsh.local/plugins/subagents/named"
	"dsh.local/plugins/tools"
	"dsh.local/profiles/host"
	"dsh.local/runtime/suggest"
	"dsh.local/runtime/termtext"
)

func newAgents() *cobra.Command {
	add := command("add <name>", "Define a named subagent", `dsh agents add reviewer --description "Reviews diffs" --tools read,grep,glob`)
	edit := command("edit <name>", "Change what the flags name, and keep the rest", "dsh agents edit reviewer --mode fork --position 1")
	return group(command("agents", "List, add, edit and remove named subagents", "dsh agents add reviewer --tools read,grep", `dsh run "/reviewer look at the last commit"`),
		newAgentsList(), savingAgent(add), savingAgent(edit), newAgentsRemove())
}

func newAgentsList() *cobra.Command {
	cmd := command("list", "List the named subagents", "dsh agents list --json")
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object a line")
	return withService(cmd, named.Key, func(ctx context.Context, _ *host.Host, service named.Service, _ []string) error {
		agents, err := service.List(ctx)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd, agents...)
		case len(agents) == 0:
			cmd.PrintErrln("dsh: no named agents; dsh agents add makes one")
		}
		for _, a := range agents {
			if _, err := fmt.Fprintf(cmd.OutOrStdout(), "%s\n  %s\n", termtext.Line(strings.TrimSpace(a.Title()+"  "+a.Description)), termtext.Line(a.Summary())); err != nil {
				return err
			}
		}
		return nil
	})
}

// agentFlags declares the fields of an agent. apply sets those that were given.
func agentFlags(set *pflag.FlagSet) (apply func(a *named.Agent)) {
	texts := []struct {
		flag, usage string
		field       func(*named.Agent) *string
	}{
		{"display-name", "another `name` that it answers to", func(a *named.Agent) *string { return &a.DisplayName }},
		{"description", "`text` that tells the model what it is for", func(a *named.Agent) *string { return &a.Description }},
		{"mode", "the `mode`: spawn, the default, starts it fresh; fork gives it the finished turns", func(a *named.Agent) *string { return &a.Mode }},
		{"provider", "the `provider` of its model", func(a *named.Agent) *string { return &a.Provider }},
		{"model", "its `model`; by default the parent's", func(a *named.Agent) *string { return &a.Model }},
		{"effort", "its `level` of reasoning", func(a *named.Agent) *string { return &a.ReasoningEffort }},
		{"instructions", "`text` that comes before each task", func(a *named.Agent) *string { return &a.Instructions }},
	}
	for _, text := range texts {
		set.String(text.flag, "", text.usage)
	}
	allowed := set.StringSlice("tools", nil, "the only `tools` that it has, with commas between; or all, or none")
	attached := set.StringSlice("skills", nil, "the `skills` that it reads first, with commas between")
	return func(a *named.Agent) {
		for _, text := range texts {
			if flag := set.Lookup(text.flag); flag.Changed {
				*text.field(a) = flag.Value.String()
			}
		}
		if set.Changed("skills") {
			a.Skills = trimmed(*attached)
		}
		switch names := trimmed(*allowed); {
		case !set.Changed("tools"):
		case slices.Equal(names, []string{"all"}):
			a.Tools = nil
		case slices.Equal(names, []string{"none"}):
			a.Tools = []string{}
		default:
			a.Tools = names
		}
	}
}

func trimmed(names []string) []string {
	return append([]string{}, strings.Fields(strings.Join(names, " "))...)
}

func savingAgent(cmd *cobra.Command) *cobra.Command {
	edits, apply := cmd.Name() == "edit", agentFlags(cmd.Flags())
	var rename string
	if edits {
		cmd.Flags().StringVar(&rename, "name", "", "its new `name`")
	}
	position := cmd.Flags().Uint("position", 0, "its `place` in the list, from 1")
	return withService(cmd, named.Key, func(ctx context.Context, h *host.Host, service named.Service, args []string) (err error) {
		a := named.Agent{Name: args[0]}
		if edits {
			if a, err = service.Resolve(ctx, args[0]); err != nil {
				return err
			}
		}
		apply(&a)
		a.Name = cmp.Or(rename, a.Name)
		if a, err = service.Save(ctx, a); err != nil {
			return err
		}
		warnOfUnknownTools(cmd, h, a)
		if *position > 0 {
			if err := named.Move(ctx, service, a.ID, int(*position)); err != nil {
				return err
			}
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "saved %s: %s\n", a.Name, termtext.Line(a.Summary()))
		return err
	})
}

// warnOfUnknownTools only warns, since another profile may have the tool.
func warnOfUnknownTools(cmd *cobra.Command, h *host.Host, a named.Agent) {
	var known []string
	if registry, ok := tools.Key.Lookup(h.Root); ok {
		for _, tool := range registry.Schemas(nil) {
			known = append(known, tool.Name)
		}
	}
	for _, name := range a.Tools {
		if !slices.Contains(known, name) {
			cmd.PrintErrf("dsh: this profile has no tool %q%s\n", name, suggest.Hint(name, known))
		}
	}
}

func newAgentsRemove() *cobra.Command {
	cmd := command("remove <name>", "Remove a named subagent", "dsh agents remove reviewer")
	return withService(cmd, named.Key, func(ctx context.Context, _ *host.Host, service named.Service, args []string) error {
		return named.Remove(ctx, service, args[0])
	})
}
