// Package npmrc reads npm's configuration: which registry has a package, and how
// to reach it. No error of this package holds a value, since any may be a secret.
//
// Nothing here comes from the working directory, which may be a stranger's repository.
package npmrc

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"dsh.local/runtime/home"
	"dsh.local/runtime/textfile"
)

// DefaultRegistry is the registry when none is configured.
const DefaultRegistry = "https://registry.npmjs.org/"

// Config is npm's configuration. It does not change.
type Config struct {
	launch   *home.Launch
	settings map[string]setting // by key, in lower case
}

type setting struct {
	value  string // a list has a line for each item
	origin string // a file, or a variable
	err    error  // it matters only once the setting is needed
}

// Load reads the global file if a variable names one, the user's .npmrc, the one
// in dir, and the npm_config_ variables. A later one wins.
func Load(launch *home.Launch, dir string) (*Config, error) {
	c := &Config{launch: launch, settings: map[string]setting{}}
	user := c.env("npm_config_userconfig")
	if user == "" && launch.UserHome != "" {
		user = filepath.Join(launch.UserHome, ".npmrc")
	}
	for _, file := range []string{c.env("npm_config_globalconfig"), user, filepath.Join(dir, ".npmrc")} {
		if file == "" {
			continue
		}
		file = launch.Abs(file)
		text, err := textfile.Read(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		c.parse(file, string(text))
	}
	for _, name := range slices.Sorted(maps.Keys(launch.Env)) { // so that lower case wins
		if key, ok := strings.CutPrefix(strings.ToLower(name), "npm_config_"); ok && launch.Env[name] != "" {
			if !strings.Contains(key, ":") {
				key = strings.ReplaceAll(key, "_", "-")
			}
			c.settings[key] = setting{value: launch.Env[name], origin: "$" + name}
		}
	}
	return c, nil
}

func (c *Config) env(name string) string {
	return cmp.Or(c.launch.Env[name], c.launch.Env[strings.ToUpper(name)])
}

func (c *Config) parse(file, text string) {
	lists := map[string][]string{}
	for key, value := range entries(text) {
		key, _ = expand(key, c.launch.Env)
		key, isList := strings.CutSuffix(strings.ToLower(key), "[]")
		s := setting{origin: file}
		if s.value, s.err = expand(value, c.launch.Env); s.err != nil {
			s.err = fmt.Errorf("%s: %s: %w", file, key, s.err)
		}
		if isList {
			lists[key] = append(lists[key], s.value)
		}
		c.settings[key] = s
	}
	for key, items := range lists {
		c.settings[key] = setting{strings.Join(items, "\n"), file, c.settings[key].err}
	}
}

// Registry returns the URL of the registry that has a package. It ends in a
// slash and holds no credentials.
func (c *Config) Registry(name string) (string, error) {
	u, err := c.registry(name)
	if err != nil {
		return "", err
	}
	u.User = nil
	return strings.TrimRight(u.String(), "/") + "/", nil
}

func (c *Config) registry(name string) (*url.URL, error) {
	scope, _, _ := strings.Cut(strings.ToLower(name), "/")
	s := c.settings[scope+":registry"]
	if s.value == "" && s.err == nil {
		s = c.settings["registry"]
	}
	if s.err != nil {
		return nil, s.err
	}
	u, err := url.Parse(cmp.Or(s.value, DefaultRegistry))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%s: the registry is not an http or https URL", s.origin)
	}
	return u, nil
}
