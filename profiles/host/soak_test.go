//go:build unix

package host_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/scripted"
	"dsh.local/plugins/session"
	"dsh.local/profiles/host"
	"dsh.local/runtime/home"
)

var (
	soakTime = flag.Duration("soak", 10*time.Second, "how long TestSoak runs")
	soakSeed = flag.Uint64("soak.seed", 1, "the seed of TestSoak's choices")
)

// hung is how long anything may take before the soak calls it a hang.
const hung = time.Minute

type soak struct {
	*testing.T
	*host.Host
	dir      string // of the plugins' sources
	requests atomic.Uint64
	seen     sync.Map // by id, the events that a session had when its agent ended
}

// TestSoak runs sessions while their plugins and their model misbehave. The seed
// fixes each actor's choices, though not how they interleave.
func TestSoak(t *testing.T) {
	s := &soak{T: t, dir: t.TempDir()}
	goroutines, before := goleak.IgnoreCurrent(), descriptors()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { scripted.Func(s.reply).ServeHTTP(w, r) }))
	defer server.Close()
	launch := home.Launch{Home: t.TempDir(), UserHome: t.TempDir(), Cwd: t.TempDir(), Env: map[string]string{
		"PATH": os.Getenv("PATH"), "DEEPSEEK_BASE_URL": server.URL, "DEEPSEEK_API_KEY": "sk-soak",
	}}
	s.write(filepath.Join(launch.Cwd, "long.txt"), strings.Repeat("a line of a long file\n", 600))
	s.write(filepath.Join(s.dir, "edited.js"), source("edited", 0))
	s.write(filepath.Join(s.dir, "added", "index.js"), source("added", 0))
	s.write(filepath.Join(s.dir, "added", "package.json"), `{"name": "added", "type": "module", "dsh": {"bundle": {"patch": "rows.yml"}}}`)
	s.write(filepath.Join(s.dir, "added", "rows.yml"), "- insert: [{id: added, name: added}]")
	s.writeChild(0)
	s.write(launch.Path("cordis.patch.yml"), s.patch(random(0)))

	var log strings.Builder
	var err error
	s.Host, err = host.Start(t.Context(), host.Options{Launch: launch, Log: &log})
	require.NoError(t, err)
	var actors sync.WaitGroup
	end := time.Now().Add(*soakTime)
	for i, act := range []func(*rand.Rand){s.converse, s.converse, s.converse, s.converse, s.editPatch, s.editSource, s.install, s.disturbChild} {
		actors.Go(func() {
			for r, rounds := random(uint64(i+1)), 0; !t.Failed() && (rounds < 3 || time.Now().Before(end)); rounds++ {
				act(r)
			}
		})
	}
	actors.Wait()
	s.checkChildRecovers()
	s.within(s.Close)
	server.Close()
	s.checkChildrenEnded()

	assert.Empty(t, regexp.MustCompile(`.*(panic|runtime error|DATA RACE|had not answered)(.*\n){1,30}`).FindString(log.String()))
	goleak.VerifyNone(t, goroutines, goleak.IgnoreAnyFunction("github.com/dlclark/regexp2/v2.runClock")) // it stops by itself, but late
	assert.Subset(t, before, descriptors())
	s.checkLogs(launch)
}

func random(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(*soakSeed, stream)) }

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func upTo(r *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(r.Int64N(int64(limit)))
}

// descriptors lists what the process has open, where /proc does. The runtime's
// poller is opened once and stays.
func descriptors() (open []string) {
	links, _ := filepath.Glob("/proc/self/fd/*")
	for _, link := range links {
		if target, err := os.Readlink(link); err == nil && !strings.HasPrefix(target, "anon_inode:[event") {
			open = append(open, target)
		}
	}
	return open
}

func (s *soak) write(path, text string) {
	s.check(os.MkdirAll(filepath.Dir(path), 0o700))
	s.check(os.WriteFile(path, []byte(text), 0o600))
}

// within runs what must succeed, and must not hang.
func (s *soak) within(do func(context.Context) error) bool {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), hung)
	defer cancel()
	return s.check(do(ctx))
}

