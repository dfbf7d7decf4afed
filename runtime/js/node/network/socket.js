// net.Socket.

const { Duplex } = require('node:stream')
const io = require('internal/io')

/** Sorts out (options), (path) and (port[, host]), each perhaps with a listener. */
function sortArguments(args) {
  const listener = typeof args.at(-1) === 'function' ? args.pop() : undefined
  const [first, second] = args, more = args.find(arg => typeof arg === 'object')
  if (typeof first === 'string' && Number.isNaN(Number(first))) return [{ path: first, ...more }, listener]
  return [first && more === first ? first : { port: first, host: typeof second === 'string' ? second : undefined, ...more }, listener]
}

/** Returns the network and the address as Go takes them. */
function target({ path, port, family }, host) {
  if (path) return ['unix', path.startsWith('\0') ? `@${path.slice(1)}` : require('node:path').resolve(path)]
  if (!Number.isInteger(+port) || port < 0 || port > 65535) {
    throw io.coded(RangeError, 'ERR_SOCKET_BAD_PORT', `Port should be >= 0 and < 65536. Received ${port}.`)
  }
  return [family === 4 || family === 6 ? `tcp${family}` : 'tcp', host.includes(':') ? `[${host}]:${+port}` : `${host}:${+port}`]
}

/** A lookup of the caller's decides where a name leads; plugins pin addresses with it. */
async function dial(options, host) {
  if (options._proxy) return native.tunnel.async(options._proxy, target(options, host)[1])
  let hosts = [host], failure
  if (options.lookup && !options.path && !require('node:net').isIP(host)) {
    const found = await new Promise((resolve, reject) => {
      options.lookup(host, { family: options.family, hints: 0, all: true }, (error, result) => error ? reject(error) : resolve(result))
    })
    hosts = [found].flat().map(entry => entry?.address ?? entry)
    if (hosts.length === 0 || !hosts.every(require('node:net').isIP)) throw io.coded(TypeError, 'ERR_INVALID_IP_ADDRESS', `Invalid IP address: ${hosts}`)
  }
  for (const candidate of hosts) {
    try {
      return await native.dial.async(...target(options, candidate))
    } catch (error) {
      failure = error
    }
  }
  throw failure
}

/** Gives object the addresses of a connection, under the names that a socket has for them. */
function setAddresses(object, connection) {
  for (const end of ['local', 'remote']) {
    const { address, family, port } = connection[end] ?? {}
    Object.assign(object, { [`${end}Address`]: address, [`${end}Family`]: family, [`${end}Port`]: port })
  }
  object.address = () => connection.local ?? {}
}

class Socket extends io.refless(Duplex) {
  connecting = false
  bytesRead = 0
  bytesWritten = 0
  #connection // what Go gave, whose handle is closed in the end
  #channel // what is read and written: that handle, or TLS on top of it
  #opened = Promise.withResolvers()
  #reading
  #timer

  constructor({ allowHalfOpen = false, signal, fd } = {}) {
    super({ allowHalfOpen, signal, emitClose: false, highWaterMark: 64 * 1024 })
    if (fd !== undefined) throw io.unsupported('A socket made from a descriptor')
  }

  get pending() { return !this.#channel }
  get bufferSize() { return this.writableLength }

  get readyState() {
    if (this.connecting) return 'opening'
    return this.readable ? (this.writable ? 'open' : 'readOnly') : this.writable ? 'writeOnly' : 'closed'
  }

  address() { return {} }

  connect(...args) {
    const [options, listener] = sortArguments(args), host = options.host || 'localhost'
    if (options.localAddress || options.localPort || options.blockList) throw io.unsupported("A socket's localAddress, localPort or blockList")
    target(options, host) // throws for a bad port
    if (listener) this.once('connect', listener)
    this.connecting = true
    dial(options, host).then(connection => this._connected(connection), error => this.destroy(error))
    return this
  }

  /** TLSSocket overrides this, to shake hands before it opens. */
  _connected(connection) {
    if (!this._hold(connection)) return
    this._open()
    this.emit('connect')
    this.emit('ready')
  }

  /** Takes charge of a connection, and reports whether the socket still wants it. */
  _hold(connection) {
    this.#connection = connection
    this.connecting = false
    setAddresses(this, connection)
    if (this.destroyed) io.close(connection.handle)
    return !this.destroyed
  }

  /** Lets reads and writes begin. It reads ahead, so that the peer's end is noticed. */
  _open(channel = this.#connection.handle) {
    this.#channel = channel
    this.#opened.resolve()
    this.read(0)
    return this
  }

  /** Gives up the connection, for TLS to start on it, with the bytes that were read ahead. */
  async _surrender() {
    await this.#opened.promise
    if (this.writableLength > 0) await new Promise(resolve => this.write('', resolve))
    if (this.#channel !== this.#connection.handle) throw io.unsupported('TLS inside TLS')
    native.interrupt(this.#channel)
    this.#channel = undefined
    const early = [this.pause().read(), await this.#reading].filter(Boolean)
    return { ...this.#connection, early: Buffer.concat(early) }
  }

  #whenOpen(use) { return this.#channel ? use() : this.#opened.promise.then(() => this.#channel && use()) }

  _read() {
    this.#whenOpen(() => {
      this.#reading = io.read(this.#channel).then(bytes => {
        if (this.destroyed || !this.#channel) return bytes
        this.bytesRead += bytes?.length ?? 0
        this.#timer?.refresh()
        this.push(bytes)
        if (!bytes) this.read(0)
      }, error => void (this.#channel && this.destroy(error)))
    })
  }

  _writev(writes, done) {
    const bytes = io.joined(writes)
    const written = () => {
      this.bytesWritten += bytes.length
      this.#timer?.refresh()
      done()
    }
    this.#whenOpen(() => {
      const rest = bytes.subarray(native.tryWrite(this.#channel, bytes))
      rest.length > 0 ? io.write(this.#channel, rest).then(written, done) : written()
    })
  }

  _final(done) { this.#whenOpen(() => native.closeWrite.async(this.#channel).then(done)) }

  _destroy(error, done) {
    this.connecting = false
    this.setTimeout(0)
    // Node would have handed a short write to the system by now. Over TLS it gets a moment to follow.
    const close = () => this.#connection && io.close(this.#connection.handle)
    this.#channel && this.writableLength > 0 ? setTimeout(close, 50) : close()
    done(error)
    process.nextTick(() => this.emit('close', !!error))
  }

  setTimeout(milliseconds, listener) {
    clearTimeout(this.#timer)
    this.timeout = milliseconds
    this.#timer = milliseconds > 0 && !this.destroyed ? setTimeout(() => this.emit('timeout'), milliseconds) : undefined
    if (listener) milliseconds > 0 ? this.once('timeout', listener) : this.off('timeout', listener)
    return this
  }

  setKeepAlive(enable, delay) {
    this.#whenOpen(() => native.keepAlive(this.#connection.handle, enable, delay))
    return this
  }

  /** Nothing is ever delayed. */
  setNoDelay() { return this }

  destroySoon() { this.end(() => this.destroy()) }
}

/** Returns a Socket for a connection that is already made. */
function adopt(connection, options) {
  const socket = new Socket(options)
  socket._hold(connection)
  return socket._open()
}

module.exports = { Socket, adopt, setAddresses, sortArguments, target }
