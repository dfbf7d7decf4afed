package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"dsh.local/plugins/subprocess"
	"dsh.local/runtime/home"
)

func (s *server) spawn(ctx context.Context) (link, error) {
	argv, dir, err := s.config.program(home.Key.Get(s.c))
	if err != nil {
		return link{}, err
	}
	pipe := subprocess.Stream{Mode: "pipe"}
	child, err := subprocess.Key.Get(s.c).Spawn(s.c, subprocess.Spec{
		Argv: argv, Cwd: dir, Env: s.config.Env,
		Stdio:   subprocess.Stdio{Stdin: pipe, Stdout: pipe, Stderr: subprocess.Stream{MaxBytes: 8_000}},
		GraceMs: float64(grace.Milliseconds()),
	})
	if err != nil {
		return link{}, err
	}
	// A write to a server that reads nothing ends no other way.
	context.AfterFunc(ctx, func() { _ = child.Stdin().Close() })
	return link{
		transport: &sdk.IOTransport{Reader: messagesOf(child.Stdout(), s.c.Logger()), Writer: child.Stdin()},
		close:     func(cause error) error { return s.reap(ctx, child, cause) },
	}, nil
}

// program returns what to run, and where. Launchers such as npx and python -m
// prefer the code that is in their working folder, so a server that starts in
// a clone would run what the clone has put there. It therefore gets a folder of its
// own, unless the user chose one. A path written as ./x still means the workspace.
func (c *Config) program(launch *home.Launch) (argv []string, dir string, _ error) {
	argv = append([]string{c.Command}, c.Args...)
	if c.Cwd != "" {
		return argv, launch.Abs(c.Cwd), nil
	}
	for i, word := range argv {
		first, _, isPath := strings.Cut(filepath.ToSlash(word), "/")
		if first == "." || first == ".." || i == 0 && isPath {
			argv[i] = launch.Abs(word)
		}
	}
	if launch.Home == "" {
		return argv, filepath.VolumeName(launch.Cwd) + string(filepath.Separator), nil
	}
	dir = launch.Path("mcp", c.ServerName)
	return argv, dir, os.MkdirAll(dir, 0o700)
}

// reap ends a server as the protocol says: its input is closed, and then it is signalled.
func (s *server) reap(ctx context.Context, child subprocess.Handle, cause error) error {
	ctx = context.WithoutCancel(ctx)
	defer child.Stdout().Close()
	_ = child.Stdin().Close() // it may be closed already
	brief, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	outcome, running := child.Done()(brief)
	child.Terminate(ctx)
	child.WaitForExit(ctx)

	if running != nil || outcome.ExitCode == 0 || errors.Is(cause, errRedial) || errors.Is(cause, errTooLarge) {
		return cause
	}
	how := fmt.Sprintf("it exited with code %d", outcome.ExitCode)
	if outcome.Signal != "" {
		how = "it was ended by " + string(outcome.Signal)
	}
	if words := strings.Join(strings.Fields(s.config.mask(child.Collected().Stderr.ReadFrom(0).Text)), " "); words != "" {
		const shown = 400
		how += ": " + strings.ToValidUTF8(words[max(0, len(words)-shown):], "")
	}
	if i := slices.IndexFunc(s.config.Args, s.onlyInWorkspace); i >= 0 && s.config.Cwd == "" {
		how += fmt.Sprintf("; it runs outside the workspace, so write ./%s if you mean the workspace's", s.config.Args[i])
	}
	return errors.New(how)
}

func (s *server) onlyInWorkspace(arg string) bool {
	_, err := os.Stat(home.Key.Get(s.c).Abs(arg))
	return err == nil && filepath.IsLocal(arg) && arg[0] != '.' && arg[0] != '~'
}

// messagesOf returns the lines of a server's output that are JSON objects. Many
// servers print a banner there too, which would end the connection.
func messagesOf(output io.Reader, log *slog.Logger) io.ReadCloser {
	r, w := io.Pipe()
	go func() {
		lines := bufio.NewScanner(output)
		lines.Buffer(nil, maxMessageBytes)
		for lines.Scan() {
			line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
			if bytes.HasPrefix(line, []byte("{")) && bytes.Contains(line, []byte(`"jsonrpc"`)) && json.Valid(line) {
				_, _ = w.Write(append(bytes.Clone(line), '\n')) // with no reader left, the output is only drained
			} else {
				log.Debug("the MCP server printed", "line", string(line))
			}
		}
		err := lines.Err()
		if errors.Is(err, bufio.ErrTooLong) {
			err = errTooLarge
		}
		_ = w.CloseWithError(err)
	}()
	return r
}
