// Package library edits the skills that the user keeps: globally, in a project,
// or for chosen conversations alone. What is not in a skill's own file, such as the
// user's order, is in an [Index].
package library

import (
	"context"

	"dsh.local/plugins/skills"
	"dsh.local/runtime/cordis"
)

// Key names the service.
var Key = cordis.NewKey[Service]("skillLibrary")

// Service edits skill files. A skill is known by its path, since names may
// shadow each other, and a path outside the folders of skills is refused. cwd
// chooses the project, and may be empty.
type Service interface {
	// List returns every skill, in the user's order.
	List(ctx context.Context, cwd string) ([]Item, error)

	// Read returns a skill as a draft that Save takes back.
	Read(ctx context.Context, path, cwd string) (Draft, error)

	// Preview returns the path that Save would write.
	Preview(draft Draft) (string, error)

	// Save creates a skill, or else edits, renames or moves the one at the draft's
	// Path. It returns the path that it wrote.
	Save(ctx context.Context, draft Draft) (string, error)

	// Delete removes a skill's file, and its folder if nothing else is in it.
	Delete(ctx context.Context, path, cwd string) error

	// Bind chooses the conversations that have a skill of the scope [Conversation].
	Bind(ctx context.Context, name string, sessions []string) error

	// Arrange stores the order of List. It takes each of its names once.
	Arrange(ctx context.Context, names []string, cwd string) error
}

// Scopes of a skill.
const (
	Global       = "global"
	Project      = "project"
	Conversation = "conversation"
)

// CodeDuplicate is the code of saving onto another skill.
const CodeDuplicate = "duplicate-skill"

// Item is a skill in a list.
type Item struct {
	skills.Entry
	Scope    string   `json:"scope,omitempty"` // empty if it cannot be edited here
	Sessions []string `json:"sessions,omitempty"`
}

// Draft is a skill being edited. Its Path is empty if it is new.
type Draft struct {
	skills.Definition
	Scope    string   `json:"scope"`
	Cwd      string   `json:"cwd,omitempty"`
	Sessions []string `json:"sessions,omitempty"` // for the scope [Conversation]
}
