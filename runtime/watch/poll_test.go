package watch

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dsh.local/runtime/cordis"
)

func TestWhatTheSystemWillNotWatchIsPolled(t *testing.T) {
	t.Parallel()
	root := cordis.New(nil)
	t.Cleanup(func() { require.NoError(t, root.Close(context.Background())) })
	h := newHub(root)
	h.system.room, h.interval = 0, 10*time.Millisecond
	require.NoError(t, key.Provide(root, h))
	root.Go("file watcher", h.run)

	dir := t.TempDir()
	file, seen := filepath.Join(dir, "file"), make(chan string, 100)
	New(root, func(context.Context, []string) {
		text, _ := os.ReadFile(file)
		seen <- string(text)
	}).Watch(dir)
	for _, text := range []string{"a", "bb", "ccc"} {
		require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
		require.Eventually(t, func() bool { return <-seen == text }, time.Minute, time.Millisecond)
	}
}

func TestAfterAnOverflowEveryFolderIsWatchedAnew(t *testing.T) {
	s, dir := newSystem(), t.TempDir()
	defer s.close()
	info, err := os.Stat(dir)
	require.NoError(t, err)
	for range 2 {
		added, err := s.follow(map[string]os.FileInfo{dir: info})
		require.NoError(t, err)
		require.True(t, added)
		s.mu.Lock()
		s.lost = true
		s.mu.Unlock()
		_, lost := s.take()
		require.True(t, lost)
	}
}
