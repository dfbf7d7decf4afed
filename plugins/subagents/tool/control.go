package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/subagents"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

type sendArgs struct {
	SubagentID string `json:"subagent_id"`
	Message    string `json:"message"`
}

type interruptArgs struct {
	AgentID string `json:"agent_id"`
}

// Control adds send_message and interrupt_agent.
var Control = cordis.Define("tool-subagent-control", func(c *cordis.Context, _ cordis.NoConfig) error {
	service := subagents.Key.Get(c)
	send := tools.Define("send_message",
		"Give one of your background subagents more to do, after what it is doing now. It remembers its earlier work.",
		func(ctx context.Context, args sendArgs, call *tools.Call) (string, error) {
			_, err := service.Followup(ctx, call.Agent, args.SubagentID, []llm.Block{llm.Text(args.Message)}, subagents.FollowupOptions{})
			return "Sent. Its answer will come as a message.", err
		})
	interrupt := tools.Define("interrupt_agent",
		"Stop what a subagent below you, and its own subagents, are doing. send_message starts it again.",
		func(ctx context.Context, args interruptArgs, call *tools.Call) (string, error) {
			err := service.Interrupt(ctx, args.AgentID, subagents.Authority{Kind: "ancestor", Agent: call.Agent})
			return "If a subagent with that id was at work, it has been told to stop.", err
		})
	send.Confined, interrupt.Confined = true, true
	_, sendErr := tools.Key.Get(c).Register(c, send)
	_, interruptErr := tools.Key.Get(c).Register(c, interrupt)
	return errors.Join(sendErr, interruptErr)
}, cordis.Inject(subagents.Key, tools.Key))

type listArgs struct {
	Scope string `json:"scope,omitempty" jsonschema:"children by default."`
}

type roster []subagents.Member

func (r roster) Text() string {
	var lines []string
	for _, m := range r {
		lines = append(lines, fmt.Sprintf("%s%s [%s] %q %s", strings.Repeat("  ", m.Depth-1), m.ID, cmp.Or(m.Reason, m.Activity+", "+m.Mode), m.Label, m.Model))
	}
	return cmp.Or(strings.Join(lines, "\n"), "You have no subagents.")
}

// List adds list_agents.
var List = cordis.Define("tool-subagent-list-agents", func(c *cordis.Context, _ cordis.NoConfig) error {
	service := subagents.Key.Get(c)
	tool := tools.Define("list_agents", "List your subagents, with their ids and whether they are at work.",
		func(ctx context.Context, args listArgs, call *tools.Call) (roster, error) {
			switch {
			case call.Agent == nil:
				return nil, errors.New("only an agent has subagents")
			case args.Scope == "descendants":
				return service.ListDescendants(ctx, call.Agent.ID())
			}
			return service.ListChildren(ctx, call.Agent.ID())
		}, tools.Enum("scope", "children", "descendants"))
	tool.ReadOnly = true
	_, err := tools.Key.Get(c).Register(c, tool)
	return err
}, cordis.Inject(subagents.Key, tools.Key))

// ReportConfig is the config of [Report].
type ReportConfig struct {
	ReportDelivery string `json:"reportDelivery"` // "next-step" wakes the parent; "quiet" does not
}

// Defaults wakes the parent.
func (c *ReportConfig) Defaults() { c.ReportDelivery = agent.NextStep }

// Validate rejects an unknown delivery.
func (c *ReportConfig) Validate() error {
	if c.ReportDelivery != agent.NextStep && c.ReportDelivery != "quiet" {
		return fmt.Errorf("reportDelivery is %q; use next-step or quiet", c.ReportDelivery)
	}
	return nil
}

type reportArgs struct {
	Output string `json:"output"`
}

// Report gives continuable children the tool report.
var Report = cordis.Define("tool-subagent-report", func(c *cordis.Context, config ReportConfig) error {
	service, registry := subagents.Key.Get(c), tools.Key.Get(c)
	report := func(ctx context.Context, args reportArgs, call *tools.Call) (string, error) {
		_, err := service.ReportFrom(ctx, call.Agent, []llm.Block{llm.Text(args.Output)}, subagents.ReportOptions{Delivery: config.ReportDelivery})
		return "Reported.", err
	}
	_, err := service.RegisterContinuableSetup(c, func(ctx cordis.Inline, child *cordis.Context) error {
		tool := tools.Define(subagents.ReportTool,
			"Tell the agent that started you something that cannot wait until you have finished. Your last message reaches it anyway.", report)
		tool.Confined = true
		_, err := registry.Register(child.With(ctx), tool)
		return err
	})
	return err
}, cordis.Inject(subagents.Key, tools.Key))
