package mcp

import (
	"errors"
	"path/filepath"
	"strings"

	"dsh.local/runtime/home"
)

// Aim sets the URL or the command, whichever target is, and the transport unless
// that is given.
func (c *Config) Aim(launch *home.Launch, target string, args []string) error {
	remote := strings.Contains(target, "://")
	if c.Transport == "" && !remote {
		c.Transport = Stdio
	} else if c.Transport == "" || c.Transport == "http" {
		c.Transport = HTTP
	}
	if c.Transport != Stdio {
		if c.URL = target; len(args) > 0 || len(c.Env) > 0 {
			return errors.New("a server with a URL takes no arguments and no --env")
		}
		return nil
	}
	if len(c.Headers) > 0 {
		return errors.New("a server that is a command takes no --header")
	}
	if filepath.Base(target) != target { // it must be the same program in every workspace
		target = launch.Abs(target)
	}
	c.Command, c.Args = target, args
	return nil
}
