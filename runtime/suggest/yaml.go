package suggest

import (
	"fmt"
	"strings"
)

// YAML returns a likely reason why text is not YAML, to end a message with, or "".
// It knows what editors put in, and what comes along with a copy from a page.
func YAML(text []byte) string {
	for i, line := range strings.Split(string(text), "\n") {
		switch {
		case strings.HasPrefix(line, "```"):
			return fmt.Sprintf("; remove the Markdown fence on line %d", i+1)
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			return fmt.Sprintf("; on line %d, indent with spaces, not tabs", i+1)
		case strings.Contains(line, "\u00a0"):
			return fmt.Sprintf("; line %d has a no-break space, which YAML does not take for a space", i+1)
		}
	}
	return ""
}
