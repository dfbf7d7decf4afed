// Most plugins want only promisify, so the larger parts load when first called.
const errors = () => require("internal/errors");

function checkFunction(name, value) {
  if (typeof value !== "function") throw errors().invalidType(name, "of type function", value);
  return value;
}

function promisify(original) {
  const custom = checkFunction("original", original)[promisify.custom];
  if (custom) return checkFunction("util.promisify.custom", custom);
  function promised(...args) {
    return new Promise((resolve, reject) => {
      original.call(this, ...args, (error, value) => (error ? reject(error) : resolve(value)));
    });
  }
  Object.defineProperty(promised, promisify.custom, { value: promised, configurable: true });
  return Object.defineProperties(promised, Object.getOwnPropertyDescriptors(original));
}
promisify.custom = Symbol.for("nodejs.util.promisify.custom");

function callbackify(original) {
  checkFunction("original", original);
  return function (...args) {
    const callback = checkFunction("last argument", args.pop()).bind(this);
    original.apply(this, args).then(
      (value) => process.nextTick(callback, null, value),
      (reason) => process.nextTick(callback, reason || errors().coded(Error, "ERR_FALSY_VALUE_REJECTION", "Promise was rejected with falsy value", { reason })),
    );
  };
}

function inspect(value, options, depth, colors) {
  const simple = typeof value === "boolean" || value === undefined || value === null || (typeof value === "number" && value !== 0);
  if (simple && !(colors ?? options?.colors ?? inspect.defaultOptions.colors)) return `${value}`;
  if (typeof options === "boolean") options = { showHidden: options, depth: depth === undefined ? inspect.defaultOptions.depth : depth, colors };
  return require("internal/util/inspect")(value, { ...inspect.defaultOptions, ...options });
}
inspect.custom = Symbol.for("nodejs.util.inspect.custom");
inspect.defaultOptions = {
  showHidden: false, depth: 2, colors: false, customInspect: true, maxArrayLength: 100, maxStringLength: 10000,
  breakLength: 80, compact: 3, sorted: false, getters: false,
};
inspect.styles = {
  special: "cyan", number: "yellow", bigint: "yellow", boolean: "yellow", undefined: "grey", null: "bold",
  string: "green", symbol: "green", date: "magenta", regexp: "red",
};
inspect.colors = {
  __proto__: null,
  reset: [0, 0], bold: [1, 22], dim: [2, 22], italic: [3, 23], underline: [4, 24], blink: [5, 25], inverse: [7, 27],
  hidden: [8, 28], strikethrough: [9, 29], gray: [90, 39], grey: [90, 39], bgGray: [100, 49],
};
["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"].forEach((name, i) => {
  const background = `bg${name[0].toUpperCase()}${name.slice(1)}`;
  Object.assign(inspect.colors, { [name]: [30 + i, 39], [`${name}Bright`]: [90 + i, 39], [background]: [40 + i, 49], [`${background}Bright`]: [100 + i, 49] });
});

function styleText(format, text, { validateStream = true, stream } = {}) {
  errors().checkType("text", text, "string");
  const styled = [format].flat().filter((name) => name !== "none").reduceRight((inner, name) => {
    const codes = inspect.colors[name];
    if (!codes) throw errors().invalidValue("format", name);
    return `\x1b[${codes[0]}m${inner}\x1b[${codes[1]}m`;
  }, text);
  return !validateStream || stream?.isTTY ? styled : text;
}

function debuglog(section) {
  const enabled = (process.env.NODE_DEBUG ?? "").toUpperCase().split(",").some((name) => name === "*" || name === section.toUpperCase());
  const write = (...args) => void (enabled && console.info("%s: %s", section.toUpperCase(), exports.format(...args)));
  return Object.assign(write, { enabled });
}

Object.assign(exports, {
  promisify, callbackify, inspect, styleText, debuglog,
  debug: debuglog,
  isArray: Array.isArray,
  _extend: Object.assign,
  format: (...args) => require("internal/util/format")({}, args),
  formatWithOptions: (options, ...args) => require("internal/util/format")(options, args),
  isDeepStrictEqual: (a, b) => require("internal/util/equal")(a, b, true),
  parseArgs: (config) => require("internal/util/args")(config),
  toUSVString: (text) => `${text}`.toWellFormed(),

  inherits(child, parent) {
    errors().checkType("superCtor.prototype", checkFunction("superCtor", parent).prototype, "object");
    Object.defineProperty(child, "super_", { value: parent, writable: true, configurable: true });
    Object.setPrototypeOf(child.prototype, parent.prototype);
  },

  deprecate(fn, message) {
    let warned = false;
    function deprecated(...args) {
      if (!warned) process.emitWarning(message, "DeprecationWarning");
      warned = true;
      return new.target ? Reflect.construct(fn, args, new.target) : fn.apply(this, args);
    }
    deprecated.prototype = fn.prototype;
    return deprecated;
  },

  stripVTControlCharacters: (text) =>
    // oxlint-disable-next-line no-control-regex -- they are what it looks for
    errors().checkType("str", text, "string").replace(/\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]/g, ""),

  aborted: (signal) => new Promise((resolve) => require("node:events").addAbortListener(signal, () => resolve())),
});

for (const name of ["MIMEType", "parseEnv", "getSystemErrorName", "getSystemErrorMap", "getCallSites", "diff"]) {
  exports[name] = function () {
    throw errors().unsupported(`util.${name}`);
  };
}

Object.defineProperties(exports, {
  types: { enumerable: true, get: () => require("node:util/types") },
  TextEncoder: { enumerable: true, get: () => require("internal/text").TextEncoder },
  TextDecoder: { enumerable: true, get: () => require("internal/text").TextDecoder },
});
