package memory

import (
	"cmp"
	"context"
	"errors"

	"dsh.local/plugins/memory/notes"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

type readArgs struct {
	Scope  string `json:"scope,omitempty"`
	Path   string `json:"path,omitempty"`
	Query  string `json:"query,omitempty"`
	Offset int    `json:"offset,omitempty"`
}

type writeArgs struct {
	Scope   string `json:"scope"`
	Path    string `json:"path"`
	Content string `json:"content,omitempty"`
	Version string `json:"version,omitempty" jsonschema:"As you read it; none for a new note."`
	Delete  bool   `json:"delete,omitempty"`
}

func (m *memory) registerTools(c *cordis.Context, _ cordis.NoConfig) error {
	scopes := tools.Enum("scope", notes.User, notes.Project)
	read := tools.Define("memory_read", "Read a note from earlier sessions by path, search the notes by query, or list them.", m.read, scopes)
	read.ReadOnly, read.IsConcurrencySafe = true, tools.Parallel

	write := tools.Define("memory_write",
		"Save a lasting preference or lesson for later sessions, as a Markdown note such as testing.md, and give it a line in the index "+
			"MEMORY.md. Save no secrets, task state, or what the project's files already say.",
		func(ctx context.Context, args writeArgs, call *tools.Call) (string, error) {
			if !m.auto.Load() {
				return "", errors.New("the user has switched off changes to memory")
			} else if sandbox.PolicyOf(ctx, c, call).Mode == sandbox.ReadOnly {
				return "", errors.New("memory cannot be changed in read-only mode")
			}
			return m.write(ctx, args, call)
		}, scopes)

	for _, tool := range []*tools.Tool{read, write} {
		tool.Yields = true
		if _, err := tools.Key.Get(c).Register(c, tool); err != nil {
			return err
		}
	}
	return nil
}

func (m *memory) read(_ context.Context, args readArgs, call *tools.Call) (string, error) {
	place := m.place(call.Agent)
	switch {
	case args.Path == "" && args.Query == "":
		return place.list(args.Scope, maxListed)
	case args.Path == "":
		return place.search(args.Scope, args.Query)
	}
	store, err := place.store(cmp.Or(args.Scope, notes.Project))
	if err != nil {
		return "", err
	}
	note, err := store.Read(args.Path)
	if err != nil {
		return "", err
	}
	return page(store, note, args.Offset)
}

func (m *memory) write(ctx context.Context, args writeArgs, call *tools.Call) (string, error) {
	store, err := m.place(call.Agent).store(args.Scope)
	if err != nil {
		return "", err
	}
	if args.Delete {
		return "Deleted.", store.Delete(ctx, args.Path, args.Version)
	}
	source := notes.Source{By: "model"}
	if call.Agent != nil {
		source.Session = call.Agent.ID()
	}
	note, err := store.Write(ctx, args.Path, args.Content, args.Version, source)
	return saved(store, note), err
}
