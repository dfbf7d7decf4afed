package endpoint

import (
	"cmp"
	"context"
	"sync"
	"time"

	"dsh.local/plugins/attachments"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/chat"
	"dsh.local/plugins/llm/history"
	"dsh.local/plugins/llm/messages"
	"dsh.local/plugins/llm/transport"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

// Client makes requests for as long as its plugin runs.
type Client struct {
	c         *cordis.Context
	transport *transport.Client
	histories history.Cache
	stale     sync.Map // from a session's id to its *messages.Stale
	notice    Notice
}

// NewClient returns a client for the plugin of c, which must inject the home.
func NewClient(c *cordis.Context) *Client {
	client := &Client{c: c, transport: Connect(c)}
	session.Disposed.On(c, func(_ context.Context, s session.Session) {
		client.histories.Forget(s.ID())
		client.stale.Delete(s.ID())
	}, cordis.Global)
	return client
}

// Stream sends request. A failure is the stream's error. If the server refuses
// the signatures of past reasoning, which would end the session for good, the
// request goes once more without them.
func (c *Client) Stream(ctx context.Context, to Endpoint, request llm.Request) llm.Stream {
	c.notice.Sending(c.c, to.Key)
	format, ok := to.Format.(messages.Format)
	if !ok {
		return c.send(ctx, to, request)
	}
	send := func(stale *messages.Stale) llm.Stream {
		format.Stale = stale
		to.Format = format
		return c.send(ctx, to, request)
	}
	return func(yield func(llm.Chunk, error) bool) {
		known, _ := c.stale.Load(request.SessionID)
		stale, _ := known.(*messages.Stale)
		for chunk, err := range send(stale) {
			if stale = messages.StaleAfter(err, request); stale == nil && !yield(chunk, err) {
				return
			}
			if stale != nil {
				if request.SessionID != "" && request.Purpose == "" {
					c.stale.Store(request.SessionID, stale)
				}
				send(stale)(yield)
				return
			}
		}
	}
}

func (c *Client) send(ctx context.Context, to Endpoint, request llm.Request) llm.Stream {
	body, err := c.histories.Body(ctx, request, to.Format, c.loader(to.Pixels))
	if err != nil {
		return Failed(err)
	}
	operation, decode := "chat/completions", chat.Decode
	if format, ok := to.Format.(messages.Format); ok {
		operation, decode, body = "messages", messages.Decode, format.WithBreakpoint(body)
	}
	idle := time.Duration(cmp.Or(to.IdleMs, defaultIdleMs) * float64(time.Millisecond))
	post := transport.Request{URL: to.address(operation), Header: to.header(), Body: body, Idle: idle}
	return func(yield func(llm.Chunk, error) bool) {
		for chunk, err := range decode(c.transport.Events(ctx, post)) {
			if !yield(chunk, to.explain(err)) {
				return
			}
		}
	}
}

// Failed returns a stream that is only an error.
func Failed(err error) llm.Stream {
	return func(yield func(llm.Chunk, error) bool) { yield(llm.Chunk{}, err) }
}

func (c *Client) loader(pixels int) history.Loader {
	store, ok := attachments.Key.Lookup(c.c)
	if !ok || pixels == 0 {
		return nil
	}
	return func(ctx context.Context, ref llm.Attachment) (*history.Image, error) {
		fitted, err := store.ReadImageRequest(ctx, ref, attachments.Budget{MaxPixels: pixels, MaxBytes: maxImageBytes})
		if err != nil && ctx.Err() == nil {
			c.c.Logger().Warn("an image was left out of a request", "error", err)
		}
		return &history.Image{MediaType: fitted.MediaType, Data: fitted.Data}, err
	}
}

// Models asks a server which models it has.
func (c *Client) Models(ctx context.Context, at Endpoint) ([]llm.DiscoveredModel, error) {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var list struct {
		Data []struct {
			ID, Name       string
			DisplayName    string `json:"display_name"`
			ContextLength  int    `json:"context_length"`
			MaxInputTokens int    `json:"max_input_tokens"`
			MaxTokens      int    `json:"max_tokens"`
		}
	}
	err := c.transport.JSON(ctx, at.address("models"), at.header(), nil, &list)
	var models []llm.DiscoveredModel
	for _, m := range list.Data {
		models = append(models, llm.DiscoveredModel{
			ID: m.ID, Name: cmp.Or(m.DisplayName, m.Name), ContextWindow: cmp.Or(m.MaxInputTokens, m.ContextLength), MaxTokens: m.MaxTokens,
		})
	}
	return models, at.explain(err)
}
