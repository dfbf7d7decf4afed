package install

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/runtime/loader/profile"
)

// These are the states that a kill can leave of a step that does not swap, as on Windows.
func TestUndoingAMoveFromWhereverItStopped(t *testing.T) {
	for renames := range 3 {
		s, err := openStage(t.Context(), profile.Shared(t.TempDir()), func() {})
		require.NoError(t, err)
		staged, target := s.path(), filepath.Join(s.home, "target")
		require.NoError(t, os.WriteFile(staged, []byte("new"), 0o600))
		require.NoError(t, os.WriteFile(target, []byte("old"), 0o600))
		s.put(staged, target)
		step := s.steps[0]
		for _, rename := range [][2]string{{target, step.Aside}, {staged, target}}[:renames] {
			require.NoError(t, os.Rename(rename[0], rename[1]))
		}

		for range 2 { // the undoing may be killed too
			require.NoError(t, step.undo())
			text, err := os.ReadFile(target)
			require.NoError(t, err)
			assert.Equal(t, "old", string(text), "after %d renames", renames)
		}
		s.close()
	}
}
