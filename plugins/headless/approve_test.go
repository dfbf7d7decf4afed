package headless

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"dsh.local/plugins/approval"
)

// typist answers once the question has been put.
type typist struct {
	strings.Builder
	answer func()
}

func (t *typist) Write(text []byte) (int, error) {
	if strings.Contains(string(text), "[y/N]") {
		t.answer()
	}
	return t.Builder.Write(text)
}

func TestAReasonOfManyLinesIsSetOff(t *testing.T) { synctest.Test(t, testSetOff) }

func testSetOff(t *testing.T) {
	lines := make(chan string, 1)
	screen := &typist{answer: func() { lines <- "n" }}
	ask(t.Context(), approval.Request{ToolName: "cordis_run", Reason: "Its code:\nfirst()\nsecond()"}, lines, screen)
	assert.Contains(t, screen.String(), "Its code:\n  | first()\n  | second()\n")
}

func TestOnlyAYesToThisQuestionAllows(t *testing.T) { synctest.Test(t, testYes) }

func testYes(t *testing.T) {
	request := approval.Request{ToolName: "bash", Reason: "harmless\r\x1b[2K"}
	for answer, want := range map[string]approval.Outcome{
		"y": approval.AllowedOnce, " YES ": approval.AllowedOnce, "": approval.Rejected, "yes, but": approval.Rejected,
	} {
		lines := make(chan string, 2)
		lines <- "y"                                     // for an earlier question
		time.AfterFunc(quiet/2, func() { lines <- "y" }) // before this one can have been read
		screen := &typist{answer: func() { lines <- answer }}
		assert.Equal(t, want, ask(t.Context(), request, lines, screen), answer)
		assert.Contains(t, screen.String(), `harmless\r\x1b[2K`)
	}

	closed := make(chan string)
	assert.Equal(t, approval.Rejected, ask(t.Context(), request, closed, &typist{answer: func() { close(closed) }}))
	ctx, cancel := context.WithCancel(t.Context())
	assert.Equal(t, approval.Cancelled, ask(ctx, request, nil, &typist{answer: cancel}))
}
