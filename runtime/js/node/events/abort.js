const { Event, EventTarget, listenersChanged } = require("internal/events/target");

const errors = () => require("internal/errors");
const permit = Symbol("permit");
let abort;

class AbortSignal extends EventTarget {
  #aborted = false;
  #reason;
  #onabort = null;

  // A signal from any() follows its sources. They may live far longer, so they
  // hold it weakly, except while it has listeners.
  #sources;
  #followers = [];
  #heard;

  constructor(key) {
    if (key !== permit) throw errors().coded(TypeError, "ERR_ILLEGAL_CONSTRUCTOR", "Illegal constructor");
    super();
  }

  get aborted() { return this.#aborted; }
  get reason() { return this.#reason; }
  get onabort() { return this.#onabort; }
  get [Symbol.toStringTag]() { return "AbortSignal"; }

  set onabort(handler) {
    this.removeEventListener("abort", AbortSignal.#callHandler);
    this.#onabort = typeof handler === "function" ? handler : null;
    if (this.#onabort) this.addEventListener("abort", AbortSignal.#callHandler);
  }

  static #callHandler(event) { this.#onabort(event); }

  throwIfAborted() {
    if (this.#aborted) throw this.#reason;
  }

  [listenersChanged](type, count) {
    if (type !== "abort") return;
    for (const source of this.#sources ?? []) {
      if (count > 0) (source.#heard ??= new Set()).add(this);
      else source.#heard?.delete(this);
    }
  }

  [Symbol.for("nodejs.util.inspect.custom")]() { return `AbortSignal { aborted: ${this.#aborted} }`; }

  static abort(reason) {
    const signal = new AbortSignal(permit);
    abort(signal, reason);
    return signal;
  }

  static timeout(delay) {
    errors().checkInteger("delay", delay, 0, 2 ** 32 - 1);
    const signal = new AbortSignal(permit);
    const expire = () => abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError"));
    require("internal/alarm")(expire, true)(Math.max(delay, 1));
    return signal;
  }

  static any(signals) {
    signals = [...signals];
    signals.forEach((signal, i) => {
      if (!(signal instanceof AbortSignal)) throw errors().invalidType(`signals[${i}]`, "an instance of AbortSignal", signal);
    });
    const aborted = signals.find((signal) => signal.#aborted);
    if (aborted) return AbortSignal.abort(aborted.#reason);

    const follower = new AbortSignal(permit);
    follower.#sources = new Set(signals.flatMap((signal) => [...(signal.#sources ?? [signal])]));
    for (const source of follower.#sources) {
      if (source.#followers.push(new WeakRef(follower)) % 256 === 0) source.#followers = source.#followers.filter((ref) => ref.deref());
    }
    return follower;
  }

  static {
    abort = (signal, reason = new DOMException("This operation was aborted", "AbortError")) => {
      const affected = [signal, ...signal.#followers.map((ref) => ref.deref())].filter((each) => each && !each.#aborted);
      signal.#followers = [];
      for (const each of affected) {
        each.#aborted = true;
        each.#reason = reason;
        each[listenersChanged]("abort", 0);
        each.#sources = undefined;
      }
      for (const each of affected) each.dispatchEvent(new Event("abort"));
    };
  }
}

class AbortController {
  #signal = new AbortSignal(permit);

  get signal() { return this.#signal; }
  get [Symbol.toStringTag]() { return "AbortController"; }

  abort(reason) { abort(this.#signal, reason); }
}

module.exports = { AbortController, AbortSignal };
