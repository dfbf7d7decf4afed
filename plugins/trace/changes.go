package trace

import (
	"context"

	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/loader"
	"dsh.local/runtime/logs"
)

// Noted is logged for each change to a row. The model does not see it.
var Noted = session.Type[Note]{Name: "plugin/change"}

// Note is the data of [Noted].
type Note struct {
	Version int `json:"version"` // of this format
	loader.Change
}

// Changes notes in each open session when a plugin is loaded, reloaded, removed or fails.
var Changes = cordis.Define("session-changes", func(c *cordis.Context, _ cordis.NoConfig) error {
	sessions := session.Key.Get(c)
	loader.Changed.On(c, func(ctx context.Context, change loader.Change) {
		if log, ok := logs.Key.Lookup(c); ok {
			change.Error = log.Redact(change.Error) // sessions are exported and shared
		}
		for _, s := range sessions.List(ctx) {
			if s.Seq() > 0 { // an unused session should leave no file
				_, _ = Noted.Append(ctx, s, Note{1, change}) // fails only if s has just closed
			}
		}
	})
	return nil
}, cordis.Inject(session.Key))
