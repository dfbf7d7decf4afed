package npmrc

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// ErrConfig marks a failed request that the configuration has to mend.
var ErrConfig = errors.New("npm's configuration is not usable")

// Client returns an HTTP client with the configured proxies, certificates and credentials.
func (c *Config) Client() (*http.Client, error) {
	for _, key := range []string{"proxy", "https-proxy", "ca", "cafile"} {
		if err := c.settings[key].err; err != nil {
			return nil, err
		}
	}
	proxies := httpproxy.Config{
		HTTPProxy:  cmp.Or(c.value("proxy"), c.env("http_proxy")),
		HTTPSProxy: cmp.Or(c.value("https-proxy"), c.value("proxy"), c.env("https_proxy"), c.env("http_proxy")),
		NoProxy:    strings.ReplaceAll(cmp.Or(c.value("noproxy"), c.value("no-proxy"), c.env("no_proxy")), "\n", ","),
	}
	proxyFor := proxies.ProxyFunc()
	roots, err := c.roots()
	if err != nil {
		return nil, err
	}
	return &http.Client{Transport: authorizer{config: c, Transport: &http.Transport{
		Proxy:               func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) },
		DialContext:         (&net.Dialer{Timeout: 20 * time.Second}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: roots},
		TLSHandshakeTimeout: 20 * time.Second,
		MaxIdleConnsPerHost: 16,
		ForceAttemptHTTP2:   true,
	}}}, nil
}

// value returns "" for a setting that is switched off.
func (c *Config) value(key string) string {
	if text := c.settings[key].value; text != "false" && text != "null" {
		return text
	}
	return ""
}

// roots returns the system's authorities with the configured ones, or nil if there are none.
func (c *Config) roots() (*x509.CertPool, error) {
	pem, cafile := []byte(c.value("ca")), c.value("cafile")
	if origin := c.settings["cafile"].origin; cafile != "" && filepath.IsAbs(origin) {
		beside := *c.launch // a relative path starts from the file that gives it
		beside.Cwd = filepath.Dir(origin)
		cafile = beside.Abs(cafile)
	}
	for _, file := range []string{cafile, c.env("NODE_EXTRA_CA_CERTS")} {
		if file == "" {
			continue
		}
		text, err := os.ReadFile(c.launch.Abs(file))
		if err != nil {
			return nil, fmt.Errorf("cannot read the extra certificates: %w", err)
		}
		pem = append(append(pem, '\n'), text...)
	}
	if len(pem) == 0 {
		return nil, nil
	}
	roots, err := x509.SystemCertPool()
	if err == nil {
		roots.AppendCertsFromPEM(pem)
	}
	return roots, err
}
