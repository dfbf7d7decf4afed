package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"dsh.local/plugins/mcp"
	"dsh.local/profiles/host"
	"dsh.local/runtime/home"
	"dsh.local/runtime/loader/profile"
	"dsh.local/runtime/termtext"
)

func newMCP() *cobra.Command {
	return group(command("mcp", "Add, list and log in to MCP servers", "dsh mcp add docs https://example.com/mcp", "dsh mcp list"),
		newMCPAdd(), newMCPRemove(), newMCPList(), newMCPLogin(), newMCPLogout())
}

func newMCPAdd() *cobra.Command {
	cmd := command("add [flags] <name> <url|command> [argument]...", "Add a server",
		"dsh mcp add everything -- npx -y @modelcontextprotocol/server-everything",
		`dsh mcp add docs https://example.com/mcp --header "Authorization: Bearer ..."`)
	var config mcp.Config
	flags := cmd.Flags()
	flags.StringVar(&config.Transport, "transport", "", "the `kind`: stdio, streamable-http or sse; by default, as the target suggests")
	flags.StringVar(&config.OAuth.ClientID, "client-id", "", "the OAuth client `id`, if the server does not give them out")
	flags.IntVar(&config.OAuth.CallbackPort, "callback-port", 0, "the `port` of that client's redirect URL")
	env := flags.StringArrayP("env", "e", nil, "give the command `NAME=value`; may be repeated")
	headers := flags.StringArrayP("header", "H", nil, "send `\"Name: value\"` with each request; may be repeated")

	return withLayer(cmd, func(launch *home.Launch, layer string, args []string) (err error) {
		config.ServerName = args[0]
		if config.Env, err = pairs("--env", *env, "="); err != nil {
			return err
		}
		if config.Headers, err = pairs("--header", *headers, ":"); err != nil {
			return err
		}
		if err := config.Aim(launch, args[1], args[2:]); err != nil {
			return err
		}
		if err := mcp.Add(layer, config); err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Added %s to %s; dsh mcp list tries it.\n", config.ServerName, layer)
		return err
	})
}

func pairs(flag string, given []string, separator string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range given {
		name, value, ok := strings.Cut(pair, separator)
		if !ok || name == "" {
			return nil, fmt.Errorf("%s takes a name and a value, with %q between them", flag, separator)
		}
		values[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return values, nil
}

func newMCPRemove() *cobra.Command {
	cmd := command("remove <name>", "Remove a server that add made", "dsh mcp remove docs")
	return withLayer(cmd, func(_ *home.Launch, layer string, args []string) error { return mcp.Remove(layer, args[0]) })
}

// withLayer gives run the layer that dsh keeps for one profile, or for all.
func withLayer(cmd *cobra.Command, run func(launch *home.Launch, layer string, args []string) error) *cobra.Command {
	name := cmd.Flags().String("profile", "", "for the profile of this `name` alone, and not for every one")
	return withLaunch(cmd, func(launch *home.Launch, args []string) (err error) {
		p := profile.Shared(launch.Home)
		if *name != "" {
			if p, err = profile.Open(launch.Home, *name); err != nil {
				return err
			}
		}
		return run(launch, p.NativeLayer(), args)
	})
}

func newMCPList() *cobra.Command {
	cmd := command("list", "Connect to each server, and show how that went", "dsh mcp list --profile web")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	return withService(cmd, mcp.Key, func(ctx context.Context, _ *host.Host, servers *mcp.Servers, _ []string) error {
		list := servers.List(ctx, nil)
		if *asJSON {
			return printJSON(cmd, list)
		}
		_, err := fmt.Fprintln(cmd.OutOrStdout(), mcp.Summary(list))
		return err
	})
}

func newMCPLogin() *cobra.Command {
	cmd := command("login <name>", "Log in to a server with OAuth", "dsh mcp login docs")
	return withService(cmd, mcp.Key, func(ctx context.Context, h *host.Host, servers *mcp.Servers, args []string) error {
		err := servers.Login(ctx, args[0], func(page string) {
			fmt.Fprintf(cmd.OutOrStdout(), "To log in, open this page:\n%s\n", termtext.Line(page))
			if termtext.IsTerminal(cmd.OutOrStdout()) {
				_ = home.OpenBrowser(home.Key.Get(h.Root), page) // the address is on the screen too
			}
		})
		if err == nil {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Logged in to %s.\n", args[0])
		}
		return err
	})
}

func newMCPLogout() *cobra.Command {
	cmd := command("logout <name>", "Forget a server's tokens", "dsh mcp logout docs")
	return withService(cmd, mcp.Key, func(ctx context.Context, _ *host.Host, servers *mcp.Servers, args []string) error {
		return servers.Logout(ctx, args[0])
	})
}
