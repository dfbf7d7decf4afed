//go:build unix

package test

import (
	"context"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dsh.local/plugins/llm/scripted"
	_ "dsh.local/profiles/host" // so that a change to the product voids cached results
)

const apiKey = "sk-test-0123456789"

// scratch holds the binary and every home. It is not in the temp folder, where
// the sandbox lets commands write.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("/var/tmp", "dsh-test-"); err == nil {
		scratch, err = filepath.EvalSymlinks(scratch)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// binary builds dsh, unless DSH_BIN names one.
var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("DSH_BIN"); path != "" {
		return path, nil
	}
	_, _ = os.ReadDir("../cmd/dsh") // go test notes what a test reads, and runs it again when that changes
	path := filepath.Join(scratch, "dsh")
	if out, err := exec.Command("go", "build", "-o", path, "../cmd/dsh").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build dsh: %w\n%s", err, out)
	}
	return path, nil
})

// object is JSON, such as the arguments of a tool.
type object = map[string]any

var (
	say  = scripted.Say
	call = scripted.Call
)

func bash(command string) scripted.Reply {
	return call("bash", object{"command": command, "description": "Run a command"})
}

// user is someone with a home of their own and an empty project.
type user struct {
	t     testing.TB
	Root  string // holds the others
	Home  string // the dsh home
	Work  string // the project
	Env   map[string]string
	Stdin io.Reader
}

// newUser also makes the test parallel.
func newUser(t *testing.T) *user {
	t.Helper()
	t.Parallel()
	return userFor(t)
}

func userFor(t testing.TB) *user {
	t.Helper()
	root, err := os.MkdirTemp(scratch, "user-")
	require.NoError(t, err)
	u := &user{t: t, Root: root, Home: filepath.Join(root, "home", ".dsh"), Work: filepath.Join(root, "work")}
	u.Env = map[string]string{"PATH": os.Getenv("PATH"), "HOME": filepath.Dir(u.Home), "DEEPSEEK_API_KEY": apiKey}
	require.NoError(t, os.MkdirAll(filepath.Join(u.Work, ".git"), 0o755))
	return u
}

// Path makes a relative path one in the project.
func (u *user) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(u.Work, path)
}

// Write saves a file, and returns its absolute path.
func (u *user) Write(path, content string) string {
	u.t.Helper()
	path = u.Path(path)
	require.NoError(u.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(u.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (u *user) Read(path string) string {
	u.t.Helper()
	content, err := os.ReadFile(u.Path(path))
	require.NoError(u.t, err)
	return string(content)
}

// Patch writes the patch layer of the home.
func (u *user) Patch(text string) { u.Write(filepath.Join(u.Home, "cordis.patch.yml"), text) }

// result is what one invocation did.
type result struct {
	Code     int
	Out, Err string
	*scripted.Model
}

// Results returns the tool results that the model was last shown.
func (r result) Results() []string { return r.Last().Results() }

// Tools returns the names of the tools that a request offered.
func Tools(request scripted.Request) (names []string) {
	for _, tool := range request.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// Command prepares dsh to talk to model. It is killed if the test ends first.
func (u *user) Command(model *scripted.Model, args ...string) *exec.Cmd {
	u.t.Helper()
	path, err := binary()
	require.NoError(u.t, err)
	server := httptest.NewServer(model)
	u.t.Cleanup(server.Close)
	ctx, cancel := context.WithTimeout(u.t.Context(), 2*time.Minute)
	u.t.Cleanup(cancel)

	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Stdin, cmd.Env = u.Work, u.Stdin, []string{"DEEPSEEK_BASE_URL=" + server.URL}
	for name, value := range u.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// RunWith runs dsh against model, however that ends.
func (u *user) RunWith(model *scripted.Model, args ...string) result {
	u.t.Helper()
	var out, errs strings.Builder
	cmd := u.Command(model, args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	require.NoError(u.t, cmd.Start())
	_ = cmd.Wait() // the exit code is in the result
	u.t.Logf("dsh %q said: %s", args, &errs)
	return result{Code: cmd.ProcessState.ExitCode(), Out: out.String(), Err: errs.String(), Model: model}
}

// Run runs dsh against a model that says "done".
func (u *user) Run(args ...string) result {
	u.t.Helper()
	return u.RunWith(scripted.New(say("done")), args...)
}

// Task runs a task that must succeed, and must use up the script.
func (u *user) Task(script ...scripted.Reply) result {
	u.t.Helper()
	r := u.RunWith(scripted.New(script...), "run", "do the task")
	require.Zero(u.t, r.Code, r.Err)
	require.GreaterOrEqual(u.t, len(r.Requests()), len(script), r.Err)
	return r
}

// prelude gives a plugin tool(ctx, name, fn), whose tool takes an optional input
// and returns a string, and note(text), a message to the model.
const prelude = `
import { defineTool } from '@deepseek-ai/dsh-tools'
import { createUserMessage } from '@deepseek-ai/dsh-llm'
const text = text => [{ type: 'text', text }]
const note = words => createUserMessage({ content: text(words), source: { kind: 'plugin', plugin: 'test' } })
const tool = (ctx, name, run) => ctx.tools.register(defineTool({
  name, description: name, parameters: { input: { type: 'string' } },
  output: { schema: { type: 'string' }, render: (_, value) => text(value) },
  execute: async (args, exec) => run(args, exec),
}))
`

// plugin returns the source of a plugin that injects tools and any other
// services named, and whose apply(ctx, config) is body.
func plugin(body string, inject ...string) string {
	return fmt.Sprintf("%sexport const inject = %q.split(' ')\nexport async function apply(ctx, config) {\n%s\n}\n",
		prelude, strings.Join(append(inject, "tools"), " "), body)
}

// Package writes a bundle that inserts one row, and returns its folder. The
// package and the row are both called name.
func (u *user) Package(name, source string) string {
	u.t.Helper()
	dir := filepath.Join(u.Root, "packages", name)
	u.Write(filepath.Join(dir, "package.json"), fmt.Sprintf(
		`{"name": %q, "version": "1.0.0", "type": "module", "main": "index.js", "dsh": {"bundle": {"patch": "./cordis.patch.yml"}}}`, name))
	u.Write(filepath.Join(dir, "cordis.patch.yml"), fmt.Sprintf("- insert: [{id: %s, name: %[1]s}]\n", name))
	u.Write(filepath.Join(dir, "index.js"), source)
	return dir
}

// Install adds a plugin to the headless profile.
func (u *user) Install(name, source string) {
	u.t.Helper()
	r := u.Run("plugin", "--profile", "headless", "add", "file:"+u.Package(name, source))
	require.Zero(u.t, r.Code, r.Err)
}
