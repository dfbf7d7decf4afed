// Package editor is a text field of several lines. It keeps what is pasted as it
// is, tabs too, and lays out only the lines around the cursor.
package editor

import (
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// Editor holds a text and a cursor. The zero value is empty.
type Editor struct {
	text   string
	at     int // the cursor, in bytes
	killed string
	width  int // of the last view
	row    int // of the cursor in the last view
}

// Text returns all of the text.
func (e *Editor) Text() string { return e.text }

// Before returns the text before the cursor.
func (e *Editor) Before() string { return e.text[:e.at] }

func (e *Editor) after() string { return e.text[e.at:] }

// Set replaces the text, and puts the cursor at its end.
func (e *Editor) Set(text string) { e.text, e.at = text, len(text) }

// Insert adds text at the cursor. Terminals send a pasted line break as CR.
func (e *Editor) Insert(text string) {
	e.Replace(0, strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"))
}

// Replace puts text in place of the n bytes before the cursor.
func (e *Editor) Replace(n int, text string) {
	e.text, e.at = e.text[:e.at-n]+text+e.after(), e.at-n+len(text)
}

// Press does what a key does, in the manner of readline. It reports false for a
// key that it does not know, and for up or down beyond the text.
func (e *Editor) Press(key string) bool {
	switch key {
	case "left", "ctrl+b":
		e.at -= e.clusterBefore()
	case "right", "ctrl+f":
		e.at += e.clusterAfter()
	case "alt+left", "ctrl+left", "alt+b":
		e.at -= e.wordBefore(isWord)
	case "alt+right", "ctrl+right", "alt+f":
		e.at += e.wordAfter()
	case "home", "ctrl+a":
		e.at -= e.lineBefore()
	case "end", "ctrl+e":
		e.at += e.lineAfter()
	case "up", "ctrl+p":
		return e.climb(-1)
	case "down", "ctrl+n":
		return e.climb(1)
	case "backspace", "shift+backspace", "ctrl+h":
		e.Replace(e.clusterBefore(), "")
	case "delete", "ctrl+d":
		e.text = e.Before() + e.after()[e.clusterAfter():]
	case "ctrl+w":
		e.kill(e.wordBefore(func(r rune) bool { return !unicode.IsSpace(r) }), 0)
	case "alt+backspace", "ctrl+backspace":
		e.kill(e.wordBefore(isWord), 0)
	case "alt+d":
		e.kill(0, e.wordAfter())
	case "ctrl+u":
		e.kill(max(e.lineBefore(), e.clusterBefore()), 0)
	case "ctrl+k":
		e.kill(0, max(e.lineAfter(), e.clusterAfter()))
	case "ctrl+y":
		e.Insert(e.killed)
	case "shift+enter", "alt+enter", "ctrl+j":
		e.Insert("\n")
	default:
		return false
	}
	return true
}

// Clear empties the editor. Ctrl+Y brings the text back.
func (e *Editor) Clear() { e.kill(e.at, len(e.after())) }

func (e *Editor) kill(before, after int) {
	if before+after > 0 {
		e.killed = e.text[e.at-before : e.at+after]
		e.at += after
		e.Replace(before+after, "")
	}
}

// Each of these returns a distance from the cursor, in bytes.

func (e *Editor) lineBefore() int { return e.at - strings.LastIndexByte(e.Before(), '\n') - 1 }

func (e *Editor) lineAfter() int {
	line, _, _ := strings.Cut(e.after(), "\n")
	return len(line)
}

func (e *Editor) clusterBefore() int {
	const longest = 128 // clusters can only be told apart from the left
	var last string
	for rest, state := e.Before()[max(e.at-longest, 0):], -1; rest != ""; {
		last, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
	}
	return len(last)
}

func (e *Editor) clusterAfter() int {
	cluster, _, _, _ := uniseg.FirstGraphemeClusterInString(e.after(), -1)
	return len(cluster)
}

func (e *Editor) wordBefore(inWord func(rune) bool) int {
	rest := strings.TrimRightFunc(e.Before(), func(r rune) bool { return !inWord(r) })
	return e.at - len(strings.TrimRightFunc(rest, inWord))
}

func (e *Editor) wordAfter() int {
	rest := strings.TrimLeftFunc(e.after(), func(r rune) bool { return !isWord(r) })
	return len(e.after()) - len(strings.TrimLeftFunc(rest, isWord))
}

func isWord(r rune) bool { return r == '_' || unicode.In(r, unicode.L, unicode.N, unicode.M) }
