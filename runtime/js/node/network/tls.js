// node:tls.

const io = require('internal/io')
const { Socket, sortArguments } = require('internal/net/socket')
const net = require('node:net')

/** Turns Node's options into Go's, and throws if they cannot be used. */
function settingsOf(options, server) {
  options = { ...options.secureContext?.options, ...options }
  for (const name of ['pfx', 'passphrase', 'crl', 'SNICallback', 'pskCallback']) if (options[name]) throw io.unsupported(`The TLS option ${name}`)
  const name = server ? '' : options.servername || options.host || 'localhost'
  const settings = {
    server, name: options.checkServerIdentity ? '' : name, servername: name,
    ca: [options.ca ?? []].flat(), roots: native.roots(), cert: [options.cert].flat()[0], key: [options.key].flat()[0],
    protocols: options.ALPNProtocols, versions: [options.minVersion, options.maxVersion], requestCert: options.requestCert,
    lenient: !(options.rejectUnauthorized ?? process.env.NODE_TLS_REJECT_UNAUTHORIZED !== '0'),
  }
  native.check(settings)
  return settings
}

class TLSSocket extends Socket {
  encrypted = true
  authorized = false
  authorizationError = null
  #options
  #settings
  #session

  /** @param {Socket} [socket] to start TLS on; without one, call connect */
  constructor(socket, options = {}) {
    super(options)
    this.#options = options
    this.#settings = settingsOf(options, !!options.isServer)
    if (!socket) return
    if (!(socket instanceof Socket)) throw io.unsupported('TLS on a stream that is not a net.Socket')
    socket.on('error', error => this.destroy(error)).once('close', () => this.destroy())
    this.once('close', () => socket.destroy())
    socket._surrender().then(connection => this._hold(connection) && this.#shakeHands(connection), error => this.destroy(error))
  }

  _connected(connection) {
    if (!this._hold(connection)) return
    this.emit('connect')
    this.#shakeHands(connection)
  }

  async #shakeHands(connection) {
    try {
      const session = this.#session = await native.secure.async(connection.handle, connection.early, this.#settings)
      const mismatch = session.fault ? undefined : this.#options.checkServerIdentity?.(this.#settings.servername, this.getPeerCertificate())
      if (mismatch && !this.#settings.lenient) throw mismatch
      this.authorizationError = session.fault ?? mismatch?.code ?? mismatch?.message ?? null
      Object.assign(this, { authorized: !this.authorizationError, alpnProtocol: session.protocol || false, servername: session.servername || false })
    } catch (error) {
      return void this.destroy(error)
    }
    if (this.destroyed) return
    this._open(this.#session.conn)
    this.emit('secure')
    if (!this.#settings.server) this.emit('secureConnect')
  }

  getProtocol() { return this.#session?.version ?? null }
  getCipher() { return this.#session && { name: this.#session.cipher, standardName: this.#session.cipher, version: this.#session.version } }

  getPeerCertificate() {
    const certificate = this.#session?.certificate
    if (!certificate) return {}
    const print = hash => require('node:crypto').hash(hash, certificate.raw).toUpperCase().match(/../g).join(':')
    return { ...certificate, fingerprint: print('sha1'), fingerprint256: print('sha256'), fingerprint512: print('sha512') }
  }
}

class Server extends net.Server {
  #options

  constructor(options, listener) {
    super(options)
    settingsOf(this.#options = { ...options, isServer: true }, true)
    if (listener) this.on('secureConnection', listener)
  }

  _accept(connection) {
    const socket = this._track(new TLSSocket(undefined, this.#options))
    const refused = error => this.emit('tlsClientError', error, socket)
    socket.on('error', refused).once('secure', () => this.emit('secureConnection', socket.off('error', refused)))
    socket._connected(connection)
  }
}

function connect(...args) {
  const [options, listener] = sortArguments(args)
  const socket = new TLSSocket(options.socket, options)
  if (listener) socket.once('secureConnect', listener)
  if (options.timeout) socket.setTimeout(options.timeout)
  return options.socket ? socket : socket.connect(options)
}

Object.assign(exports, {
  TLSSocket, Server, connect,
  createServer: (options, listener) => new Server(options, listener),
  createSecureContext: (options = {}) => (settingsOf(options, false), { options }),
  DEFAULT_MIN_VERSION: 'TLSv1.2',
  DEFAULT_MAX_VERSION: 'TLSv1.3',
})
Object.defineProperty(exports, '_settingsOf', { value: settingsOf })
io.refuse(exports, 'tls', ['checkServerIdentity', 'getCACertificates', 'getCiphers'])
