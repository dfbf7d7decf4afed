package replay_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/scripted"
	"dsh.local/plugins/session"
	"dsh.local/plugins/session/replay"
	"dsh.local/plugins/tools"
)

// record runs two turns, the first with a call and a word from the user during it.
func record(t *testing.T) (h *agenttest.Host, runs *int) {
	h, runs = agenttest.New(t, scripted.Call("count", struct{}{}), scripted.Say("one"), scripted.Say("two")), new(0)
	h.Register(tools.Define("count", "counts", func(ctx context.Context, _ struct{}, call *tools.Call) (int, error) {
		*runs++
		return *runs, call.Agent.Steer(ctx, llm.UserText("hurry"))
	}))
	h.Run("first")
	h.Run("second")
	return h, runs
}

func stored(h *agenttest.Host) session.Stored {
	return session.Stored{Meta: h.Agent().Session().Header(), Events: h.Agent().Session().Events()}
}

func TestRequestsAreRebuiltExactly(t *testing.T) {
	h, _ := record(t)
	s := h.Agent().Session()
	_, err := s.Append(h.Root, session.UserMessage.Name, llm.PluginText("compaction", "summary"), session.Replace(s.Surface().Nodes[1:]...))
	require.NoError(t, err)
	h.Run("third")

	exchanges, err := replay.Rebuild(stored(h))
	require.NoError(t, err)
	require.Len(t, exchanges, 4)
	for i, sent := range h.Model.Requests() {
		assert.Equal(t, sent.Request, exchanges[i].Request)
	}
	assert.Equal(t, replay.Prefix{Messages: len(exchanges[1].Request.Messages)}, replay.Shared(exchanges[1].Request, exchanges[2].Request))
	assert.Equal(t, replay.Prefix{Messages: 1, Break: "message 2 was replaced"}, replay.Shared(exchanges[2].Request, exchanges[3].Request))
}

func TestAnEditedRequestIsSent(t *testing.T) {
	h, _ := record(t)
	var text, out bytes.Buffer
	require.NoError(t, replay.Write(&text, h.Model.Last().Request))
	path := filepath.Join(t.TempDir(), "request.json")
	edit := func(before, after string) (llm.Request, error) {
		require.NoError(t, os.WriteFile(path, []byte("\ufeff"+strings.Replace(text.String(), before, after, 1)), 0o600))
		return replay.ReadFile(path)
	}
	_, err := edit(`"model"`, `"temprature": 1, "model"`)
	require.ErrorContains(t, err, "temprature")
	_, err = edit(`"model"`, `model`)
	require.ErrorContains(t, err, "request.json:3")
	_, err = edit(`"model"`, `"model": "m"}, "model"`)
	require.ErrorContains(t, err, "request.json:3: more text follows")

	request, err := edit("second", "edited")
	require.NoError(t, err)
	require.NoError(t, replay.Send(h.Context(), h.Root, &out, request))
	assert.Contains(t, h.Model.Last().Text(), "edited")
	assert.Equal(t, "two\n", out.String())
}

func TestARerunTouchesNothingAndShowsWhatAGateWouldChange(t *testing.T) {
	h, runs := record(t)
	report, err := replay.Rerun(h.Context(), h.Root, stored(h))
	require.NoError(t, err)
	assert.Equal(t, replay.Report{Requests: 3}, report)

	tools.PreExecute.On(h.Plugin("gate"), func(context.Context, *tools.Call, tools.Next) (tools.Decision, error) {
		return tools.Deny("no counting"), nil
	})
	report, err = replay.Rerun(h.Context(), h.Root, stored(h))
	require.NoError(t, err)
	require.Len(t, report.Differences, 1)
	assert.Regexp(t, `^turn 1, step 2: .*"1".*no counting`, report.Differences[0])
	assert.Equal(t, 1, *runs)
	assert.Len(t, h.Model.Requests(), 3)
}
