package nodehttp_test

import (
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/runtime/js/node/nodetest"
)

// proxyTo answers plain requests itself, and leads every tunnel to one server.
func proxyTo(t *testing.T, server *httptest.Server) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic bWU6cHc=" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		if r.Method != http.MethodConnect {
			_, _ = io.WriteString(w, "proxied "+r.RequestURI)
			return
		}
		far, err := net.Dial("tcp", server.Listener.Addr().String())
		if !assert.NoError(t, err) {
			return
		}
		defer far.Close()
		near, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			defer near.Close()
			_, _ = io.Copy(near, far)
		}()
		_, _ = io.Copy(far, near)
	}
}

func TestClientsGoThroughTheProxyOfTheEnvironment(t *testing.T) {
	// Its certificate is for *.example.com, names that only the proxy is given here.
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "served "+r.URL.Path+r.Header.Get("Proxy-Authorization"))
	}))
	defer server.Close()
	for _, proxy := range []*httptest.Server{httptest.NewServer(proxyTo(t, server)), httptest.NewTLSServer(proxyTo(t, server))} {
		defer proxy.Close()
		options := nodetest.Options(t)
		authority, address := filepath.Join(options.Cwd, "ca.pem"), strings.Replace(proxy.URL, "//", "//me:pw@", 1)
		require.NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
		options.Env = map[string]string{"HTTPS_PROXY": address, "http_proxy": address, "NODE_EXTRA_CA_CERTS": authority}

		out, err := nodetest.New(t, options).Run(`
			const { text } = require('node:stream/consumers'), https = require('node:https')
			const get = (url, options) => new Promise(resolve => {
				require('node:' + url.split(':')[0]).get(url, options, res => resolve(text(res))).on('error', error => resolve(error.code))
			})
			for (const url of ['http://plain.invalid/a', 'https://a.example.com/b', '` + server.URL + `/c']) print(await get(url), await (await fetch(url)).text())
			print(await get('https://other.invalid/'))
			print(await get('https://a.example.com/', { agent: new https.Agent({ proxyEnv: { HTTPS_PROXY: '` + proxy.URL + `' } }) }))
			print(await get('http://plain.invalid/', { lookup: (_, __, done) => done({ code: 'REFUSED' }) }))`)
		require.NoError(t, err)
		assert.Equal(t, "proxied http://plain.invalid/a proxied http://plain.invalid/a\nserved /b served /b\nserved /c served /c\n"+
			"ERR_TLS_CERT_ALTNAME_INVALID\nERR_PROXY_TUNNEL\nREFUSED\n", out)
	}
}
