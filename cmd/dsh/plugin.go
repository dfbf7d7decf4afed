package main

import (
	"context"

	"github.com/spf13/cobra"

	"dsh.local/profiles/host"
	"dsh.local/runtime/home"
	"dsh.local/runtime/install"
)

func newPlugin() *cobra.Command {
	cmd := group(&cobra.Command{
		Use:   "plugin",
		Short: "Install, manage and write plugins",
		Example: `  dsh plugin add some-plugin   install one
  dsh plugin list              see what is installed
  dsh plugin new mine --ts     start your own`,
	}, newPluginNew(), newPluginDev(), newPluginTest(), newPluginBuild())

	add := command("add <spec>...", "Install plugins",
		"dsh plugin add some-plugin@^1              from npm, for every profile",
		"dsh plugin add github:owner/repo#v2        from git",
		"dsh plugin add --profile web ./my-plugin   a folder or a .js or .ts file, linked",
		"dsh plugin add example.com/plugin@v1.2.0   a Go module")
	update := command("update [plugin]...", "Install the newest that each plugin's spec allows", "dsh plugin update", "dsh plugin update some-plugin")
	restore := command("install [spec]...", "Install what the manifest and the lock file list, or else add", "dsh plugin install --profile web")
	remove := command("remove <plugin>...", "Remove plugins", "dsh plugin remove some-plugin")
	enable := command("enable <plugin>...", "Switch plugins or rows on", "dsh plugin enable some-plugin")
	disable := command("disable <plugin>...", "Switch plugins or rows off, even broken ones", "dsh plugin disable --profile web some-plugin")
	list := command("list", "List the installed plugins", "dsh plugin list --profile web")
	update.Aliases, restore.Aliases, remove.Aliases, list.Aliases = []string{"up"}, []string{"i"}, []string{"rm", "uninstall"}, []string{"ls"}

	cmd.AddCommand(
		installing(add, (*install.Installer).Add),
		installing(update, (*install.Installer).Update),
		installing(restore, func(in *install.Installer, ctx context.Context, specs ...string) ([]install.Plugin, error) {
			if len(specs) > 0 { // as in npm and pnpm
				return in.Add(ctx, specs...)
			}
			return in.Install(ctx)
		}),
		changing(remove, (*install.Installer).Remove),
		changing(enable, (*install.Installer).Enable),
		changing(disable, (*install.Installer).Disable),
		withInstaller(list, func(in *install.Installer, printer *install.Printer, _ []string) error {
			plugins, err := in.List()
			if err != nil {
				return err
			}
			return printer.List(plugins)
		}),
	)
	// These may stand before the subcommand too, as upstream has it.
	cmd.Flags().AddFlagSet(list.Flags())
	return cmd
}

func installing(cmd *cobra.Command, do func(*install.Installer, context.Context, ...string) ([]install.Plugin, error)) *cobra.Command {
	return withInstaller(cmd, func(in *install.Installer, printer *install.Printer, args []string) error {
		plugins, err := do(in, cmd.Context(), args...)
		if err != nil {
			return err
		}
		return printer.Installed(plugins)
	})
}

func changing(cmd *cobra.Command, do func(*install.Installer, context.Context, ...string) error) *cobra.Command {
	return withInstaller(cmd, func(in *install.Installer, printer *install.Printer, args []string) error {
		if err := do(in, cmd.Context(), args...); err != nil {
			return err
		}
		printer.Done(cmd.Name()+"d", args)
		return nil
	})
}

func withInstaller(cmd *cobra.Command, run func(*install.Installer, *install.Printer, []string) error) *cobra.Command {
	name := cmd.Flags().String("profile", "", "for the profile of this `name` alone, and not for every one")
	asJSON := cmd.Flags().Bool("json", false, "print the plugins as JSON")
	return withLaunch(cmd, func(launch *home.Launch, args []string) error {
		in, err := host.NewInstaller(launch, *name)
		if err != nil {
			return err
		}
		printer := &install.Printer{Out: cmd.OutOrStdout(), Err: cmd.ErrOrStderr(), JSON: *asJSON}
		in.Progress = printer.Progress
		defer printer.Clear()
		return run(in, printer, args)
	})
}
