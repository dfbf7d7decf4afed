//go:build unix

package test

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"charm.land/cvt"
	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
	"golang.org/x/term"

	"dsh.local/plugins/llm/scripted"
)

// What a terminal sends for some keys. Escape is in the form that needs no pause
// after it.
const (
	enter      = "\r"
	escape     = "\x1b[27u"
	up         = "\x1b[A"
	down       = "\x1b[B"
	pageUp     = "\x1b[5~"
	shiftTab   = "\x1b[Z"
	altEnter   = "\x1b\r"
	ctrlC      = "\x03"
	ctrlD      = "\x04"
	ctrlE      = "\x05"
	ctrlO      = "\x0f"
	idleHint   = "Ask anything"
	answerHint = "Waiting for your answer"
	turnsHint  = "Enter steers"
)

// screen is a program in a pseudo-terminal, as an emulator shows it.
type screen struct {
	t        testing.TB
	cmd      *exec.Cmd
	keyboard *os.File
	tty      *os.File
	before   *term.State
	changed  chan struct{}
	exited   chan struct{}

	mu       sync.Mutex
	emulator *cvt.Emulator
	raw      strings.Builder
	modes    map[ansi.Mode]bool
}

// Open starts the terminal application, and waits until it has a conversation.
func (u *user) Open(model *scripted.Model, args ...string) *screen {
	u.t.Helper()
	s := newScreen(u.t, u.Command(model, args...))
	s.See("╰─", "deepseek-")
	return s
}

func newScreen(t testing.TB, cmd *exec.Cmd, prepare ...func(*cvt.Emulator)) *screen {
	t.Helper()
	s := &screen{
		t: t, cmd: cmd, emulator: cvt.NewEmulator(100, 40), modes: map[ansi.Mode]bool{},
		changed: make(chan struct{}, 1), exited: make(chan struct{}),
	}
	s.emulator.SetCallbacks(cvt.Callbacks{
		EnableMode:  func(mode ansi.Mode) { s.modes[mode] = true },
		DisableMode: func(mode ansi.Mode) { s.modes[mode] = false },
	})
	for _, prepare := range prepare {
		prepare(s.emulator)
	}
	var err error
	s.keyboard, s.tty, err = pty.Open()
	require.NoError(t, err)
	require.NoError(t, pty.Setsize(s.keyboard, &pty.Winsize{Cols: 100, Rows: 40}))
	s.before, err = term.GetState(int(s.keyboard.Fd()))
	require.NoError(t, err)

	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.tty, s.tty, s.tty
	cmd.Env = append(cmd.Env, "TERM=xterm-256color", "COLORTERM=truecolor")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	require.NoError(t, cmd.Start())
	go func() { _, _ = io.Copy(s, s.keyboard) }()
	go func() { _, _ = io.Copy(s.keyboard, s.emulator) }() // its answers to queries
	go func() {
		_ = cmd.Wait() // the state is in cmd
		close(s.exited)
	}()
	t.Cleanup(s.Close)
	return s
}

// Close ends the program, if it has not ended.
func (s *screen) Close() {
	_ = s.cmd.Process.Kill()
	<-s.exited
	s.tty.Close()
	s.keyboard.Close()
	s.emulator.InputPipe().(io.Closer).Close()
}

func (s *screen) Write(output []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.raw.Write(output)
	select {
	case s.changed <- struct{}{}:
	default:
	}
	return s.emulator.Write(output)
}

// Text returns what is on the screen.
func (s *screen) Text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.emulator.String()
}

// Raw returns all that the program has written.
func (s *screen) Raw() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.raw.String()
}

// Type sends keys.
func (s *screen) Type(keys ...string) {
	s.t.Helper()
	_, err := s.keyboard.WriteString(strings.Join(keys, ""))
	require.NoError(s.t, err)
}

func paste(text string) string { return ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd }

func (s *screen) Resize(width, height int) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emulator.Resize(width, height)
	require.NoError(s.t, pty.Setsize(s.keyboard, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))
}

// Until waits for a state of the screen.
func (s *screen) Until(what string, holds func(text string) bool) {
	s.t.Helper()
	for limit := time.After(time.Minute); !holds(s.Text()); {
		select {
		case <-s.changed:
		case <-limit:
			s.t.Fatalf("waited in vain for %s, on this screen:\n%s", what, s.Text())
		}
	}
}

// See waits for each of texts in turn.
func (s *screen) See(texts ...string) {
	s.t.Helper()
	for _, want := range texts {
		s.Until(want, func(text string) bool { return strings.Contains(text, want) })
	}
}

// Lose waits until a text is gone.
func (s *screen) Lose(gone string) {
	s.t.Helper()
	s.Until("the end of "+gone, func(text string) bool { return !strings.Contains(text, gone) })
}

// Exit waits for the program's end, requires that the terminal is as it was
// before, and returns the exit code.
func (s *screen) Exit() int {
	s.t.Helper()
	<-s.exited
	s.Until("the terminal's modes to be restored", func(string) bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return !s.emulator.IsAltScreen() && !s.emulator.CursorHidden() &&
			!s.modes[ansi.ModeBracketedPaste] && !s.modes[ansi.ModeMouseButtonEvent] && !s.modes[ansi.ModeMouseExtSgr]
	})
	after, err := term.GetState(int(s.keyboard.Fd()))
	require.NoError(s.t, err)
	require.Equal(s.t, s.before, after)
	return s.cmd.ProcessState.ExitCode()
}
