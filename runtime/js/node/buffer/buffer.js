const errors = () => require("internal/errors");

// One allocation that the system refuses would end the whole host.
const MAX_LENGTH = 2 ** 31 - 1;

// Instances are made by this class. Buffer shares its prototype, and stays
// callable without new.
class Bytes extends Uint8Array {}

function Buffer(value, encodingOrOffset, length) {
  return typeof value === "number" ? Buffer.alloc(value) : Buffer.from(value, encodingOrOffset, length);
}
Object.setPrototypeOf(Buffer, Uint8Array);
Buffer.prototype = Bytes.prototype;
Buffer.prototype.constructor = Buffer;
Object.defineProperty(Buffer, Symbol.species, { value: Bytes, configurable: true });

const view = (bytes, start, end) => Uint8Array.prototype.subarray.call(bytes, start, end);
const isArrayBuffer = (value) => value instanceof ArrayBuffer;

function checkBytes(name, value) {
  if (!(value instanceof Uint8Array)) throw errors().invalidType(name, "an instance of Buffer or Uint8Array", value);
  return value;
}

function checkRange(name, value, max) {
  if (typeof value !== "number") throw errors().invalidType(name, "of type number", value);
  if (!(value >= 0 && value <= max)) throw errors().outOfRange(name, `>= 0 && <= ${max}`, value);
  return Math.trunc(value);
}

Object.assign(Buffer, {
  poolSize: 8192,

  from(value, encodingOrOffset, length) {
    if (typeof value === "string") return new Bytes(native.encode(value, typeof encodingOrOffset === "string" ? encodingOrOffset : ""));
    if (typeof value === "object" && value !== null) {
      if (isArrayBuffer(value)) return new Bytes(value, encodingOrOffset, length);
      if (value instanceof Uint8Array) return new Bytes(value);
      const inner = value.valueOf?.();
      if (inner && inner !== value && (typeof inner === "string" || typeof inner === "object")) return Buffer.from(inner, encodingOrOffset, length);
      if (value.length !== undefined) return typeof value.length === "number" ? new Bytes(value) : new Bytes();
      if (value.type === "Buffer" && Array.isArray(value.data)) return new Bytes(value.data);
      const primitive = value[Symbol.toPrimitive]?.("string");
      if (typeof primitive === "string") return Buffer.from(primitive, encodingOrOffset);
    }
    throw errors().invalidType("value", "of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object", value);
  },

  of: (...bytes) => new Bytes(bytes),
  allocUnsafe: (size) => new Bytes(checkRange("size", size, MAX_LENGTH)),
  allocUnsafeSlow: (size) => Buffer.allocUnsafe(size),

  alloc(size, fill, encoding) {
    const buffer = Buffer.allocUnsafe(size);
    return fill ? buffer.fill(fill, encoding) : buffer;
  },

  copyBytesFrom(array, offset = 0, length = array.length) {
    return new Bytes(Object.getPrototypeOf(Uint8Array.prototype).slice.call(array, offset, offset + length).buffer);
  },

  concat(list, length) {
    if (!Array.isArray(list)) throw errors().invalidType("list", "an instance of Array", list);
    let total = 0;
    for (let i = 0; i < list.length; i++) total += (list[i] instanceof Uint8Array ? list[i] : checkBytes(`list[${i}]`, list[i])).length;
    const joined = Buffer.allocUnsafe(list.length === 0 ? 0 : (length ?? total));
    for (let i = 0, at = 0; i < list.length; i++) at += native.copy(joined, at, list[i]);
    return joined;
  },

  byteLength(value, encoding) {
    if (typeof value === "string") return native.byteLength(value, encoding && native.encodingName(encoding));
    if (ArrayBuffer.isView(value) || isArrayBuffer(value)) return value.byteLength;
    throw errors().invalidType("string", "of type string or an instance of Buffer or ArrayBuffer", value);
  },

  compare: (a, b) => native.compare(checkBytes("buf1", a), checkBytes("buf2", b)),
  isBuffer: (value) => value instanceof Buffer,
  isEncoding: (name) => typeof name === "string" && native.encodingName(name) !== "",
});

function toBytes(value, encoding) {
  if (typeof value === "number") return Uint8Array.of(value);
  return typeof value === "string" ? Buffer.from(value, encoding) : checkBytes("value", value);
}

const searcher = (search) => function (value, offset, encoding) {
  if (typeof value === "object") checkBytes("value", value);
  return typeof offset === "string" ? search(this, value, undefined, offset) : search(this, value, offset, encoding);
};

