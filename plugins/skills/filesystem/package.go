package filesystem

import (
	_ "embed"

	"dsh.local/plugins/skills"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/js/hostpkg"
)

//go:embed package.js
var source string

// Package returns what JS plugins import to provide a folder of skills.
func Package(launch *home.Launch) hostpkg.Package {
	return hostpkg.Package{
		Names:  []string{"@deepseek-ai/dsh-skill-filesystem"},
		Source: source,
		Native: func(c *cordis.Context, control skills.Control, raw map[string]any) (skills.Provider, error) {
			config, err := cordis.DecodeConfig[Config](raw)
			return New(c, launch, control, config), err
		},
	}
}
