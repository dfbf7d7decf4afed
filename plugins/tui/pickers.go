package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/subagents"
	"dsh.local/plugins/tokens"
	"dsh.local/plugins/tui/transcript"
	"dsh.local/runtime/loader"
)

// marked badges the row that is in force.
func marked(r row, current bool) row {
	if current {
		r.badge, r.level = "current", transcript.Success
	}
	return r
}

// pickModel may ask servers for their models, until ctx ends.
func (a *app) pickModel(ctx context.Context) tea.Msg {
	service, err := headless.Need(a.c, llm.Key)
	if err != nil {
		return err
	}
	now := a.agent().Options()
	choices := map[string]agent.Selection{}
	p := &picker{title: "Model", verb: "use", empty: "No provider lists a model.", pick: func(r row) tea.Cmd {
		return inTurn(func() tea.Msg { return a.pickEffort(service, choices[r.id]) })
	}}
	for _, provider := range service.ListProviders(a.ctx) {
		models, err := service.ListModels(ctx, provider.ID)
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			a.c.Logger().Warn("cannot list the models of "+provider.ID, "error", err)
		}
		for _, model := range models {
			r := row{id: provider.ID + "/" + model.ID, label: model.ID, detail: cmp.Or(provider.Name, provider.ID), note: model.Description}
			choices[r.id] = agent.Selection{Provider: provider.ID, Model: model.ID}
			p.rows = append(p.rows, marked(r, provider.ID == now.Provider && model.ID == now.Model))
		}
	}
	return p.choose(now.Provider + "/" + now.Model)
}

// pickEffort asks how hard a model should think, if it has a choice.
func (a *app) pickEffort(service llm.Service, selection agent.Selection) tea.Msg {
	info, err := service.ResolveModelInfo(a.ctx, selection.Provider, selection.Model)
	if err != nil {
		return err
	}
	if info.Reasoning == nil || len(info.Reasoning.Efforts) < 2 {
		return a.selectModel(selection)
	}
	p := &picker{title: "Reasoning effort of " + selection.Model, verb: "use", pick: func(r row) tea.Cmd {
		selection.ReasoningEffort = r.id
		return inTurn(func() tea.Msg { return a.selectModel(selection) })
	}}
	for _, effort := range info.Reasoning.Efforts {
		p.rows = append(p.rows, row{id: effort.ID, label: effort.ID})
	}
	return p.choose(cmp.Or(a.agent().Options().ReasoningEffort, info.Reasoning.DefaultEffort))
}

func (a *app) selectModel(selection agent.Selection) tea.Msg {
	a.revive()
	if err := agent.Choose(a.ctx, a.agent(), selection); err != nil {
		return err
	}
	a.poke()
	a.send(transcript.Notice{Text: strings.TrimSpace("Using "+selection.Model+" "+selection.ReasoningEffort) + ". /model --save makes it the default."})
	return a.checkKey()
}

func (a *app) pickPermission() tea.Msg {
	presets, err := headless.Need(a.c, sandbox.PresetsKey)
	if err != nil {
		return err
	}
	meanings := map[sandbox.Mode]string{
		sandbox.ReadOnly: "Tools may only read", sandbox.WorkspaceWrite: "Tools may write in the workspace", sandbox.FullAccess: "Tools may write anywhere",
	}
	now := a.snapshot().mode
	p := &picker{title: "Permission", verb: "use", pick: func(r row) tea.Cmd {
		return post(action(func(m *model) tea.Cmd { return m.deliver("/permission "+r.id, false) }))
	}}
	for _, mode := range sandbox.Modes() { // the narrowest first
		for _, name := range presets.Names() {
			if preset, _ := presets.Resolve(name); preset.Sandbox == mode {
				p.rows = append(p.rows, marked(row{id: name, label: name, detail: meanings[mode]}, mode == now))
			}
		}
	}
	return p.choose(string(now))
}

