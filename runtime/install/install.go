// Package install adds plugins to a profile, updates them and removes them, with
// no Node and no package manager.
//
// Each package is one folder in the profile's node_modules that holds all of its
// dependencies, so one rename installs it and one removes it. A change takes the
// profile's lock, prepares everything in a stage, and only then touches the
// profile: first the folders, then the files that make a host look at them. A
// journal lets those steps be taken back, after a failure or a kill.
//
// Package spec parses what names a package, fetch gets it, as npmrc says, unpack
// writes its files, tree resolves its dependencies, and native adds Go plugins.
package install

import (
	"context"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/loader/profile"
)

// Key names the service through which an interface written in Go installs plugins.
// The host provides it.
var Key = cordis.NewKey[Open]("internal/installer")

// Open returns a new installer for a profile or, given "", for every profile.
type Open func(profile string) (*Installer, error)

// Installer changes one profile, which need not exist yet. It is safe for
// concurrent use, also with other processes.
type Installer struct {
	Launch  *home.Launch
	Profile *profile.Profile // [profile.Shared] stands for every profile
	Host    Host

	// Progress, which may be nil, gets one event at a time.
	Progress func(Event)
}

// Host is what the installer needs to know of the program that runs the plugins.
// Any field may be nil.
type Host struct {
	// Supplies reports whether a package is built in, and so is never installed.
	Supplies func(name string) bool

	// Libraries are packages of upstream's that hold no state of the host's, and so
	// are installed like any other dependency. Each has the range of versions that
	// fit the host's packages, which stands in for the one that a peer asks for.
	Libraries map[string]string

	// Builtins maps each NAME of "builtin:NAME" to the name in its row.
	Builtins func() map[string]string

	// Shipped returns the patch file of a bundle that is built in.
	Shipped func(bundle string) (text []byte, ok bool)

	// Check says what will not work of a row with this name, resolved from dir.
	Check func(ctx context.Context, dir, name string) []string

	// Kinds are asked in order about each source.
	Kinds []Kind
}

// Kind is a kind of plugin that is no npm package, such as a single source file.
// It becomes one row in dsh's own layer, which upstream does not read.
type Kind interface {
	// Name returns the name of the plugin in a file or folder, or "" if that is
	// not of this kind.
	Name(source string) string

	// Build makes the plugin ready to load, and returns the name for its row.
	Build(ctx context.Context, build Build) (row string, err error)
}

// Build is the job of a [Kind].
type Build struct {
	Source string
	Root   string // of all that was fetched: Source, or the Go module that holds it
	Linked bool   // Source stays where it is; otherwise it may be gone afterwards

	// Out is an empty folder for the files to keep. A row names it as Dir, which
	// is relative to the profile.
	Out, Dir string
}

// Step is what an install is doing.
type Step string

// The steps, in order.
const (
	Waiting   Step = "waiting" // for another install
	Resolving Step = "resolving"
	Fetched   Step = "fetched" // a dependency
	Building  Step = "building"
	Checking  Step = "checking"
)

// Event reports progress.
type Event struct {
	Step    Step   `json:"step"`
	Subject string `json:"subject,omitempty"`
	Done    int    `json:"done,omitempty"` // dependencies of this plugin so far
	Total   int    `json:"total,omitempty"`
}

// Plugin describes something that is installed.
type Plugin struct {
	Name     string   `json:"name"`
	Version  string   `json:"version,omitempty"`
	Spec     string   `json:"spec"`    // without credentials
	Profile  string   `json:"profile"` // empty if it is there for every profile
	State    State    `json:"state"`
	Rows     []string `json:"rows,omitempty"`     // the ids of those that it adds
	Changes  []string `json:"changes,omitempty"`  // and of others that it patches; known only at install
	Packages int      `json:"packages,omitempty"` // how many dependencies it has
	Warnings []string `json:"warnings,omitempty"`
}

// State says whether a plugin is mounted.
type State string

// The states.
const (
	Enabled  State = "enabled"
	Disabled State = "disabled"
	Library  State = "library" // no bundle: it is there to be imported, or named in a row
	Broken   State = "broken"  // its files are missing or unreadable
)
