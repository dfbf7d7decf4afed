package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"dsh.local/plugins/memory/notes"
	"dsh.local/runtime/suggest"
)

// Action is something that the user can do with notes, in /memory and dsh memory alike.
type Action struct{ Name, Args, Summary string }

// Actions lists them.
func Actions() []Action {
	return []Action{
		{"list", "[scope]", "List the notes"},
		{"search", "[scope] <words>", "Find the notes that hold every word"},
		{"read", "<scope> <path> [offset]", "Print a note and its version"},
		{"save", "<scope> <path> <text>", "Make a new note"},
		{"edit", "<scope> <path> <text>", "Replace the version of a note that you read"},
		{"delete", "<scope> <path>", "Remove the version of a note that you read"},
		{"pin", "<scope> <path>", "Always show the model a note"},
		{"unpin", "<scope> <path>", "Remove a pin"},
		{"sources", "<scope> <path>", "Say who wrote a note, and when"},
	}
}

// Manager carries out one user's actions. It remembers the versions that they read.
type Manager struct {
	Place   Place
	Session string // that they are in, if any

	read sync.Map // from scope and path to version
}

// Request is one use of an [Action].
type Request struct {
	Action  string
	Args    []string
	Version string // in place of the one that was last read
}

// Where names the folders of the notes.
func (m *Manager) Where() (string, error) {
	stores, err := m.Place.stores("")
	return fmt.Sprintf("user     %s\nproject  %s", stores[0].Dir, stores[1].Dir), err
}

// Do returns what the user is to be told.
func (m *Manager) Do(ctx context.Context, r Request) (string, error) {
	actions := Actions()
	i := slices.IndexFunc(actions, func(a Action) bool { return a.Name == r.Action })
	if i < 0 {
		var names []string
		for _, action := range actions {
			names = append(names, action.Name)
		}
		return "", fmt.Errorf("memory has no action %q%s", r.Action, cmp.Or(suggest.Hint(r.Action, names), "; there are "+strings.Join(names, ", ")))
	}
	args, takes := r.Args, actions[i].Args
	tooMany := len(args) > len(strings.Fields(takes)) && !strings.HasSuffix(takes, "<text>") && r.Action != "search"
	if len(args) < strings.Count(takes, "<") || tooMany {
		return "", fmt.Errorf("%s takes %s, where a scope is user or project", r.Action, takes)
	}
	switch {
	case r.Action == "list":
		return m.Place.list(strings.Join(args, ""), math.MaxInt)
	case r.Action == "search" && len(args) > 1 && (args[0] == notes.User || args[0] == notes.Project):
		return m.Place.search(args[0], strings.Join(args[1:], " "))
	case r.Action == "search":
		return m.Place.search("", strings.Join(args, " "))
	}
	store, err := m.Place.store(args[0])
	if err != nil {
		return "", err
	}
	return m.onNote(ctx, r, store, args[1], strings.Join(args[2:], " "))
}

func (m *Manager) onNote(ctx context.Context, r Request, store notes.Store, path, rest string) (string, error) {
	title := store.Scope + " " + path
	switch r.Action {
	case "pin":
		return "Pinned " + title + ".", store.Pin(ctx, path, true)
	case "unpin":
		return "Unpinned " + title + ".", store.Pin(ctx, path, false)
	case "save":
		return m.write(ctx, store, path, rest, "")
	}

	note, err := store.Read(path)
	if err != nil {
		return "", err
	}
	switch r.Action {
	case "sources":
		return sources(store, note)
	case "read":
		offset, err := strconv.Atoi(cmp.Or(rest, "0"))
		if err != nil {
			return "", fmt.Errorf("the offset is a number, not %q", rest)
		}
		m.read.Store(title, note.Version)
		return page(store, note, offset)
	}

	if last, ok := m.read.Load(title); ok && r.Version == "" {
		r.Version = last.(string)
	}
	switch {
	case r.Version == "":
		return "", errors.New("read the note first; from another run of dsh, pass the version that it gives with --version")
	case r.Action == "delete":
		return "Deleted " + title + ".", store.Delete(ctx, path, r.Version)
	}
	return m.write(ctx, store, path, rest, r.Version)
}

func (m *Manager) write(ctx context.Context, store notes.Store, path, text, version string) (string, error) {
	note, err := store.Write(ctx, path, text, version, notes.Source{By: "user", Session: m.Session})
	if err == nil {
		m.read.Store(store.Scope+" "+path, note.Version)
	}
	return saved(store, note), err
}

func sources(store notes.Store, note notes.Note) (string, error) {
	all, err := store.Sources(note.Path)
	var lines []string
	for _, s := range all {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s  %s  %s  %s", s.Version, s.Time.Local().Format(time.DateTime), s.By, s.Session)))
	}
	if len(all) == 0 || all[len(all)-1].Version != note.Version {
		lines = append(lines, note.Version+"  written outside dsh")
	}
	return strings.Join(lines, "\n"), err
}
