package title

import (
	"context"
	"errors"

	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

const providerSlot = "provider"

var errNoSession = errors.New("a title needs a session")

// Plugin provides the service and names new sessions.
var Plugin = cordis.Define("session-title", func(c *cordis.Context, config Config) error {
	s := &service{config: config, providers: cordis.NewRegistry[Provider]("session title", nil)}
	session.Recorded.On(c, func(ctx context.Context, a session.Appending) {
		if prompt, ok := PromptOf(a.Event); ok {
			if err := s.prompted(ctx, a.Session, prompt); err != nil {
				c.Logger().Warn("session "+a.Session.ID()+" got no title", "error", err)
			}
		}
	})
	return Key.Provide(c, s)
})

type service struct {
	config    Config
	providers *cordis.Registry[Provider]
}

func (s *service) Get(target session.Session) *Snapshot {
	if target == nil || Named.Newest(target) == nil {
		return nil
	}
	return Of([]*session.Event{Named.Newest(target)})
}

func (s *service) Register(c *cordis.Context, provider Provider) (*cordis.Effect, error) {
	if provider.ID == "" || provider.Generate == nil {
		return nil, errors.New("a title provider needs an id and a function generate")
	}
	return s.providers.Add(c, providerSlot, provider)
}

func (s *service) Rename(ctx cordis.Inline, target session.Session, title string) (*Snapshot, error) {
	if target == nil {
		return nil, errNoSession
	}
	return s.set(ctx, target, Title{Title: title, Source: Source{Kind: KindUser}})
}

func (s *service) Refresh(ctx context.Context, target session.Session) (*Snapshot, error) {
	if target == nil {
		return nil, errNoSession
	}
	prompts := promptsOf(target)
	if len(prompts) == 0 {
		return s.Get(target), nil
	}
	if entry := s.providers.Get(nil, providerSlot); entry != nil {
		return s.generate(ctx, entry.Value, target, s.Get(target))
	}
	return s.fallBack(ctx, target, prompts[0])
}

// prompted names a session that has no name, and asks the provider for a better
// one without holding up the turn.
func (s *service) prompted(ctx context.Context, target session.Session, prompt Prompt) (err error) {
	current := s.Get(target)
	first := current == nil
	if first {
		if current, err = s.fallBack(ctx, target, prompt); err != nil {
			return err
		}
	}
	entry := s.providers.Get(nil, providerSlot)
	if entry == nil || current.Source.Kind == KindUser || !first && entry.Value.Automatic != "all-prompts" {
		return nil
	}
	entry.Owner.Go("title of "+target.ID(), func(ctx context.Context) error {
		if _, err := s.generate(ctx, entry.Value, target, current); err != nil && ctx.Err() == nil {
			entry.Owner.Logger().Warn("session "+target.ID()+" keeps its title", "error", err)
		}
		return nil
	})
	return nil
}

// generate replaces the title old, unless the user has done so meanwhile.
func (s *service) generate(ctx context.Context, provider Provider, target session.Session, old *Snapshot) (*Snapshot, error) {
	request := Request{Session: target, Messages: promptsOf(target)}
	if model := target.RequestContext(ctx); model != nil {
		request.Route = &Route{model.Provider, model.Model}
	}
	var proposal Proposal
	if err := cordis.Protect(func() (err error) {
		proposal, err = provider.Generate(ctx, request)
		return err
	}); err != nil {
		return nil, err
	}
	if now := s.Get(target); now != nil && now.Source.Kind == KindUser && (old == nil || now.EventSeq != old.EventSeq) {
		return now, nil
	}
	return s.set(ctx, target, Title{proposal.Title, proposal.MessageSeqs, Source{KindProvider, provider.ID, proposal.Model}})
}

func (s *service) fallBack(ctx context.Context, target session.Session, prompt Prompt) (*Snapshot, error) {
	text := shorten(prompt.Text, s.config.FallbackMaxWords, s.config.FallbackMaxBytes)
	return s.set(ctx, target, Title{text, []int{prompt.Seq}, Source{Kind: KindFallback}})
}

func (s *service) set(ctx context.Context, target session.Session, title Title) (*Snapshot, error) {
	if title.Title = shorten(title.Title, s.config.MaxTitleBytes, s.config.MaxTitleBytes); title.Title == "" {
		return nil, errors.New("a title needs something that can be seen")
	}
	title.MessageSeqs = append([]int{}, title.MessageSeqs...) // a list, never null
	e, err := Named.Append(ctx, target, title)
	if err != nil {
		return nil, err
	}
	return Of([]*session.Event{e}), nil
}

func promptsOf(target session.Session) (prompts []Prompt) {
	for _, e := range target.Records() {
		if prompt, ok := PromptOf(e); ok {
			prompts = append(prompts, prompt)
		}
	}
	return prompts
}
