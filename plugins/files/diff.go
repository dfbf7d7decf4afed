package files

import (
	"encoding/json"
	"strings"

	"dsh.local/runtime/cordis"
)

// diffOf gives interfaces the lines that a call changed, unless they would swell the log.
func diffOf(_ cordis.Inline, _, value json.RawMessage) (json.RawMessage, error) {
	const maxDiffBytes = 128 << 10
	var w written
	if err := json.Unmarshal(value, &w); err != nil {
		return nil, err
	}
	diffs := []map[string]string{}
	if w.Before != nil && w.After != nil {
		if oldText, newText := changedLines(*w.Before, *w.After); len(oldText)+len(newText) <= maxDiffBytes {
			diffs = append(diffs, map[string]string{
				"path": w.Path, "oldText": strings.TrimSuffix(oldText, "\n"), "newText": strings.TrimSuffix(newText, "\n"),
			})
		}
	}
	return json.Marshal(map[string]any{"diffs": diffs})
}

// changedLines cuts two texts down to where they differ, with a few lines around.
func changedLines(before, after string) (oldText, newText string) {
	const around = 3
	head, tail := sharedEnds(before, after)
	start, rest := head, before[len(before)-tail:]
	for range around + 1 { // the first turn only completes the changed line
		start = max(strings.LastIndexByte(before[:start], '\n'), 0)
		_, rest, _ = strings.Cut(rest, "\n")
	}
	if start > 0 {
		start++
	}
	return before[start : len(before)-len(rest)], after[start : len(after)-len(rest)]
}
