package subagents

import (
	"cmp"
	"context"
	"fmt"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/approval"
	"dsh.local/runtime/cordis"
)

// passApprovalsUp puts what child asks to be allowed to whoever answers for its
// root agent, in the child's name. An ancestor that may not ask refuses it.
func passApprovalsUp(child agent.Agent, name string) {
	approval.Requested.On(child.Ctx(), func(ctx context.Context, r approval.Request, next cordis.Next[approval.Outcome]) (approval.Outcome, error) {
		root := child
		approvals, ok := approval.Key.Lookup(child.Ctx())
		for above := parentOf(child); above != nil; above = parentOf(above) {
			if root = above; !ok || approvals.Policy(above) != approval.Ask {
				return approval.Rejected, nil
			}
		}
		if root == child { // the user has opened it by itself
			return next(ctx)
		}
		d, _ := Described.Latest(child.Session())
		r.Reason = fmt.Sprintf("the subagent %.80q asks: %s", cmp.Or(d.Label, name, child.ID()), cmp.Or(r.Reason, "may it use "+r.ToolName+"?"))
		return approval.Requested.Run(ctx, root.Ctx(), r, func(context.Context) (approval.Outcome, error) { return approval.Unavailable, nil })
	}, cordis.Prepend)
}
