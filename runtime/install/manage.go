package install

import (
	"context"
	"fmt"
	"os"
	"slices"

	"dsh.local/runtime/loader/patch"
	"dsh.local/runtime/loader/profile"
	"dsh.local/runtime/suggest"
)

// Remove removes all of the named plugins, or none, with their dependencies and
// whatever dsh's own layer says of their rows.
func (in *Installer) Remove(ctx context.Context, names ...string) error {
	_, err := in.change(ctx, func(c *change) error {
		if c.lockErr != nil {
			return c.lockErr
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			if !c.has(name) {
				return c.notInstalled(name)
			}
			c.remove(name)
		}
		return nil
	})
	return err
}

func (c *change) remove(name string) {
	if _, err := os.Stat(c.NativeLayer()); err == nil && c.has(name) {
		plugin, _ := c.describe(name)
		c.edits = append(c.edits, func(layer *patch.Layer) error {
			for _, id := range plugin.Rows {
				layer.Remove(id)
			}
			return nil
		})
	}
	if !c.foreign(name) || c.has(name) && !c.lock.isRow(name) && len(c.dependents(name)) == 0 {
		c.removed = append(c.removed, c.PackageDir(name))
	}
	c.removed = append(c.removed, c.sideDir(name))
	delete(c.lock.Plugins, name)
	c.lock.setDisabled(name, false)
	if c.manifest != nil {
		c.manifest.RemoveDependency(name)
		if !c.supplied(name) {
			c.manifest.SetBundles(without(c.manifest.Bundles(), name))
		}
	}
}

// compose returns the rows that the profile has on disk, or none if it does not
// boot. The shared one, and one yet to be made, get every shipped bundle.
func (c *change) compose() *patch.Tree {
	if c.composed != nil {
		return c.composed
	}
	stack := profile.Stack{Profile: c.Profile, Shipped: c.in.Host.Shipped}
	if c.Name == "" || c.manifest == nil {
		stack.Bundles = []string{profile.BaseBundle, profile.HeadlessBundle, profile.WebBundle}
	}
	c.composed = &patch.Tree{}
	if composition, err := stack.Compose(); err == nil {
		c.composed = composition.Tree
	}
	return c.composed
}

// rows returns those of compose by id.
func (c *change) rows() map[string]*patch.Row { return byID(c.compose().Rows) }

// mustExist refuses a profile that is neither there nor made on first use.
func (c *change) mustExist() (err error) {
	if c.manifest == nil && c.Name != "" {
		if _, err = profile.Open(c.Home, c.Name); err == nil {
			c.manifest, err = c.Manifest()
		}
	}
	return err
}

// notInstalled says where the plugin is instead, or what may have been meant.
func (c *change) notInstalled(name string, alsoKnown ...string) error {
	plugins, _ := (&Installer{Profile: profile.Shared(c.Home)}).List()
	for _, p := range plugins {
		if p.Name == name && p.Profile == "" {
			return fmt.Errorf("%s is installed for every profile; leave out --profile", name)
		} else if p.Name == name || p.Profile != "" && p.Profile != c.Name && slices.Contains(p.Rows, name) {
			return fmt.Errorf("%s is installed in the profile %s; add --profile %[2]s", name, p.Profile)
		}
	}
	return fmt.Errorf("%s is not installed%s", name, suggest.Hint(name, append(c.names(), alsoKnown...)))
}
