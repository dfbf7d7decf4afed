package questions

import (
	"context"
	"fmt"

	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

type askArgs struct {
	Questions []struct {
		ID          string   `json:"id"`
		Question    string   `json:"question"`
		Header      string   `json:"header,omitempty"`
		Options     []Option `json:"options,omitempty"`
		MultiSelect bool     `json:"multi_select,omitempty"`
	} `json:"questions"`
}

// Tool adds the tool ask_user_question.
var Tool = cordis.Define("tool-ask-user", func(c *cordis.Context, _ cordis.NoConfig) error {
	ask := func(ctx context.Context, args askArgs, call *tools.Call) (Reply, error) {
		request := Request{Agent: call.Agent}
		for _, q := range args.Questions {
			request.Questions = append(request.Questions,
				Question{ID: q.ID, Question: q.Question, Header: q.Header, Options: q.Options, MultiSelect: q.MultiSelect})
		}
		reply, err := Key.Get(c).Ask(ctx, request)
		if cordis.Code(err) == CodeNoProvider {
			err = fmt.Errorf("%w; go on with a safe assumption and state it, or end with the question", err)
		}
		return reply, err
	}
	tool := tools.Define("ask_user_question", "Ask the user for a choice or a fact that you cannot find out yourself, and wait for the answer.", ask)
	tool.ReadOnly, tool.Yields = true, true
	_, err := tools.Key.Get(c).Register(c, tool)
	return err
}, cordis.Inject(tools.Key, Key))
