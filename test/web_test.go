//go:build unix

package test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/llm/scripted"
)

// site is a running "dsh web".
type site struct {
	t           testing.TB
	Base, Token string
	Stop        func() (logs string)
}

// Serve starts the web profile with one plugin, whose source is the file subject.js.
func (u *user) Serve(source string, flags ...string) *site {
	u.t.Helper()
	return u.ServeWith(scripted.New(say("done")), source, flags...)
}

// ServeWith is Serve against a model.
func (u *user) ServeWith(model *scripted.Model, source string, flags ...string) *site {
	u.t.Helper()
	path := u.Write(filepath.Join(u.Root, "subject.js"), source)
	u.Write(filepath.Join(u.Home, "profiles", "web", "cordis.patch.yml"), fmt.Sprintf("- insert: [{id: subject, name: %q}]", path))
	cmd := u.Command(model, append([]string{"web", "--port", "0", "--no-open"}, flags...)...)
	var logs strings.Builder
	cmd.Stderr = &logs
	out, err := cmd.StdoutPipe()
	require.NoError(u.t, err)
	require.NoError(u.t, cmd.Start())
	stop := func() string {
		if cmd.ProcessState == nil {
			_ = cmd.Process.Signal(syscall.SIGTERM)
			err := cmd.Wait()
			u.t.Logf("dsh web said: %s", &logs)
			require.NoError(u.t, err)
		}
		return logs.String()
	}
	u.t.Cleanup(func() {
		if cmd.ProcessState == nil {
			_ = cmd.Wait() // the end of the test has killed it
			u.t.Logf("dsh web said: %s", &logs)
		}
	})
	line, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(u.t, err)
	printed, err := url.Parse(strings.TrimSpace(strings.TrimPrefix(line, "dsh web:")))
	require.NoError(u.t, err)
	return &site{u.t, "http://" + printed.Host, printed.Query().Get("token"), stop}
}

// Open sends a request, with the token unless the headers, in pairs, replace it.
func (s *site) Open(path, body string, headers ...string) *http.Response {
	s.t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.Base+path, strings.NewReader(body))
	require.NoError(s.t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + s.Token}, "Content-Type": {"application/json"}}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := new(http.Transport).RoundTrip(request)
	require.NoError(s.t, err)
	return response
}

// Ask is Open for the whole answer: its body, or its status if that is not 200.
func (s *site) Ask(path, body string, headers ...string) string {
	s.t.Helper()
	response := s.Open(path, body, headers...)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	if response.StatusCode != http.StatusOK {
		return fmt.Sprint(response.StatusCode)
	}
	return string(text)
}

const routes = `
export const inject = ['webServer']
export function apply(ctx) {
  const route = (kind, path, handler) => ctx.webServer.register({ kind, path, handler })
  const say = text => (req, res) => res.end(text)
  route('exact', '/a', say('exact'))
  route('prefix', '/a', say('short'))
  route('prefix', '/a/b', say('long'))
  route('exact', '/headers', (req, res) => res.end(JSON.stringify(req.headers)))
  route('exact', '/throws', () => { throw new Error('oops') })
  route('exact', '/echo', async (req, res) => { for await (const chunk of req) res.write(chunk); res.end() })
  route('exact', '/page', (req, res) => res.end(ctx.webServer.renderIndex('<head></head><body id=x></body>')))
  ctx.webServer.tapIndex(html => html + '!')
  ctx.on('webserver/index-inject', rows => rows.push({ kind: 'global', name: 'v', value: '</script>' }, { kind: 'html', placement: 'body', html: '<p>' }))

  route('exact', '/wrap', (req, res) => {
    const other = ctx.webServer.prefixes.get('/a/b'), inner = other.handler
    other.handler = (req, res) => { res.write('wrapped '); inner(req, res) }
    res.end()
  })

  const child = ctx.inject(['webServer'], ctx => {
    ctx.webServer.register({ kind: 'exact', path: '/events', handler: (req, res) => { res.write('data: 1\n') } })
  })
  route('exact', '/unload', async (req, res) => { await child.dispose(); res.end() })

  ctx.webServer.registerUpgrade({ path: '/socket', async handler(req, socket) {
    const { createHash } = await import('node:crypto')
    const accept = createHash('sha1').update(req.headers['sec-websocket-key'] + '258EAFA5-E914-47DA-95CA-C5AB0DC85B11').digest('base64')
    socket.write('HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ' + accept + '\r\n\r\n')
    socket.write(Buffer.from([0x81, 2, 104, 105]))
  } })
}`

