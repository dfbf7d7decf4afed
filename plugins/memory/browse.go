package memory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dsh.local/plugins/memory/notes"
	"dsh.local/runtime/termtext"
)

// What the user and the model are shown alike.

const (
	pageChars  = 8000
	maxMatches = 30
	maxListed  = 500 // for the model
)

// list names at most limit notes of each scope.
func (p Place) list(scope string, limit int) (string, error) {
	stores, err := p.stores(scope)
	if err != nil {
		return "", err
	}
	var lines []string
	for _, store := range stores {
		paths, unlisted := store.List()
		pinned, unread := store.Pinned()
		if err := cmp.Or(unlisted, unread); err != nil {
			return "", err
		}
		for i, path := range paths {
			if i == limit {
				lines = append(lines, fmt.Sprintf("[%d more; search for what you need]", len(paths)-limit))
				break
			}
			if slices.Contains(pinned, path) {
				path += " (pinned)"
			}
			lines = append(lines, store.Scope+" "+path)
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "There are no notes."), nil
}

// search finds the notes that hold every word, and gives the line with the most.
func (p Place) search(scope, query string) (string, error) {
	words := strings.Fields(strings.ToLower(query))
	stores, err := p.stores(scope)
	if err != nil {
		return "", err
	} else if len(words) == 0 {
		return "", errors.New("give some words to search for")
	}
	score := func(text string) (found int) {
		text = strings.ToLower(text)
		for _, word := range words {
			if strings.Contains(text, word) {
				found++
			}
		}
		return found
	}
	var lines []string
	more := 0
	for _, store := range stores {
		paths, err := store.List()
		if err != nil {
			return "", err
		}
		for _, path := range paths {
			switch note, err := store.Read(path); {
			case err == nil && score(path+"\n"+note.Text) < len(words):
			case len(lines) == maxMatches:
				more++
			case err != nil:
				lines = append(lines, "[not searched: "+err.Error()+"]")
			default:
				best := slices.MaxFunc(strings.Split(note.Text, "\n"), func(a, b string) int { return score(a) - score(b) })
				lines = append(lines, store.Scope+" "+path+": "+termtext.Clip(best, 200))
			}
		}
	}
	if more > 0 {
		lines = append(lines, fmt.Sprintf("[%d more; add a word]", more))
	}
	return cmp.Or(strings.Join(lines, "\n"), "No note holds all of those words."), nil
}

// page returns a note from a character on, under a line with its version.
func page(store notes.Store, note notes.Note, offset int) (string, error) {
	text := []rune(note.Text)
	if offset < 0 || offset > len(text) {
		return "", fmt.Errorf("the offset must be from 0 to %d", len(text))
	}
	end := min(offset+pageChars, len(text))
	head := fmt.Sprintf("%s %s, version %s", store.Scope, note.Path, note.Version)
	if end < len(text) {
		head += fmt.Sprintf(", nextOffset %d", end)
	}
	return head + "\n" + strings.TrimSuffix(string(text[offset:end]), "\n"), nil
}

func saved(store notes.Store, note notes.Note) string {
	return fmt.Sprintf("Saved %s %s, version %s.", store.Scope, note.Path, note.Version)
}
