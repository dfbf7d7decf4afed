package headless

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"dsh.local/runtime/termtext"
)

// quiet is how long a question is in view, with no line typed, before it takes one.
const quiet = 600 * time.Millisecond

// prompt returns the user's answer to a question that has just been printed. What
// they typed before they can have read it is dropped. It reports false if ctx or
// the input ends.
func prompt(ctx context.Context, text string, lines <-chan string, out io.Writer) (string, bool) {
	for pause := time.After(quiet); ; {
		select {
		case <-ctx.Done():
			fmt.Fprintln(out)
			return "", false
		case <-pause:
			pause = nil
			fmt.Fprint(out, text)
		case line, open := <-lines:
			if pause == nil || !open {
				return strings.TrimSpace(line), open
			}
			pause = time.After(quiet)
		}
	}
}

// openKeyboard returns the lines that the user types, or nil if nobody would see
// the question. The task may have come through standard input.
func (r *runner) openKeyboard() <-chan string {
	if !termtext.IsTerminal(r.console.Err) {
		return nil
	}
	in := r.console.In
	if !termtext.IsTerminal(in) {
		name := "/dev/tty"
		if runtime.GOOS == "windows" {
			name = "CONIN$"
		}
		terminal, err := os.Open(name)
		if err != nil {
			return nil
		}
		r.c.Defer("terminal", func(context.Context) error { return terminal.Close() })
		in = terminal
	}

	lines := make(chan string, 16)
	go func() { // not the plugin's own, since a read cannot be cancelled
		defer close(lines)
		for scanner := bufio.NewScanner(in); scanner.Scan(); {
			select {
			case lines <- scanner.Text():
			case <-r.c.Done():
				return
			}
		}
	}()
	return lines
}