func TestWebRoutes(t *testing.T) {
	s := newUser(t).Serve(routes)
	for path, want := range map[string]string{
		"/a": "exact", "/a/": "short", "/a/bc": "short", "/a/b/c?d": "long", "/a/b/../x": "short", "/throws": "400",
		"/page": `<head><script>globalThis["v"] = "\u003c/script\u003e"</script></head><body id=x><p></body>!`,
	} {
		assert.Equal(t, want, s.Ask(path, ""), path)
	}
	s.Ask("/wrap", "")
	assert.Equal(t, "wrapped long", s.Ask("/a/b", ""))
	large := strings.Repeat("é", 20_000)
	assert.Equal(t, large, s.Ask("/echo", large))

	socket, _, err := websocket.Dial(t.Context(), s.Base+"/socket", &websocket.DialOptions{ //nolint:bodyclose // the library closes it
		HTTPHeader: http.Header{"Authorization": {"Bearer " + s.Token}},
	})
	require.NoError(t, err)
	defer socket.CloseNow() //nolint:errcheck // the test is over
	_, message, err := socket.Read(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "hi", string(message))

	// A stream flows before it ends, and it ends with its plugin.
	stream := s.Open("/events", "")
	defer stream.Body.Close()
	lines := bufio.NewReader(stream.Body)
	first, err := lines.ReadString('\n')
	require.NoError(t, err)
	assert.Equal(t, "data: 1\n", first)
	s.Ask("/unload", "")
	_, err = lines.ReadByte()
	require.Error(t, err)
	assert.NotContains(t, s.Ask("/events", ""), "data: 1")

	logs := s.Stop()
	assert.Contains(t, logs, "oops")
	assert.NotContains(t, logs, s.Token)
}

func TestWebGuards(t *testing.T) {
	s := newUser(t).Serve(routes, "--trusted-host", "box.test", "other.test:8443")
	for want, cases := range map[string][][]string{
		"401":   {{"Authorization", ""}, {"Authorization", "Bearer wrong"}, {"Authorization", "", "Upgrade", "websocket"}},
		"403":   {{"Host", "stranger.test"}, {"Host", "other.test:1"}, {"Origin", "http://127.0.0.1:1"}, {"Origin", "null"}, {"Sec-Fetch-Site", "same-site"}},
		"exact": {{"Host", "localhost:9"}, {"Host", "other.test:8443"}, {"Host", "box.test", "Origin", "https://box.test"}, {"Origin", s.Base}},
	} {
		for _, headers := range cases {
			assert.Equal(t, want, s.Ask("/a", "", headers...), headers)
		}
	}
	assert.Equal(t, "401", s.Ask("/a?token=wrong", "", "Authorization", ""))

	entry := s.Open("//a?keep=1&token="+s.Token, "", "Authorization", "")
	defer entry.Body.Close()
	assert.Equal(t, "/a?keep=1", entry.Header.Get("Location"))
	cookie := entry.Cookies()[0]
	assert.True(t, cookie.HttpOnly)
	assert.Equal(t, http.SameSiteLaxMode, cookie.SameSite)
	seen := s.Ask("/headers", "", "Authorization", "", "Cookie", "own=1; "+cookie.Name+"="+cookie.Value)
	assert.Contains(t, seen, `"cookie":"own=1"`)
	assert.NotContains(t, seen+s.Ask("/headers", ""), s.Token)

	// Any server on another port of this host is sent the cookie.
	assert.NotEqual(t, s.Token, cookie.Value)
	assert.Equal(t, "401", s.Ask("/api/v1/asks", "", "Authorization", "", "Cookie", cookie.Name+"="+cookie.Value))
	assert.Equal(t, "401", s.Ask("/api/v1/asks", "", "Authorization", "Bearer "+cookie.Value))
	assert.Equal(t, "401", s.Ask("/?token="+cookie.Value, "", "Authorization", ""))
}

func TestWebCommandLine(t *testing.T) {
	u := newUser(t)
	taken := strings.TrimPrefix(u.Serve(routes).Base, "http://127.0.0.1:")
	for flags, want := range map[string]string{
		"--host 0.0.0.0": "not loopback", "--port many": "--port", "--trusted-host https://a.test": "host:port",
		"stray": "unexpected argument", "--no-open --port " + taken: "choose another port",
	} {
		r := u.Run(append([]string{"web"}, strings.Fields(flags)...)...)
		assert.Equal(t, 1, r.Code, flags)
		assert.Contains(t, r.Err, want)
	}
	assert.Contains(t, u.Run("web", "--help").Out, "--trusted-host")
}

func TestTheBrowserGetsATicketThatWorksOnce(t *testing.T) {
	u := newUser(t)
	pipe := filepath.Join(u.Root, "opened")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	for _, opener := range []string{"xdg-open", "open"} {
		require.NoError(t, os.Chmod(u.Write(filepath.Join(u.Root, "bin", opener), "#!/bin/sh\nprintf %s \"$1\" > "+pipe), 0o700))
	}
	u.Env["PATH"] = filepath.Join(u.Root, "bin")
	s := u.Serve(routes, "--no-open=false")
	opened := strings.TrimPrefix(u.Read(pipe), s.Base)
	assert.NotContains(t, opened, s.Token)
	assert.Equal(t, "303", s.Ask(opened, "", "Authorization", ""))
	assert.Equal(t, "401", s.Ask(opened, "", "Authorization", ""))
}
