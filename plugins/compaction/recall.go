package compaction

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

const (
	searchTool = "search_context"
	readTool   = "read_context"

	maxMatches = 10
	margin     = 120  // characters on each side of a match
	pageChars  = 8000 // under the default threshold of pruning
)

var errNoAgent = errors.New("only an agent has a conversation")

// Recall adds the tools that bring back what compaction and pruning have hidden.
var Recall = cordis.Define("tool-context", func(c *cordis.Context, _ cordis.NoConfig) error {
	for _, tool := range []*tools.Tool{
		tools.Define(searchTool, "Find records of this conversation, also those that a summary has replaced, that hold every word of the query.", search),
		tools.Define(readTool, "Read the original text of a record of this conversation.", read),
	} {
		tool.ReadOnly, tool.Yields, tool.IsConcurrencySafe = true, true, tools.Parallel
		if _, err := tools.Key.Get(c).Register(c, tool); err != nil {
			return err
		}
	}
	return nil
}, cordis.Inject(tools.Key))

type searchArgs struct {
	Query string `json:"query"`
	From  int    `json:"from,omitempty" jsonschema:"The first record to look at."`
}

func search(ctx context.Context, args searchArgs, call *tools.Call) (string, error) {
	words := strings.Fields(strings.ToLower(args.Query))
	if len(words) == 0 {
		return "", errors.New("the query is empty")
	} else if call.Agent == nil {
		return "", errNoAgent
	}
	var lines []string
	recalls := map[string]bool{} // calls of these tools, which would only find themselves
	for _, e := range call.Agent.Session().Records() {
		if e.SurfaceOp == nil || e.Replaces() {
			continue
		} else if ctx.Err() != nil {
			return "", ctx.Err()
		}
		m := session.MessageOf(e)
		if m == nil {
			continue
		}
		content := slices.DeleteFunc(slices.Clone(m.Content), func(b llm.Block) bool {
			if b.Type == llm.BlockToolCall {
				recalls[b.ID] = b.Name == searchTool || b.Name == readTool
				return recalls[b.ID]
			}
			return b.Type == llm.BlockToolResult && recalls[b.ToolCallID]
		})
		if e.Seq < args.From {
			continue
		}
		offset, excerpt, found := find(plain(content), words)
		if found && len(lines) == maxMatches {
			lines = append(lines, fmt.Sprintf("[There are later matches: add a word, or search from %d.]", e.Seq))
			break
		} else if found {
			lines = append(lines, fmt.Sprintf("record %d (%s), offset %d: %s", e.Seq, speaker(m), offset, excerpt))
		}
	}
	if len(lines) == 0 {
		return "No record holds all of those words. Try fewer.", nil
	}
	return strings.Join(lines, "\n"), nil
}

// find returns the surroundings of the words in text, if it holds them all: of
// the whole phrase if that is there, or else of the rarest word.
func find(text string, words []string) (offset int, excerpt string, found bool) {
	lower := strings.ToLower(text) // rune for rune, though not byte for byte
	if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(lower, word) }) {
		return 0, "", false
	}
	wanted := strings.Join(words, " ")
	if !strings.Contains(lower, wanted) {
		wanted = slices.MinFunc(words, func(a, b string) int { return strings.Count(lower, a) - strings.Count(lower, b) })
	}
	before, _, _ := strings.Cut(lower, wanted)
	runes, at := []rune(text), utf8.RuneCountInString(before)
	offset = max(at-margin, 0)
	around := string(runes[offset:min(at+utf8.RuneCountInString(wanted)+margin, len(runes))])
	return offset, strings.Join(strings.Fields(around), " "), true
}

type readArgs struct {
	Record int `json:"record"`
	Offset int `json:"offset,omitempty" jsonschema:"In characters."`
}

func read(_ context.Context, args readArgs, call *tools.Call) (string, error) {
	if call.Agent == nil {
		return "", errNoAgent
	}
	var m *llm.Message
	if e := call.Agent.Session().EventAt(args.Record); e != nil {
		m = session.MessageOf(e)
	}
	if m == nil {
		return "", fmt.Errorf("there is no record %d; %s gives their numbers", args.Record, searchTool)
	}
	text := []rune(plain(m.Content))
	if args.Offset < 0 || args.Offset > len(text) {
		return "", fmt.Errorf("the offset must be from 0 to %d", len(text))
	}
	end := min(args.Offset+pageChars, len(text))
	page := fmt.Sprintf("record %d (%s):\n%s", args.Record, speaker(m), string(text[args.Offset:end]))
	if end < len(text) {
		page += fmt.Sprintf("\n[%d more characters, from offset %d]", len(text)-end, end)
	}
	return page, nil
}
