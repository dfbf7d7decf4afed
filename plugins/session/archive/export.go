package archive

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"dsh.local/plugins/llm"
	"dsh.local/plugins/session"
	"dsh.local/plugins/session/jsonl"
	"dsh.local/plugins/session/title"
	"dsh.local/runtime/secret"
	"dsh.local/runtime/termtext"
)

// Export writes a whole session with its secrets taken out, as "jsonl" or "md".
func (a *Archive) Export(ctx context.Context, out io.Writer, name, format string) error {
	if format != "jsonl" && format != "md" {
		return fmt.Errorf(`the format must be "jsonl" or "md", not %q`, format)
	}
	stored, err := a.Load(ctx, name)
	if err != nil {
		return err
	}
	r, err := NewRedactor(a.c)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(out)
	if format == "md" {
		writeMarkdown(w, stored, r)
	} else if err := writeLog(termtext.JSON(w), stored, r); err != nil {
		return err
	}
	return w.Flush()
}

// writeMarkdown puts all text in code blocks, where no viewer acts on it.
func writeMarkdown(w io.Writer, stored session.Stored, r *Redactor) {
	block := func(text string) {
		text = termtext.Safe(strings.TrimRight(r.Text(text), "\n"))
		fence := "```"
		for strings.Contains(text, fence) {
			fence += fence
		}
		fmt.Fprintf(w, "%s\n%s\n%[1]s\n", fence, text)
	}
	fmt.Fprint(w, "# Session\n\n")
	block(describe(stored.Meta))
	for _, p := range transcript(stored.Events) {
		fmt.Fprintf(w, "\n## `%s`\n\n", strings.ReplaceAll(termtext.Line(r.Text(p.who)), "`", "'"))
		block(p.text)
	}
}

// writeLog writes a log that can be read like any other.
func writeLog(w io.Writer, stored session.Stored, r *Redactor) error {
	if err := jsonl.WriteHeader(w, stored.Meta); err != nil {
		return err
	}
	for rest := stored.Events; len(rest) > 0; { // a step at a time, so that few deltas are unpacked
		n := 1 + slices.IndexFunc(rest, func(e *session.Event) bool { return e.Type == session.StepEnd.Name })
		n = cmp.Or(n, len(rest))
		events := session.Unpack(rest[:n]...)
		redactChunks(events, r)
		for _, e := range session.Pack(events) {
			copied := *e
			if named, ok := title.Named.Read(e); ok && quotesSecret(named, stored.Events, r) {
				named.Title = secret.Mask
				copied.Data = named
			}
			write := r.WriteEvent
			if e.IsDelta() || session.IsPacked(e.Type) { // its text has been looked at with the rest of its block
				write = jsonl.WriteEntry
			}
			if err := write(w, &copied); err != nil {
				return fmt.Errorf("event %d: %w", e.Seq, err)
			}
		}
		rest = rest[n:]
	}
	return nil
}

// quotesSecret reports whether a title was made from a prompt that has a secret,
// which it may hold cut short.
func quotesSecret(named title.Title, entries []*session.Event, r *Redactor) bool {
	return slices.ContainsFunc(named.MessageSeqs, func(seq int) bool {
		rest := session.Since(entries, seq)
		if len(rest) == 0 {
			return false
		}
		prompt, _ := title.PromptOf(rest[0])
		return r.Text(prompt.Text) != prompt.Text
	})
}

// redactChunks replaces in events the chunks that a secret was streamed in, which
// each hold only a part of it.
func redactChunks(events []*session.Event, r *Redactor) {
	blocks := map[[3]int][]int{} // indexes of events
	for i, e := range events {
		if c, ok := session.AssistantChunk.Read(e); ok && c.Chunk.Text+c.Chunk.ArgumentsDelta != "" {
			key := [3]int{c.Turn, c.Step, c.Chunk.Index}
			blocks[key] = append(blocks[key], i)
		}
	}
	for _, block := range blocks {
		var whole strings.Builder
		for _, i := range block {
			c, _ := session.AssistantChunk.Read(events[i])
			whole.WriteString(c.Chunk.Text + c.Chunk.ArgumentsDelta)
		}
		text := r.Text(whole.String())
		if text == whole.String() {
			continue
		}
		for _, i := range block { // the first chunk takes all the text
			c, _ := session.AssistantChunk.Read(events[i])
			if c.Chunk.Type == llm.ChunkToolCallDelta {
				c.Chunk.ArgumentsDelta = text
			} else {
				c.Chunk.Text = text
			}
			copied := *events[i]
			events[i], copied.Data, text = &copied, c, ""
		}
	}
}
