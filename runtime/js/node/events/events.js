// Brings the "events" package, which stops at Node 11, up to date.
const EventEmitter = require("internal/events/emitter");
const { abortError, checkSignal, coded, invalidType, refuse } = require("internal/errors");

const errorMonitor = Symbol("events.errorMonitor");
const captureRejectionSymbol = Symbol.for("nodejs.rejection");
const captures = Symbol("captures");
const { init, prototype } = EventEmitter;
const { listenerCount } = prototype;

// The constructor does not pass its options on, so it is replaced.
function Emitter(options) {
  init.call(this);
  if (options?.captureRejections ?? Emitter.captureRejections) this[captures] = true;
}
Object.defineProperties(Emitter, Object.getOwnPropertyDescriptors(EventEmitter));
prototype.constructor = Emitter;

function rejected(emitter, error, type, args) {
  if (emitter[captureRejectionSymbol]) emitter[captureRejectionSymbol](error, type, ...args);
  else emitter.emit("error", error);
}

prototype.emit = function emit(type, ...args) {
  if (type === "error" && this._events?.[errorMonitor]) this.emit(errorMonitor, ...args);
  const found = this._events?.[type];
  if (found === undefined) {
    if (type !== "error") return false;
    if (args[0] instanceof Error) throw args[0];
    throw coded(Error, "ERR_UNHANDLED_ERROR", `Unhandled error. (${require("node:util").inspect(args[0])})`, { context: args[0] });
  }
  if (typeof found === "function" && !this[captures]) {
    found.apply(this, args);
    return true;
  }
  const listeners = typeof found === "function" ? [found] : found.slice();
  for (let i = 0; i < listeners.length; i++) {
    const result = listeners[i].apply(this, args);
    if (result?.then && this[captures] && type !== "error") {
      result.then(undefined, (error) => process.nextTick(rejected, this, error, type, args));
    }
  }
  return true;
};

prototype.listenerCount = function (type, listener) {
  return listener ? this.listeners(type).filter((other) => other === listener).length : listenerCount.call(this, type);
};

/** Listens to an emitter or an EventTarget, and returns how to stop. */
function listen(source, type, listener) {
  if (typeof source?.on === "function") {
    source.on(type, listener);
    return () => source.removeListener(type, listener);
  }
  if (typeof source?.addEventListener !== "function") throw invalidType("emitter", "an instance of EventEmitter", source);
  source.addEventListener(type, listener);
  return () => source.removeEventListener(type, listener);
}

/** Listens for an event and for what would end the wait; returns how to stop. */
function watch(source, type, signal, onEvent, onFailure) {
  if (checkSignal("options.signal", signal)?.aborted) throw abortError(signal);
  const stops = [listen(source, type, (...args) => onEvent(args))];
  if (type !== "error" && source.on) stops.push(listen(source, "error", onFailure));
  if (signal) stops.push(listen(signal, "abort", () => onFailure(abortError(signal))));
  return () => stops.forEach((stop) => stop());
}

function once(source, type, { signal } = {}) {
  return new Promise((resolve, reject) => {
    const stop = watch(source, type, signal, (args) => { stop(); resolve(args); }, (error) => { stop(); reject(error); });
  });
}

function on(source, type, { signal, close = [] } = {}) {
  // A queue in two arrays, since goja's shift takes as long as the array is.
  let arrived = [];
  let leaving = [];
  const readers = [];
  let failures = [];
  let ended = false;

  function serve() {
    while (readers.length > 0 && (arrived.length + leaving.length > 0 || ended)) {
      const reader = readers.shift();
      if (leaving.length === 0) [leaving, arrived] = [arrived.reverse(), leaving];
      if (leaving.length > 0) reader.resolve({ value: leaving.pop(), done: false });
      else if (failures.length > 0) reader.reject(failures.pop());
      else reader.resolve({ value: undefined, done: true });
    }
  }
  function end(...errors) {
    stops.forEach((stop) => stop());
    ended = true;
    failures = errors;
    serve();
  }
  const stops = [
    watch(source, type, signal, (args) => { arrived.push(args); serve(); }, (error) => end(error)),
    ...close.map((name) => listen(source, name, () => end())),
  ];

  return {
    [Symbol.asyncIterator]() { return this; },
    next: () => new Promise((resolve, reject) => { readers.push({ resolve, reject }); serve(); }),
    async return() { end(); return { value: undefined, done: true }; },
    throw: (error) => end(error),
  };
}

module.exports = Object.assign(Emitter, {
  EventEmitter: Emitter,
  errorMonitor,
  captureRejectionSymbol,
  captureRejections: false,
  once,
  on,

  addAbortListener(signal, listener) {
    if (checkSignal("signal", signal ?? null).aborted) queueMicrotask(listener);
    else signal.addEventListener("abort", listener, { once: true });
    return { [Symbol.dispose]: () => signal.removeEventListener("abort", listener) };
  },

  getEventListeners: (source, type) => source.listeners?.(type) ?? require("internal/events/target").listenersOf(source, type),

  // An EventTarget has no limit here, so there is none to raise.
  getMaxListeners: (source) => source.getMaxListeners?.() ?? 0,
  setMaxListeners(count, ...sources) {
    if (sources.length === 0) Emitter.defaultMaxListeners = count;
    for (const source of sources) source.setMaxListeners?.(count);
  },
});
refuse(Emitter, "events", ["EventEmitterAsyncResource"]);
