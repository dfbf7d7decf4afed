package mcp

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/loader/patch"
)

// RowID returns the id of the row that [Add] makes for a server.
func RowID(name string) string { return "mcp-" + name }

// Add inserts a row for a server in the layer at path. What config leaves empty is
// left to the defaults.
func Add(path string, config Config) error {
	if _, err := cordis.DecodeConfig[Config](&config); err != nil {
		return err
	}
	id := RowID(config.ServerName)
	return patch.Edit(path, func(layer *patch.Layer) error {
		if layer.Remove(id) {
			return fmt.Errorf("there is already an MCP server %q; to replace it, run dsh mcp remove first", config.ServerName)
		}
		return layer.Insert("", map[string]any{"id": id, "name": PackageName, "config": config})
	})
}

// Remove takes the row that [Add] made out of the layer at path.
func Remove(path, name string) error {
	return patch.Edit(path, func(layer *patch.Layer) error {
		if !layer.Remove(RowID(name)) {
			return fmt.Errorf("no MCP server %q was added here; give the --profile that it was added with, or take its row out of your patch file", name)
		}
		return nil
	})
}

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
	c.Command, c.Args = target, slices.Clone(args)
	for i, arg := range args { // and the same script, as in "node server.js"
		if _, err := os.Stat(launch.Abs(arg)); err == nil && slices.Contains(strings.Fields(".js .mjs .cjs .ts .py .rb .php .sh .jar"), filepath.Ext(arg)) {
			c.Args[i] = launch.Abs(arg)
		}
	}
	return nil
}
