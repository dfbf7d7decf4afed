// Package fetch is the globals fetch, Headers, Request, Response, FormData and WebSocket.
package fetch

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"context"
	"crypto/tls"
	_ "embed" // for the JS half
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/js/node/internal/interop"
	"dsh.local/runtime/js/node/internal/op"
	"dsh.local/runtime/js/node/network"
)

var (
	//go:embed fetch.js
	fetchJS string
	//go:embed headers.js
	headersJS string
	//go:embed body.js
	bodyJS string
	//go:embed messages.js
	messagesJS string
	//go:embed formdata.js
	formDataJS string
	//go:embed websocket.js
	webSocketJS string
)

// Area returns the globals.
func Area(route *network.Route) interop.Area {
	return interop.Area{
		Modules: map[string]engine.Module{
			"internal/fetch": op.Module(fetchJS, func() op.Table {
				c := &client{route: route, transports: map[*engine.Realm]*http.Transport{}}
				return op.Table{"prepare": c.prepare, "send": (*exchange).send}
			}),
			"internal/fetch/headers":   {Source: headersJS},
			"internal/fetch/messages":  {Source: messagesJS},
			"internal/fetch/body":      op.Module(bodyJS, func() op.Table { return op.Table{"readAll": readAll} }),
			"internal/fetch/formdata":  op.Module(formDataJS, func() op.Table { return op.Table{"parts": parseMultipart} }),
			"internal/fetch/websocket": op.Module(webSocketJS, func() op.Table { return webSockets(route) }),
		},
		Globals: map[string][]string{
			"internal/fetch":           {"fetch"},
			"internal/fetch/headers":   {"Headers"},
			"internal/fetch/messages":  {"Request", "Response"},
			"internal/fetch/formdata":  {"FormData"},
			"internal/fetch/websocket": {"WebSocket"},
		},
	}
}

// client keeps a pool of connections for each realm, so that idle ones end with it too.
type client struct {
	route *network.Route

	mu         sync.Mutex
	transports map[*engine.Realm]*http.Transport
}

func (c *client) transport(realm *engine.Realm) *http.Transport {
	c.mu.Lock()
	t, known := c.transports[realm]
	if !known {
		t = newTransport(c.route)
		c.transports[realm] = t
	}
	c.mu.Unlock()

	if !known {
		realm.Own(func() {
			t.CloseIdleConnections() // and those that become idle later
			c.mu.Lock()
			defer c.mu.Unlock()
			delete(c.transports, realm)
		})
	}
	return t
}

// newTransport has Node's time limits.
func newTransport(route *network.Route) *http.Transport {
	return &http.Transport{
		Proxy:                 route.Proxy,
		TLSClientConfig:       &tls.Config{RootCAs: route.Roots()},
		DialContext:           op.Dial(10 * time.Second),
		TLSHandshakeTimeout:   10 * time.Second,
		ResponseHeaderTimeout: 5 * time.Minute,
		IdleConnTimeout:       30 * time.Second,
		MaxIdleConnsPerHost:   8,
		DisableCompression:    true, // it would hide the response's own headers
	}
}

type request struct {
	Method, URL string
	Headers     [][]string
	Body        []byte
	Streamed    bool // JS will write the body
}

// exchange is one request and, as a reader, the body of its response. Closing it
// aborts whatever is under way. Redirects are for JS to follow.
type exchange struct {
	transport *http.Transport
	request   *http.Request
	cancel    func()
	body      func() (io.Reader, error)
}

type prepared struct{ Exchange, Upload *op.Handle }

func (c *client) prepare(realm *engine.Realm, r request) (prepared, error) {
	ctx, cancel := context.WithCancel(context.Background())
	req, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(bytes.Clone(r.Body)))
	if err != nil {
		cancel()
		return prepared{}, err
	}
	req.Header = op.Header(r.Headers)
	var p prepared
	if r.Streamed {
		reader, writer := io.Pipe()
		req.Body, req.GetBody, req.ContentLength = reader, nil, -1
		context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
		p.Upload = op.Own(realm, writer)
	}
	p.Exchange = op.OwnWeakly(realm, &exchange{transport: c.transport(realm), request: req, cancel: cancel})
	return p, nil
}

type head struct {
	Status     int
	StatusText string
	Headers    [][]string
}

func (x *exchange) send() (head, error) {
	response, err := x.transport.RoundTrip(x.request) // cancelling the request closes the body
	if err != nil {
		return head{}, broken(err)
	}
	x.body = sync.OnceValues(func() (io.Reader, error) { return decode(response) }) // not now: it waits for bytes

	_, text, _ := strings.Cut(response.Status, " ")
	return head{response.StatusCode, text, op.Pairs(response.Header)}, nil
}

func decode(response *http.Response) (io.Reader, error) {
	switch strings.ToLower(response.Header.Get("Content-Encoding")) {
	case "gzip", "x-gzip":
		return gzip.NewReader(response.Body)
	case "deflate":
		return zlib.NewReader(response.Body)
	default:
		return response.Body, nil
	}
}

func (x *exchange) Read(p []byte) (n int, err error) {
	body, err := x.body()
	if err == nil {
		n, err = body.Read(p)
	}
	if err != nil && err != io.EOF { //nolint:errorlint // readers return it unwrapped
		err = broken(err)
	}
	return n, err
}

func (x *exchange) Close() error {
	x.cancel()
	return nil
}

// broken gives the error that Node has as the cause of a failed fetch.
func broken(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return op.Errorf("UND_ERR_SOCKET", "other side closed")
	}
	return op.Network(err)
}

// maxBody is the most that is read in one piece.
const maxBody = 1 << 30

func readAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxBody+1))
	if len(data) > maxBody {
		return nil, op.Errorf("ERR_BUFFER_TOO_LARGE", "The body is larger than 1 GiB; read it as a stream").OfClass("RangeError")
	}
	return data, err
}
