// node:crypto: hashes, randomness and key derivation. The rest loads when used.

const { checkInteger, checkType, coded, invalidType, lazy, outOfRange, refuse } = require('internal/io')
const { toBytes, encoded, withCallback, LazyTransform } = require('internal/crypto/base')

const maxLength = 2 ** 31 - 1

class Hash extends LazyTransform {
  #state

  constructor(state) {
    super()
    this.#state = state
  }

  #unfinished() {
    if (!this.#state) throw coded(Error, 'ERR_CRYPTO_HASH_FINALIZED', 'Digest already called')
    return this.#state
  }

  update(data, encoding) {
    native.update(this.#unfinished(), toBytes('data', data, encoding))
    return this
  }

  digest(encoding) {
    const sum = native.digest(this.#unfinished())
    if (!this.#streamed) this.#state = undefined
    return encoded(sum, encoding)
  }

  copy() { return new Hash(native.copy(this.#unfinished())) }

  #streamed = false // then digest may follow the stream's own end

  _transform(chunk, _encoding, done) {
    this.update(chunk)
    done()
  }

  _flush(done) {
    this.#streamed = true
    done(null, this.digest())
  }
}

class Hmac extends Hash {}

const createHash = algorithm => new Hash(native.hash(checkType('algorithm', algorithm, 'string')))
const createHmac = (algorithm, key, options) => new Hmac(native.hmac(checkType('hmac', algorithm, 'string'), toBytes('key', key, options?.encoding)))

function randomFillSync(buffer, offset = 0, size) {
  const view = ArrayBuffer.isView(buffer) ? buffer : new Uint8Array(toBytes('buf', buffer))
  const unit = view.BYTES_PER_ELEMENT ?? 1, length = view.byteLength / unit
  checkInteger('offset', offset, 0, length)
  native.fill(new Uint8Array(view.buffer, view.byteOffset + offset * unit, checkInteger('size', size ?? length - offset, 0, length - offset) * unit))
  return buffer
}

/** Returns value or, if there is a callback, passes it on later. */
const orCallback = (value, callback) => callback ? process.nextTick(callback, null, value) : value

const randomBytes = (size, callback) => orCallback(native.bytes(checkInteger('size', Math.trunc(checkType('size', size, 'number')), 0, maxLength)), callback)

function randomInt(...args) {
  const callback = typeof args.at(-1) === 'function' ? args.pop() : undefined
  const [min, max] = args.length < 2 ? [0, args[0]] : args
  for (const [name, value] of Object.entries({ min, max })) if (!Number.isSafeInteger(value)) throw invalidType(name, 'a safe integer', value)
  if (max <= min) throw outOfRange('max', `greater than the value of "min" (${min})`, max)
  return orCallback(min + native.below(max - min), callback)
}

function getRandomValues(array) {
  if (!ArrayBuffer.isView(array) || /Float|DataView/.test(array[Symbol.toStringTag])) {
    throw new DOMException('The data argument must be an integer-type TypedArray', 'TypeMismatchError')
  }
  if (array.byteLength > 65536) throw new DOMException('The requested length exceeds 65,536 bytes', 'QuotaExceededError')
  return randomFillSync(array)
}

function timingSafeEqual(a, b) {
  for (const [name, value] of [['buf1', a], ['buf2', b]]) {
    if (!ArrayBuffer.isView(value) && !(value instanceof ArrayBuffer)) throw invalidType(name, 'an instance of ArrayBuffer, Buffer, TypedArray, or DataView', value)
  }
  if (a.byteLength !== b.byteLength) throw coded(RangeError, 'ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH', 'Input buffers must have the same byte length')
  return native.equal(a, b)
}

const keyLength = length => checkInteger('keylen', length, 0, maxLength)

/** Each turns Node's arguments into Go's. */
const derivations = {
  pbkdf2: (password, salt, iterations, length, digest) => [
    toBytes('password', password), toBytes('salt', salt), checkInteger('iterations', iterations, 1, maxLength), keyLength(length), checkType('digest', digest, 'string'),
  ],
  hkdf: (digest, key, salt, info, length) => [digest, toBytes('ikm', key), toBytes('salt', salt), toBytes('info', info), keyLength(length)],
  scrypt: (password, salt, length, o = {}) => [
    toBytes('password', password), toBytes('salt', salt), keyLength(length),
    o.N || o.cost || 16384, o.r || o.blockSize || 8, o.p || o.parallelization || 1, o.maxmem || 32 << 20,
  ],
}
for (const [name, prepare] of Object.entries(derivations)) {
  const finish = key => name === 'hkdf' ? key.buffer : key
  exports[name + 'Sync'] = (...args) => finish(native[name].blocking(...prepare(...args)))
  exports[name] = withCallback((...args) => native[name].async(...prepare(...args)).then(finish))
}

const randomUUID = () => native.uuid()

class Crypto {
  get subtle() { return require('internal/crypto/subtle').subtle }
  getRandomValues(array) { return getRandomValues(array) }
  randomUUID() { return randomUUID() }
}

Object.assign(exports, {
  Hash, Hmac, createHash, createHmac, getRandomValues, randomBytes, randomFillSync, randomInt, randomUUID, timingSafeEqual,
  hash: (algorithm, data, encoding = 'hex') => createHash(algorithm).update(data).digest(encoding),
  randomFill: withCallback((...args) => Promise.resolve(randomFillSync(...args))),
  getHashes: () => native.hashes(),
  getFips: () => 0,
  webcrypto: new Crypto(),
  constants: {
    RSA_PKCS1_PADDING: 1, RSA_NO_PADDING: 3, RSA_PKCS1_OAEP_PADDING: 4, RSA_PKCS1_PSS_PADDING: 6,
    RSA_PSS_SALTLEN_DIGEST: -1, RSA_PSS_SALTLEN_MAX_SIGN: -2, RSA_PSS_SALTLEN_AUTO: -2,
  },
})

const from = (module, names) => Object.fromEntries(names.map(name => [name, () => require(module)[name]]))
lazy(exports, {
  ...from('internal/crypto/subtle', ['subtle']),
  ...from('internal/crypto/cipher', ['createCipheriv', 'createDecipheriv', 'getCiphers']),
  ...from('internal/crypto/keys', [
    'KeyObject', 'createPrivateKey', 'createPublicKey', 'createSecretKey', 'createSign', 'createVerify', 'diffieHellman', 'generateKey',
    'generateKeyPair', 'generateKeyPairSync', 'generateKeySync', 'getCurves', 'privateDecrypt', 'publicEncrypt', 'sign', 'verify',
  ]),
})
refuse(exports, 'crypto', [
  'X509Certificate', 'checkPrime', 'checkPrimeSync', 'createDiffieHellman', 'createECDH', 'generatePrime', 'generatePrimeSync',
  'getDiffieHellman', 'privateEncrypt', 'publicDecrypt',
])
