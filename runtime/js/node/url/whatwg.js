const errors = () => require("internal/errors");
const inspect = Symbol.for("nodejs.util.inspect.custom");
const PARTS = ["protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"];

const { parseQuery, encode } = native;
const textOf = (value) => `${value}`.toWellFormed();

/** Loads params from a URL's query, and has them report their changes. */
let tie;

class URLSearchParams {
  #pairs;
  #onChange;

  constructor(init = "") {
    if (typeof init !== "object" || init === null) {
      this.#pairs = parseQuery(`${init ?? ""}`);
      return;
    }
    this.#pairs = Array.from(init[Symbol.iterator] ? init : Object.entries(init), (entry) => {
      const pair = typeof entry === "object" && entry?.[Symbol.iterator] ? Array.from(entry, textOf) : [];
      if (pair.length !== 2) throw errors().coded(TypeError, "ERR_INVALID_TUPLE", "Each query pair must be an iterable [name, value] tuple");
      return pair;
    });
  }

  #named(name, value) {
    return (pair) => pair[0] === `${name}` && (value === undefined || pair[1] === `${value}`);
  }

  #update(pairs) {
    this.#pairs = pairs;
    this.#onChange?.();
  }

  get size() { return this.#pairs.length; }
  get [Symbol.toStringTag]() { return "URLSearchParams"; }

  get(name) { return this.#pairs.find(this.#named(name))?.[1] ?? null; }
  getAll(name) { return this.#pairs.filter(this.#named(name)).map((pair) => pair[1]); }
  has(name, value) { return this.#pairs.some(this.#named(name, value)); }
  delete(name, value) { this.#update(this.#pairs.filter((pair) => !this.#named(name, value)(pair))); }
  sort() { this.#update(this.#pairs.sort(([a], [b]) => (a > b) - (a < b))); }
  toString() { return this.#pairs.map(([name, value]) => `${encode(name)}=${encode(value)}`).join("&"); }

  append(name, value) {
    this.#pairs.push([textOf(name), textOf(value)]);
    this.#update(this.#pairs);
  }

  set(name, value) {
    const named = this.#named(name);
    const first = this.#pairs.find(named);
    if (!first) return this.append(name, value);
    first[1] = textOf(value);
    this.#update(this.#pairs.filter((pair) => pair === first || !named(pair)));
  }

  /** Private, since a subclass may define entries by keys. */
  *#walk() {
    for (let i = 0; i < this.#pairs.length; i++) yield [...this.#pairs[i]];
  }
  entries() { return this.#walk(); }
  keys() { return this.#walk().map((pair) => pair[0]); }
  values() { return this.#walk().map((pair) => pair[1]); }
  [Symbol.iterator]() { return this.entries(); }

  forEach(callback, self) {
    for (const [name, value] of this) callback.call(self, value, name, this);
  }

  [inspect](_depth, options, show) {
    const pairs = this.#pairs.map((pair) => pair.map((text) => show(text, options)).join(" => "));
    return `URLSearchParams {${pairs.length > 0 ? ` ${pairs.join(", ")} ` : ""}}`;
  }

  static {
    tie = (params, query, onChange) => {
      params.#pairs = parseQuery(query);
      params.#onChange = onChange;
      return params;
    };
  }
}

const parse = (input, base) => (base === undefined ? native.parse(`${input}`) : native.resolve(`${input}`, `${base}`));

function mustParse(input, base) {
  const parts = parse(input, base);
  if (!parts) throw errors().coded(TypeError, "ERR_INVALID_URL", "Invalid URL", { input: `${input}`, ...(base !== undefined && { base: `${base}` }) });
  return parts;
}

class URL {
  #parsed;
  #params;
  #edited = false; // the params have changed since, and the query is written when it is next needed

  get #parts() {
    if (this.#edited) this.#parts = native.assign(this.#parsed.href, "search", `${this.#params}`);
    return this.#parsed;
  }

  set #parts(parts) {
    this.#parsed = parts;
    this.#edited = false;
  }

  constructor(input, base = undefined) { this.#parts = mustParse(input, base); }

  static canParse(input, base) { return parse(input, base) !== null; }
  static parse(input, base) { return URL.canParse(input, base) ? new URL(input, base) : null; }

  #replace(parts) {
    this.#parts = parts;
    if (this.#params) this.#tie(this.#params);
  }

  #tie(params) {
    return tie(params, this.search, () => (this.#edited = true));
  }

  get href() { return this.#parts.href; }
  set href(value) { this.#replace(mustParse(value)); }
  get searchParams() { return (this.#params ??= this.#tie(new URLSearchParams())); }
  get [Symbol.toStringTag]() { return "URL"; }

  get origin() {
    if (this.protocol === "blob:" && this.pathname.startsWith("http")) return URL.parse(this.pathname)?.origin ?? "null";
    return ["http:", "https:", "ws:", "wss:", "ftp:"].includes(this.protocol) ? `${this.protocol}//${this.host}` : "null";
  }

  toString() { return this.href; }
  toJSON() { return this.href; }

  [inspect](_depth, options, show) {
    const names = ["href", "origin", ...PARTS.slice(0, -1), "searchParams", "hash"];
    return `URL ${show(Object.fromEntries(names.map((name) => [name, this[name]])), options)}`;
  }

  static {
    for (const name of PARTS) {
      Object.defineProperty(this.prototype, name, {
        configurable: true,
        enumerable: true,
        get() { return this.#parts[name]; },
        set(value) { this.#replace(native.assign(this.href, name, `${value}`) ?? this.#parts); },
      });
    }
  }
}

module.exports = { URL, URLSearchParams };
