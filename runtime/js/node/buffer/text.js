class TextEncoder {
  get encoding() { return "utf-8"; }
  get [Symbol.toStringTag]() { return "TextEncoder"; }

  encode(text = "") { return new Uint8Array(native.encode(`${text}`)); }

  encodeInto(text, target) {
    const written = native.write(target, text);
    return { read: native.decode(target, "", 0, written).length, written };
  }
}

class TextDecoder {
  #encoding;
  #decode;
  #fatal;
  #ignoreBOM;
  #started = false;

  constructor(label = "utf-8", options = undefined) {
    this.#fatal = Boolean(options?.fatal);
    this.#ignoreBOM = Boolean(options?.ignoreBOM);
    [this.#encoding, this.#decode] = native.decoder(`${label}`, this.#fatal);
  }

  get encoding() { return this.#encoding; }
  get fatal() { return this.#fatal; }
  get ignoreBOM() { return this.#ignoreBOM; }
  get [Symbol.toStringTag]() { return "TextDecoder"; }

  decode(input = new Uint8Array(), options = undefined) {
    const last = !options?.stream;
    const text = this.#decode(input, last);
    const hasBOM = !this.#started && !this.#ignoreBOM && text.charCodeAt(0) === 0xfeff;
    this.#started = !last && (this.#started || text !== "");
    return hasBOM ? text.slice(1) : text;
  }
}

module.exports = { TextEncoder, TextDecoder };
