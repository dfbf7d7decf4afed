package compaction

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"
	"time"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/tools"
)

//go:embed summary.md
var summaryPrompt string

// maxHalvings bounds how often a transcript that is still too long is halved.
const maxHalvings = 5

var (
	errNoText = errors.New("the model answered with no text")
	errCutOff = errors.New("it was cut off at the limit of tokens; raise maxTokens in the row compaction-basic")
)

// focusKey carries what the user of /compact wants kept.
type focusKey struct{}

// summarize first sends the conversation as it was last sent, which the provider
// has cached. If that is too long, or tempts the model into a call, it sends a
// transcript without tools, shorter each time.
func (e *engine) summarize(ctx context.Context, j job, region history) (Record, error) {
	instruction := summaryPrompt
	if focus, _ := ctx.Value(focusKey{}).(string); focus != "" {
		instruction += "\nThe user asks you to take most care over this: " + focus
	}
	request := llm.Request{
		CallConfig: j.header.Config, System: j.header.System, Tools: j.header.Tools,
		Messages:  append(region.messages(), llm.PluginText("compact", instruction)),
		SessionID: j.agent.ID(), Purpose: "compaction",
	}
	request.Stop, request.MaxTokens = nil, min(j.MaxTokens, cmp.Or(j.window/5, j.MaxTokens))
	if j.SummarizationModel != "" {
		request.CallConfig = llm.CallConfig{Provider: j.SummarizationProvider, Model: j.SummarizationModel, MaxTokens: j.MaxTokens}
	}

	var (
		record Record
		err    error
	)
	if j.moved && j.SummarizationModel == "" && j.window > 0 && region.tokens() > j.window {
		err = llm.Failf(llm.CodeContextWindow, "the conversation is longer than the model's context") // a local server would just cut it
	} else {
		record, err = e.ask(ctx, request, *j.CompactionRetries)
	}
	if errors.Is(err, errCutOff) {
		instruction += "\nYou have little room: think briefly, and keep to a few lines for each section."
		request.Messages = append(region.messages(), llm.PluginText("compact", instruction))
		record, err = e.ask(ctx, request, *j.CompactionRetries)
	}
	budget := 4 * region.tokens() // in bytes
	if j.window > 0 {
		budget = min(budget, 4*j.window)
	}
	for range maxHalvings {
		if err != nil && llm.FailureOf(err).Code == llm.CodeContextWindow {
			budget /= 2
		} else if !errors.Is(err, errNoText) || request.Tools == nil {
			break
		}
		text := "<conversation>\n" + transcript(region, budget) + "\n</conversation>\n\n" + instruction
		request.System, request.Tools, request.Messages = "", nil, []*llm.Message{llm.PluginText("compact", text)}
		record, err = e.ask(ctx, request, *j.CompactionRetries)
	}
	return record, err
}

// ask makes one request, and again after a failure that may pass.
func (e *engine) ask(ctx context.Context, request llm.Request, retries int) (Record, error) {
	var answer llm.Assembler
	for chunk, err := range e.models.Stream(ctx, request) {
		if err != nil {
			return Record{}, err
		}
		answer.Push(chunk)
	}
	if failure := answer.Finish().Failure; failure != nil {
		policy, err := e.models.ProviderRetryPolicy(ctx, request.Provider)
		if err != nil || retries == 0 || !slices.Contains(policy.RetryableCodes, failure.Code) {
			return Record{}, failure
		}
		waitMs := max(policy.InitialDelayMs, min(float64(failure.ProviderRetryAfterMs), policy.MaxDelayMs))
		select {
		case <-ctx.Done():
			return Record{}, context.Cause(ctx)
		case <-time.After(time.Duration(waitMs) * time.Millisecond):
			return e.ask(ctx, request, retries-1)
		}
	}
	if answer.Finish().Kind == llm.FinishMaxTokens { // its last sections would be lost unnoticed
		return Record{}, errCutOff
	}
	text := strings.TrimSpace(llm.TextOf(answer.Blocks()))
	if text == "" || answer.Finish().Kind == llm.FinishToolCalls { // words before a call are no summary
		return Record{}, errNoText
	}
	return Record{
		Summary: []llm.Block{llm.Text(text)}, Provider: request.Provider, Model: request.Model, MaxTokens: request.MaxTokens, Usage: answer.Usage(),
	}, nil
}

// introduce returns the message that takes the place of what was summarized.
func (e *engine) introduce(a agent.Agent, summary string) string {
	text := "This summary replaces the earlier conversation. Go on from it."
	if registry, ok := tools.Key.Lookup(e.c); ok && registry.Get(searchTool, a) != nil {
		text += " For anything that it leaves out, use " + searchTool + " and " + readTool + "."
	}
	return text + "\n\n<compacted-summary>\n" + summary + "\n</compacted-summary>"
}
