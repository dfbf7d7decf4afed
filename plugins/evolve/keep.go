package evolve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/evolve/guest"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/install"
	"dsh.local/runtime/loader/profile"
)

// KeptRow is the name by which a row mounts [Kept].
const KeptRow = "dsh:confined"

// KeptConfig is a plugin that the user has kept.
type KeptConfig struct {
	Version int    `json:"version"`
	Gate    bool   `json:"gate"` // it has a guard, so calls are denied if it cannot start
	Code    string `json:"code"`
}

// Validate refuses a format of the future.
func (c *KeptConfig) Validate() error {
	if c.Version != 1 {
		return fmt.Errorf("its format is version %d, and this dsh reads version 1", c.Version)
	}
	return nil
}

// Kept gives every agent its own copy of a plugin, as confined as when it was
// approved.
var Kept = cordis.Define("confined", func(c *cordis.Context, config KeptConfig) error {
	id := c.Fiber().Owner()
	remedy := fmt.Sprintf("The user can start a new session, or run `dsh plugin disable %s`.", id)
	var served sync.Map // an agent that starts just now may be both announced and listed
	serve := func(ctx context.Context, a agent.Agent) {
		if _, known := served.LoadOrStore(a, true); known {
			return
		}
		context.AfterFunc(a.Ctx(), func() { served.Delete(a) })
		_, err := guest.Mount(ctx, c, guest.Spec{ID: id, Code: config.Code, Agent: a, Remedy: remedy,
			Crashed: func(_ context.Context, err error) { c.Logger().Error("it has failed", "error", err) }})
		if err != nil {
			c.Logger().Error("it could not start", "error", err)
		}
		if err != nil && config.Gate {
			denyAll(c, a, fmt.Sprintf("Denied: the plugin %s checks tool calls, and it could not start. %s", id, remedy))
		}
	}
	agent.Created.On(c, func(ctx context.Context, ref agent.Ref) { serve(ctx, ref.Agent) })
	for _, a := range agent.Key.Get(c).List(c) {
		serve(c, a)
	}
	return nil
}, cordis.Inject(agent.Key, tools.Key))

// denyAll denies an agent's calls for as long as both it and the plugin of c last.
func denyAll(c *cordis.Context, a agent.Agent, reason string) {
	_, _ = tools.Key.Get(c).Guard(a.Ctx().Guest(c.Fiber()), func(cordis.Inline, *tools.Call) (string, error) { // fails only if a has ended
		if c.Err() != nil {
			return "", nil
		}
		return reason, nil
	})
}

// keep installs, for every profile, the version that was last mounted: no other
// has been approved.
func (w *workshop) keep(ctx context.Context, a agent.Agent, pluginID, name string) (string, error) {
	run, approved := lastRun(a, pluginID)
	d, err := find(a, pluginID, run.PackageID)
	launch := home.Key.Get(w.c)
	switch {
	case err != nil:
		return "", err
	case !approved:
		return "", fmt.Errorf("%s has never run; read it with /cordis show %[1]s, and try it first", pluginID)
	case !isName(name):
		return "", errors.New("a name must be " + nameRule)
	case launch.Home == "":
		return "", errors.New("this host has no home to install into")
	}
	name = "kept-" + name
	installer := &install.Installer{Launch: launch, Profile: profile.Shared(launch.Home)}
	installed, err := installer.List()
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(installed, func(p install.Plugin) bool { return p.Name == name }) {
		return "", fmt.Errorf("%s is installed already; give another name, or first run `dsh plugin remove %[1]s`", name)
	}

	// The source is in the home, where the model's tools cannot change it meanwhile.
	dir := launch.Path("native", "v1", "kept", name)
	if err := writePackage(dir, name, KeptConfig{Version: 1, Gate: slices.Contains(run.Provides, guest.Guard), Code: d.Code}); err != nil {
		return "", err
	}
	if err := w.stop(ctx, a, pluginID, stopped); err != nil { // the installed copy needs its names
		return "", err
	}
	if _, err := installer.Add(ctx, "file:"+dir); err != nil {
		return "", err
	}
	return fmt.Sprintf("Installed %s %s as %s, for every agent of every profile. It stays confined, and starts without asking. "+
		"`dsh plugin remove %[3]s` removes it.", pluginID, d.PackageID, name), note(ctx, a, d, Change{Kind: kept})
}

// writePackage writes a bundle with no JS file: the code is only text in a row.
func writePackage(dir, name string, config KeptConfig) error {
	type object = map[string]any
	manifest, errManifest := json.MarshalIndent(object{
		"name": name, "version": "1.0.0", "private": true, "dsh": object{"bundle": object{"patch": "./cordis.patch.yml"}},
	}, "", "  ")
	code := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: config.Code}
	if strings.HasPrefix(config.Code, "\t") { // the encoder would make a block that does not parse
		code.Style = yaml.DoubleQuotedStyle
	}
	row := object{"id": name, "name": KeptRow, "config": object{"version": config.Version, "gate": config.Gate, "code": code}}
	patch, errPatch := yaml.Marshal([]object{{"insert": []object{row}}})
	if err := errors.Join(errManifest, errPatch, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "package.json"), manifest, 0o600),
		os.WriteFile(filepath.Join(dir, "cordis.patch.yml"), patch, 0o600))
}
