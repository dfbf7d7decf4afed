const { inspect } = require("node:util");

const numeral = (n) => (typeof n === "bigint" ? `${n}n` : Object.is(n, -0) ? "-0" : `${n}`);
const toNumber = (convert) => (value) => numeral(typeof value === "symbol" ? NaN : convert(value));
const keepingBigInt = (convert) => toNumber((value) => (typeof value === "bigint" ? value : convert(value)));
const builtInToStrings = new Set([Object, Array, Error, Date, RegExp, Uint8Array].map((Class) => Class.prototype.toString));

const directives = {
  s(value, options) {
    if (typeof value === "number" || typeof value === "bigint") return numeral(value);
    if (typeof value !== "object" || value === null || (value.toString && !builtInToStrings.has(value.toString))) return String(value);
    return inspect(value, { ...options, depth: 0, colors: false });
  },
  j(value) {
    try {
      return JSON.stringify(value);
    } catch (error) {
      if (error.message?.includes("circular")) return "[Circular]";
      throw error;
    }
  },
  d: keepingBigInt(Number),
  i: keepingBigInt((value) => parseInt(value)),
  f: toNumber(parseFloat),
  o: (value, options) => inspect(value, { ...options, showHidden: true, depth: 4 }),
  O: (value, options) => inspect(value, options),
  c: () => "",
};

/** @type {(options: object, args: unknown[]) => string} */
module.exports = (options, args) => {
  let next = 1;
  const show = (value) => (typeof value === "string" ? value : inspect(value, options));
  if (typeof args[0] !== "string" || args.length === 1) return args.map(show).join(" ");
  const pattern = args[0];
  let text = "", from = 0;
  for (let at = pattern.indexOf("%"); at >= 0; at = pattern.indexOf("%", at + 1)) {
    const letter = pattern[at + 1];
    if (letter !== "%" && !(directives[letter] && next < args.length)) continue;
    text += pattern.slice(from, at) + (letter === "%" ? "%" : directives[letter](args[next++], options));
    from = ++at + 1;
  }
  text += pattern.slice(from);
  while (next < args.length) text += ` ${show(args[next++])}`;
  return text;
};
