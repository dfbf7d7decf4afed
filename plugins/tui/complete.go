package tui

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"dsh.local/plugins/commands"
	"dsh.local/plugins/files/search"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/tui/paint"
	"dsh.local/plugins/tui/transcript"
)

const (
	maxFiles       = 500_000
	maxSuggestions = 50
	longestWord    = 1024
	popupHeight    = 8
)

// suggestion is something that a word may be completed to.
type suggestion struct {
	name, detail string
	runs         bool // it is a command that needs no input
}

// kind says what a word may be completed to.
type kind int

const (
	nothing kind = iota
	commandOrSkill
	skillName
	fileName
)

// found is the skills or the files, which take time to list.
type found struct {
	files bool
	names []suggestion
}

// completer offers completions of the word before the cursor.
type completer struct {
	skills, files []suggestion

	kind      kind
	word      string // without its / or @
	dismissed string // the text before the cursor, when the user last said no
	shown     []suggestion
	selected  int
}

// wordAt finds what is being completed.
func wordAt(before string) (kind, string) {
	tail := before[max(len(before)-longestWord, 0):]
	word := tail[len(strings.TrimRightFunc(tail, func(r rune) bool { return !unicode.IsSpace(r) })):]
	switch lead := before[:len(before)-len(word)]; {
	case len(word) == longestWord:
	case lead == "/skill ":
		return skillName, word
	case strings.HasPrefix(word, "@"):
		return fileName, word[1:]
	case strings.HasPrefix(word, "/") && lead == "":
		return commandOrSkill, word[1:]
	}
	return nothing, ""
}

func (c *completer) dismiss(before string) { c.dismissed, c.shown, c.kind = before, nil, nothing }

// refresh follows the editor. Skills and files are listed anew for each word.
func (c *completer) refresh(m *model) (cmd tea.Cmd) {
	kind, word := wordAt(m.editor.Before())
	if m.editor.Before() == c.dismissed {
		kind, word = nothing, ""
	} else {
		c.dismissed = ""
	}
	switch {
	case kind != c.kind && kind == fileName:
		cmd = m.app.whenReady(m.app.listFiles)
	case kind != c.kind && kind != nothing:
		cmd = m.app.whenReady(m.app.listSkills)
	case kind == fileName && word == c.word:
		return nil
	}
	if kind != c.kind || word != c.word {
		c.kind, c.word, c.selected = kind, word, 0
	}
	c.match(m)
	return cmd
}

func (c *completer) take(m *model, f found) {
	if f.files {
		c.files = f.names
	} else {
		c.skills = f.names
	}
	c.match(m)
}

func (c *completer) match(m *model) {
	var all []suggestion
	switch c.kind {
	case commandOrSkill:
		all = m.commandSuggestions(c.skills)
	case skillName:
		all = c.skills
	case fileName:
		all = c.files
	}
	c.shown = rank(all, c.word, c.kind == fileName)
	c.selected = max(min(c.selected, len(c.shown)-1), 0)
}

// commandSuggestions has each name once: a plugin's, or else ours, or else a skill's.
func (m *model) commandSuggestions(skills []suggestion) (all []suggestion) {
	for _, d := range m.state.commands {
		hint := cmp.Or(d.Input, &commands.Input{}).Hint
		all = append(all, suggestion{d.Name, strings.TrimSpace(d.Description + "  " + hint), hint == "" || hint[0] == '['})
	}
	for _, command := range locals() {
		all = append(all, suggestion{command.name, command.description, true})
	}
	all = append(all, skills...)
	slices.SortStableFunc(all, func(a, b suggestion) int { return strings.Compare(a.name, b.name) })
	return slices.CompactFunc(all, func(a, b suggestion) bool { return a.name == b.name })
}

// rank returns the best matches of word: names that start with it, then that
// contain it, then, if scattered, that have its letters in order.
func rank(all []suggestion, word string, scattered bool) []suggestion {
	var tiers [3][]suggestion
	word = strings.ToLower(word)
	for _, s := range all {
		name, tier := strings.ToLower(s.name), 0
		switch {
		case strings.HasPrefix(name, word), strings.HasPrefix(name[strings.LastIndexByte(name, '/')+1:], word):
		case strings.Contains(name, word):
			tier = 1
		case scattered && len(tiers[2]) < maxSuggestions && inOrder(name, word):
			tier = 2
		default:
			continue
		}
		if tiers[tier] = append(tiers[tier], s); len(tiers[0]) == maxSuggestions {
			break
		}
	}
	best := slices.Concat(tiers[:]...)
	return best[:min(len(best), maxSuggestions)]
}

func inOrder(name, letters string) (ok bool) {
	for _, letter := range letters {
		if _, name, ok = strings.Cut(name, string(letter)); !ok {
			return false
		}
	}
	return true
}

// press handles the keys of the list, while that is shown.
func (c *completer) press(m *model, key string) (cmd tea.Cmd, used bool) {
	if len(c.shown) == 0 {
		return nil, false
	}
	switch s := c.shown[c.selected]; key {
	case "up", "ctrl+p":
		c.selected = (c.selected + len(c.shown) - 1) % len(c.shown)
	case "down", "ctrl+n":
		c.selected = (c.selected + 1) % len(c.shown)
	case "esc":
		c.dismiss(m.editor.Before())
	case "enter", "tab":
		name := s.name
		if strings.ContainsFunc(name, unicode.IsSpace) {
			name = `"` + name + `"`
		}
		if key == "enter" && (name == c.word || s.runs && c.word != "" && strings.HasPrefix(name, c.word) || s.runs && c.selected > 0) {
			m.editor.Replace(len(c.word), name)
			return nil, false // and the editor sends it
		}
		m.editor.Replace(len(c.word), name+" ")
		return c.refresh(m), true
	default:
		return nil, false
	}
	return nil, true
}

func (c *completer) view(look transcript.Look, height int) []string {
	mark := map[kind]string{commandOrSkill: "/"}[c.kind]
	rows := make([]row, len(c.shown))
	for i, s := range c.shown {
		rows[i] = row{label: mark + s.name, detail: s.detail}
	}
	look.Width -= 2
	return paint.Hang("  ", "  ", paintRows(look, rows, c.selected, min(height, popupHeight)))
}

func (a *app) listSkills() tea.Msg {
	var f found
	for _, skill := range headless.Skills(a.ctx, a.c, a.agent()) {
		f.names = append(f.names, suggestion{name: skill.Name, detail: "Skill: " + skill.Description})
	}
	return f
}

// listFiles lists the workspace, the files nearest its top first.
func (a *app) listFiles() tea.Msg {
	f := found{files: true}
	if policies, ok := sandbox.Key.Lookup(a.c); ok {
		paths := search.Paths(a.ctx, a.launch, policies.Resolve(a.ctx, sandbox.Request{Session: a.agent().Session()}), maxFiles)
		slices.SortStableFunc(paths, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
		for _, path := range paths {
			f.names = append(f.names, suggestion{name: path})
		}
	}
	return f
}
