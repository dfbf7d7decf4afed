//go:build unix

package host_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/remote"
	"dsh.local/runtime/remote/protocol"
)

const childSaid = "answered by the child of "

var killChild = cordis.NewEmit[string]("soak/kill")

// child is a Go plugin in a process of its own, with a tool and a gate.
var child = cordis.Define("child", func(c *cordis.Context, _ struct{ N int }) error {
	killChild.On(c, func(context.Context, string) { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) })
	tools.PreExecute.On(c, func(ctx context.Context, _ *tools.Call, next tools.Next) (tools.Decision, error) { return next(ctx) })
	_, err := tools.Key.Get(c).Register(c, tools.Define("child", "A tool", func(_ context.Context, _ struct{}, call *tools.Call) (string, error) {
		time.Sleep(20 * time.Millisecond)
		return childSaid + call.Agent.ID(), nil
	}))
	return err
}, cordis.Inject(tools.Key))

// TestMain lets the test binary be that process.
func TestMain(m *testing.M) {
	if os.Getenv(protocol.SocketVariable) != "" {
		remote.Serve(child)
	}
	m.Run()
}

// writeChild replaces the child's executable with a script that notes its process id.
func (s *soak) writeChild(edition int) {
	self, err := os.Executable()
	s.check(err)
	draft := filepath.Join(s.dir, "draft.sh")
	script := fmt.Sprintf("#!/bin/sh\n# edition %d\necho $$ >> '%s'\nexec '%s'\n", edition, filepath.Join(s.dir, "pids"), self)
	syscall.ForkLock.RLock() // a fork would hold the file open for writing, and then it could not run
	s.check(os.WriteFile(draft, []byte(script), 0o700))
	syscall.ForkLock.RUnlock()
	s.check(os.Rename(draft, filepath.Join(s.dir, "child.sh")))
}

func (s *soak) disturbChild(r *rand.Rand) {
	time.Sleep(upTo(r, 2*time.Second))
	if r.IntN(2) == 0 {
		s.writeChild(r.Int())
	} else {
		killChild.Emit(s.Context(), s.Root, "")
	}
}

// checkChildRecovers runs once the disturbances are over.
func (s *soak) checkChildRecovers() {
	assert.Eventually(s, func() bool { return len(s.Root.Listeners(killChild.Name)) == 1 }, hung, 10*time.Millisecond, "the child is not back")
}

func (s *soak) checkChildrenEnded() {
	text, err := os.ReadFile(filepath.Join(s.dir, "pids"))
	s.check(err)
	pids := strings.Fields(string(text))
	s.Logf("%d child processes", len(pids))
	assert.Greater(s, len(pids), 1)
	for _, field := range pids {
		pid, _ := strconv.Atoi(field)
		assert.Eventually(s, func() bool { return syscall.Kill(pid, 0) != nil }, hung, time.Millisecond, "process %d is left", pid)
	}
}
