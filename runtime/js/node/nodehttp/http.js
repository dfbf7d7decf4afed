// node:http. The client and the server load when they are used.

const { lazy } = require('internal/io')

function statusCodes() {
  const codes = {}
  for (let code = 100; code < 600; code++) if (native.statusText(code)) codes[code] = native.statusText(code)
  return { ...codes, 413: 'Payload Too Large', 414: 'URI Too Long', 416: 'Range Not Satisfiable', 418: "I'm a Teapot", 509: 'Bandwidth Limit Exceeded' }
}

Object.assign(exports, {
  METHODS: `ACL BIND CHECKOUT CONNECT COPY DELETE GET HEAD LINK LOCK M-SEARCH MERGE MKACTIVITY MKCALENDAR MKCOL MOVE NOTIFY OPTIONS PATCH POST
    PROPFIND PROPPATCH PURGE PUT QUERY REBIND REPORT SEARCH SOURCE SUBSCRIBE TRACE UNBIND UNLINK UNLOCK UNSUBSCRIBE`.split(/\s+/),
  maxHeaderSize: 64 * 1024,
  createServer: (options, listener) => new exports.Server(options, listener),
  request: (...args) => new exports.ClientRequest(...args),
  get: (...args) => new exports.ClientRequest(...args).end(),
})

lazy(exports, {
  STATUS_CODES: statusCodes,
  Agent: () => require('internal/http/agent').Agent,
  globalAgent: () => require('internal/http/agent').asGlobal(new exports.Agent()),
  ClientRequest: () => require('internal/http/client').ClientRequest,
  IncomingMessage: () => require('internal/http/messages').IncomingMessage,
  OutgoingMessage: () => require('internal/http/messages').OutgoingMessage,
  validateHeaderName: () => require('internal/http/messages').validateHeaderName,
  validateHeaderValue: () => require('internal/http/messages').validateHeaderValue,
  Server: () => require('internal/http/server'),
  ServerResponse: () => require('internal/http/exchange').ServerResponse,
})
