// Package gates keeps loading and reloading from opening a way round a policy.
//
// A gate is a row that has registered a [tools.PreExecute] listener or a guard,
// or is marked "required". Tool calls wait while one loads, and are denied in its
// name while it is dead. And since plugins run unconfined, an edit that the
// agent's own tools may have made takes effect only once the user approves it.
package gates

import (
	"dsh.local/plugins/commands"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/loader"
)

// Plugin injects only what the root provides. It can therefore start before the
// gates do ([loader.Builtin.First]), and stays in force while they and the tools reload.
var Plugin = cordis.Define("gates", func(c *cordis.Context, _ cordis.NoConfig) error {
	rows := loader.Key.Get(c)
	launch, ok := home.Key.Lookup(c)
	if !ok {
		launch = &home.Launch{}
	}
	keep(c, rows, launch.Profile, remember(c, launch))
	review(c, launch)

	c.Mount(cordis.Define("reload-command", func(c *cordis.Context, _ cordis.NoConfig) error {
		_, err := commands.Key.Get(c).Register(c, reloadCommand(rows))
		return err
	}, cordis.Inject(commands.Key)), nil)
	return nil
}, cordis.Inject(loader.Key))
