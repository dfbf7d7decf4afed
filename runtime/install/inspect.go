package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dsh.local/runtime/install/fetch"
	"dsh.local/runtime/install/unpack"
	"dsh.local/runtime/loader/patch"
)

func (p *prepared) warn(text string) { p.warnings = append(p.warnings, text) }

// note warns of what one package, the plugin or a dependency, did not get.
func (p *prepared) note(name string, m *fetch.Manifest, files *unpack.Report) {
	if len(m.Scripts) > 0 {
		p.warn(fmt.Sprintf("skipped the %s script of %s; dsh runs no install scripts", strings.Join(m.Scripts, " and "), name))
	}
	if !m.Platform.Here() {
		p.warn(fmt.Sprintf("%s is only for %s, so it may not work on this machine", name, strings.Join(slices.Concat(m.Platform.OS, m.Platform.CPU, m.Platform.Libc), ", ")))
	}
	if len(files.Addons) > 0 {
		p.warn(fmt.Sprintf(noAddons, name, some(files.Addons)))
	}
	if len(files.Skipped) > 0 {
		p.warn(fmt.Sprintf("left out the links and special files of %s (%s)", name, some(files.Skipped)))
	}
}

func some(names []string) string {
	if len(names) > 1 {
		return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
	}
	return names[0]
}

// inspect says what a plugin that has just been installed adds, and what of that
// will not work. It runs none of the plugin.
func (c *change) inspect(ctx context.Context, p *prepared) Plugin {
	c.report(Event{Step: Checking, Subject: p.name})
	plugin, rows := c.describe(p.name)
	slices.Sort(p.warnings) // they came in the order of the downloads
	plugin.Warnings = append(plugin.Warnings, slices.Compact(p.warnings)...)
	if plugin.State == Library {
		plugin.Warnings = append(plugin.Warnings, fmt.Sprintf(
			"it is no bundle, so it can be imported but nothing mounts it; if it is a plugin, run `%s`", command(c.Name, "enable "+p.name)))
	}
	for _, row := range rows {
		for _, problem := range c.in.check(ctx, c.Profile, row) {
			plugin.Warnings = append(plugin.Warnings, fmt.Sprintf("row %s: %s", row.ID, problem))
		}
	}
	if layer, isBundle, err := c.bundle(p.name); isBundle && err == nil {
		c.inspectPatches(&plugin, layer)
	}
	return plugin
}

// inspectPatches says what a bundle does to rows that are not its own.
func (c *change) inspectPatches(plugin *Plugin, layer patch.Layer) {
	if len(patch.Compose([]patch.Layer{layer}, nil).Problems) == 0 {
		return // it stands alone, as most do, which saves reading every other layer
	}
	all := c.compose()
	for _, row := range all.Rows {
		if slices.Contains(row.PatchedBy, plugin.Name) && !slices.Contains(plugin.Rows, row.ID) {
			plugin.Changes = append(plugin.Changes, row.ID)
		}
	}
	for _, problem := range all.Problems {
		if text, ok := strings.CutPrefix(problem.Text, plugin.Name+": "); ok {
			plugin.Warnings = append(plugin.Warnings, "its patch file, "+text)
		}
	}
}

// command returns the command line that does something to a profile's plugins.
func command(profile, rest string) string {
	if profile == "" {
		return "dsh plugin " + rest
	}
	return "dsh plugin --profile " + profile + " " + rest
}
