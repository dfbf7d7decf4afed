const { Service, negotiate, choice, bounded, refuseOptions, fill, textOf } = require("internal/intl/locale");

const pluralCategory = native;

const WHOLE_CURRENCIES = ["JPY", "KRW", "VND", "CLP", "ISK"];

/** A magnitude as decimal `digits`, of which `point` stand before the point. It may lie outside them. */
function decimalOf(value) {
  const [mantissa, exponent = 0] = String(value).replace("-", "").split("e");
  const [whole, fraction = ""] = mantissa.split(".");
  const digits = (whole + fraction).replace(/^0+/, "");
  return { digits, point: digits.length - fraction.length + Number(exponent) };
}

/** Rounds half away from zero, and returns the digits [before, after] the point. */
function round({ digits, point }, options) {
  const { minimumSignificantDigits, maximumSignificantDigits, minimumFractionDigits = 0, maximumFractionDigits, minimumIntegerDigits } = options;
  if (digits === "") point = 1;
  const places = maximumSignificantDigits ? maximumSignificantDigits - point : maximumFractionDigits;
  const kept = point + places;
  const scaled = BigInt(digits.slice(0, Math.max(kept, 0)).padEnd(kept, "0")) + (digits[kept] >= "5" ? 1n : 0n);
  if (String(scaled).length > kept) point++; // 9.99 has become 10
  const text = places > 0 ? String(scaled).padStart(places + 1, "0") : String(scaled * 10n ** BigInt(-places));
  const split = text.length - Math.max(places, 0);
  const fraction = text.slice(split).replace(/0+$/, "").padEnd(maximumSignificantDigits ? minimumSignificantDigits - point : minimumFractionDigits, "0");
  return [text.slice(0, split).padStart(minimumIntegerDigits, "0"), fraction];
}

function digitOptions(options, least, most) {
  const minimumIntegerDigits = bounded(options, "minimumIntegerDigits", 1, 21) ?? 1;
  const fewest = bounded(options, "minimumSignificantDigits", 1, 21);
  const significant = bounded(options, "maximumSignificantDigits", fewest ?? 1, 21);
  if (fewest || significant) return { minimumIntegerDigits, minimumSignificantDigits: fewest ?? 1, maximumSignificantDigits: significant ?? 21 };
  const min = bounded(options, "minimumFractionDigits", 0, 100);
  const max = bounded(options, "maximumFractionDigits", min ?? 0, 100) ?? Math.max(most, min ?? 0);
  return { minimumIntegerDigits, minimumFractionDigits: min ?? Math.min(least, max), maximumFractionDigits: max };
}

class NumberFormat extends Service {
  static table = require("internal/intl/data");

  #data;
  #options;
  #steps; // of compact notation, as [power of ten, suffix]
  #twoFigures;

