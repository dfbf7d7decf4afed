// Package suggest finds what a mistake was meant to be, for error messages.
package suggest

import (
	"fmt"
	"strings"
)

// Nearest returns the known name that word is a near miss of, or "" if there is
// none. Case is ignored, and a tie goes to the name that sorts first.
func Nearest(word string, known []string) string {
	typed := []rune(strings.ToLower(word))
	best, least := "", min(2, len(typed)/3)
	for _, name := range known {
		candidate := []rune(strings.ToLower(name))
		if max(len(typed)-len(candidate), len(candidate)-len(typed)) > least {
			continue
		}
		if d := distance(typed, candidate); d < least || d == least && (best == "" || name < best) {
			best, least = name, d
		}
	}
	return best
}

// Hint returns `; did you mean "name"?`, to end a message with, or "".
func Hint(word string, known []string) string {
	if name := Nearest(word, known); name != "" {
		return fmt.Sprintf("; did you mean %q?", name)
	}
	return ""
}

// distance counts the insertions, deletions, replacements and swaps of
// neighbours that turn a into b.
func distance(a, b []rune) int {
	before, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			replace := last[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
		before, last, row = last, row, before
	}
	return last[len(b)]
}
