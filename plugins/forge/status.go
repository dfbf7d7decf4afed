package forge

import (
	"context"
	"fmt"
	"strings"

	"dsh.local/plugins/commands"
	"dsh.local/plugins/hooks"
)

func (b *bridge) statusCommand() *commands.Command {
	return &commands.Command{
		Descriptor: commands.Descriptor{
			Name:        "forge-status",
			Description: "Show forge's gates and what they decided lately",
			Input:       &commands.Input{Hint: "[trust | untrust]"},
		},
		Yields: true,
		Handler: func(ctx context.Context, in commands.Invocation) (commands.Result, error) {
			workspace := hooks.Workspace(b.launch, in.Agent)
			switch strings.TrimSpace(in.RawInput) {
			case "":
				return commands.Success(b.status(ctx, workspace)), nil
			case "trust":
				return commands.Success("Forge may run this project's tests, whoever changes them, outside the sandbox."), b.trust.Set(workspace, testsHook)
			case "untrust":
				return commands.Success("Forge does not run this project's tests."), b.trust.Set(workspace, "")
			}
			return commands.Failure("Use /forge-status, /forge-status trust or /forge-status untrust."), nil
		},
	}
}

func (b *bridge) status(ctx context.Context, workspace string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\nHooks, with %d ms for each:\n", b.health(ctx, workspace), b.config.TimeoutMs)
	for _, point := range hooks.Points() {
		for _, group := range b.roster[point.Event] {
			fmt.Fprintf(&text, "  %s: %s\n", strings.TrimSpace(string(point.Event)+" "+group.Matcher), strings.Join(group.Hooks, ", "))
		}
	}
	if !b.trusts(workspace) {
		fmt.Fprintf(&text, "Note: %s\n", untrusted(workspace))
	}
	return text.String() + "\n" + b.journal.String()
}

// health asks forge about the project, since its hooks allow everything, and
// say nothing, in one that it has not been set up for.
func (b *bridge) health(ctx context.Context, workspace string) string {
	process, err := b.locate(workspace)
	if err != nil {
		return "No gate is enforced: " + err.Error()
	}
	process.Args = []string{"status"}
	out, err := process.Run(ctx, nil)
	if err == nil && out.Code != 0 {
		err = out.Failure()
	}
	if err != nil {
		return fmt.Sprintf("The gates may be inactive: %s status %v\nForge allows everything in a project until `forge init` is run there.", process.Program, err)
	}
	return process.Program + " is set up for this project."
}
