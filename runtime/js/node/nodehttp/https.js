// node:https.

const { lazy } = require('internal/io')

function request(...args) {
  const { ClientRequest, sortArguments } = require('internal/http/client')
  const [options, callback] = sortArguments(args)
  return new ClientRequest({ ...options, _defaultAgent: exports.globalAgent }, callback)
}

Object.assign(exports, {
  request,
  get: (...args) => request(...args).end(),
  createServer: (options, listener) => new exports.Server(options, listener),
})

lazy(exports, {
  Agent: () => require('internal/http/agent').SecureAgent,
  globalAgent: () => require('internal/http/agent').asGlobal(new exports.Agent()),
  Server: () => class Server extends require('internal/http/server') {
    constructor(options, listener) {
      super(options, listener)
      this._secure = [require('node:tls')._settingsOf(options, true)]
    }
  },
})
