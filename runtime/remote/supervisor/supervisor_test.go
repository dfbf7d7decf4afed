//go:build unix

package supervisor_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/remote"
	"dsh.local/runtime/remote/protocol"
	"dsh.local/runtime/remote/supervisor"
)

var (
	began = cordis.NewEmit[string]("began")
	told  = cordis.NewEmit[string]("told")
	asked = cordis.NewWaterfall[string, int]("asked")
)

// child answers with its process id, unless it is asked to hang.
var child = cordis.Define("child", func(c *cordis.Context, config struct{ Slow bool }) error {
	if config.Slow {
		began.Emit(c, c, "")
		<-c.Done()
		panic("its services are gone")
	}
	told.On(c, func(context.Context, string) { select {} })
	asked.On(c, func(ctx context.Context, what string, next cordis.Next[int]) (int, error) {
		if what == "hang" {
			_, _ = next(ctx)
			select {}
		}
		return os.Getpid(), nil
	})
	return nil
})

func TestMain(m *testing.M) {
	if os.Getenv(protocol.SocketVariable) != "" {
		if os.Remove("die-once") == nil {
			os.Exit(1)
		}
		remote.Serve(child)
	}
	m.Run()
}

func start(t *testing.T) *cordis.Context {
	t.Parallel()
	return startIn(t, t.TempDir())
}

func startIn(t *testing.T, dir string) *cordis.Context {
	self, err := os.Executable()
	require.NoError(t, err)
	root := cordis.New(nil)
	plugin, release, err := supervisor.Load(t.Context(), root, supervisor.Options{Name: "child", Executable: self, Dir: dir, Patience: 2 * time.Second})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, root.Close(context.Background()))
		release()
	})
	require.NoError(t, root.Mount(plugin, nil).Wait(t.Context()))
	return root
}

func ask(root *cordis.Context, what string) (int, error) {
	return asked.Run(context.Background(), root, what, func(context.Context) (int, error) { return 0, nil })
}

func pidOf(t *testing.T, root *cordis.Context) (pid int) {
	require.Eventually(t, func() bool {
		pid, _ = ask(root, "")
		return pid > 0
	}, time.Minute, 10*time.Millisecond)
	return pid
}

func TestAListenerThatBlocksIsEndedAndItsPluginRestarted(t *testing.T) {
	root := start(t)
	before := pidOf(t, root)
	told.Emit(t.Context(), root, "news")
	assert.NotEqual(t, before, pidOf(t, root))
}

func TestAStoppedProcessFailsItsCallsAndIsRestarted(t *testing.T) {
	root := start(t)
	before := pidOf(t, root)
	require.NoError(t, syscall.Kill(before, syscall.SIGSTOP))
	_, err := ask(root, strings.Repeat("more than a socket holds ", 1<<18))
	require.ErrorContains(t, err, "had not answered for 2s")
	assert.NotEqual(t, before, pidOf(t, root))
}

func TestACallMayTakeLongButDoesNotOutliveTheHost(t *testing.T) {
	root := start(t)
	pid, asking, ended := pidOf(t, root), make(chan struct{}), make(chan error, 1)
	go func() {
		_, err := asked.Run(context.Background(), root, "hang", func(context.Context) (int, error) {
			close(asking)
			return 0, nil
		})
		ended <- err
	}()
	<-asking
	assert.Never(t, func() bool { return len(ended) > 0 }, 3*time.Second, 50*time.Millisecond)
	require.NoError(t, root.Close(t.Context()))
	require.Error(t, <-ended)
	assert.Error(t, syscall.Kill(pid, 0))
}

func TestAStartThatIsCancelledDoesNotBlameThePlugin(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err = supervisor.Load(ctx, cordis.New(nil), supervisor.Options{Name: "child", Executable: self})
	require.ErrorIs(t, err, context.Canceled)
}

func TestAProcessThatDiesAsItRestartsIsTriedAgain(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	root := startIn(t, dir)
	before := pidOf(t, root)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "die-once"), nil, 0o600))
	require.NoError(t, syscall.Kill(before, syscall.SIGKILL))
	assert.Eventually(t, func() bool {
		pid, _ := ask(root, "")
		return pid > 0 && pid != before
	}, 20*time.Second, 10*time.Millisecond)
}

func TestALongTempFolderIsNoObstacle(t *testing.T) {
	long := filepath.Join(t.TempDir(), strings.Repeat("x", 120))
	require.NoError(t, os.Mkdir(long, 0o700))
	t.Setenv("TMPDIR", long)
	pidOf(t, startIn(t, long))
}

func TestASetupThatIsCancelledDoesNotBlameThePlugin(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	var log strings.Builder
	root, setUp := cordis.New(slog.New(slog.NewTextHandler(&log, nil))), make(chan struct{})
	began.On(root, func(context.Context, string) { close(setUp) })
	plugin, release, err := supervisor.Load(t.Context(), root, supervisor.Options{Name: "child", Executable: self})
	require.NoError(t, err)
	defer release()
	fiber := root.Mount(plugin, map[string]any{"Slow": true})
	<-setUp
	require.NoError(t, fiber.Dispose(t.Context()))
	require.NoError(t, root.Close(t.Context()))
	assert.NotContains(t, log.String(), "panic")
}

// BenchmarkChildren starts so many processes, asks each one thing, and ends them.
func BenchmarkChildren(b *testing.B) {
	self, err := os.Executable()
	require.NoError(b, err)
	for _, count := range []int{5, 50} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				var roots []*cordis.Context
				for range count {
					root := cordis.New(nil)
					plugin, _, err := supervisor.Load(b.Context(), root, supervisor.Options{Name: "child", Executable: self})
					require.NoError(b, err)
					require.NoError(b, root.Mount(plugin, nil).Wait(b.Context()))
					roots = append(roots, root)
				}
				for _, root := range roots {
					_, err := ask(root, "")
					require.NoError(b, errors.Join(err, root.Close(b.Context())))
				}
			}
		})
	}
}
