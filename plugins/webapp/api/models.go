package api

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/credentials"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/deepseek"
	"dsh.local/plugins/llm/providers"
	"dsh.local/runtime/cordis"
)

const (
	listLimit = 5 * time.Second // for a provider to name its models
	listLife  = time.Minute     // of its answer, unless the settings change
)

// catalogs is the last answer of every provider.
type catalogs struct {
	all     []catalog
	version int // of topicModels
	asked   time.Time
}

type catalog struct {
	llm.ProviderInfo
	Models  []llm.ModelInfo `json:"models"`
	Problem string          `json:"problem,omitempty"`
}

// listModels asks the providers at once, since each may ask its server.
func (s *server) listModels(*http.Request) ([]catalog, error) {
	models, err := need(s, llm.Key)
	if err != nil {
		return nil, err
	}
	counts, _ := s.changes.read()
	if last := s.catalogs.Load(); last != nil && last.version == counts[topicModels] && time.Since(last.asked) < listLife {
		return last.all, nil
	}
	ctx, cancel := context.WithTimeout(s.c, listLimit)
	defer cancel()
	infos := models.ListProviders(ctx)
	all := make([]catalog, len(infos))
	var asking sync.WaitGroup
	for i, info := range infos {
		asking.Go(func() {
			listed, err := list(models.ListModels(ctx, info.ID))
			if all[i] = (catalog{ProviderInfo: info, Models: listed}); err != nil {
				all[i].Problem = cordis.Message(err)
			}
		})
	}
	asking.Wait()
	s.catalogs.Store(&catalogs{all, counts[topicModels], time.Now()})
	return all, nil
}

func (s *server) describeModel(r *http.Request) (llm.ModelInfo, error) {
	models, err := need(s, llm.Key)
	if err != nil {
		return llm.ModelInfo{}, err
	}
	return models.ResolveModelInfo(r.Context(), r.FormValue("provider"), r.FormValue("model"))
}

func (s *server) saveDefaultModel(r *http.Request, choice agent.Selection) error {
	defaults, err := need(s, agent.DefaultModelKey)
	if err = cmp.Or(err, choice.Validate()); err != nil {
		return err
	}
	return defaults.SaveSelection(r.Context(), choice)
}

// provider never holds a key.
type provider struct {
	providers.Entry
	KeyOnly   bool   `json:"keyOnly,omitempty"` // the rest is set in its own row
	KeySource string `json:"keySource,omitempty"`
}

func (s *server) listProviders(r *http.Request) (all []provider, err error) {
	ctx := r.Context()
	keys, err := need(s, credentials.Key)
	if err != nil {
		return nil, err
	}
	all = []provider{{KeyOnly: true, Entry: providers.Entry{
		ID: deepseek.Provider, DisplayName: "DeepSeek", APIKeyEnv: providers.KeyName(ctx, s.c, deepseek.Provider), Preset: true,
	}}}
	if service, ok := providers.Key.Lookup(s.c); ok {
		entries, err := service.List(ctx)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			all = append(all, provider{Entry: entry})
		}
	}
	for i := range all {
		if info, err := keys.Describe(ctx, all[i].APIKeyEnv); err == nil && info.Configured {
			all[i].HasKey, all[i].KeySource = true, info.Source
		}
	}
	return all, nil
}

func (s *server) saveProvider(r *http.Request, edit providers.Edit) error {
	ctx := r.Context()
	if edit.ID != deepseek.Provider {
		service, err := need(s, providers.Key)
		if err != nil {
			return err
		}
		return service.Save(ctx, edit)
	}
	keys, err := need(s, credentials.Key)
	key, unusable := llm.UsableKey(edit.APIKey, "that was given")
	if err = cmp.Or(err, unusable); err != nil {
		return err
	}
	return keys.Set(ctx, providers.KeyName(ctx, s.c, edit.ID), key)
}

func (s *server) removeProvider(r *http.Request, _ none) error {
	ctx, id := r.Context(), r.PathValue("id")
	if id != deepseek.Provider {
		service, err := need(s, providers.Key)
		if err != nil {
			return err
		}
		return service.Remove(ctx, id)
	}
	keys, err := need(s, credentials.Key)
	if err != nil {
		return err
	}
	return keys.Unset(ctx, providers.KeyName(ctx, s.c, id))
}
