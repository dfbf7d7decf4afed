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
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"dsh.local/plugins/subprocess"
	"dsh.local/runtime/home"
)

func (s *server) spawn(ctx context.Context) (link, error) {
	spec, err := s.config.program(home.Key.Get(s.c))
	if err != nil {
		return link{}, err
	}
	pipe := subprocess.Stream{Mode: "pipe"}
	spec.Stdio = subprocess.Stdio{Stdin: pipe, Stdout: pipe, Stderr: subprocess.Stream{MaxBytes: 8_000}}
	spec.GraceMs = float64(grace.Milliseconds())
	child, err := subprocess.Key.Get(s.c).Spawn(s.c, spec)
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
func (c *Config) program(launch *home.Launch) (subprocess.Spec, error) {
	if c.Cwd != "" {
		return subprocess.Spec{Argv: append([]string{c.Command}, c.Args...), Cwd: launch.Abs(c.Cwd), Env: c.Env}, nil
	}
	spec := subprocess.Spec{Argv: []string{c.Command}, Env: map[string]string{}}
	if filepath.Base(c.Command) != c.Command {
		spec.Argv[0] = launch.Abs(c.Command)
	}
	for _, arg := range c.Args {
		option := ""
		if name, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(name, "-") {
			option, arg = name+"=", value
		}
		value, err := anchor(launch, arg)
		if err != nil {
			return spec, err
		}
		spec.Argv = append(spec.Argv, option+value)
	}
	for name, value := range c.Env {
		var err error
		if spec.Env[name], err = anchor(launch, value); err != nil {
			return spec, err
		}
	}
	if launch.Home == "" {
		spec.Cwd = filepath.VolumeName(launch.Cwd) + string(filepath.Separator)
		return spec, nil
	}
	spec.Cwd = launch.Path("mcp", c.ServerName)
	return spec, os.MkdirAll(spec.Cwd, 0o700)
}

// anchor makes a leading . or .. absolute, and leaves the rest of value as it is.
// It refuses a path such as data.db that the workspace has: the server would make
// another, and to pass the workspace's could let a clone stand in for a package.
func anchor(launch *home.Launch, value string) (string, error) {
	slashed := filepath.ToSlash(value)
	if first := value[:strings.IndexAny(slashed+"/", "/:")]; first == "." || first == ".." { // a colon as in docker's -v .:/work
		return launch.Abs(first) + value[len(first):], nil
	}
	if filepath.IsLocal(value) && strings.ContainsAny(slashed, "./") {
		if _, err := os.Lstat(filepath.Join(launch.Cwd, value)); err == nil {
			return "", fmt.Errorf("it runs outside the workspace, where %s is not; write ./%[1]s if you mean the workspace's, or set cwd in its row", value)
		}
	}
	return value, nil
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
	if s.config.Cwd == "" {
		how += "; it runs outside the workspace unless its row has cwd: ."
	}
	return errors.New(how)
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
