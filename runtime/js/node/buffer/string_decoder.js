const { Buffer } = require("node:buffer");
const { coded, invalidType } = require("internal/errors");

const partial = Symbol("partial");

/** How many bytes at the end must wait for the next chunk. */
function unfinished(bytes, encoding) {
  const { length } = bytes;
  if (encoding === "utf8" && bytes[length - 1] < 0x80) return 0;
  if (encoding.startsWith("base64")) return length % 3;
  if (encoding === "utf16le") {
    const odd = length % 2;
    return (bytes[length - odd - 1] & 0xfc) === 0xd8 ? odd + 2 : odd;
  }
  for (let have = 1; encoding === "utf8" && have <= Math.min(3, length); have++) {
    const byte = bytes[length - have];
    if ((byte & 0xc0) === 0x80) continue;
    const need = Math.clz32(~(byte << 24)); // a first byte starts with as many ones
    return need <= 4 && have < need ? have : 0;
  }
  return 0;
}

// Not a class, because packages inherit from it with StringDecoder.call(this).
function StringDecoder(encoding) {
  this.encoding = native.encodingName(encoding || "utf8");
  if (!this.encoding) throw coded(TypeError, "ERR_UNKNOWN_ENCODING", `Unknown encoding: ${encoding}`);
  this[partial] = null;
}

StringDecoder.prototype.write = function (chunk) {
  if (typeof chunk === "string") return chunk;
  if (!ArrayBuffer.isView(chunk)) throw invalidType("buf", "an instance of Buffer, TypedArray, or DataView", chunk);
  let bytes = chunk instanceof Uint8Array ? chunk : new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  if (this[partial]) bytes = Buffer.concat([this[partial], bytes]);
  const whole = bytes.length - unfinished(bytes, this.encoding);
  this[partial] = whole < bytes.length ? Buffer.from(bytes.subarray(whole)) : null;
  return native.decode(bytes, this.encoding, 0, whole);
};

StringDecoder.prototype.end = function (chunk) {
  const text = (chunk === undefined ? "" : this.write(chunk)) + (this[partial]?.toString(this.encoding) ?? "");
  this[partial] = null;
  return text;
};

module.exports = { StringDecoder };
