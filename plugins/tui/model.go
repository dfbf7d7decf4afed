package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"dsh.local/plugins/tui/editor"
	"dsh.local/plugins/tui/paint"
	"dsh.local/plugins/tui/transcript"
)

// model is what is on the screen.
type model struct {
	app    *app
	config Config
	first  string // a message from the command line

	look   transcript.Look
	height int

	state      snapshot
	transcript *transcript.Transcript
	editor     editor.Editor
	history    editor.History
	completer  completer
	drafts     map[string]string // of the conversations that were left

	panel panel   // one that the user opened
	cards []*card // what plugins are waiting to hear; the first is shown
	keys  int     // how many were pressed, for cards to tell a pause by

	lastJob   chan struct{}   // closed when the job that was asked for last is done
	jobs      int             // not yet done
	jobsCtx   context.Context // of those that esc cancels
	stopJobs  context.CancelFunc
	busySince time.Time // zero at rest
	now       time.Time
	quitting  bool // ctrl+c was the last key
}

// panel takes the editor's place and its keys.
type panel interface {
	// press handles a key or a paste, and says whether the panel is done.
	press(key tea.KeyPressMsg) (cmd tea.Cmd, done bool)

	// view returns about height lines, and the cursor in them if there is one.
	view(look transcript.Look, height int) ([]string, *tea.Cursor)
}

type (
	tick    time.Time
	jobDone struct{}

	// action is how a panel, which does not know the model, has it do something.
	action func(m *model) tea.Cmd
)

func newModel(a *app, config Config) *model {
	m := &model{
		app: a, config: config, first: a.wish.Task, drafts: map[string]string{},
		transcript: transcript.New(""), lastJob: make(chan struct{}),
	}
	close(m.lastJob)
	m.jobsCtx, m.stopJobs = context.WithCancel(a.ctx)
	// Until the terminal answers, go by what some of them put in the environment.
	colors := a.launch.Env["COLORFGBG"]
	light := strings.HasSuffix(colors, ";15") || strings.HasSuffix(colors, ";7")
	m.look.Theme = paint.NewTheme(config.Theme == "dark" || config.Theme == "auto" && !light)
	return m
}

func (m *model) Init() tea.Cmd {
	cmds := []tea.Cmd{m.do(m.app.loadHistory), m.do(m.app.checkKey)}
	if m.config.Theme == "auto" {
		cmds = append(cmds, tea.RequestBackgroundColor)
	}
	return tea.Batch(cmds...)
}

// do returns a command that runs job after those before it, so that what the user
// does takes effect in the order that they did it.
func (m *model) do(job func() tea.Msg) tea.Cmd {
	before, done := m.lastJob, make(chan struct{})
	m.lastJob = done
	m.jobs++
	return func() tea.Msg {
		defer close(done)
		<-before
		m.app.send(m.app.whenReady(job)())
		return jobDone{}
	}
}

// inTurn is [model.do] for a panel.
func inTurn(job func() tea.Msg) tea.Cmd {
	return post(action(func(m *model) tea.Cmd { return m.do(job) }))
}

func post(msg tea.Msg) tea.Cmd { return func() tea.Msg { return msg } }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	return m, tea.Batch(m.update(msg), m.animate(msg))
}

func (m *model) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.look.Width, m.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		m.look.Theme = paint.NewTheme(msg.IsDark())
	case tea.KeyPressMsg:
		return m.press(msg)
	case tea.PasteMsg:
		return m.press(tea.KeyPressMsg{Code: pasted, Text: msg.Content})
	case tea.MouseWheelMsg:
		m.transcript.Scroll(map[tea.MouseButton]int{tea.MouseWheelUp: -3, tea.MouseWheelDown: 3}[msg.Button])
	case tea.MouseClickMsg:
		if msg.Button == tea.MouseLeft {
			m.transcript.Flip(msg.Y)
		}

	case snapshot:
		if msg.agent == m.state.agent {
			m.state = msg
			m.transcript.Follow(msg.agent.Session())
			return m.completer.refresh(m)
		}
	case opened:
		m.switchTo(msg)
		return func() tea.Msg { m.app.poke(); return nil } // for what has happened since
	case returned:
		m.restore(msg.text)
		return m.update(msg.err)
	case earlier:
		m.history.Prepend(msg)
	case keyReady:
		return m.sendFirst()
	case found:
		m.completer.take(m, msg)
	case jobDone:
		m.jobs--

	case *card, withdrawn, pause:
		return m.updateCards(msg)
	case panel:
		m.panel = msg
	case listed:
		msg.apply()
	case action:
		return msg(m)
	case transcript.Item:
		m.transcript.Add(msg)
	case error:
		m.transcript.Add(transcript.Notice{Level: transcript.Failure, Text: msg.Error()})
	}
	return nil
}

// animate keeps the clock going for as long as something is at work.
func (m *model) animate(msg tea.Msg) tea.Cmd {
	now, ticked := msg.(tick)
	switch busy := m.state.running || m.jobs > 0; {
	case ticked && !busy:
		m.busySince = time.Time{}
		return nil
	case ticked:
		m.now = time.Time(now)
	case busy && m.busySince.IsZero():
		m.now = time.Now()
		m.busySince = m.now
	default:
		return nil
	}
	return tea.Tick(spinnerStep, func(now time.Time) tea.Msg { return tick(now) })
}

// switchTo shows another conversation. Each keeps its own unsent text.
func (m *model) switchTo(o opened) {
	id := o.state.agent.ID()
	if o.left != "" && o.left != id {
		m.drafts[o.left] = joinLines(o.unsent, m.editor.Text())
		m.editor.Set("")
	}
	m.state, m.transcript = o.state, o.transcript
	m.restore(m.drafts[id])
	delete(m.drafts, id)
}

// restore puts text back in the editor, ahead of what is there.
func (m *model) restore(text string) {
	if text != "" {
		m.editor.Set(joinLines(text, m.editor.Text()))
		m.completer.dismiss(m.editor.Before())
	}
}

// sendFirst sends the message of the command line, once there is a key for it.
func (m *model) sendFirst() tea.Cmd {
	first := m.first
	if m.first = ""; first == "" {
		return nil
	}
	return m.submit(first, false)
}

func joinLines(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
}
