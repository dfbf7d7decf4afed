const alarm = require("internal/alarm");
const NOW = 0;
const NEVER = -1;
const LONGEST = 2 ** 31 - 1;

/** The timers that have been turned into numbers, by number. */
const numbered = require("internal/realm").local(() => new Map());
let lastNumber = 0;

function checkCallback(callback) {
  if (typeof callback !== "function") throw require("internal/errors").invalidType("callback", "of type function", callback);
}

// Timers never keep the host alive, so ref and unref only record the wish.
class Handle {
  #ref = true;
  ref() { this.#ref = true; return this; }
  unref() { this.#ref = false; return this; }
  hasRef() { return this.#ref; }
  [Symbol.dispose]() { this.close(); }
}

class Timeout extends Handle {
  #set;
  #number;

  constructor(callback, delay, args, repeat) {
    checkCallback(callback);
    super();
    delay = Number(delay);
    this._idleTimeout = delay >= 1 && delay <= LONGEST ? delay : 1;
    this._destroyed = false;
    this.#set = alarm(() => {
      if (repeat) this.refresh();
      else this.#finish();
      Reflect.apply(callback, this, args);
    });
    this.refresh();
  }

  #finish() {
    this._destroyed = true;
    if (this.#number) numbered().delete(String(this.#number));
  }

  refresh() {
    if (this._idleTimeout !== NEVER) {
      this._destroyed = false;
      this.#set(this._idleTimeout);
    }
    return this;
  }

  close() {
    this.#set((this._idleTimeout = NEVER));
    this.#finish();
    return this;
  }

  [Symbol.toPrimitive]() {
    this.#number ??= ++lastNumber;
    if (!this._destroyed) numbered().set(String(this.#number), this);
    return this.#number;
  }
}

class Immediate extends Handle {
  #set;

  constructor(callback, args) {
    checkCallback(callback);
    super();
    this.#set = alarm(() => Reflect.apply(callback, this, args));
    this.#set(NOW);
  }

  close() { this.#set(NEVER); }
}

exports.setTimeout = (callback, delay, ...args) => new Timeout(callback, delay, args, false);
exports.setInterval = (callback, delay, ...args) => new Timeout(callback, delay, args, true);
exports.setImmediate = (callback, ...args) => new Immediate(callback, args);

exports.clearTimeout = exports.clearInterval = (timer) => {
  if (typeof timer === "number" || typeof timer === "string") timer = numbered().get(String(timer));
  if (timer instanceof Timeout) timer.close();
};

exports.clearImmediate = (immediate) => {
  if (immediate instanceof Immediate) immediate.close();
};

const resolved = Promise.resolve();
Object.defineProperty(exports, "queueMicrotask", {
  value(callback) {
    checkCallback(callback);
    resolved.then(() => void callback());
  },
});

Object.defineProperty(exports, "promises", { enumerable: true, get: () => require("node:timers/promises") });
for (const name of ["setTimeout", "setImmediate"]) {
  Object.defineProperty(exports[name], Symbol.for("nodejs.util.promisify.custom"), { get: () => exports.promises[name] });
}
