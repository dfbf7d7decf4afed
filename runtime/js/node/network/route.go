package network

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"

	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/js/node/internal/op"
)

const (
	tunnelTimeout = 30 * time.Second
	maxProxyReply = 64 << 10
)

// Route is how the environment says to reach other machines. Node uses its proxies
// only when asked to. Here they are used unless refused, as in the rest of dsh.
type Route struct {
	env map[string]string

	// Roots returns the system's authorities with those of NODE_EXTRA_CA_CERTS, or
	// nil, which stands for the system's alone.
	Roots func() *x509.CertPool
}

// NewRoute reads nothing until it is used.
func NewRoute(env map[string]string) *Route {
	return &Route{env: env, Roots: sync.OnceValue(func() *x509.CertPool {
		extra, err := os.ReadFile(env["NODE_EXTRA_CA_CERTS"])
		if err != nil {
			return nil // Node also goes on without them
		}
		roots, err := x509.SystemCertPool()
		if err == nil {
			roots.AppendCertsFromPEM(extra)
		}
		return roots
	})}
}

// Proxy returns the proxy for a request, or nil. It is never one for loopback.
func (r *Route) Proxy(request *http.Request) (*url.URL, error) {
	if r.env["NODE_USE_ENV_PROXY"] == "0" {
		return nil, nil
	}
	return proxyIn(r.env, request.URL)
}

func proxyIn(env map[string]string, target *url.URL) (*url.URL, error) {
	config := httpproxy.Config{
		HTTPProxy:  cmp.Or(env["http_proxy"], env["HTTP_PROXY"]),
		HTTPSProxy: cmp.Or(env["https_proxy"], env["HTTPS_PROXY"]),
		NoProxy:    cmp.Or(env["no_proxy"], env["NO_PROXY"]),
	}
	return config.ProxyFunc()(target)
}

// Proxy is an HTTP proxy as JS sees it.
type Proxy struct {
	Secure        bool
	Host, Port    string
	Authorization string
}

// ProxyFor returns the [Proxy] for a server, or nil. If given is true, the
// variables are those in pairs, which an agent was given as its proxyEnv.
func (r *Route) ProxyFor(scheme, host, port string, given bool, pairs [][]string) (any, error) {
	route := r
	if given {
		route = &Route{env: map[string]string{}}
		for _, pair := range pairs {
			route.env[pair[0]] = pair[1]
		}
		delete(route.env, "NODE_USE_ENV_PROXY")
	}
	u, err := route.Proxy(&http.Request{URL: &url.URL{Scheme: scheme, Host: net.JoinHostPort(host, port)}})
	if u == nil || u.Scheme != "http" && u.Scheme != "https" { // Node passes over SOCKS too
		return nil, err
	}
	p := Proxy{Secure: u.Scheme == "https", Host: u.Hostname(), Port: cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])}
	if u.User != nil {
		password, _ := u.User.Password()
		p.Authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password))
	}
	return p, nil
}

// tunnel connects to address through a proxy.
func (r *Route) tunnel(ctx context.Context, realm *engine.Realm, p Proxy, address string) (Connection, error) {
	ctx, cancel := context.WithTimeout(ctx, tunnelTimeout)
	defer cancel()
	raw, err := op.Dial(0)(ctx, "tcp", net.JoinHostPort(p.Host, p.Port))
	if err != nil {
		return Connection{}, err
	}
	conn, keep := raw, context.AfterFunc(ctx, func() { _ = raw.Close() })
	if p.Secure {
		conn = tls.Client(raw, &tls.Config{ServerName: p.Host, RootCAs: r.Roots()})
	}

	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{"User-Agent": nil}}
	if p.Authorization != "" {
		request.Header.Set("Proxy-Authorization", p.Authorization)
	}
	var response *http.Response
	if err = request.Write(conn); err == nil { // nothing is read ahead, since in TLS the client speaks first
		response, err = http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxProxyReply)), request) //nolint:bodyclose // the connection is the body
	}
	switch {
	case err != nil:
		return Connection{}, op.Errorf("ERR_PROXY_TUNNEL", "Failed to establish tunnel to %s via %s: %v", address, p.Host, cmp.Or(ctx.Err(), err))
	case response.StatusCode != http.StatusOK:
		return Connection{}, op.Errorf("ERR_PROXY_TUNNEL", "Failed to establish tunnel to %s via %s: %s", address, p.Host, response.Status).With("statusCode", response.StatusCode)
	}
	keep()
	return Adopt(realm, conn), nil
}
