package webserver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/spf13/pflag"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/flags"
	"dsh.local/runtime/home"
	"dsh.local/runtime/termtext"
)

// About heads the help of "dsh web".
const About = "Serve the browser interface, and the routes of plugins, on loopback.\n" +
	"The address that it prints has a token, which is new each time."

// StartupKey names the service that [StartupPlugin] provides.
var StartupKey = cordis.NewKey[*Startup]("webStartup")

// Startup is what the command line asks for. It also holds the launch's secrets,
// which so outlast a reload of the server.
type Startup struct {
	cordis.Identity
	Host         string   `json:"host,omitempty"`
	Port         *int     `json:"port,omitempty"`
	OpenBrowser  bool     `json:"openBrowser"`
	TrustedHosts []string `json:"trustedHosts"`

	token  string
	cookie string // opens less than the token does; see [RequireToken]

	// ticket stands in for the token once. It is for the browser's command line,
	// which other users of the machine can read.
	ticket   string
	redeemed atomic.Bool

	serving atomic.Bool // the application has begun
}

// Token returns the secret that a client sends as a bearer.
func (s *Startup) Token() string { return s.token }

func (s *Startup) redeem(given string) bool { return equal(given, s.ticket) && !s.redeemed.Swap(true) }

// StartupPlugin reads the command line.
var StartupPlugin = cordis.Define("web-startup", func(c *cordis.Context, _ cordis.NoConfig) error {
	s := &Startup{token: rand.Text(), cookie: rand.Text(), ticket: rand.Text()}
	set := flags.NewSet()
	err := s.parse(set, home.ArgsKey.Get(c).Get())
	console, attended := home.ConsoleKey.Lookup(c)
	if err != nil || !attended && s.Port == nil {
		// A host that is only looked at, as by the doctor, leaves the port to one that runs.
		s.Host, s.Port, s.TrustedHosts = "", new(0), nil
	}
	home.App.On(c, func(context.Context, struct{}) (*home.Exit, error) {
		switch _, listening := Key.Lookup(c); {
		case err == nil && !listening:
			return nil, errors.New("the web server is not running; dsh doctor --profile web lists its rows")
		case err == nil || !attended:
			return nil, err
		case errors.Is(err, pflag.ErrHelp):
			fmt.Fprintf(console.Out, "%s\n\nUsage:\n  dsh web [flags]\n\nFlags:\n%s", About, set.FlagUsages())
			return &home.Exit{}, nil
		}
		fmt.Fprintln(console.Err, "dsh:", termtext.Line(flags.Explain(err, set, "see dsh web --help").Error()))
		return &home.Exit{Code: 1}, nil
	}, cordis.Prepend)
	return StartupKey.Provide(c, s)
}, cordis.Inject(home.ArgsKey))

// Flags are the application's own flags.
type Flags struct {
	Config
	NoOpen       bool
	TrustedHosts []string
}

// Declare adds the flags to set.
func (f *Flags) Declare(set *pflag.FlagSet) {
	f.Defaults()
	set.StringVar(&f.Host, "host", f.Host, "listen on this loopback `address`")
	set.IntVar(&f.Port, "port", f.Port, "listen on this `port`; 0 picks a free one")
	set.BoolVar(&f.NoOpen, "no-open", false, "do not open the browser")
	set.StringArrayVar(&f.TrustedHosts, "trusted-host", nil, "also answer to these `hosts`, each a host or host:port")
}

func (s *Startup) parse(set *pflag.FlagSet, args []string) error {
	var asked Flags
	asked.Declare(set)
	if err := set.Parse(args); err != nil {
		return err
	}
	if set.NArg() > 0 && asked.TrustedHosts == nil {
		return fmt.Errorf("unexpected argument %q", set.Arg(0))
	}
	s.OpenBrowser, s.TrustedHosts = !asked.NoOpen, slices.Concat(asked.TrustedHosts, set.Args())
	if set.Changed("host") {
		s.Host = asked.Host
	}
	if set.Changed("port") {
		s.Port = &asked.Port
	}
	for _, authority := range s.TrustedHosts {
		if err := checkAuthority(authority); err != nil {
			return err
		}
	}
	return asked.Validate()
}
