package install_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/runtime/install"
)

// TestMain lets the test binary be an install in a process of its own.
func TestMain(m *testing.M) {
	if root := os.Getenv("INSTALL_TEST_ROOT"); root != "" {
		if _, err := newInstaller(root, os.Args[1]).Add(context.Background(), os.Args[2:]...); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func (r *rig) process(specs ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], append([]string{r.registry.URL}, specs...)...)
	cmd.Env = append(os.Environ(), "INSTALL_TEST_ROOT="+r.Launch.UserHome, "GORACE=atexit_sleep_ms=0")
	return cmd
}

func TestAKilledInstallChangesNothing(t *testing.T) {
	r := newRig(t)
	r.registry.publish(bundle("p", "1.0.0", nil))
	r.add("p")
	before := snapshot(t, r.Profile.Dir)
	r.registry.publish(bundle("p", "2.0.0", nil), bundle("q", "1.0.0", needs("slow", "1")), library("slow", "1.0.0", nil))
	reached := make(chan struct{})
	r.registry.before(func(_ http.ResponseWriter, request *http.Request) bool {
		if strings.HasSuffix(request.URL.Path, "slow-1.0.0.tgz") {
			r.registry.before(nil)
			close(reached)
			<-request.Context().Done()
		}
		return false
	})

	cmd := r.process("p@2", "q")
	require.NoError(t, cmd.Start())
	<-reached
	require.NoError(t, cmd.Process.Kill())
	require.Error(t, cmd.Wait())
	after := snapshot(t, r.Profile.Dir)
	maps.DeleteFunc(after, func(name, _ string) bool { return strings.HasPrefix(name, ".dsh-staging") })
	assert.Equal(t, before, after)

	r.add("q")
	assert.Equal(t, []string{"p", "q"}, r.mounted())
	assert.NotContains(t, snapshot(t, r.Profile.Dir), ".dsh-staging")
}

// killAtLastStep kills an install that has moved its folders and written the
// manifest, and is waiting to edit dsh's own layer.
func (r *rig) killAtLastStep(specs ...string) {
	require.NoError(r.t, os.MkdirAll(r.Profile.StateDir(), 0o755))
	layer := flock.New(r.Profile.NativeLayer() + ".lock")
	require.NoError(r.t, layer.Lock())
	defer layer.Close()
	before := r.manifest().Bytes()
	cmd := r.process(append(specs, "builtin:memory")...)
	require.NoError(r.t, cmd.Start())
	assert.Eventually(r.t, func() bool { return !bytes.Equal(before, r.manifest().Bytes()) }, time.Minute, 5*time.Millisecond)
	require.NoError(r.t, cmd.Process.Kill())
	require.Error(r.t, cmd.Wait())
}

func TestAKillAmongTheRenamesIsTakenBack(t *testing.T) {
	r := newRig(t)
	r.registry.publish(bundle("p", "1.0.0", nil), bundle("p", "2.0.0", nil), bundle("@me/q", "1.0.0", nil), bundle("linked", "2.0.0", nil))
	r.add("p@1", r.folder("mine", bundle("linked", "1.0.0", nil)))
	before := snapshot(t, r.Profile.Dir)

	r.killAtLastStep("p@2", "@me/q", "linked")
	require.Equal(t, "2.0.0", r.version("p"))
	listed, err := r.List()
	require.NoError(t, err)
	assert.Len(t, listed, 2)
	assert.Equal(t, before, snapshot(t, r.Profile.Dir))

	r.killAtLastStep("p@2", "@me/q")
	m := r.manifest()
	m.SetDependency("by-hand", "1")
	require.NoError(t, m.Save())
	require.NoError(t, install.Recover(r.Profile))
	assert.Equal(t, m.Bytes(), r.manifest().Bytes(), "an edit made since is not lost")
	assert.Equal(t, "2.0.0", r.version("p"), "nor is what the edited manifest lists")
	assert.DirExists(t, r.Profile.PackageDir("@me/q"))
	assert.NotContains(t, snapshot(t, r.Profile.Dir), ".dsh-staging")
}

func TestAFailedCommitIsUndone(t *testing.T) {
	r := newRig(t)
	r.registry.publish(bundle("p", "1.0.0", nil), bundle("p", "2.0.0", nil), bundle("q", "1.0.0", nil))
	r.add("p@1")
	files{"node_modules/@me": "no folder"}.write(t, r.Profile.Dir)
	assert.Contains(t, r.refuse("p@2", "q", "@me/q@npm:q"), "@me")
	files{"native.patch.yml": "not: a list"}.write(t, r.Profile.StateDir())
	assert.Contains(t, r.refuse("p@2", "q", "builtin:memory"), "native.patch.yml")
}

func TestInstallsAtOnceAllLand(t *testing.T) {
	r := newRig(t)
	names := []string{"a", "b", "c", "d", "e", "f"}
	r.registry.publish(library("dep", "1.0.0", nil))
	for _, name := range names {
		r.registry.publish(bundle(name, "1.0.0", needs("dep", "1")))
	}
	var installs sync.WaitGroup
	for i, name := range names {
		installs.Go(func() {
			if i%2 == 0 {
				out, err := r.process(name).CombinedOutput()
				assert.NoError(t, err, string(out))
			} else {
				_, err := r.Add(t.Context(), name)
				assert.NoError(t, err)
			}
		})
	}
	finished := make(chan struct{})
	go func() { installs.Wait(); close(finished) }()
	for watching := true; watching; {
		select {
		case <-finished:
			watching = false
		default:
			for _, id := range r.mounted() { // as a host that is watching
				require.Equal(t, "1.0.0", r.version(id+">dep"))
			}
		}
	}
	assert.ElementsMatch(t, names, r.mounted())
}
