package goal

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dsh.local/plugins/headless"
)

// The task of "dsh run --goal" becomes the objective as it is, even if it reads
// like a verb or a flag of /goal.
func FuzzTheTaskIsTheObjective(f *testing.F) {
	for _, seed := range []string{"clear", "edit this", "--rounds 0", "-- a\n\tb --tokens=5 "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, task string) {
		if _, spec, err := parse(task); err == nil {
			require.GreaterOrEqual(t, min(spec.MaxGoalRounds, spec.MaxTokens), 0)
		}
		if strings.TrimSpace(task) == "" {
			t.Skip()
		}
		run := &headless.Run{Task: task}
		require.NoError(t, (&Flags{Goal: true, Rounds: 7}).rewrite(run))
		verb, spec, err := parse(strings.TrimPrefix(run.Task, "/goal"))
		require.NoError(t, err)
		require.Empty(t, verb)
		require.Equal(t, Spec{Objective: strings.TrimSpace(task), MaxGoalRounds: 7}, spec)
	})
}

func TestAnObjectiveIsLimited(t *testing.T) {
	spec := Spec{Objective: strings.Repeat("x", maxObjective+1), MaxGoalRounds: 1}
	require.ErrorContains(t, spec.applyTo(&View{}), "256 KiB")
}
