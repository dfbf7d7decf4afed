package workspace

import (
	"context"
	"fmt"
	"slices"
	"time"

	"dsh.local/runtime/cordis"
)

// entity is a [Workspace]: a view of its record in the registry's current state.
type entity struct {
	cordis.Identity
	r     *registry
	first *record // what it shows once it has been deleted
}

func (e *entity) record() *record {
	if current := e.r.state.Load().byID(e.first.ID); current != nil {
		return current
	}
	return e.first
}

func (e *entity) ID() string           { return e.first.ID }
func (e *entity) Path() string         { return e.first.Path }
func (e *entity) CreatedAt() string    { return e.first.CreatedAt }
func (e *entity) Title() string        { return e.record().Title }
func (e *entity) UpdatedAt() string    { return e.record().UpdatedAt }
func (e *entity) SessionIds() []string { return e.record().SessionIDs } //nolint:revive // as JS spells it

func (e *entity) Status(context.Context) string {
	if _, err := canonical(e.Path()); err != nil {
		return "missing-dir"
	}
	return "ok"
}

func (e *entity) change(ctx context.Context, edit func(*state, *record) error) error {
	return e.r.change(ctx, func(s *state) error {
		record := s.byID(e.ID())
		if record == nil {
			return fmt.Errorf("the workspace %s has been deleted", e.Path())
		}
		record.UpdatedAt = stamp(time.Now())
		return edit(s, record)
	})
}

func (e *entity) SetTitle(ctx context.Context, title string) error {
	return e.change(ctx, func(_ *state, r *record) error {
		r.Title = title
		return nil
	})
}

func (e *entity) AttachSession(ctx context.Context, id string) error {
	header, err := e.r.header(ctx, id)
	if err != nil {
		return err
	}
	if path, _ := canonical(header.Cwd); path != e.Path() {
		return fmt.Errorf("session %s was started in %q, not in the workspace %s", id, header.Cwd, e.Path())
	}
	return e.change(ctx, func(s *state, r *record) error {
		if holder := s.holder(id); holder != r {
			if holder != nil {
				holder.SessionIDs = without(holder.SessionIDs, id)
			}
			r.SessionIDs = slices.Insert(r.SessionIDs, 0, id)
		}
		return nil
	})
}

func (e *entity) DetachSession(ctx context.Context, id string) error {
	return e.change(ctx, func(_ *state, r *record) error {
		r.SessionIDs = without(r.SessionIDs, id)
		return nil
	})
}

func (e *entity) InsertSessionBefore(ctx context.Context, id, before string) error {
	return e.change(ctx, func(_ *state, r *record) error {
		if !move(r.SessionIDs, id, before) {
			return cordis.Errorf("WORKSPACE_MOVE_INVALID", "cannot put %q before %q, as one of them is no session of %s", id, before, r.Path)
		}
		return nil
	})
}
