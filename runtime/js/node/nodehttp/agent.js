// http.Agent and https.Agent. They make a connection for each request and keep none.

const { EventEmitter } = require('node:events')

const globals = new WeakSet()

/** Has agent use the proxies of the environment. */
const asGlobal = agent => (globals.add(agent), agent)

/**
 * A request stays direct if it has a lookup, with which plugins pin the addresses that they have
 * checked, or if it is itself meant for a proxy.
 */
function proxyFor(agent, req, { secureEndpoint, host, port, path, lookup }) {
  const { proxyEnv } = agent.options
  if (!(proxyEnv || globals.has(agent)) || path || lookup || !req.path.startsWith('/')) return null
  return native.proxyFor(secureEndpoint ? 'https' : 'http', host, port, !!proxyEnv, Object.entries(proxyEnv ?? {}))
}

class Agent extends EventEmitter {
  sockets = {}
  freeSockets = {}
  requests = {}

  constructor(options) {
    super()
    // Assigned, not declared, because subclasses have setters for these.
    Object.assign(this, { defaultPort: 80, protocol: 'http:', options: { ...options } })
    Object.assign(this, { keepAlive: !!options?.keepAlive, maxSockets: options?.maxSockets ?? Infinity })
  }

  getName({ host, port }) { return `${host ?? 'localhost'}:${port ?? ''}:` }

  createConnection(options) { return require('node:net').connect(options) }

  createSocket(_req, options, callback) { obtain((...args) => this.createConnection(...args), options, callback) }

  addRequest(req, options) {
    options = { ...options, ...this.options, path: options.socketPath }
    const proxy = proxyFor(this, req, options)
    if (!proxy || options.secureEndpoint) return this.createSocket(req, { ...options, _proxy: proxy }, (error, socket) => req.onSocket(socket, error))

    // Plain HTTP needs no tunnel: the proxy is asked for the whole URL.
    req.path = `http://${options.host.includes(':') ? `[${options.host}]` : options.host}${options.port === 80 ? '' : `:${options.port}`}${req.path}`
    if (proxy.authorization) req.setHeader('Proxy-Authorization', proxy.authorization)
    req.onSocket(require(proxy.secure ? 'node:tls' : 'node:net').connect({ host: proxy.host, port: proxy.port }))
  }

  destroy() {}
}

class SecureAgent extends Agent {
  constructor(options) {
    super(options)
    Object.assign(this, { defaultPort: 443, protocol: 'https:' })
  }

  createConnection(options) { return require('node:tls').connect(options) }
}

/** A createConnection may return its socket or pass it to a callback, or both. */
function obtain(createConnection, options, callback) {
  let called = false
  const once = (error, socket) => called || ((called = true), callback(error, socket))
  const socket = createConnection(options, once)
  if (socket) once(null, socket)
}

module.exports = { Agent, SecureAgent, asGlobal, obtain }