func (a *app) pickPlugin() tea.Msg {
	service, err := headless.Need(a.c, loader.Key)
	if err != nil {
		return err
	}
	p := &picker{title: "Plugins", verb: "switch off or on", rows: a.pluginRows(service)}
	p.pick = func(r row) tea.Cmd {
		off := r.badge != string(loader.Disabled)
		toggle := inTurn(func() tea.Msg {
			if r.id == a.c.Fiber().Owner() {
				return fmt.Errorf("%s is this screen, so it stays on", r.id)
			}
			if err := service.SetDisabled(a.ctx, r.id, off); err != nil {
				return err
			}
			a.send(listed{to: p, rows: a.pluginRows(service)})
			return p
		})
		if !off {
			return toggle
		}
		// It may be a gate, and one enter too many must not open that.
		return post(confirm("Switch "+r.id+" off?", "It stays off in this profile, and what needs it waits.", toggle, post(p)))
	}
	return p
}

// pluginRows has the rows in trouble first, then the user's own, then the built-in.
func (a *app) pluginRows(service loader.Service) []row {
	var troubled, own, builtin []row
	for _, status := range service.Report(a.ctx).Rows {
		r := row{id: status.ID, label: status.ID, badge: string(status.State), detail: status.Name, note: status.Cause}
		r.level = map[loader.State]transcript.Level{
			loader.Active: transcript.Success, loader.Pending: transcript.Warning, loader.Failed: transcript.Failure,
		}[status.State]
		if status.State == loader.Active && status.Cause != "" {
			r.badge, r.level = "outdated", transcript.Warning
		}
		switch {
		case status.State == loader.Accepted || status.State == loader.Group:
		case r.level >= transcript.Warning:
			troubled = append(troubled, r)
		case status.Builtin:
			builtin = append(builtin, r)
		default:
			own = append(own, r)
		}
	}
	return slices.Concat(troubled, own, builtin)
}

func (a *app) pickAgent() tea.Msg {
	service, err := headless.Need(a.c, subagents.Key)
	if err != nil {
		return err
	}
	members, err := service.ListDescendants(a.ctx, a.agent().ID())
	if err != nil {
		return err
	}
	p := &picker{title: "Subagents", empty: "This conversation has delegated nothing yet.", preview: a.preview}
	p.verb, p.pick = "interrupt", func(r row) tea.Cmd {
		return post(confirm("Interrupt this subagent, and those under it?", "", inTurn(func() tea.Msg {
			if err := service.Interrupt(a.ctx, r.id, subagents.Authority{Kind: "user", ParentSessionID: a.agent().ID()}); err != nil {
				return err
			}
			return nil
		}), post(p)))
	}
	for i, member := range members {
		r := row{id: member.ID, label: branch(members, i) + cmp.Or(member.Label, member.Name, member.ID), badge: "idle"}
		if member.Activity == "running" {
			r.badge, r.level = "running", transcript.Success
		} else if member.Reason != "" {
			r.badge, r.level = member.Reason, transcript.Failure
		}
		active := (time.Duration(member.ActiveMs) * time.Millisecond).Round(time.Second)
		r.detail = fmt.Sprintf("%s · %s tokens · %s", active, tokens.Format(member.Tokens), strings.TrimSpace(member.Name+" "+member.Model))
		p.rows = append(p.rows, r)
	}
	return p
}

// branch draws the lines that lead to one of members, which are in a tree's order.
func branch(members []subagents.Member, at int) (lines string) {
	for depth := 1; depth <= members[at].Depth; depth++ {
		next := slices.IndexFunc(members[at+1:], func(m subagents.Member) bool { return m.Depth <= depth })
		goesOn := next >= 0 && members[at+1+next].Depth == depth
		switch own := depth == members[at].Depth; {
		case own && goesOn:
			lines += "├ "
		case own:
			lines += "└ "
		case goesOn:
			lines += "│ "
		default:
			lines += "  "
		}
	}
	return lines
}
