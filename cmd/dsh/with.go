package main

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"dsh.local/plugins/headless"
	"dsh.local/plugins/session/archive"
	"dsh.local/profiles/host"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/termtext"
)

// Each "with" function makes run the body of a command, and gives it what it works on.

func withLaunch(cmd *cobra.Command, run func(launch *home.Launch, args []string) error) *cobra.Command {
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		launch, err := home.FromProcess()
		if err != nil {
			return err
		}
		return run(launch, args)
	}
	return cmd
}

// bootFlags adds the flags of a command that boots a profile without its application.
func bootFlags(cmd *cobra.Command) *launcher {
	return launcherOn(cmd, "profile", "patch", "cwd", "safe")
}

func withHost(cmd *cobra.Command, run func(ctx context.Context, h *host.Host, args []string) error) *cobra.Command {
	l := bootFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := l.options(cmd)
		if err != nil {
			return err
		}
		h, err := host.Start(cmd.Context(), options)
		if err != nil {
			return err
		}
		err = run(cmd.Context(), h, args)
		return errors.Join(err, h.Shutdown(cmd.Context()))
	}
	return cmd
}

func withService[T any](cmd *cobra.Command, key cordis.Key[T], run func(ctx context.Context, h *host.Host, service T, args []string) error) *cobra.Command {
	return withHost(cmd, func(ctx context.Context, h *host.Host, args []string) error {
		service, err := headless.Need(h.Root, key)
		if err != nil {
			return err
		}
		return run(ctx, h, service, args)
	})
}

func withArchive(cmd *cobra.Command, run func(ctx context.Context, h *host.Host, a *archive.Archive, args []string) error) *cobra.Command {
	return withHost(cmd, func(ctx context.Context, h *host.Host, args []string) error {
		a, err := archive.Open(h.Root)
		if err != nil {
			return err
		}
		return run(ctx, h, a, args)
	})
}

// printJSON prints each value on a line.
func printJSON[T any](cmd *cobra.Command, values ...T) error {
	encoder := json.NewEncoder(termtext.JSON(cmd.OutOrStdout()))
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return nil
}
