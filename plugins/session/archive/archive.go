// Package archive lists, shows, searches, exports and forks stored sessions. It
// is what "dsh sessions" does. All that it prints for people is made safe for a
// terminal.
package archive

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

// Archive is the stored sessions of one host.
type Archive struct {
	c     *cordis.Context
	store session.Persistence
}

// Open returns the archive that c can reach.
func Open(c *cordis.Context) (*Archive, error) {
	store, ok := session.PersistenceKey.Lookup(c)
	if !ok {
		return nil, errors.New("no plugin stores sessions in this profile; dsh doctor says what is running")
	}
	return &Archive{c, store}, nil
}

// Resolve is [session.ResolveID] in this archive.
func (a *Archive) Resolve(ctx context.Context, name string) (string, error) {
	return session.ResolveID(ctx, a.store, name)
}

// Load returns the entries of a session as [Archive.Resolve] finds it. Of a damaged
// one it returns what comes before the damage, with a warning.
func (a *Archive) Load(ctx context.Context, name string) (session.Stored, error) {
	id, err := a.Resolve(ctx, name)
	if err != nil {
		return session.Stored{}, err
	}
	stored, err := session.LoadEntries(ctx, a.store, id)
	if cordis.Code(err) == session.CodeDamaged && len(stored.Events) > 0 {
		a.c.Logger().Warn("reading only the intact part of session "+id, "error", err)
		return stored, nil
	}
	return stored, err
}

// Fork stores a new session that starts with the first turns of another, or with
// all of it if turns is 0, and returns its id.
func (a *Archive) Fork(ctx context.Context, name string, turns int) (id string, err error) {
	stored, err := a.Load(ctx, name)
	if err != nil {
		return "", err
	}
	var boundary *int
	if turns != 0 {
		end := slices.IndexFunc(stored.Events, func(e *session.Event) bool {
			ending, ok := session.TurnEnd.Read(e)
			return ok && ending.Turn == turns
		})
		if end < 0 {
			return "", fmt.Errorf("session %s has no turn %d", stored.Meta.ID, turns)
		}
		boundary = &stored.Events[end].Seq
	}
	options, err := session.ForkOf(stored.Meta, stored.Events, boundary)
	if err != nil {
		return "", err
	}
	sessions, ok := session.Key.Lookup(a.c)
	if !ok || len(options.Seed) == 0 {
		return "", fmt.Errorf("session %s has nothing to fork", stored.Meta.ID)
	}
	scope := a.c.NewScope("fork", &options)
	defer func() { err = errors.Join(err, scope.Close(ctx)) }()
	child, err := sessions.Create(scope, "", options)
	if err != nil {
		return "", err
	}
	_, err = sessions.Flush(ctx, child)
	return child.ID(), err
}
