package fetch

import (
	"context"
	"errors"
	"net/http"

	"github.com/coder/websocket"

	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/js/node/internal/op"
	"dsh.local/runtime/js/node/network"
)

func webSockets(route *network.Route) op.Table {
	return op.Table{
		"create": func(realm *engine.Realm) *op.Handle { return newSocket(realm, route) },
		"dial":   (*socket).dial, "receive": (*socket).receive, "send": (*socket).send, "shut": (*socket).shut,
	}
}

// maxMessage is the largest message that is accepted.
const maxMessage = 128 << 20

// socket is a WebSocket client. Closing it drops the connection at any stage.
type socket struct {
	route  *network.Route
	ctx    context.Context
	cancel func()
	conn   *websocket.Conn
}

func newSocket(realm *engine.Realm, route *network.Route) *op.Handle {
	ctx, cancel := context.WithCancel(context.Background())
	return op.Own(realm, &socket{route: route, ctx: ctx, cancel: cancel})
}

func (s *socket) Close() error {
	s.cancel()
	return nil
}

// dial returns the protocol that the server chose.
func (s *socket) dial(url string, protocols []string, headers [][]string) (string, error) {
	transport := newTransport(s.route)
	defer transport.CloseIdleConnections()
	options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport}, HTTPHeader: op.Header(headers), Subprotocols: protocols}
	conn, _, err := websocket.Dial(s.ctx, url, options) //nolint:bodyclose // Dial closes it
	if err != nil {
		return "", op.Network(err)
	}
	context.AfterFunc(s.ctx, func() { _ = conn.CloseNow() })
	conn.SetReadLimit(maxMessage)
	s.conn = conn
	return conn.Subprotocol(), nil
}

// received is a message or, if it has a code, the end.
type received struct {
	Data   any
	Code   int
	Reason string
}

func (s *socket) receive() received {
	kind, data, err := s.conn.Read(s.ctx)
	if closed, ok := errors.AsType[websocket.CloseError](err); ok {
		return received{Code: int(closed.Code), Reason: closed.Reason}
	}
	switch {
	case err != nil:
		return received{Code: int(websocket.StatusAbnormalClosure)}
	case kind == websocket.MessageText:
		return received{Data: op.Text(data)}
	default:
		return received{Data: data}
	}
}

// send leaves it to receive to report a broken connection.
func (s *socket) send(data []byte, text bool) {
	kind := websocket.MessageBinary
	if text {
		kind = websocket.MessageText
	}
	_ = s.conn.Write(s.ctx, kind, data)
}

// shut reports whether the server answered the closing handshake.
func (s *socket) shut(code int, reason string) bool {
	return s.conn.Close(websocket.StatusCode(code), reason) == nil
}

// Label names the socket among what a plugin has left open.
func (*socket) Label() string { return "a WebSocket" }
