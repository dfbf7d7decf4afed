package mcp

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"dsh.local/runtime/secret"
)

// Transports of a server.
const (
	Stdio = "stdio"
	HTTP  = "streamable-http"
	SSE   = "sse"
)

// MaxNameLength is the length of the longest server name.
const MaxNameLength = 32

// Config is the config of [Client].
type Config struct {
	ServerName string `json:"serverName"`
	Transport  string `json:"transport"`

	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"` // added after the host's secrets are removed
	Cwd     string            `json:"cwd,omitempty"` // "." is the workspace; by default, a folder of the server's own

	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	OAuth   OAuth             `json:"oauth,omitzero"`

	// These hold the server's own names for its tools, in which * stands for any text.
	Tools         []string `json:"tools,omitempty"`         // those that the model is offered; by default all
	ReadOnlyTools []string `json:"readOnlyTools,omitempty"` // those that change nothing, though the server does not say so

	ToolCallTimeoutMs  float64   `json:"toolCallTimeoutMs,omitempty"`
	StartupWaitMs      float64   `json:"startupWaitMs,omitempty"` // from the mount, during which a model request waits for it
	FailOnStartupError bool      `json:"failOnStartupError,omitempty"`
	Reconnect          Reconnect `json:"reconnect,omitzero"`
}

// OAuth is for a server that does not let clients register themselves, and for a
// user who wants no keychain.
type OAuth struct {
	ClientID     string `json:"clientId,omitempty"`
	ClientSecret string `json:"clientSecret,omitempty"`
	CallbackPort int    `json:"callbackPort,omitempty"`
	NoKeychain   bool   `json:"noKeychain,omitempty"`
}

// Reconnect says how a lost server is tried again. Each delay is twice the last.
type Reconnect struct {
	Enabled        bool    `json:"enabled"`
	InitialDelayMs float64 `json:"initialDelayMs"`
	MaxDelayMs     float64 `json:"maxDelayMs"`
	MaxAttempts    int     `json:"maxAttempts"`
}

// Defaults sets the defaults.
func (c *Config) Defaults() {
	*c = Config{
		ToolCallTimeoutMs: 60_000,
		StartupWaitMs:     5_000,
		Reconnect:         Reconnect{Enabled: true, InitialDelayMs: 500, MaxDelayMs: 30_000, MaxAttempts: 10},
	}
}

// Validate rejects what no server could be reached with.
func (c *Config) Validate() error {
	switch r := c.Reconnect; {
	case c.ServerName == "" || len(c.ServerName) > MaxNameLength || Plain(c.ServerName) != c.ServerName:
		return fmt.Errorf("serverName %q must be 1 to %d letters, digits, _ or -", c.ServerName, MaxNameLength)
	case c.ToolCallTimeoutMs <= 0 || c.StartupWaitMs < 0:
		return errors.New("toolCallTimeoutMs must be positive, and startupWaitMs may not be negative")
	case r.InitialDelayMs <= 0 || r.MaxDelayMs < r.InitialDelayMs || r.MaxAttempts < 1:
		return errors.New("reconnect needs 0 < initialDelayMs <= maxDelayMs, and maxAttempts of at least 1")
	}
	for _, pattern := range slices.Concat(c.Tools, c.ReadOnlyTools) {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%q is no pattern for the names of tools, such as get_*", pattern)
		}
	}
	switch c.Transport {
	case Stdio:
		if c.Command == "" {
			return errors.New("a stdio server needs a command")
		}
	case HTTP, SSE:
		if u, err := url.Parse(c.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return fmt.Errorf("a %s server needs a url that starts with http:// or https://", c.Transport)
		}
	default:
		return fmt.Errorf("transport %q must be %s, %s or %s", c.Transport, Stdio, HTTP, SSE)
	}
	return nil
}

// named reports whether one of patterns fits the name of a tool.
func named(patterns []string, tool string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		fits, _ := path.Match(pattern, tool) // Validate has checked it
		return fits
	})
}

// mask hides the config's secrets in text that a server, or the way to it, gave.
func (c *Config) mask(text string) string {
	var secrets secret.Set
	secrets.Add(c.OAuth.ClientSecret)
	for _, values := range []map[string]string{c.Env, c.Headers} {
		for name, value := range values {
			secrets.Add(secret.In(name, value)...)
		}
	}
	if address, err := url.Parse(c.URL); err == nil && c.URL != "" {
		text = strings.ReplaceAll(text, c.URL, c.ServerName)
		for _, values := range address.Query() {
			secrets.Add(values...)
		}
	}
	return secrets.Hide(text)
}

// Plain replaces each character that a tool's name cannot have with "_".
func Plain(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}

// milliseconds caps a duration at 24 days, as JS timers do.
func milliseconds(ms float64) time.Duration {
	return time.Duration(min(ms, 1<<31) * float64(time.Millisecond))
}
