// Language tags, and the option handling that all of Intl shares.
const TAG = /^([a-z]{2,3}|[a-z]{5,8})(?:-([a-z]{4}))?(?:-([a-z]{2}|\d{3}))?((?:-[a-z\d]{5,8}|-\d[a-z\d]{3})*)((?:-[a-z\d](?:-[a-z\d]{1,8})+)*)$/;

class Locale {
  #parts;

  constructor(tag, options = {}) {
    const match = TAG.exec(`${tag}`.toLowerCase());
    if (!match) throw new RangeError("Incorrect locale information provided");
    const { language = match[1], script = match[2], region = match[3] } = options;
    this.#parts = [language, script && script[0].toUpperCase() + script.slice(1), region?.toUpperCase(), match[4], match[5]];
  }

  get language() { return this.#parts[0]; }
  get script() { return this.#parts[1]; }
  get region() { return this.#parts[2]; }
  get baseName() { return this.#parts.slice(0, 3).filter(Boolean).join("-") + this.#parts[3]; }
  get hourCycle() { return this.#keyword("hc"); }
  get calendar() { return this.#keyword("ca"); }
  get numberingSystem() { return this.#keyword("nu"); }
  get numeric() { return this.#parts[4].includes("-kn") && this.#keyword("kn") !== "false"; }
  get [Symbol.toStringTag]() { return "Intl.Locale"; }

  #keyword(key) { return this.#parts[4].split(`-${key}-`)[1]?.split("-")[0]; }

  toString() { return this.baseName + this.#parts[4]; }

  maximize() {
    const [language, script, region] = native.likely(this.baseName);
    return new Locale(this, { language, script, region });
  }

  minimize() {
    const { language, script, region, baseName } = this.maximize();
    const shortest = [language, `${language}-${region}`, `${language}-${script}`].find((tag) => new Locale(tag).maximize().baseName === baseName);
    return new Locale((shortest ?? baseName) + this.#parts[4]);
  }
}

const canonicalLocales = (locales = []) => [...new Set([locales].flat().map((tag) => new Locale(tag).toString()))];

function defaultLocale() {
  const { LC_ALL, LC_MESSAGES, LANG } = process.env;
  const tag = (LC_ALL || LC_MESSAGES || LANG || "").split(".")[0].replace("_", "-");
  return tag !== "POSIX" && TAG.test(tag.toLowerCase()) ? new Locale(tag).baseName : "en-US";
}

/** The data of a bare language, such as "en", is that of its likeliest script and region. */
function exactKey(locale, table) {
  const { baseName } = locale;
  if (!table) return native.known(locale.language) ? baseName : undefined;
  if (Object.hasOwn(table, baseName)) return baseName;
  const full = locale.maximize().baseName;
  return Object.keys(table).find((key) => key.split("-")[0] === locale.language && new Locale(key).maximize().baseName === full);
}

/** Outside North America and the Philippines, English puts the day before the month. */
function nearKey({ language, region }, table) {
  const british = language === "en" && !["US", "CA", "PH", "PR"].includes(region);
  return table && [british && "en-GB", language].find((key) => Object.hasOwn(table, key));
}

/**
 * Picks the first of `locales` whose language `table` has, and returns its data with the
 * locale that the data is really for. Without a table, Go's libraries supply the data.
 * @returns {[Locale, object]}
 */
function negotiate(locales, table) {
  for (const tag of [...canonicalLocales(locales), defaultLocale(), "en-US"]) {
    const locale = new Locale(tag);
    const exact = exactKey(locale, table);
    const key = exact ?? nearKey(locale, table);
    if (key) return [exact ? locale : new Locale(key + tag.slice(locale.baseName.length)), table?.[key]];
  }
}

/** Returns an option that must be one of `allowed`. */
function choice(options, name, allowed, fallback) {
  const value = options[name];
  if (value === undefined) return fallback;
  if (!allowed.includes(`${value}`)) throw new RangeError(`Value ${value} out of range for Intl options property ${name}`);
  return `${value}`;
}

/** Returns an option that must be a number from `min` to `max`. */
function bounded(options, name, min, max) {
  const value = options[name];
  if (value !== undefined && !(value >= min && value <= max)) throw new RangeError(`${name} value is out of range.`);
  return value === undefined ? value : Math.floor(value);
}

/** Throws for an option that is set, unless to a value that it has anyway. */
function refuseOptions(owner, options, harmless) {
  for (const [name, values] of Object.entries(harmless)) {
    if (options[name] !== undefined && !values.includes(options[name])) {
      throw require("internal/errors").unsupported(`Intl.${owner} with ${name} "${options[name]}"`);
    }
  }
}

/** The base of each formatter. `table` holds a subclass's data by locale, if it needs any. */
class Service {
  static table;
  #resolved;

  static supportedLocalesOf(locales) {
    return canonicalLocales(locales).filter((tag) => exactKey(new Locale(tag), this.table));
  }

  constructor(locale, resolved) { this.#resolved = { locale: locale.baseName, ...resolved }; }

  resolvedOptions() { return Object.fromEntries(Object.entries(this.#resolved).filter(([, value]) => value !== undefined)); }
}

const splitPatterns = new Map();
const split = (pattern) => pattern.split(/[{}]/);

/** Splits "{name} text" into the parts that formatToParts returns; `partsOf` fills each name in. */
const fill = (pattern, partsOf) =>
  splitPatterns.getOrInsertComputed(pattern, split).flatMap((piece, i) => (i % 2 ? partsOf(piece) : piece ? { type: "literal", value: piece } : []));

const textOf = (parts) => parts.map((part) => part.value).join("");

module.exports = { Locale, Service, canonicalLocales, defaultLocale, negotiate, choice, bounded, refuseOptions, fill, textOf };
