package install

import (
	"slices"

	"dsh.local/runtime/loader/profile"
)

// List returns the plugins that a profile has, those for every profile last. For
// the shared one it returns those of all profiles.
func (in *Installer) List() ([]Plugin, error) {
	home, names := in.Profile.Home, []string{in.Profile.Name}
	var err error
	if in.Profile.Name == "" {
		names, err = profile.List(home)
	} else {
		_, err = profile.Open(home, in.Profile.Name)
	}
	if err != nil {
		return nil, err
	}
	var profiles []*profile.Profile
	for _, name := range names {
		p, _ := profile.Named(home, name) // it exists
		profiles = append(profiles, p)
	}
	profiles = append(profiles, profile.Shared(home))
	if err := Recover(profiles...); err != nil {
		return nil, err
	}

	// A layer of this profile may have switched off all that a plugin adds.
	disabled := map[string]bool{}
	if composition, err := (profile.Stack{Profile: in.Profile, Shipped: in.Host.Shipped}).Compose(); err == nil {
		for _, row := range composition.Rows {
			disabled[row.ID] = row.Disabled
		}
	}
	off := func(ids []string) bool {
		return len(ids) > 0 && !slices.ContainsFunc(ids, func(id string) bool { return !disabled[id] })
	}

	plugins := []Plugin{}
	for _, p := range profiles {
		s, err := readState(p)
		if err != nil {
			return nil, err
		}
		for _, name := range s.names() {
			plugin, _ := s.describe(name)
			if plugin.State == Enabled && off(plugin.Rows) {
				plugin.State = Disabled
			}
			plugins = append(plugins, plugin)
		}
	}
	return plugins, nil
}
