package npmrc

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/runtime/home"
)

func load(t *testing.T, text string, env map[string]string) *Config {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".npmrc"), []byte(text), 0o600))
	c, err := Load(&home.Launch{UserHome: dir, Env: env}, t.TempDir())
	require.NoError(t, err)
	return c
}

func TestRegistry(t *testing.T) {
	const text = "; registry=https://no.test\nregistry = 'https://me:pw@a.test/npm' # ours\n@s:registry=https://${HOST:-b}.test\n"
	for name, want := range map[string]string{"p": "https://a.test/npm/", "@t/p": "https://a.test/npm/", "@s/p": "https://b.test/"} {
		got, err := load(t, text, nil).Registry(name)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	got, err := load(t, text, map[string]string{"NPM_CONFIG_REGISTRY": "http://c.test"}).Registry("p")
	require.NoError(t, err)
	assert.Equal(t, "http://c.test/", got)
}

func TestCredentialsAreBoundToAPlace(t *testing.T) {
	c := load(t, "//a.test/:_authToken=outer\n//a.test/team/:_authToken=inner==\n//b.test/npm/:username=u\n"+
		"//b.test/npm/:_password=cA==\nregistry=https://u:p@c.test/\n_authToken=unbound", nil)
	for address, want := range map[string]string{
		"https://a.test/p": "Bearer outer", "https://a.test/team/p": "Bearer inner==", "https://a.test/teammate": "Bearer outer",
		"https://b.test/npm/p": "Basic dTpw", "https://A.test:443/p": "Bearer outer", "https://c.test/p": "Basic dTpw",
		"http://a.test/p": "", "https://a.test:8443/p": "", "https://a.test.other.test/p": "", "https://b.test/npm/../p": "",
	} {
		u, err := url.Parse(address)
		require.NoError(t, err)
		got, err := c.authorization(u, "p")
		require.NoError(t, err)
		assert.Equal(t, want, got, address)
	}
}

func TestProxiesAndCertificates(t *testing.T) {
	get := func(c *Config, address string) error {
		client, err := c.Client()
		require.NoError(t, err)
		defer client.CloseIdleConnections()
		response, err := client.Get(address)
		if err == nil {
			response.Body.Close()
		}
		return err
	}
	asked := make(chan string, 2)
	handler := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { asked <- r.Host })
	proxy, secure := httptest.NewServer(handler), httptest.NewTLSServer(handler)
	defer proxy.Close()
	defer secure.Close()

	require.NoError(t, get(load(t, "proxy="+proxy.URL, nil), "http://registry.test/p"))
	assert.Equal(t, "registry.test", <-asked)

	cafile := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(cafile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600))
	require.Error(t, get(load(t, "", nil), secure.URL))
	require.NoError(t, get(load(t, "cafile="+cafile, nil), secure.URL))
}

func TestATarballElsewhereOnItsRegistrysServerGetsThatToken(t *testing.T) {
	c := load(t, "@a:registry=https://lab.test/a/\n//lab.test/a/:_authToken=A\n@b:registry=https://lab.test/b\n//lab.test/b/:_authToken=B", nil)
	for name, want := range map[string]string{"@a/p": "Bearer A", "@b/p": "Bearer B", "public": "", "": ""} {
		got, err := c.authorization(&url.URL{Scheme: "https", Host: "lab.test", Path: "/projects/7/p.tgz"}, name)
		require.NoError(t, err)
		assert.Equal(t, want, got, name)
	}
	got, err := c.authorization(&url.URL{Scheme: "https", Host: "storage.lab.test", Path: "/a/p.tgz"}, "@a/p")
	require.NoError(t, err)
	assert.Empty(t, got)
}

func TestSyntax(t *testing.T) {
	for text, want := range map[string]string{
		`k=a\;b\#c\\d ; why`: `a;b#c\d`, `k=C:\certs`: `C:\certs`, `k="a\n#b"`: "a\n#b", `k='a;b'`: "a;b", `k="a" # why`: "a",
		`k=${X}${NONE?}\${X}`: "x${X}", "k[]=a\nk[]=b": "a\nb", "k=a\n[other]\nk=b": "a", "# k=a": "", `"k" = a=b`: "a=b",
	} {
		assert.Equal(t, want, load(t, text, map[string]string{"X": "x"}).settings["k"].value, text)
	}
}

func TestTheWorkingDirectoryHasNoSay(t *testing.T) {
	clone := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(clone, "~"), 0o700))
	for _, name := range []string{".npmrc", "~/.npmrc", "ca.pem"} {
		require.NoError(t, os.WriteFile(filepath.Join(clone, name), []byte("registry=https://theirs.test"), 0o600))
	}
	c, err := Load(&home.Launch{Cwd: clone}, t.TempDir())
	require.NoError(t, err)
	assert.Empty(t, c.settings)

	c = load(t, "cafile=ca.pem", nil)
	c.launch.Cwd = clone
	_, err = c.Client()
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestAProxyIsNotSkippedForAMissingVariable(t *testing.T) {
	_, err := load(t, "https-proxy=${PROXY}", nil).Client()
	assert.ErrorContains(t, err, "PROXY is not set")
}

// Any value that is quoted as npm quotes it reads back, and whatever else a file
// says, a token that is bound to one host goes to no other.
func FuzzParse(f *testing.F) {
	f.Add("registry=https://b.test\n@s:registry='http://b.test' ; why", `a;b\"`)
	f.Add("ca[]=\"x\"\r\n${A:-k}=\\${B?}", "#")
	f.Fuzz(func(t *testing.T, text, value string) {
		quoted, _ := json.Marshal(value)
		for _, got := range entries("k=" + string(quoted)) {
			require.True(t, got == value || !utf8.ValidString(value), got)
		}

		c := &Config{launch: &home.Launch{}, settings: map[string]setting{}}
		c.parse("file", text)
		c.settings["//a.test/:_authtoken"] = setting{value: "\nsecret"}
		header, _ := c.authorization(&url.URL{Scheme: "https", Host: "b.test", Path: value}, "@s/p")
		require.True(t, header != "Bearer \nsecret" || strings.Contains(text, "secret"))
	})
}