// reply is a model that calls tools and fails in every way.
func (s *soak) reply(request scripted.Request) scripted.Reply {
	assert.Empty(s, unanswered(request.Messages), "in a request")
	number := s.requests.Add(1)
	r := random(1000 + number)
	if r.IntN(5) == 0 {
		return pick(r, scripted.Fail(500, "down"), scripted.Fail(429, "slow down"), scripted.Fail(400, "no"),
			scripted.Fail(400, "This model's maximum context length is 9000 tokens"), scripted.Reply{},
			scripted.Reply{Text: "half", Cut: true}, scripted.Reply{Text: "half", Hang: true},
			scripted.Reply{Calls: []scripted.ToolCall{{Name: "edited", Arguments: `{"in`}}, MaxTokens: true})
	}
	reply := scripted.Reply{Text: "some words to stream", Reasoning: "hm", Chunks: 5}
	for i := range r.IntN(3) {
		call := pick(r, []scripted.ToolCall{
			{Name: "edited"}, {Name: "edited"}, {Name: "added"}, {Name: "child"}, {Name: "child"}, {Name: "absent"}, {Name: "read", Arguments: "not JSON"},
			{Name: "read", Arguments: `{"file_path": "long.txt"}`},
			{Name: "bash", Arguments: `{"command": "sleep 0.02", "description": "Wait"}`},
			{Name: "bash", Arguments: `{"command": "sleep 600", "description": "Linger", "run_in_background": true}`},
			{Name: "subagent", Arguments: `{"description": "Help", "prompt": "help"}`},
		}...)
		call.ID = fmt.Sprint("call_", number, "_", i)
		reply.Calls = append(reply.Calls, call)
	}
	return reply
}

// unanswered describes the calls that lack a result, and the results that lack a call.
func unanswered(messages []*llm.Message) (problems []string) {
	var open []string
	for _, m := range messages {
		if m.Role == llm.RoleAssistant {
			problems, open = append(problems, open...), nil
		}
		for _, block := range m.Content {
			switch at := slices.Index(open, block.ToolCallID); {
			case block.Type == llm.BlockToolCall:
				open = append(open, block.ID)
			case block.Type != llm.BlockToolResult:
			case at < 0:
				problems = append(problems, "a stray result of "+block.ToolCallID)
			default:
				open = slices.Delete(open, at, at+1)
			}
		}
	}
	return append(problems, open...)
}

// converse starts a session and resumes it twice.
func (s *soak) converse(r *rand.Rand) {
	agents, _ := agent.Key.Lookup(s.Root)
	handle, err := s.NewAgent(s.Context(), agent.Options{})
	for life := 1; s.check(err); life++ {
		a := handle.Agent
		for range 1 + r.IntN(3) {
			s.turn(r, a)
		}
		if r.IntN(3) == 0 { // end it at work
			s.check(a.Followup(s.Context(), llm.UserText("one more thing")))
			time.Sleep(upTo(r, 30*time.Millisecond))
		}
		if !s.within(handle.Dispose) {
			return
		}
		s.seen.Store(a.ID(), a.Session().Events())
		if life == 3 {
			return
		}
		for stored := false; !stored; {
			handle, err = agents.Resume(s.Context(), s.Root, agent.ResumeOptions{ResumeSessionID: a.ID()})
			stored = err == nil || !strings.Contains(err.Error(), "no plugin stores sessions") || !s.within(s.Loader.Await)
		}
	}
}

// check fails the test and carries on, since an actor has a goroutine of its own.
func (s *soak) check(err error, msgAndArgs ...any) bool {
	s.Helper()
	return assert.NoError(s, err, msgAndArgs...)
}

// turn may be steered or cancelled. How it ends is the model's business.
func (s *soak) turn(r *rand.Rand, a agent.Agent) {
	s.check(a.Followup(s.Context(), llm.UserText("go on")))
	time.Sleep(upTo(r, 60*time.Millisecond))
	switch r.IntN(4) {
	case 0:
		a.Cancel(s.Context(), session.CancelCause{Kind: "user"}, agent.CancelOptions{})
	case 1:
		s.check(a.Steer(s.Context(), llm.UserText("not like that")))
	}
	s.within(a.WhenIdle)
}

// source is a JS plugin with a tool, a gate, an event of its own and things that
// must end with it.
func source(name string, edition int) string {
	return fmt.Sprintf(`// edition %d
		import { defineTool } from '@deepseek-ai/dsh-tools'
		import { spawn } from 'node:child_process'
		import { createServer } from 'node:http'
		const pause = () => new Promise(resolve => setTimeout(resolve, 3))
		export const inject = ['tools']
		export function apply(ctx) {
			setInterval(() => {}, 20)
			spawn('sleep', ['600'])
			createServer().listen(0, '127.0.0.1')
			ctx.on('tools/pre-execute', async (_, next) => { await pause(); return next() })
			ctx.on('session/event', () => {})
			ctx.tools.register(defineTool({
				name: %q, description: 'A tool', parameters: {},
				output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
				async execute(_, { agent }) { await pause(); agent.session.append('soak/called', {}); return 'fine' },
			}))
			/* last */
		}`, edition, name)
}

