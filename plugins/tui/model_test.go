package tui

import (
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/subagents"
	"dsh.local/plugins/tui/paint"
	"dsh.local/plugins/tui/transcript"
	"dsh.local/runtime/textfile"
)

func TestACardWaitsForAPauseInTheTyping(t *testing.T) {
	var answers []string
	ask := func() *card {
		return &card{panel: &confirmation{answer: func(key string) tea.Cmd {
			answers = append(answers, key)
			return nil
		}}}
	}
	m, first, second, y := &model{}, ask(), ask(), tea.KeyPressMsg{Code: 'y', Text: "y"}
	m.update(first)
	m.update(second)
	m.update(y)
	m.update(pause{first, 0})
	m.update(y)
	assert.Empty(t, answers)
	assert.Equal(t, "yy", m.editor.Text())

	m.update(pause{first, 2})
	m.update(y)
	m.update(y)
	assert.Equal(t, []string{"y"}, answers, "the next card needs a pause of its own")
}

func TestACardIsInViewBeforeItTakesTheKeyboard(t *testing.T) {
	m := &model{transcript: transcript.New(""), look: transcript.Look{Theme: paint.NewTheme(true)}}
	m.editor.Set("my draft")
	m.update(&card{panel: confirm("Allow it?", "", nil, nil)})
	for height := range 30 {
		for _, width := range []int{1, 5, 80} {
			m.update(tea.WindowSizeMsg{Width: width, Height: height + 1})
			assert.Equal(t, height, strings.Count(m.View().Content, "\n"))
		}
	}
	assert.Regexp(t, `(?s)Allow it\?.*my draft`, m.View().Content)
}

func TestAPasteBeyondTheLimitIsRefused(t *testing.T) {
	m := &model{}
	refusal, _ := m.update(tea.PasteMsg{Content: strings.Repeat("a", textfile.Limit+1)})().(error)
	require.ErrorContains(t, refusal, "16 MiB")
	assert.Empty(t, m.editor.Text())
}

func TestFilesRankByTheirNamesFirst(t *testing.T) {
	all := []suggestion{{name: "p/a/r/s"}, {name: "sparse.go"}, {name: "other"}, {name: "src/Parser.go"}}
	assert.Equal(t, []suggestion{all[3], all[1], all[0]}, rank(all, "pars", true))
}

func TestBranchesJoinSiblings(t *testing.T) {
	members := []subagents.Member{{Depth: 1}, {Depth: 2}, {Depth: 2}, {Depth: 1}, {Depth: 2}}
	var lines []string
	for i := range members {
		lines = append(lines, branch(members, i))
	}
	assert.Equal(t, []string{"├ ", "│ ├ ", "│ └ ", "└ ", "  └ "}, lines)
}

func BenchmarkRankingAHundredThousandFiles(b *testing.B) {
	all := make([]suggestion, 100_000)
	for i := range all {
		all[i].name = fmt.Sprintf("src/Package%d/file%d.go", i%300, i)
	}
	for b.Loop() {
		rank(all, "file99999", true)
	}
}
