//go:build unix

package files_test

import (
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/sandbox"
)

func TestLinksDoNotLeadOut(t *testing.T) {
	h := newHost(t, "")
	outside, err := os.MkdirTemp("/var/tmp", "dsh-test-") // /tmp is writable
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(outside) })
	kept, absent := filepath.Join(outside, "kept"), filepath.Join(outside, "absent")
	h.put(kept, "kept")
	require.NoError(t, os.Symlink(kept, h.path("file")))
	require.NoError(t, os.Symlink(absent, h.path("dangling")))
	require.NoError(t, os.Symlink(outside, h.path("dir")))

	for _, name := range []string{kept, absent, "file", "dangling", "dir/kept", "dir/absent/deep"} {
		h.read(name)
		assert.Contains(t, h.write(name, "x"), "denied under workspace-write mode", name)
	}
	if os.Link(kept, h.path("hard")) == nil { // it fails across file systems
		h.read("hard")
		assert.Contains(t, h.write("hard", "x"), "Updated file")
	}
	assert.Equal(t, "kept", h.get(kept))
	assert.NoFileExists(t, absent)
}

func TestAHomeInTheWorkspaceIsClosed(t *testing.T) {
	h := newHost(t, "")
	h.Launch.Home = h.path(".dsh")
	h.put(".dsh/.credentials.yaml", "hunter2")
	h.put("dotfiles/env", "hunter2")
	h.put(".env", "the project's")
	require.NoError(t, os.Symlink("../dotfiles/env", h.path(".dsh/.env")))
	require.NoError(t, os.Symlink(".dsh/.credentials.yaml", h.path("soft")))
	require.NoError(t, os.Link(h.path(".dsh/.credentials.yaml"), h.path("hard")))

	for _, name := range []string{".dsh/.credentials.yaml", ".dsh/.env", "dotfiles/env", "soft", "hard"} {
		assert.Contains(t, h.read(name), "may hold secrets", name)
	}
	assert.NotContains(t, h.read("/proc/self/environ"), "PATH=")
	assert.Contains(t, h.write(".dsh/cordis.patch.yml", "[]"), "denied")
	assert.Contains(t, h.read(".env"), "the project's")
	assert.Contains(t, h.write("beside", "x"), "Created file")
}

func TestAWriteKeepsModeAndLinks(t *testing.T) {
	h := newHost(t, "")
	h.put("script", "old")
	require.NoError(t, os.Chmod(h.path("script"), 0o775))
	require.NoError(t, os.Symlink("script", h.path("link")))
	h.read("link")
	h.edit("link", "old", "new")

	assert.Equal(t, "new", h.get("script"))
	info, err := os.Stat(h.path("script"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o775), info.Mode())

	require.NoError(t, os.Chmod(h.path("script"), 0o444))
	assert.Contains(t, h.edit("script", "new", "newer"), "marked read-only")
}

func TestPipesAndDevicesAreRefused(t *testing.T) {
	h := newHost(t, "")
	require.NoError(t, syscall.Mkfifo(h.path("pipe"), 0o600))
	for _, text := range []string{h.read("pipe"), h.write("pipe", "x"), h.read("/dev/zero")} {
		assert.Contains(t, text, "a device, a pipe or a socket")
	}
}

func TestAWorkspaceInTheUsersHomeLeavesOutTheirSettings(t *testing.T) {
	h := newHost(t, "")
	dir, err := os.MkdirTemp("/var/tmp", "dsh-test-") // /tmp is writable
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	h.Launch.UserHome = sandbox.Canonical(dir)
	fence := sandbox.NewFence(h.Launch, sandbox.Policy{
		Mode: sandbox.WorkspaceWrite, WorkspaceRoot: h.Launch.UserHome, WritableRoots: []string{h.path("~/.opened")},
	})
	for name, open := range map[string]bool{"~/.bashrc": false, "~/.ssh/authorized_keys": false, "~/notes": true, "~/app/.env": true, "~/.opened/f": true} {
		_, err := fence.WriteRoot(h.path(name))
		assert.Equal(t, open, err == nil, name)
	}
}

func TestAFileInAHiddenFolderIsKnownOnceOpen(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	h := newHost(t, "")
	h.put("keys/id", "hunter2")
	require.NoError(t, os.Symlink("keys", h.path("swapped")))
	file, err := os.Open(h.path("swapped/id")) // as if the link had come after the path was checked
	require.NoError(t, err)
	defer file.Close()
	assert.True(t, sandbox.NewFence(h.Launch, sandbox.Policy{HiddenPaths: []string{h.path("keys")}}).HidesFile(file))
}

func TestAnotherUsersFileIsNotTakenOver(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may write anything")
	}
	h := newHost(t, "")
	h.put("f", "old")
	require.NoError(t, os.Chmod(h.path("f"), 0o464)) // writable, but not by this user
	h.read("f")
	assert.Contains(t, h.edit("f", "old", "new"), "read-only for this user")
}