  constructor(locales, options = {}) {
    const [locale, data] = negotiate(locales, NumberFormat.table);
    const style = choice(options, "style", ["decimal", "percent", "currency", "unit"], "decimal");
    const notation = choice(options, "notation", ["standard", "compact", "scientific", "engineering"], "standard");
    const steps = data.compact[choice(options, "compactDisplay", ["short", "long"], "short")];
    refuseOptions("NumberFormat", options, {
      style: ["decimal", "percent", "currency"], notation: ["standard", steps && "compact"], currencyDisplay: ["symbol", "narrowSymbol", "code"],
      currencySign: ["standard"], roundingMode: ["halfExpand"], roundingIncrement: [1], roundingPriority: ["auto"],
      trailingZeroDisplay: ["auto"], numberingSystem: ["latn"],
    });
    refuseOptions("NumberFormat", locale, { numberingSystem: ["latn"] });
    const currency = style === "currency" ? options.currency?.toUpperCase() : undefined;
    if (style === "currency" && !currency) throw new TypeError("Currency code is required with currency style.");
    if (currency && !/^[A-Z]{3}$/.test(currency)) throw new RangeError(`Invalid currency code : ${options.currency}`);

    const compact = notation === "compact";
    const cents = currency && !compact && !WHOLE_CURRENCIES.includes(currency) ? 2 : 0;
    const resolved = {
      numberingSystem: "latn", style, currency, currencyDisplay: currency && (options.currencyDisplay ?? "symbol"),
      ...digitOptions(options, cents, style === "decimal" && !compact ? 3 : cents),
      useGrouping: options.useGrouping === undefined ? (compact ? "min2" : "auto") : options.useGrouping === true ? "always" : options.useGrouping,
      notation,
      signDisplay: choice(options, "signDisplay", ["auto", "always", "never", "exceptZero", "negative"], "auto"),
    };
    super(locale, resolved);
    [this.#data, this.#options, this.#steps] = [data, resolved, compact ? steps : []];
    this.#twoFigures = compact && !Object.keys(options).some((name) => /(Fraction|Significant)Digits$/.test(name) && options[name] !== undefined);
  }

  get format() { return (value) => textOf(this.formatToParts(value)); }

  formatToParts(value) {
    if (typeof value !== "bigint") value = Number(value);
    const { style, signDisplay } = this.#options;
    const number = this.#magnitude(value);
    const negative = value < 0 || Object.is(value, -0);
    const zero = !/[1-9∞]/.test(textOf(number));
    const signed = { auto: negative, always: true, never: false, exceptZero: !zero, negative: negative && !zero }[signDisplay];
    const sign = signed ? [negative ? { type: "minusSign", value: this.#data.minus } : { type: "plusSign", value: "+" }] : [];

    const symbol = style === "currency" ? this.#symbol() : "%";
    let pattern = { decimal: "{number}", percent: this.#data.percent, currency: this.#data.money }[style];
    if (/[A-Z]$/.test(symbol) && number[0].type === "integer") pattern = pattern.replace("{currency}{", "{currency}\u00a0{");
    return [...sign, ...fill(pattern, (type) => (type === "number" ? number : { type, value: symbol }))];
  }

  formatRange() { throw require("internal/errors").unsupported("Intl.NumberFormat.formatRange"); }

  #symbol() {
    const { currency, currencyDisplay } = this.#options;
    const symbol = currencyDisplay !== "code" && this.#data.currencies[currency];
    return symbol && currencyDisplay === "narrowSymbol" ? symbol.at(-1) : symbol || currency;
  }

  #magnitude(value) {
    if (Number.isNaN(value)) return [{ type: "nan", value: "NaN" }];
    if (value === Infinity || value === -Infinity) return [{ type: "infinity", value: "∞" }];
    const decimal = decimalOf(value);
    if (this.#options.style === "percent") decimal.point += 2;

    const stepFor = (length) => this.#steps.findLast(([power]) => power < length) ?? [0, ""];
    const roundAt = ([power]) => {
      const point = decimal.point - power;
      return round({ ...decimal, point }, this.#twoFigures && point < 2 ? { ...this.#options, minimumSignificantDigits: 1, maximumSignificantDigits: 2 } : this.#options);
    };
    let step = stepFor(decimal.point);
    if (this.#steps.length > 0) step = stepFor(roundAt(step)[0].length + step[0]); // 999,999 is 1M, not 1000K
    const [whole, fraction] = roundAt(step);

    const parts = this.#grouped(whole);
    if (fraction) parts.push({ type: "decimal", value: this.#data.decimal }, { type: "fraction", value: fraction });
    if (step[1]) parts.push(...fill(step[1].replace(/\S+/, "{compact}"), (type) => ({ type, value: step[1].trim() })));
    return parts;
  }

  #grouped(whole) {
    const { useGrouping } = this.#options;
    const first = !useGrouping || (useGrouping === "min2" && whole.length < 5) ? whole.length : whole.length % 3 || 3;
    const parts = [{ type: "integer", value: whole.slice(0, first) }];
    for (let at = first; at < whole.length; at += 3) {
      parts.push({ type: "group", value: this.#data.group }, { type: "integer", value: whole.slice(at, at + 3) });
    }
    return parts;
  }
}

class PluralRules extends Service {
  #options;

  constructor(locales, options = {}) {
    super(negotiate(locales)[0], { type: choice(options, "type", ["cardinal", "ordinal"], "cardinal"), ...digitOptions(options, 0, 3) });
    this.#options = this.resolvedOptions();
  }

  select(value) {
    const { locale, type } = this.#options;
    return Number.isFinite(Number(value)) ? pluralCategory(locale, type === "ordinal", ...round(decimalOf(Number(value)), this.#options)) : "other";
  }
}

module.exports = { NumberFormat, PluralRules };
