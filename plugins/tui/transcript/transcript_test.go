package transcript

import (
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/retry"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tui/paint"
)

// counted is an item that notes how often any like it is painted.
type counted struct {
	number int
	paints *int
}

func (c counted) Paint(Look) []string {
	*c.paints++
	return []string{strconv.Itoa(c.number)}
}

func words(t *Transcript, look Look, height int) string {
	return strings.Join(strings.Fields(ansi.Strip(strings.Join(t.View(look, height), "\n"))), " ")
}

func TestOnlyWhatIsInViewIsPaintedAndOnlyOnce(t *testing.T) {
	look, log, paints := Look{Theme: paint.NewTheme(true), Width: 40}, New(""), 0
	for i := range 5000 {
		log.Add(counted{i, &paints})
	}
	assert.Equal(t, "4997 4998 4999", words(log, look, 6))
	words(log, look, 6)
	assert.Equal(t, 3, paints)

	log.Scroll(-4)
	log.Add(counted{5000, &paints})
	assert.Equal(t, "4995 4996 4997", words(log, look, 6), "news does not move a reader")
	log.Page(9)
	assert.Equal(t, "4998 4999 5000", words(log, look, 6))
	assert.False(t, log.Scrolled())
	log.Home()
	assert.Equal(t, "0 1 2", words(log, look, 6))
	assert.Less(t, paints, 20)
}

func TestAStreamedAnswerIsReplacedAndNeverRepeated(t *testing.T) {
	look, log := Look{Theme: paint.NewTheme(true), Width: 60}, New("")
	var events []*session.Event
	read := func(name string, data any) string {
		events = append(events, &session.Event{Type: name, Seq: len(events), Data: data})
		log.Read(events)
		return words(log, look, 20)
	}
	chunk := func(text string) session.Chunk {
		return session.Chunk{Chunk: llm.Chunk{Type: llm.ChunkTextDelta, Text: text}}
	}
	assert.Equal(t, "lost", read(session.AssistantChunk.Name, chunk("lost")))
	const notice = "! cut; retry 0 in 0.0 s"
	assert.Equal(t, notice, read(retry.Scheduled.Name, retry.Schedule{Failure: llm.Failure{Message: "cut"}}))
	read(session.AssistantChunk.Name, chunk("ke"))
	assert.Equal(t, notice+" kept", read(session.AssistantChunk.Name, chunk("pt")))

	log.Clear()
	answer := llm.NewMessage(llm.RoleAssistant, nil, llm.Block{Type: llm.BlockReasoning, Text: "first\nsecond"}, llm.Text("kept"))
	assert.Equal(t, "▸ Thought first kept", read(session.AssistantMessage.Name, session.Answer{Message: answer}))
	log.Flip(1)
	assert.Equal(t, "▾ Thought first second kept", words(log, look, 20))
}

func TestAnArgumentThatAToolIgnoresDoesNotPassForACommand(t *testing.T) {
	look := Look{Theme: paint.NewTheme(true), Width: 60}
	shown := func(tool string) string {
		return ansi.Strip(strings.Join(Arguments(look, tool, `{"command":"ls","file_path":"main.go"}`), "\n"))
	}
	assert.Equal(t, "$ ls\nfile_path: main.go", shown("bash"))
	assert.Equal(t, "command: ls\nfile_path: main.go", shown("write"))
	assert.Equal(t, "sql: a\n  to: b", ansi.Strip(strings.Join(Arguments(look, "query", `{"sql":"a\nto: b"}`), "\n")))
}
