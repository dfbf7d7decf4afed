package jobs_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/jobs"
	"dsh.local/plugins/llm/scripted"
	"dsh.local/runtime/cordis"
)

// work is a job that ends with the status that is sent to it.
type work chan string

func (w work) spec(owner agent.Agent) jobs.Spec {
	return jobs.Spec{Kind: "test", Label: "some work", Owner: owner, Run: func(cordis.Inline) (jobs.Hooks, error) {
		return jobs.Hooks{
			Cancel: func(cordis.Inline, string) error { w <- jobs.Killed; return nil },
			Done: func(ctx context.Context) (jobs.Outcome, error) {
				select {
				case status := <-w:
					return jobs.Outcome{Status: status, Output: "the output"}, nil
				case <-ctx.Done():
					return jobs.Outcome{}, ctx.Err()
				}
			},
		}, nil
	}}
}

func setup(t *testing.T, config any) (*agenttest.Host, jobs.Service, <-chan jobs.Snapshot) {
	t.Helper()
	h := agenttest.New(t, scripted.Say("ok"))
	h.Mount(jobs.Plugin, config)
	h.Mount(jobs.Tools, map[string]any{"maxConsecutiveWakes": 2})
	service, _ := jobs.Key.Lookup(h.Root)
	done := make(chan jobs.Snapshot, 1)
	service.OnJobDone(h.Plugin("watcher"), func(_ context.Context, job jobs.Snapshot, _ agent.Agent) error {
		done <- job
		return nil
	})
	return h, service, done
}

func TestFinishedJobsWakeAnAgentOnlySoOften(t *testing.T) {
	h, service, done := setup(t, nil)
	h.Run("start")
	for range 4 {
		w := make(work, 1)
		id, err := service.Start(h.Context(), w.spec(h.Agent()))
		require.NoError(t, err)
		w <- jobs.Completed
		<-done
		h.Wait(h.Agent())
		read, err := service.Read(h.Context(), id, h.Agent())
		require.NoError(t, err)
		assert.Equal(t, "the output", read.Text)
	}
	assert.Len(t, h.Model.Requests(), 1+2)
}

func TestJobsAreLimitedAndEndWithTheirOwner(t *testing.T) {
	h, service, done := setup(t, jobs.Config{MaxConcurrentJobsPerOwner: 1})
	owner := h.Create(agent.CreateOptions{})
	_, err := service.Start(h.Context(), make(work, 1).spec(owner.Agent))
	require.NoError(t, err)
	_, err = service.Start(h.Context(), make(work, 1).spec(owner.Agent))
	require.ErrorContains(t, err, "the limit")

	require.NoError(t, owner.Dispose(h.Context()))
	assert.Equal(t, jobs.Killed, (<-done).Status)
	assert.Empty(t, service.List(owner.Agent))
}

func TestAJobThatIsStartingCountsTowardsTheLimit(t *testing.T) {
	h, service, _ := setup(t, jobs.Config{MaxConcurrentJobsPerOwner: 1})
	_, err := service.Start(h.Context(), jobs.Spec{Kind: "slow", Run: func(ctx cordis.Inline) (jobs.Hooks, error) {
		_, err := service.Start(ctx, make(work, 1).spec(nil))
		return jobs.Hooks{}, err
	}})
	require.ErrorContains(t, err, "the limit")
	_, err = service.Start(h.Context(), make(work, 1).spec(nil))
	require.NoError(t, err, "one that failed to start holds no place")
}

func TestOldFinishedJobsAreForgotten(t *testing.T) {
	h, service, done := setup(t, nil)
	_, err := service.Start(h.Context(), make(work, 1).spec(nil))
	require.NoError(t, err)
	for range 205 {
		w := make(work, 1)
		w <- jobs.Completed
		_, err := service.Start(h.Context(), w.spec(nil))
		require.NoError(t, err)
		<-done
	}
	list := service.List(nil)
	require.Len(t, list, 1+200)
	assert.Equal(t, []string{"test-1", "test-7"}, []string{list[0].ID, list[1].ID}, "the one that runs stays")
}
