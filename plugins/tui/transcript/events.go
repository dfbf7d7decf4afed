package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/retry"
	"dsh.local/plugins/session"
)

// reader is what a transcript remembers between events.
type reader struct {
	// Activity says in a word what the turn is doing.
	Activity string

	// Answer is the model's last text, as it wrote it.
	Answer string

	cwd       string
	next      int               // the first event that has not been read
	streaming []*entry          // the parts of the answer that is arriving
	calls     map[string]*entry // those without a result
	mailed    map[string]bool   // the ids of what plugins have put in the inbox
}

// Follow takes in what is new in s.
func (t *Transcript) Follow(s session.Session) { t.Read(session.Digest(s, t.next)) }

// Read takes in what is new in events, which reach to the end of the log.
func (t *Transcript) Read(events []*session.Event) {
	fresh := session.Since(events, t.next)
	if len(fresh) == 0 {
		return
	}
	t.next = fresh[len(fresh)-1].Next()

	// Chunks are most of a log, and those of a finished answer add nothing.
	finished := 0
	for i, e := range slices.Backward(fresh) {
		if e.Type == session.AssistantMessage.Name {
			finished = i
			break
		}
	}
	for i, e := range fresh {
		if e.Type != session.AssistantChunk.Name {
			t.record(e)
		} else if i >= finished {
			data, _ := session.AssistantChunk.Read(e)
			t.stream(data.Chunk)
		}
	}
}

func (t *Transcript) record(e *session.Event) {
	if e.Replaces() {
		if e.Type == session.UserMessage.Name {
			t.Add(Notice{Text: "Earlier messages were summarised, to make room in the context."})
		}
		return // it rewrites what the model sees, and not what happened
	}
	switch e.Type {
	case session.StepStart.Name:
		t.Activity = "Waiting for the model"
	case agent.Spliced.Name:
		splice, _ := agent.Spliced.Read(e)
		for _, m := range splice.Inserted {
			if m != nil && m.Source.Kind() != "user" {
				t.mailed[m.ID] = true
			}
		}
	case session.UserMessage.Name:
		if m, _ := session.UserMessage.Read(e); m != nil {
			t.message(m)
		}
	case session.AssistantMessage.Name:
		answer, _ := session.AssistantMessage.Read(e)
		t.answer(answer)
	case session.ToolCall.Name:
		call, _ := session.ToolCall.Read(e)
		t.calls[call.CallID], t.Activity = t.add(&tool{Call: call, cwd: t.cwd}), "Running "+call.Name
	case session.ToolResult.Name:
		result, _ := session.ToolResult.Read(e)
		t.result(result)
	case session.TurnEnd.Name:
		ending, _ := session.TurnEnd.Read(e)
		t.end(ending.Reason)
	case retry.Scheduled.Name:
		r, _ := retry.Scheduled.Read(e)
		t.dropStreaming()
		t.Add(Notice{Warning, fmt.Sprintf("%s; retry %d in %.1f s", r.Failure.Message, r.Retry, float64(r.DelayMs)/1000)})
	case commands.Ran.Name:
		run, _ := commands.Ran.Read(e)
		t.Add(prompt("/" + run.Name + *cmp.Or(run.Args, new(string))))
	case commands.Done.Name:
		if done, _ := commands.Done.Read(e); done.Kind == commands.KindError {
			t.Add(Notice{Failure, done.Text})
		} else {
			t.Add(Output(done.Text))
		}
	}
}

func (t *Transcript) message(m *llm.Message) {
	switch {
	case m.Source.Get("skill") != "": // shown as the command that sent it
	case m.Source.Kind() == "user":
		t.Add(prompt(TextOf(m.Content)))
	default:
		t.Add(aside{cmp.Or(m.Source.Get("plugin"), m.Source.Kind()), TextOf(m.Content), t.mailed[m.ID]})
	}
}

func (t *Transcript) stream(chunk llm.Chunk) {
	thought := chunk.Type == llm.ChunkReasoningDelta
	if chunk.Type == llm.ChunkToolCallDelta && chunk.Name != "" {
		t.Activity = "Preparing " + chunk.Name
	}
	if !thought && chunk.Type != llm.ChunkTextDelta {
		return
	}
	var last *speech
	if n := len(t.streaming); n > 0 {
		last, t.streaming[n-1].look = t.streaming[n-1].item.(*speech), Look{}
		last.live = last.thought == thought
	}
	if last == nil || !last.live {
		last = &speech{thought: thought, live: true}
		t.streaming = append(t.streaming, t.add(last))
	}
	last.text.WriteString(chunk.Text)
	if t.Activity = "Writing"; thought {
		t.Activity = "Thinking"
	}
}

// dropStreaming removes an answer that was replaced, or that failed.
func (t *Transcript) dropStreaming() {
	for _, e := range t.streaming {
		t.entries = slices.DeleteFunc(t.entries, func(other *entry) bool { return other == e })
	}
	t.streaming = nil
}

func (t *Transcript) answer(answer session.Answer) {
	t.dropStreaming()
	if answer.Message == nil {
		return
	}
	for _, block := range answer.Message.Content {
		if block.Type == llm.BlockText || block.Type == llm.BlockReasoning {
			s := &speech{thought: block.Type == llm.BlockReasoning}
			s.text.WriteString(block.Text)
			t.Add(s)
		}
	}
	t.Answer = cmp.Or(llm.TextOf(answer.Message.Content), t.Answer)
}

func (t *Transcript) result(result session.CallResult) {
	if result.Message == nil {
		return
	}
	for _, block := range result.Message.Content {
		if e := t.calls[block.ToolCallID]; e != nil {
			call := e.item.(*tool)
			call.result, call.meta, call.by, e.look = &block, result.Meta, result.By, Look{}
			delete(t.calls, block.ToolCallID)
		}
	}
}

func (t *Transcript) end(reason session.EndReason) {
	t.dropStreaming()
	switch t.Activity = ""; {
	case reason.Kind == session.EndCompleted:
	case reason.Reason != nil && reason.Reason.Kind == "user":
		t.Add(Notice{Warning, "Interrupted."})
	case reason.Error != nil && slices.Contains([]string{llm.CodeAuth, llm.CodeMissingCredential, llm.CodeInvalidCredential}, reason.Error.Code):
		t.Add(Notice{Failure, reason.Error.Message + "\n/key stores a key."})
	default:
		t.Add(Notice{Failure, (&headless.TurnError{Reason: reason}).Error()})
	}
}

// TextOf returns the text of content, with a placeholder for each image.
func TextOf(content []llm.Block) string {
	var text strings.Builder
	for _, block := range content {
		switch block.Type {
		case llm.BlockText:
			text.WriteString(block.Text)
		case llm.BlockImage:
			text.WriteString("[image]")
		}
	}
	return text.String()
}