func (s *soak) editSource(r *rand.Rand) {
	last := pick(r, "", "", "", "throw new Error('a bad edit')", "not JavaScript {")
	s.write(filepath.Join(s.dir, "edited.js"), strings.Replace(source("edited", r.Int()), "/* last */", last, 1))
	time.Sleep(upTo(r, 400*time.Millisecond))
}

// patch has a small context window, so that sessions are compacted.
func (s *soak) patch(r *rand.Rand) string {
	return fmt.Sprintf(`
- insert: [{id: edited, name: %q, config: {n: %d}}, {id: child, name: %q, config: {n: %d}}]
- {id: llm-deepseek, config: {models: [{id: deepseek-flash, contextWindow: %d}], maxTokens: 500, streamIdleTimeoutMs: 500,
    retryPolicy: {maxRetries: 2, backoff: {initialDelayMs: 1, maxDelayMs: 5}}}}
- {id: session-persistence-jsonl, config: {compression: %s}}
- {id: %s, disabled: true}
`, filepath.Join(s.dir, "edited.js"), r.IntN(2), "exec:"+filepath.Join(s.dir, "child.sh"), r.IntN(8)/7,
		9000+r.IntN(2), pick(r, "zstd", "none"),
		pick(r, "tool-todo", "tool-bash", "tool-fs", "compaction-basic", "llm-retry", "tool-subagent", "edited"))
}

func (s *soak) editPatch(r *rand.Rand) {
	text := s.patch(r)
	if r.IntN(6) == 0 {
		text += "- {not: [YAML"
	}
	// Whole, since an empty file is a patch too, and would undo the short waits.
	draft := filepath.Join(s.dir, "draft.yml")
	s.write(draft, text)
	s.check(os.Rename(draft, s.Launch.Path("cordis.patch.yml")))
	time.Sleep(upTo(r, 600*time.Millisecond))
}

func (s *soak) install(r *rand.Rand) {
	in, err := host.NewInstaller(s.Launch, pick(r, "", "headless"))
	if !s.check(err) {
		return
	}
	_, err = in.Add(s.Context(), pick(r, "file:", "link:")+filepath.Join(s.dir, "added"))
	s.check(err)
	time.Sleep(upTo(r, time.Second))
	s.check(in.Remove(s.Context(), "added"))
	time.Sleep(upTo(r, 300*time.Millisecond))
}

// checkLogs reads every session back in a new host, the subagents' too.
func (s *soak) checkLogs(launch home.Launch) {
	require.NoError(s, os.Remove(launch.Path("cordis.patch.yml")))
	store, _ := session.PersistenceKey.Lookup(start(s.T, scripted.New(), host.Options{Launch: launch}).Root)
	logs, err := store.Survey(s.Context())
	require.NoError(s, err)
	counts := map[string]int{}
	for _, log := range logs {
		stored, err := store.ReadFrom(s.Context(), log.ID, 0)
		require.NoError(s, err)
		require.NoError(s, session.Check(stored.Meta, stored.Events))
		assert.Negative(s, session.OpenTurn(stored.Events), "%s has an open turn", log.ID)
		var messages []*llm.Message
		for _, e := range stored.Events {
			if m := session.MessageOf(e); m != nil && !e.Replaces() {
				messages = append(messages, m)
				if text, _ := json.Marshal(m); e.Type == session.ToolResult.Name && strings.Contains(string(text), childSaid) {
					assert.Contains(s, string(text), childSaid+log.ID)
					counts[childSaid]++
				}
			}
			if end, ok := session.TurnEnd.Read(e); ok {
				counts["turn "+end.Reason.Kind]++
			}
			counts[e.Type]++
		}
		assert.Empty(s, unanswered(messages), log.ID)
		if seen, ok := s.seen.LoadAndDelete(log.ID); ok {
			want, _ := json.Marshal(seen)
			got, _ := json.Marshal(stored.Events)
			require.JSONEq(s, string(want), string(got), log.ID)
		}
	}
	for id := range s.seen.Range {
		assert.Fail(s, "a session was not stored", id)
	}
	s.Logf("%d sessions and %d requests: %v", len(logs), s.requests.Load(), counts)
	assert.Zero(s, counts["turn "+session.EndInterrupted], "a resumed log needed repair")
	for _, kind := range []string{"turn " + session.EndCompleted, "turn " + session.EndAborted, session.ToolResult.Name, childSaid} {
		assert.Positive(s, counts[kind], kind)
	}
}
