package doctor

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"dsh.local/plugins/settings/secrets"
	"dsh.local/profiles"
	"dsh.local/profiles/host"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/inspect"
	"dsh.local/runtime/loader"
)

// Inspect boots the host that options describe, and returns its graph. What plugins
// said meanwhile goes to the log of options afterwards, when its secrets are known.
func Inspect(ctx context.Context, options host.Options) (inspect.Graph, error) {
	log := cmp.Or(options.Log, io.Discard)
	var said strings.Builder
	options.Log = &said
	h, err := host.Boot(ctx, options)
	if err != nil {
		return inspect.Graph{}, err
	}
	graph, scrub := inspect.Of(h.Root, profiles.Events()...), scrubber(ctx, h)
	graph.Plugins = scrubbed(scrub, graph.Plugins)
	err = h.Shutdown(ctx)
	h.Log.Redirect(io.Discard)
	fmt.Fprint(log, scrub(said.String()))
	return graph, err
}

// scrubber takes out of a text the secrets of the host and of every row's config,
// since reports get pasted into bug trackers.
func scrubber(ctx context.Context, h *host.Host) func(string) string {
	var ids []string
	for _, row := range h.Loader.Report(ctx).Rows {
		if row.State != loader.Accepted {
			ids = append(ids, row.ID)
		}
	}
	scrub := secrets.NewRows(h.Root).Scrubber(ctx, h.Loader, ids...)
	return func(text string) string { return scrub(h.Log.Redact(text)) }
}

func scrubbed(scrub func(string) string, parts []cordis.Snapshot) []cordis.Snapshot {
	for i, part := range parts {
		parts[i].Error, parts[i].Effects, parts[i].Children = scrub(part.Error), scrubEach(scrub, part.Effects), scrubbed(scrub, part.Children)
	}
	return parts
}

func scrubEach(scrub func(string) string, texts []string) (clean []string) {
	for _, text := range texts {
		clean = append(clean, scrub(text))
	}
	return clean
}
