package subagents

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

// Member is one session in a tree of agents.
type Member struct {
	Kind        string `json:"kind"`             // "child", "root", or "diagnostic" if its log cannot be read
	Reason      string `json:"reason,omitempty"` // of a diagnostic
	ID          string `json:"id"`
	ParentID    string `json:"parentId,omitempty"`
	Depth       int    `json:"depth"`    // below the session that was asked about
	Activity    string `json:"activity"` // "running" or "inactive"
	HasChildren bool   `json:"hasChildren"`
	Mode        string `json:"mode,omitempty"`
	Label       string `json:"label,omitempty"`
	Name        string `json:"name,omitempty"`  // of a named agent
	Model       string `json:"model,omitempty"` // of its last request
	Effort      string `json:"effort,omitempty"`
	CreatedAt   int64  `json:"createdAt"` // in Unix milliseconds
	ActiveMs    int64  `json:"activeMs"`  // spent in turns
	Tokens      int    `json:"tokens"`
}

// Team is one level of a tree. Only its members' logs are read.
type Team struct {
	Root    Member   `json:"root"`
	Trail   []string `json:"trail"` // the ids from the root down to the session asked about
	Members []Member `json:"members"`
}

// census is the header of every session, live or stored.
type census struct {
	*service
	headers  map[string]session.Header
	children map[string][]session.Header
}

func (s *service) census(ctx context.Context) (*census, error) {
	c := &census{s, map[string]session.Header{}, map[string][]session.Header{}}
	if store, ok := session.PersistenceKey.Lookup(s.c); ok {
		stored, err := store.List(ctx)
		if err != nil {
			return nil, err
		}
		for _, header := range stored {
			c.headers[header.ID] = header
		}
	}
	for _, a := range s.agents.List(ctx) {
		c.headers[a.ID()] = a.Session().Header()
	}
	for _, header := range c.headers {
		if c.delegated(header) {
			c.children[header.ParentSession] = append(c.children[header.ParentSession], header)
		}
	}
	return c, nil
}

// delegated tells a child from a branch. As depth must grow, there are no cycles.
func (c *census) delegated(h session.Header) bool {
	parent, known := c.headers[h.ParentSession]
	return known && h.DelegationDepth > parent.DelegationDepth
}

func (c *census) below(ctx context.Context, id string, depth int, recurse bool) (members []Member) {
	children := c.children[id]
	slices.SortFunc(children, func(a, b session.Header) int {
		return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), strings.Compare(a.ID, b.ID))
	})
	for _, header := range children {
		m := c.member(ctx, header)
		m.ParentID, m.Depth = id, depth
		if members = append(members, m); recurse {
			members = append(members, c.below(ctx, m.ID, depth+1, true)...)
		}
	}
	return members
}

// events returns what a session has logged itself.
func (c *census) events(ctx context.Context, h session.Header, live agent.Agent) iter.Seq2[*session.Event, error] {
	if store, ok := session.PersistenceKey.Lookup(c.c); ok && live == nil {
		return store.Stream(ctx, h.ID, h.SeedLength)
	}
	return func(yield func(*session.Event, error) bool) {
		if live == nil {
			return
		}
		for _, e := range session.Since(live.Session().Records(), h.SeedLength) {
			if !yield(e, nil) {
				return
			}
		}
	}
}

func (c *census) member(ctx context.Context, h session.Header) Member {
	m := Member{Kind: "child", ID: h.ID, Activity: "inactive", HasChildren: len(c.children[h.ID]) > 0, CreatedAt: h.CreatedAt}
	live := c.agents.Get(h.ID)
	var turnStart int64
	for e, err := range c.events(ctx, h, live) {
		if err != nil {
			m.Kind, m.Reason = "diagnostic", "corrupt"
			return m
		}
		switch e.Type {
		case session.TurnStart.Name:
			turnStart = e.Time
		case session.TurnEnd.Name:
			m.ActiveMs, turnStart = m.ActiveMs+e.Time-cmp.Or(turnStart, e.Time), 0
		default:
			m.note(e)
		}
	}
	if live != nil && (live.Status() == agent.Running || len(c.under(live)) > 0) {
		now := time.Now().UnixMilli()
		m.Activity, m.ActiveMs = "running", m.ActiveMs+now-cmp.Or(turnStart, now)
	}
	return m
}

func (m *Member) note(e *session.Event) {
	if d, ok := Described.Read(e); ok {
		m.Mode, m.Label = d.Mode, d.Label
	} else if terms, ok := Bound.Read(e); ok {
		m.Name = terms.Name
	} else if change, ok := session.HeaderChange.Read(e); ok {
		m.Model, m.Effort = change.Header.Config.Model, change.Header.Config.ReasoningEffort
	} else if answer, ok := session.AssistantMessage.Read(e); ok && answer.Usage != nil {
		u := answer.Usage
		m.Tokens += u.InputTokens + u.CacheReadTokens + u.CacheWriteTokens + u.OutputTokens
	}
}

func (s *service) ListChildren(ctx context.Context, id string) ([]Member, error) {
	return s.list(ctx, id, false)
}

func (s *service) ListDescendants(ctx context.Context, id string) ([]Member, error) {
	return s.list(ctx, id, true)
}

func (s *service) list(ctx context.Context, id string, recurse bool) ([]Member, error) {
	c, err := s.census(ctx)
	if err != nil {
		return nil, err
	}
	return c.below(ctx, id, 1, recurse), context.Cause(ctx)
}

func (s *service) Team(ctx context.Context, id, parentID string) (Team, error) {
	c, err := s.census(ctx)
	if err != nil {
		return Team{}, err
	}
	root, known := c.headers[id]
	if !known {
		return Team{}, cordis.Errorf(session.CodeNotFound, "there is no session %q", id)
	}
	team := Team{Trail: []string{id}}
	for c.delegated(root) {
		root = c.headers[root.ParentSession]
		team.Trail = slices.Insert(team.Trail, 0, root.ID)
	}
	team.Root = c.member(ctx, root)
	team.Root.Kind = "root"
	parentID = cmp.Or(parentID, root.ID)
	team.Members = c.below(ctx, parentID, c.headers[parentID].DelegationDepth-root.DelegationDepth+1, false)
	return team, context.Cause(ctx)
}
