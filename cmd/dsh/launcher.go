package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dsh.local/profiles/host"
	"dsh.local/runtime/home"
)

// launcher holds the flags that choose what boots. The other arguments are for
// the profile's application, which is a plugin and reads them itself.
type launcher struct {
	flags *pflag.FlagSet

	profile, cwd                   string
	patches                        []string
	safe, trace, dump, dumpDefault bool
}

func newLauncher(profile string) *launcher {
	l := &launcher{flags: pflag.NewFlagSet("dsh", pflag.ContinueOnError)}
	l.flags.StringVar(&l.profile, "profile", profile, "the `name` of the profile to boot")
	l.flags.StringArrayVar(&l.patches, "patch", nil, "apply this patch `file` last; may be repeated")
	l.flags.StringVar(&l.cwd, "cwd", "", "work in this `folder`")
	l.flags.BoolVar(&l.safe, "safe", false, "boot with built-in plugins only")
	l.flags.BoolVar(&l.trace, "trace", false, "show what each listener decides about each tool call")
	l.flags.BoolVar(&l.dump, "dump-config", false, "print the profile's rows, and the layer of each")
	l.flags.BoolVar(&l.dumpDefault, "dump-default-config", false, "print the rows of the bundles alone")
	return l
}

// launcherOn gives cmd some of the flags, for the profile of dsh run by default.
func launcherOn(cmd *cobra.Command, names ...string) *launcher {
	l := newLauncher("headless")
	for _, name := range names {
		cmd.Flags().AddFlag(l.flags.Lookup(name))
	}
	return l
}

// parse takes the launcher's flags out of args, up to any "--", and returns the
// rest. An application may have a --version of its own, so once its arguments
// have begun that is left to it.
func (l *launcher) parse(args []string) (rest []string, err error) {
	var ours []string
	for ; len(args) > 0 && args[0] != "--"; args = args[1:] {
		flag, inline := l.find(args[0])
		if flag == nil || len(rest) > 0 && flag.Name == "version" {
			rest = append(rest, args[0])
			continue
		}
		if ours = append(ours, args[0]); !inline && len(args) > 1 {
			args = args[1:]
			ours = append(ours, args[0])
		}
	}
	return append(rest, args...), l.flags.Parse(ours)
}

// find returns the launcher's flag that arg names, and whether arg is all of it.
func (l *launcher) find(arg string) (flag *pflag.Flag, whole bool) {
	name, _, assigned := strings.Cut(arg, "=")
	if long, ok := strings.CutPrefix(name, "--"); ok {
		flag = l.flags.Lookup(long)
	} else if len(name) == 2 && name[0] == '-' {
		flag = l.flags.ShorthandLookup(name[1:])
	}
	return flag, assigned || flag != nil && flag.NoOptDefVal != ""
}

// namesProfile reports whether --profile is among the flags that args start with.
func (l *launcher) namesProfile(args []string) bool {
	for i := 0; i < len(args); i++ {
		switch flag, whole := l.find(args[i]); {
		case flag == nil:
			return false
		case flag.Name == "profile":
			return true
		case !whole:
			i++
		}
	}
	return false
}

// options returns the host that the flags and the process describe.
func (l *launcher) options(cmd *cobra.Command) (host.Options, error) {
	if l.profile == "" {
		return host.Options{}, errors.New("--profile needs a name")
	}
	launch, err := home.FromProcess()
	if err != nil {
		return host.Options{}, err
	}
	options := host.Options{Plugins: compiledIn(), Safe: l.safe, Log: cmd.ErrOrStderr()}
	if l.trace {
		options.Patch = "- {id: host-trace, disabled: false, config: {print: true}}\n"
	}
	for _, patch := range l.patches {
		options.PatchFiles = append(options.PatchFiles, launch.Abs(patch))
	}
	launch.Profile, launch.Cwd = l.profile, launch.Abs(l.cwd)
	options.Launch = *launch
	return options, nil
}

// launch boots the profile and runs its application, or else dumps its rows.
func (l *launcher) launch(cmd *cobra.Command, args []string) error {
	options, err := l.options(cmd)
	switch dumps := l.dump || l.dumpDefault; {
	case err != nil:
		return err
	case l.dump && l.dumpDefault:
		return errors.New("use --dump-config or --dump-default-config, not both")
	case l.dumpDefault && len(l.patches) > 0:
		return errors.New("--dump-default-config leaves out every patch, so it takes no --patch")
	case dumps && len(args) > 0:
		return fmt.Errorf("a dump runs nothing, so it has no use for %q", args[0])
	case dumps:
		return host.Dump(cmd.OutOrStdout(), options, l.dumpDefault)
	}

	options.Args = args
	options.Console = &home.Console{In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Err: cmd.ErrOrStderr()}
	code, err := host.Main(cmd.Context(), options)
	switch cause := context.Cause(cmd.Context()); {
	case errors.Is(cause, terminated):
		return nil // as upstream has it: a service manager's stop is no failure
	case cause != nil:
		return cause
	case err == nil && code != 0:
		return exitCode(code)
	}
	return err
}
