// Package nodehttp is node:http and node:https, and lets a Go server pass requests
// to JS handlers.
//
// Servers run on net/http. The client is written in JS on top of net.Socket,
// because plugins reach under it, for the socket, with agents and lookups.
package nodehttp

import (
	_ "embed" // for the JS half
	"net/http"

	"github.com/dop251/goja"

	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/js/node/internal/interop"
	"dsh.local/runtime/js/node/internal/op"
	"dsh.local/runtime/js/node/network"
)

var (
	//go:embed http.js
	httpJS string
	//go:embed https.js
	httpsJS string
	//go:embed messages.js
	messagesJS string
	//go:embed exchange.js
	exchangeJS string
	//go:embed server.js
	serverJS string
	//go:embed client.js
	clientJS string
	//go:embed parser.js
	parserJS string
	//go:embed agent.js
	agentJS string
)

// Area returns the modules.
func Area(route *network.Route) interop.Area {
	return interop.Area{Modules: map[string]engine.Module{
		"node:http":              op.Module(httpJS, func() op.Table { return op.Table{"statusText": http.StatusText} }),
		"node:https":             {Source: httpsJS},
		"internal/http/messages": {Source: messagesJS},
		"internal/http/client":   {Source: clientJS},
		"internal/http/parser":   {Source: parserJS},
		"internal/http/agent":    op.Module(agentJS, func() op.Table { return op.Table{"proxyFor": route.ProxyFor} }),
		"internal/http/exchange": op.Module(exchangeJS, func() op.Table {
			return op.Table{
				"send": (*exchange).send, "release": (*exchange).release, "hijack": hijack,
				"warn": func(realm *engine.Realm, text string) { realm.Log().Warn("an HTTP handler failed", "error", text) },
			}
		}),
		"internal/http/server": {Source: serverJS, Native: func(e *engine.Engine) goja.Value { return op.Bind(e, servers(e)) }},
	}}
}

// Handler returns a handler that calls the JS function fn with (req, res), which
// are Node's IncomingMessage and ServerResponse. A request lasts until JS ends the
// response, the client leaves or the realm ends. If fn throws or rejects, that is
// logged and the client gets status 400, or is cut off if the response has begun.
//
// In a turn, as code of the realm that the requests are to belong to. The
// ResponseWriter must work with [http.ResponseController].
func Handler(e *engine.Engine, fn goja.Value) http.Handler { return adapt(e, "handle", fn) }

// UpgradeHandler is [Handler] for a function of (req, socket, head), which takes
// over the connection. The socket then belongs to the realm.
func UpgradeHandler(e *engine.Engine, fn goja.Value) http.Handler {
	return adapt(e, "handleUpgrade", fn)
}

func adapt(e *engine.Engine, adapter string, fn goja.Value) http.Handler {
	return &handler{e: e, task: e.Task(), dispatch: func(request goja.Value) goja.Value {
		return e.Invoke(e.Require("internal/http/exchange").ToObject(e.VM).Get(adapter), goja.Undefined(), request, fn)
	}}
}
