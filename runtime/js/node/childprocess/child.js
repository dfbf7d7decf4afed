// ChildProcess and its pipes.

const { EventEmitter } = require('node:events')
const { Readable, Writable } = require('node:stream')
const io = require('internal/io')
const { commandError, signalNumber } = require('internal/child_process/command')

// A pipe has no handle if the child did not start.

class Output extends io.refless(Readable) {
  #pipe

  constructor(pipe) {
    super({ highWaterMark: 64 * 1024 })
    this.#pipe = pipe
  }

  _read() { this.#pipe ? io.pull(this, this.#pipe) : this.push(null) }

  _destroy(error, done) {
    if (this.#pipe) io.close(this.#pipe)
    done(error)
  }
}

class Input extends io.refless(Writable) {
  #pipe

  constructor(pipe) {
    super({ highWaterMark: 64 * 1024 })
    this.#pipe = pipe
  }

  _writev(writes, done) {
    if (!this.#pipe) return done()
    io.write(this.#pipe, io.joined(writes)).then(() => done(), error => done(this.destroyed ? null : error))
  }

  _destroy(error, done) {
    if (this.#pipe) io.close(this.#pipe)
    done(error)
  }
}

module.exports = class ChildProcess extends io.refless(EventEmitter) {
  pid = undefined
  exitCode = null
  signalCode = null
  killed = false
  connected = false
  #child

  /** Libraries make one with no command, to stand for a child that could not start. */
  constructor(command, { timeout, killSignal, signal } = {}) {
    super()
    if (!command) return
    this.spawnfile = command.file
    this.spawnargs = command.args

    let pipes = [], exited
    try {
      ({ pid: this.pid, child: this.#child, pipes } = native.spawn(command))
      process.nextTick(() => this.emit('spawn'))
      exited = native.wait.async(this.#child).then(exit => this.#exit(exit))
    } catch (error) {
      exited = new Promise(resolve => process.nextTick(resolve)).then(() => {
        this.exitCode = error.errno
        this.emit('error', commandError(error, command))
      })
    }

    const streams = command.stdio.map(({ pipe }, i) => pipe ? new (i === 0 ? Input : Output)(pipes[i]) : null)
    command.stdio.forEach(({ forward }, i) => forward && streams[i].on('data', chunk => forward.write(chunk)))
    this.stdio = streams.map((stream, i) => command.stdio[i].forward ? null : stream);
    [this.stdin, this.stdout, this.stderr] = this.stdio

    const timer = timeout > 0 ? setTimeout(() => this.kill(killSignal), timeout) : undefined
    const forget = io.onAbort(signal, () => this.kill(killSignal) && this.emit('error', io.abortError(signal)))
    const outputs = streams.slice(1).filter(Boolean)
    const drained = outputs.map(stream => new Promise(resolve => stream.once('close', resolve)))
    exited.then(async () => {
      clearTimeout(timer)
      forget()
      this.stdin?.destroy()
      for (const stream of outputs) if (stream.readableFlowing === null) stream.resume() // nobody is reading it
      await Promise.all(drained)
      this.emit('close', this.exitCode, this.signalCode)
    })
  }

  #exit({ status, signal }) {
    this.#child = undefined
    this.exitCode = status
    this.signalCode = signal
    this.emit('exit', status, signal)
  }

  kill(signal) {
    const number = signalNumber(signal)
    if (!this.#child || !native.kill(this.#child, number)) return false
    return (this.killed = true)
  }

  [Symbol.dispose]() { this.kill() }
}
