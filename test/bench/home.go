package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// patience is how long one run may take.
const patience = 20 * time.Minute

// home is a scratch user with a git workspace, for one executable.
//
// The methods that set it up keep their first failure, which the next run returns.
type home struct {
	ctx        context.Context
	executable string
	root       string
	err        error
}

func newHome(ctx context.Context, executable string) (*home, error) {
	root, err := os.MkdirTemp("", "dsh-bench-")
	if err != nil {
		return nil, err
	}
	h := &home{ctx: ctx, executable: executable, root: root}
	h.fail(os.MkdirAll(h.path("home/.dsh"), 0o700))
	h.fail(exec.CommandContext(ctx, "git", "init", "-q", h.path("work")).Run())
	return h, nil
}

func (h *home) fail(err error) {
	if h.err == nil {
		h.err = err
	}
}

func (h *home) path(name string) string { return filepath.Join(h.root, name) }

func (h *home) write(name, content string) {
	h.fail(os.MkdirAll(filepath.Dir(h.path(name)), 0o700))
	h.fail(os.WriteFile(h.path(name), []byte(content), 0o600))
}

// pack writes a package that inserts one row, and returns its spec.
func (h *home) pack(name, source string) string {
	folder := "packages/" + name
	h.write(folder+"/package.json", fmt.Sprintf(
		`{"name": %q, "version": "1.0.0", "type": "module", "main": "index.js", "dsh": {"bundle": {"patch": "./rows.yml"}}}`, name))
	h.write(folder+"/rows.yml", fmt.Sprintf("- insert: [{id: %s, name: %[1]s}]\n", name))
	h.write(folder+"/index.js", source)
	return "file:" + h.path(folder)
}

// add installs packages in the headless profile.
func (h *home) add(specs ...string) run {
	r, err := h.run(&model{script: answer("unused")}, append([]string{"plugin", "--profile", "headless", "add"}, specs...)...)
	h.fail(err)
	return r
}

// task runs a headless task, whose last request must hold proof that the work was done.
func (h *home) task(s script, proof string) (run, error) {
	m := &model{script: s}
	r, err := h.run(m, "--profile", "headless", prompt)
	if err == nil && (len(r.exchanges) == 0 || !bytes.Contains(m.latest, []byte(proof))) {
		err = fmt.Errorf("the last of %d requests lacks %q; it printed %.500q", len(r.exchanges), proof, r.stderr)
	}
	return r, err
}

// run is what one invocation did.
type run struct {
	stdout, stderr string
	started, ended time.Time
	cpu            time.Duration
	memory         memory
	exchanges      []exchange
}

func (h *home) run(m *model, args ...string) (run, error) {
	if h.err != nil {
		return run{}, h.err
	}
	server := httptest.NewServer(m)
	defer server.Close()
	ctx, cancel := context.WithTimeout(h.ctx, patience)
	defer cancel()

	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, h.executable, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = h.path("work"), &stdout, &stderr
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + h.path("home"), "DSH_HOME=" + h.path("home/.dsh"), "LANG=C.UTF-8",
		"DEEPSEEK_BASE_URL=" + server.URL, "DEEPSEEK_API_KEY=sk-bench", "DSH_TELEMETRY_MODE=DISABLED", "NO_COLOR=1",
	}
	r := run{started: time.Now()}
	if err := cmd.Start(); err != nil {
		return r, err
	}
	peak := make(chan memory, 1)
	go func() { peak <- follow(cmd.Process.Pid) }()
	err := cmd.Wait()
	r.ended = time.Now()
	if err != nil {
		return r, fmt.Errorf("%w: %.1000s", err, &stderr)
	}
	server.Close() // waits for the handlers
	r.stdout, r.stderr, r.memory, r.exchanges = stdout.String(), stderr.String(), <-peak, m.exchanges
	r.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return r, nil
}

// memory is the most that a process had resident, in MB.
type memory struct {
	all     float64
	private float64 // without the pages of files, which processes share
}

// follow samples a process's memory until it ends. It returns zero where there is
// no /proc. The peak in rusage would include this program's own.
func follow(pid int) (most memory) {
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // empty once it has gone
		mb := func(name string) (kB float64) {
			_, rest, _ := strings.Cut(string(status), name)
			_, _ = fmt.Sscan(rest, &kB)
			return kB / 1024
		}
		if mb("VmHWM:") == 0 {
			return most
		}
		most = memory{mb("VmHWM:"), max(most.private, mb("RssAnon:"))}
		time.Sleep(2 * time.Millisecond)
	}
}

func (r run) wall() figure    { return figure{"wall ms", ms(r.ended.Sub(r.started))} }
func (r run) peak() figure    { return figure{"peak MB", r.memory.all} }
func (r run) private() figure { return figure{"private MB", r.memory.private} }

// steps returns the time from each response to the next request.
func (r run) steps() []float64 {
	var steps []float64
	for i, next := range r.exchanges[1:] {
		steps = append(steps, ms(next.asked.Sub(r.exchanges[i].answered)))
	}
	return steps
}

func (r run) last() exchange { return r.exchanges[len(r.exchanges)-1] }

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }
