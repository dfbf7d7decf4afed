//go:build unix

package test

import (
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dsh.local/plugins/llm/scripted"
)

const lastWord = "Finis"

// BenchmarkInterfaces runs one turn through each interface, at two sizes. Its
// figure is the CPU time of dsh from start to exit, which leaves out the model's
// and the client's.
func BenchmarkInterfaces(b *testing.B) {
	_, err := binary()
	require.NoError(b, err)
	for _, work := range []struct {
		name   string
		script []scripted.Reply
	}{{"30 steps", readings(30)}, {"300 steps", readings(300)}, {"5000 deltas", essay(5000)}, {"50000 deltas", essay(50_000)}} {
		for _, way := range []struct {
			name string
			turn func(*user, *scripted.Model)
		}{{"run", byRun}, {"terminal", byTerminal}, {"web", byWeb}, {"acp", byEditor}, {"sdk", byScript}} {
			b.Run(work.name+"/"+way.name, func(b *testing.B) {
				before := childrenCPU(b)
				for b.Loop() {
					u, model := userFor(quiet{b}), scripted.New(work.script...)
					u.Write("notes.txt", strings.Repeat("a line of the notes\n", 400))
					way.turn(u, model)
					require.Len(b, model.Requests(), len(work.script))
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric((childrenCPU(b)-before).Seconds()*1000/float64(b.N), "cpu-ms")
			})
		}
	}
}

func readings(steps int) (script []scripted.Reply) {
	for i := range steps {
		script = append(script, call("read", object{"file_path": "notes.txt", "offset": i + 1, "limit": 20}))
	}
	return append(script, say(lastWord))
}

func essay(deltas int) []scripted.Reply {
	const paragraph = "Some **bold** words, some `code`, and a [link](http://127.0.0.1/).\n\n- one\n- two\n\n"
	return []scripted.Reply{{Text: strings.Repeat(paragraph, deltas*4/len(paragraph)) + lastWord, Chunks: deltas}}
}

func byRun(u *user, model *scripted.Model) {
	require.Contains(u.t, u.RunWith(model, "run", "go").Out, lastWord)
}

func byTerminal(u *user, model *scripted.Model) {
	s := u.Open(model, "--", "go")
	s.See(lastWord, idleHint)
	s.Type(ctrlD)
	require.Zero(u.t, s.Exit())
}

func byWeb(u *user, model *scripted.Model) {
	s := u.ServeWith(model, idlePlugin)
	defer s.Stop()
	id, sent := s.API("POST", "/sessions", nil).Get("id").Str, false
	for _, data := range s.Follow("session=" + id) {
		if !sent {
			s.API("POST", "/sessions/"+id+"/messages", object{"text": "go"})
			sent = true
		}
		if strings.Contains(data.Raw, `"turn/end"`) {
			return
		}
	}
}

func byEditor(u *user, model *scripted.Model) {
	d, id := u.Editor(model)
	require.Equal(u.t, "end_turn", stopReason(d.ask("session/prompt", typed(id, "go"))))
	d.hangUp()
}

func byScript(u *user, model *scripted.Model) {
	d := u.Drive(model, "--profile", "sdk")
	d.ask("initialize", object{"cwd": u.Work, "provider": "deepseek-official", "model": "deepseek-flash"})
	d.begin("session/prompt", object{"sessionId": "mine", "contentBlocks": []object{{"type": "text", "text": "go"}}})
	d.until("params.status", "idle")
	d.hangUp()
}

// childrenCPU is the time of every process that has been waited for.
func childrenCPU(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// quiet drops the log, which a benchmark would print even when it passes.
type quiet struct{ *testing.B }

func (quiet) Log(...any)          {}
func (quiet) Logf(string, ...any) {}
func (quiet) Output() io.Writer   { return io.Discard }
