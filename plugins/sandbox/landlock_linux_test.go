package sandbox

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"
)

// A kernel refuses a ruleset that names a right it does not know.
func TestEachABIIsAskedOnlyForWhatItKnows(t *testing.T) {
	const open = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	for abi, rights := range map[int]int{1: 13, 2: 14, 3: 15, 4: 15, 5: 16, 9: 16} {
		assert.Equal(t, uint64(1<<rights-1)&^open, handledRights(abi), "ABI %d", abi)
	}
}