Object.assign(Buffer.prototype, {
  toString(encoding, start, end) { return native.decode(this, encoding, start, end); },
  toJSON() { return { type: "Buffer", data: Array.from(this) }; },
  slice(start, end) { return this.subarray(start, end); },
  equals(other) { return native.compare(this, checkBytes("otherBuffer", other)) === 0; },
  includes(value, offset, encoding) { return this.indexOf(value, offset, encoding) !== -1; },

  compare(target, targetStart, targetEnd, start, end) {
    return native.compare(view(this, start, end), view(checkBytes("target", target), targetStart, targetEnd));
  },

  copy(target, targetStart = 0, start = 0, end = this.length) {
    const room = checkBytes("target", target).length - checkRange("targetStart", targetStart, Infinity);
    if (room <= 0) return 0;
    return native.copy(target, targetStart, this, checkRange("sourceStart", start, this.length), checkRange("sourceEnd", end, Infinity));
  },

  write(text, offset, length, encoding) {
    if (typeof offset === "string") [offset, encoding] = [0, offset];
    else if (typeof length === "string") [length, encoding] = [undefined, length];
    if (typeof text !== "string") throw errors().invalidType("string", "of type string", text);
    offset = checkRange("offset", offset ?? 0, this.length);
    return native.write(this, text, encoding, offset, offset + checkRange("length", length ?? this.length, this.length));
  },

  fill(value, start, end, encoding) {
    if (typeof start === "string") [start, encoding] = [0, start];
    else if (typeof end === "string") [end, encoding] = [undefined, end];
    const pattern = toBytes(value instanceof Uint8Array || (value && typeof value === "string") ? value : Number(value), encoding);
    if (pattern.length === 0) throw errors().invalidValue("value", value);
    native.fill(view(this, checkRange("offset", start ?? 0, MAX_LENGTH), checkRange("end", end ?? this.length, this.length)), pattern);
    return this;
  },

  indexOf: searcher(native.indexOf),
  lastIndexOf: searcher(native.lastIndexOf),

  [Symbol.for("nodejs.util.inspect.custom")]() {
    const more = this.length - exports.INSPECT_MAX_BYTES;
    const shown = this.toString("hex", 0, exports.INSPECT_MAX_BYTES).replace(/..(?=.)/g, "$& ");
    return `<Buffer ${shown}${more > 0 ? ` ... ${more} more byte${more > 1 ? "s" : ""}` : ""}>`;
  },
});
Buffer.prototype.toLocaleString = Buffer.prototype.toString;

for (const encoding of ["ascii", "base64", "base64url", "hex", "latin1", "ucs2", "utf8"]) {
  Buffer.prototype[`${encoding}Slice`] = function (start, end) { return this.toString(encoding, start, end); };
  Buffer.prototype[`${encoding}Write`] = function (text, offset, length) { return this.write(text, offset, length, encoding); };
}
require("internal/buffer/numbers")(Buffer.prototype);

const invalidCharacter = () => new DOMException("Invalid character", "InvalidCharacterError");

Object.assign(exports, {
  Buffer,
  SlowBuffer: Buffer.allocUnsafeSlow,
  INSPECT_MAX_BYTES: 50,
  kMaxLength: MAX_LENGTH,
  kStringMaxLength: 536870888,
  constants: { MAX_LENGTH, MAX_STRING_LENGTH: 536870888 },
  isUtf8: native.isUtf8,
  isAscii: native.isAscii,
  transcode: (bytes, from, to) => Buffer.from(native.decode(bytes, from), to),

  btoa(text) {
    const bytes = Buffer.from(`${text}`, "latin1");
    if (bytes.toString("latin1") !== `${text}`) throw invalidCharacter();
    return bytes.toString("base64");
  },

  atob(text) {
    let digits = `${text}`.replace(/[\t\n\f\r ]/g, "");
    if (digits.length % 4 === 0 && digits.endsWith("=")) digits = digits.slice(0, digits.endsWith("==") ? -2 : -1);
    if (digits.length % 4 === 1 || /[^A-Za-z0-9+/]/.test(digits)) throw invalidCharacter();
    return Buffer.from(digits, "base64").toString("latin1");
  },
});

Object.defineProperties(exports, {
  Bytes: { value: Bytes },
  Blob: { enumerable: true, get: () => require("internal/blob").Blob },
  File: { enumerable: true, get: () => require("internal/blob").File },
});
