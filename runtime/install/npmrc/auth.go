package npmrc

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
)

type packageKey struct{}

// ForPackage marks the requests that are for a registry's package of that name.
func ForPackage(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, packageKey{}, name)
}

// authorizer decides for each hop, so that no redirect carries a token along.
type authorizer struct {
	*http.Transport
	config *Config
}

func (a authorizer) RoundTrip(request *http.Request) (*http.Response, error) {
	name, _ := request.Context().Value(packageKey{}).(string)
	header, err := a.config.authorization(request.URL, name)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrConfig, err)
	}
	if header != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", header)
	}
	return a.Transport.RoundTrip(request)
}

// authorization returns the header for a URL: the credentials that are bound to it,
// or else, on the server of the named package's registry, those of that registry.
// GitLab, for one, keeps tarballs outside the registry's path. Credentials cross
// plain http only to a registry that is configured that way.
func (c *Config) authorization(u *url.URL, name string) (string, error) {
	if u.Scheme != "https" && !c.hasRegistryAt(u) {
		return "", nil
	}
	if header, err := c.bound(u); header != "" || err != nil || name == "" {
		return header, err
	}
	registry, err := c.registry(name)
	if err != nil || origin(registry) != origin(u) {
		return "", err
	}
	if password, ok := registry.User.Password(); ok {
		return basic(registry.User.Username(), password), nil
	}
	return c.bound(registry)
}

func (c *Config) hasRegistryAt(u *url.URL) bool {
	for key, s := range c.settings {
		if registry, err := url.Parse(s.value); strings.HasSuffix(":"+key, ":registry") && err == nil && origin(registry) == origin(u) {
			return true
		}
	}
	return false
}

// bound returns the credentials for a URL's host and the longest part of its path.
func (c *Config) bound(u *url.URL) (string, error) {
	for folder := path.Clean("/" + u.Path); ; folder = path.Dir(folder) {
		get := func(key string) (s setting) {
			for _, site := range []string{u.Host, host(u)} {
				prefix := strings.ToLower("//" + site + strings.TrimSuffix(folder, "/"))
				s = cmp.Or(s, c.settings[prefix+"/:"+key], c.settings[prefix+":"+key])
			}
			return s
		}
		switch token, pair, user, password := get("_authtoken"), get("_auth"), get("username"), get("_password"); {
		case token.value != "" || token.err != nil:
			return "Bearer " + token.value, token.err
		case pair.value != "" || pair.err != nil:
			return "Basic " + pair.value, pair.err
		case user.value != "" && (password.value != "" || password.err != nil):
			plain, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(password.value, "="))
			if err != nil {
				return "", fmt.Errorf("%s: _password is not base64", password.origin)
			}
			return basic(user.value, string(plain)), password.err
		case folder == "/":
			return "", nil
		}
	}
}

// host is without the port that the scheme implies.
func host(u *url.URL) string {
	if u.Scheme == "https" {
		return strings.TrimSuffix(u.Host, ":443")
	}
	return strings.TrimSuffix(u.Host, ":80")
}

func origin(u *url.URL) string { return u.Scheme + "://" + strings.ToLower(host(u)) }

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}
