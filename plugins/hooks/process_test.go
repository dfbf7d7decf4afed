//go:build unix

package hooks

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func script(t *testing.T, text string) Process {
	return Process{Program: "/bin/sh", Args: []string{"-c", text}, Dir: t.TempDir(), Env: map[string]string{"PATH": os.Getenv("PATH")}, Timeout: time.Minute}
}

func TestAHookGetsItsInputUnescaped(t *testing.T) {
	out, err := script(t, "cat; echo why >&2; exit 2").Run(t.Context(), "a && b > c")
	require.NoError(t, err)
	assert.Equal(t, Output{`"a && b > c"`, "why", 2}, out)
}

func TestAHookNeedNotReadItsInputOrCloseItsOutput(t *testing.T) {
	out, err := script(t, "sleep 600 & echo verdict").Run(t.Context(), strings.Repeat("x", 1<<20))
	require.NoError(t, err)
	assert.Equal(t, "verdict", out.Stdout)
}

func TestAnAnswerPastTheLimitIsAFailure(t *testing.T) {
	_, err := script(t, "head -c 17000000 /dev/zero").Run(t.Context(), nil)
	assert.ErrorContains(t, err, "limit of 16 MiB")
}

func TestATimeoutKillsAllThatAHookStarted(t *testing.T) {
	p := script(t, "sleep 600 > pipe & wait")
	p.Timeout = time.Second
	path := filepath.Join(p.Dir, "pipe")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	pipe, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	require.NoError(t, err)
	defer pipe.Close()

	_, err = p.Run(t.Context(), nil)
	require.EqualError(t, err, "timed out after 1s")
	assert.Eventually(t, func() bool { // a pipe ends once nothing holds it open
		_, err := pipe.Read(make([]byte, 1))
		return err == io.EOF
	}, 30*time.Second, 10*time.Millisecond)
}
