package skills

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
)

type catalogEntry struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

func (e catalogEntry) line() string {
	return strings.TrimSuffix("- "+e.Name+": "+Escape(e.Description), ": ") + "\n"
}

func (p *skillTool) catalog(ctx context.Context, a agent.Agent, shown string) (*llm.Message, error) {
	snapshot := Snapshot{Complete: true}
	if p.tools.Get(toolName, a) != nil {
		var err error
		// A provider's bad moment is no reason to take back what it listed before.
		if snapshot, err = p.skills.Snapshot(ctx, ViewOf(a)); err != nil || !snapshot.Complete && shown != "" {
			return nil, err
		}
	}
	entries := []catalogEntry{}
	for _, skill := range snapshot.Skills {
		if !skill.Invocation.ModelInvocable {
			continue
		}
		about := shorten(skill.Description, p.config.MaxDescription)
		if skill.WhenToUse != "" {
			about += " (When: " + shorten(skill.WhenToUse, p.config.MaxDescription) + ")"
		}
		entries = append(entries, catalogEntry{skill.Name, about})
	}
	if len(entries) == 0 && shown == "" {
		return nil, nil
	}

	text := "You have no skills now; any earlier list is out of date."
	if all := len(entries); all > 0 {
		if size(entries) > p.config.MaxBytes {
			entries = fit(entries, p.config.MaxBytes)
			p.crowded.Do(func() {
				p.log.Warn(fmt.Sprintf("%d skills are too many for a catalog of %d bytes, so the model is shown %d, with shorter descriptions; "+
					"remove some, or raise catalogMaxBytes in the row tool-skill", all, p.config.MaxBytes, len(entries)))
			})
		}
		var list strings.Builder
		for _, entry := range entries {
			list.WriteString(entry.line())
		}
		text = "These are the skills that you have now; any earlier list is out of date. When one fits the task, " +
			"load it with the tool skill and follow it.\n<available_skills>\n" + list.String() + "</available_skills>"
	}
	return llm.NewMessage(llm.RoleUser, llm.Source{"kind": catalogKind, "form": "catalog", "entries": entries}, llm.Text(text)), nil
}

func size(entries []catalogEntry) (bytes int) {
	for _, entry := range entries {
		bytes += len(entry.line())
	}
	return bytes
}

// fit cuts all descriptions to one length at which they fit in room. If even the
// names do not, the last are left out.
func fit(entries []catalogEntry, room int) []catalogEntry {
	cut := slices.Clone(entries)
	for length := room / len(entries); ; length = length * 7 / 8 {
		for i, entry := range cut {
			cut[i].Description = shorten(entry.Description, length)
		}
		if length == 0 || size(cut) <= room {
			break
		}
	}
	for i, entry := range cut {
		if room -= len(entry.line()); room < 0 {
			return cut[:i]
		}
	}
	return cut
}

// shorten makes one line of at most length characters.
func shorten(text string, length int) string {
	switch text = strings.Join(strings.Fields(text), " "); {
	case length == 0:
		return ""
	case utf8.RuneCountInString(text) > length:
		return fmt.Sprintf("%.*s…", length-1, text)
	}
	return text
}
