package evolve

import (
	"context"
	"fmt"
	"slices"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/session"
)

// What is logged.
var (
	Defined = session.Type[Definition]{Name: "cordis/define"}
	Changed = session.Type[Change]{Name: "cordis/change"}
)

// Definition is one version of a plugin. It never changes.
type Definition struct {
	Version   int    `json:"version"` // of this format
	PluginID  string `json:"pluginId"`
	PackageID string `json:"packageId"`
	Name      string `json:"name"`
	Purpose   string `json:"purpose"`
	Code      string `json:"code"`
}

// Change is something that happened to a plugin.
type Change struct {
	Version   int      `json:"version"` // of this format
	PluginID  string   `json:"pluginId"`
	PackageID string   `json:"packageId,omitempty"`
	Kind      string   `json:"kind"`
	Provides  []string `json:"provides,omitempty"`
	Error     string   `json:"error,omitempty"`
}

// Kinds of a [Change].
const (
	ran       = "run"
	failed    = "fail"
	stopped   = "stop"
	kept      = "keep"
	undefined = "undefine"
)

func note(ctx context.Context, a agent.Agent, d Definition, change Change) error {
	change.Version, change.PluginID, change.PackageID = 1, d.PluginID, d.PackageID
	_, err := Changed.Append(context.WithoutCancel(ctx), a.Session(), change)
	return err
}

// definitions returns the versions that stand, oldest first, and how many
// plugins there have ever been.
func definitions(a agent.Agent) (all []Definition, ever int) {
	for _, event := range a.Session().Records() {
		if d, ok := Defined.Read(event); ok {
			if len(versionsOf(all, d.PluginID)) == 0 {
				ever++
			}
			all = append(all, d)
		} else if change, ok := Changed.Read(event); ok && change.Kind == undefined {
			all = slices.DeleteFunc(all, func(d Definition) bool { return d.PluginID == change.PluginID })
		}
	}
	return all, ever
}

func versionsOf(all []Definition, pluginID string) []Definition {
	return slices.DeleteFunc(slices.Clone(all), func(d Definition) bool { return d.PluginID != pluginID })
}

// find returns a version of a plugin, or the newest if packageID is empty.
func find(a agent.Agent, pluginID, packageID string) (Definition, error) {
	all, _ := definitions(a)
	versions := versionsOf(all, pluginID)
	if len(versions) == 0 {
		return Definition{}, fmt.Errorf("this session has no plugin %q", pluginID)
	}
	for _, d := range slices.Backward(versions) {
		if packageID == "" || d.PackageID == packageID {
			return d, nil
		}
	}
	return Definition{}, fmt.Errorf("%s has no version %q; its newest is %s", pluginID, packageID, versions[len(versions)-1].PackageID)
}

// lastRun returns the latest mount of a plugin that worked.
func lastRun(a agent.Agent, pluginID string) (Change, bool) {
	for _, event := range slices.Backward(a.Session().Records()) {
		if change, ok := Changed.Read(event); ok && change.PluginID == pluginID && change.Kind == ran {
			return change, true
		}
	}
	return Change{}, false
}
