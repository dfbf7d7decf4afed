// Lines from a stream. A plugin has no terminal, so there is no line editing.
const EventEmitter = require("node:events");
const { StringDecoder } = require("node:string_decoder");
const { abortError, coded, refuse } = require("internal/errors");

/** How many lines may wait for a slow `for await` before the input is paused. */
const BACKLOG = 1024;

class Interface extends EventEmitter {
  terminal = false;
  line = "";
  #decoder = new StringDecoder();
  #afterCR = false;
  #prompt;
  #answer;
  #listeners;

  constructor(input, output) {
    super();
    const options = input?.input ? input : { input, output };
    this.input = options.input;
    this.output = options.output;
    this.#prompt = options.prompt ?? "> ";
    this.#listeners = Object.entries({
      data: (chunk) => this.write(chunk),
      error: (error) => this.emit("error", error),
      end: () => {
        const last = this.line + this.#decoder.end();
        if (last) this.#deliver(last);
        this.close();
      },
    });
    for (const [name, listener] of this.#listeners) this.input.on(name, listener);
    if (options.signal) EventEmitter.addAbortListener(options.signal, () => this.close());
    this.input.resume();
  }

  write(chunk) {
    let text = this.#decoder.write(chunk);
    if (text === "") return;
    if (this.#afterCR && text.startsWith("\n")) text = text.slice(1);
    this.#afterCR = text.endsWith("\r");
    const lines = text.replaceAll("\r\n", "\n").replaceAll("\r", "\n").split("\n");
    lines[0] = this.line + lines[0];
    this.line = lines.pop();
    for (const line of lines) this.#deliver(line);
  }

  #deliver(line) {
    const answer = this.#answer;
    this.#answer = undefined;
    if (answer) answer(line);
    else this.emit("line", line);
  }

  question(query, options, callback = options) {
    if (this.closed) throw coded(Error, "ERR_USE_AFTER_CLOSE", "readline was closed");
    if (options?.signal?.aborted) return;
    options?.signal?.addEventListener("abort", () => {
      if (this.#answer === callback) this.#answer = undefined;
    });
    this.#answer = callback;
    this.output?.write(query);
    this.resume();
  }

  setPrompt(prompt) { this.#prompt = prompt; }
  getPrompt() { return this.#prompt; }
  prompt() { this.resume().output?.write(this.#prompt); }
  pause() { return this.#flow("pause"); }
  resume() { return this.#flow("resume"); }

  #flow(change) {
    if (Boolean(this.paused) !== (change === "pause")) {
      this.paused = !this.paused;
      this.input[change]();
      this.emit(change);
    }
    return this;
  }

  close() {
    if (this.closed) return;
    this.pause();
    this.closed = true;
    for (const [name, listener] of this.#listeners) this.input.removeListener(name, listener);
    this.emit("close");
  }

  [Symbol.dispose]() { this.close(); }

  [Symbol.asyncIterator]() {
    const lines = EventEmitter.on(this, "line", { close: ["close"] });
    let waiting = 0;
    const count = () => ++waiting > BACKLOG && this.pause();
    const unwrap = (result) => (waiting--, { done: result.done, value: result.value?.[0] });
    this.on("line", count);
    return {
      [Symbol.asyncIterator]() { return this; },
      next: () => {
        if (waiting === 0 && !this.closed) this.resume();
        return lines.next().then(unwrap);
      },
      return: () => (this.off("line", count), lines.return()),
    };
  }
}

class PromiseInterface extends Interface {
  question(query, { signal } = {}) {
    return new Promise((resolve, reject) => {
      if (signal) EventEmitter.addAbortListener(signal, () => reject(abortError(signal)));
      super.question(query, { signal }, resolve);
    });
  }
}

const moduleOf = (Class) => ({ Interface: Class, createInterface: (input, output) => new Class(input, output) });
module.exports = { ...moduleOf(Interface), promises: moduleOf(PromiseInterface) };
refuse(module.exports, "readline", ["clearLine", "clearScreenDown", "cursorTo", "moveCursor", "emitKeypressEvents"]);
