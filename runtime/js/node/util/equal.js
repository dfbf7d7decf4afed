const types = require("node:util/types");

const isObject = (value) => typeof value === "object" && value !== null;
const tagOf = (value) => Object.prototype.toString.call(value);
const bytesOf = (value) => (ArrayBuffer.isView(value) ? Buffer.from(value.buffer, value.byteOffset, value.byteLength) : Buffer.from(value));
const isEnumerable = (object, key) => Object.prototype.propertyIsEnumerable.call(object, key);

/** Compares deeply. Only `strict` minds types, prototypes and symbols. */
module.exports = function deepEqual(first, second, strict) {
  const comparing = []; // pairs, which count as equal if they come round again

  function equal(a, b) {
    if (Object.is(a, b)) return true;
    // oxlint-disable-next-line eqeqeq -- that is the loose comparison
    if (!isObject(a) || !isObject(b)) return !strict && !isObject(a) && !isObject(b) && a == b;
    if (tagOf(a) !== tagOf(b) || (strict && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b))) return false;
    if (comparing.some(([x, y]) => x === a && y === b)) return true;
    comparing.push([a, b]);
    const same = sameContents(a, b) && (ArrayBuffer.isView(a) || sameProperties(a, b));
    comparing.pop();
    return same;
  }

  function sameContents(a, b) {
    if (Array.isArray(a)) return a.length === b.length;
    if (Object.getPrototypeOf(a) === Object.prototype) return true;
    if (ArrayBuffer.isView(a) || types.isAnyArrayBuffer(a)) return bytesOf(a).equals(bytesOf(b));
    if (types.isDate(a) || types.isBoxedPrimitive(a)) return Object.is(a.valueOf(), b.valueOf());
    if (types.isRegExp(a) || tagOf(a) === "[object URL]") return String(a) === String(b);
    if (a instanceof Error) return ["name", "message", "cause", "errors"].every((key) => equal(a[key], b[key]));
    if (types.isMap(a) || types.isSet(a)) return a.size === b.size && sameMembers(a, b);
    return !types.isWeakMap(a) && !types.isWeakSet(a) && !types.isPromise(a);
  }

  /** Only the members that do not find their equal by key need a search. */
  function sameMembers(a, b) {
    const isMap = types.isMap(a);
    const paired = new Set([...a.keys()].filter((key) => b.has(key) && (!isMap || equal(a.get(key), b.get(key)))));
    const [members, unmatched] = [a, b].map((each) => [...each].filter((member) => !paired.has(isMap ? member[0] : member)).reverse());
    return members.reverse().every((member) => {
      const match = unmatched.findLastIndex((other) => equal(member, other));
      return match >= 0 && unmatched.splice(match, 1);
    });
  }

  function sameProperties(a, b) {
    const keysOf = (object) => (strict ? Reflect.ownKeys(object).filter((key) => isEnumerable(object, key)) : Object.keys(object));
    const keys = keysOf(a);
    return keys.length === keysOf(b).length && keys.every((key) => isEnumerable(b, key) && equal(a[key], b[key]));
  }

  return equal(first, second);
};
