// Package replay rebuilds a session's requests from its log, sends one again, and
// reruns a whole session offline. It is what "dsh replay" does.
package replay

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"text/tabwriter"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/runtime/termtext"
)

// Exchange is one request that the log records, and what came of it.
type Exchange struct {
	session.Step
	Request llm.Request
	Answer  *session.Answer // nil if the request failed
	Finish  llm.Finish

	prompts []*llm.Message       // that came since the last answer
	results []session.CallResult // of the answer's calls
}

// Rebuild returns every request of a session's turns, retries included. They
// share their messages, so this costs little more than one history.
func Rebuild(stored session.Stored) ([]*Exchange, error) {
	var (
		exchanges []*Exchange
		current   *Exchange
		history   session.History
		header    session.RequestHeader
		prompts   []*llm.Message
		streaming bool
	)
	for _, e := range stored.Events {
		// A request is made from all that the log holds before its first chunk.
		if session.IsPacked(e.Type) {
			if streaming {
				continue
			}
			e = session.Unpack(e)[0]
		}
		if chunk, ok := session.AssistantChunk.Read(e); ok {
			if !streaming {
				current = &Exchange{Step: session.Step{Turn: chunk.Turn, Step: chunk.Step}, prompts: prompts, Request: llm.Request{
					CallConfig: header.Config, System: header.System, Tools: header.Tools,
					Messages: history.Messages(), SessionID: stored.Meta.ID,
				}}
				exchanges = append(exchanges, current)
			}
			if streaming = chunk.Chunk.Reason == nil; !streaming {
				current.Finish = *chunk.Chunk.Reason
			}
			continue
		}
		if err := history.Add(e); err != nil {
			return nil, fmt.Errorf("session %s: event %d: %w", stored.Meta.ID, e.Seq, err)
		}
		if change, ok := session.HeaderChange.Read(e); ok {
			header = change.Header
		}
		if e.Type == session.StepStart.Name {
			current, streaming = nil, false
		}
		if string(e.SurfaceOp) != session.OpAppend {
			continue
		}
		if m, ok := session.UserMessage.Read(e); ok && m != nil {
			prompts = append(prompts, m)
		} else if answer, ok := session.AssistantMessage.Read(e); ok && current != nil && answer.Message != nil {
			current.Answer, prompts = &answer, nil
		} else if result, ok := session.ToolResult.Read(e); ok && current != nil && result.Message != nil {
			current.results = append(current.results, result)
		}
	}
	return exchanges, nil
}

// Request returns the request of a session that has this number, from 1. A nil
// number is the last.
func Request(stored session.Stored, number *int) (llm.Request, error) {
	exchanges, err := Rebuild(stored)
	switch n := *cmp.Or(number, new(len(exchanges))); {
	case err != nil:
		return llm.Request{}, err
	case len(exchanges) == 0:
		return llm.Request{}, fmt.Errorf("session %s has made no request", stored.Meta.ID)
	case n < 1 || n > len(exchanges):
		return llm.Request{}, fmt.Errorf("session %s has %d requests, so none is number %d", stored.Meta.ID, len(exchanges), n)
	default:
		return exchanges[n-1].Request, nil
	}
}

// Prefix is how much of a request repeats the one before, which is what a
// provider can serve from its cache.
type Prefix struct {
	Messages int    // that the two share
	Break    string // why the request does not simply extend the other, or ""
}

// Shared compares two requests of one [Rebuild].
func Shared(before, after llm.Request) Prefix {
	if what := headerDifference(before, after); what != "" {
		return Prefix{Break: what + " changed"}
	}
	for i, m := range before.Messages {
		if i == len(after.Messages) || after.Messages[i] != m {
			return Prefix{i, fmt.Sprintf("message %d was replaced", i+1)}
		}
	}
	return Prefix{Messages: len(before.Messages)}
}

func headerDifference(a, b llm.Request) string {
	switch {
	case a.Provider != b.Provider || a.Model != b.Model:
		return "the model"
	case a.System != b.System:
		return "the system prompt"
	case !reflect.DeepEqual(a.Tools, b.Tools) && encode(a.Tools) != encode(b.Tools):
		return "the tools"
	}
	return ""
}

// encode is for values that came from JSON, and so can go back.
func encode(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

// List prints a line for each request of a session, numbered from 1.
func List(out io.Writer, stored session.Stored) error {
	exchanges, err := Rebuild(stored)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "REQUEST\tTURN\tSTEP\tMODEL\tMESSAGES\tCACHED TOKENS\tSHARED WITH THE ONE BEFORE")
	for i, x := range exchanges {
		cached, shared := "-", "-"
		if x.Answer != nil && x.Answer.Usage != nil {
			usage := x.Answer.Usage
			cached = fmt.Sprintf("%d of %d", usage.CacheReadTokens, usage.CacheReadTokens+usage.CacheWriteTokens+usage.InputTokens)
		}
		if i > 0 {
			prefix := Shared(exchanges[i-1].Request, x.Request)
			if shared = fmt.Sprintf("all of it (%d messages)", prefix.Messages); prefix.Break != "" {
				shared = fmt.Sprintf("%d messages: %s", prefix.Messages, prefix.Break)
			}
		}
		fmt.Fprintf(table, "%d\t%d\t%d\t%s\t%d\t%s\t%s\n",
			i+1, x.Turn, x.Step.Step, termtext.Line(x.Request.Model), len(x.Request.Messages), cached, shared)
	}
	return table.Flush()
}
