const { Service, negotiate, choice, bounded, refuseOptions, fill, textOf } = require("internal/intl/locale");

const findZone = native;

const DIGITS = ["numeric", "2-digit"];
const WORDS = ["long", "short", "narrow"];
const STYLES = ["full", "long", "medium", "short"];
const FIELDS = {
  weekday: WORDS, era: WORDS, year: DIGITS, month: [...DIGITS, ...WORDS], day: DIGITS, hour: DIGITS, minute: DIGITS, second: DIGITS,
  timeZoneName: ["short", "long", "shortOffset", "longOffset"],
};
const HALVES = { date: ["year", "month", "day"], time: ["hour", "minute", "second"] };

const pad = (number, width = 2) => String(number).padStart(width, "0");

function styledFields(data, dateStyle, timeStyle) {
  const long = { year: "numeric", month: "long", day: "numeric" };
  const medium = { hour: "numeric", minute: "2-digit", second: "2-digit" };
  return {
    ...{ full: { weekday: "long", ...long }, long, medium: data.mediumDate, short: data.shortDate }[dateStyle],
    ...{
      full: { ...medium, timeZoneName: "long" }, long: { ...medium, timeZoneName: "short" }, medium, short: { hour: "numeric", minute: "2-digit" },
    }[timeStyle],
  };
}

/** The fields that were asked for; if none is in `halves`, also all of theirs. */
function askedFields(options, halves) {
  const fields = Object.fromEntries(Object.entries(FIELDS).map(([name, allowed]) => [name, choice(options, name, allowed)]));
  fields.fractionalSecondDigits = bounded(options, "fractionalSecondDigits", 1, 3);
  const asked = { date: fields.weekday, time: fields.fractionalSecondDigits };
  if (!(halves ?? ["date", "time"]).some((half) => asked[half] || HALVES[half].some((name) => fields[name]))) {
    for (const name of (halves ?? ["date"]).flatMap((half) => HALVES[half])) fields[name] = "numeric";
  }
  return fields;
}

function hourCycleOf(options, locale, data) {
  if (options.hour12 === undefined) return choice(options, "hourCycle", ["h11", "h12", "h23", "h24"], locale.hourCycle ?? (data.hour12 ? "h12" : "h23"));
  return options.hour12 ? "h12" : "h23";
}

/** Widens the fields that the locale always pads, and returns the pattern for them. */
function layOut(fields, data, twelve) {
  const slot = (name) => (fields[name] ? `{${name}}` : "");
  const worded = WORDS.includes(fields.month);
  if (data.padDate && !worded && fields.month && (fields.day || fields.year)) {
    fields.month = "2-digit";
    fields.day &&= "2-digit";
  }
  if (fields.hour && !twelve && (data.padHour || data.hour12) && (fields.minute || !data.bareHour)) fields.hour = "2-digit";
  if (fields.minute && (fields.hour || fields.second)) fields.minute = "2-digit";
  if (fields.minute) fields.second &&= "2-digit";

  const year = [slot("year"), slot("era")].filter(Boolean).join(" ");
  const date = (worded ? data.wordedDate : data.numericDate)({ Y: year, M: slot("month"), D: slot("day"), W: slot("weekday") });
  let clock = HALVES.time.map(slot).filter(Boolean).join(":");
  if (clock === "{hour}") clock += data.hourSuffix ?? "";
  if (fields.fractionalSecondDigits) clock += `${clock && data.decimal}{fractionalSecond}`;
  const time = data.time({ clock, P: twelve && fields.hour ? "{dayPeriod}" : "", Z: slot("timeZoneName") });
  const glue = date === "{weekday}" ? " " : fields.month === "long" ? data.longGlue : data.glue;
  return date && time ? date + glue + time : date + time;
}

class DateTimeFormat extends Service {
  static table = require("internal/intl/data");

  #data;
  #fields;
  #hourCycle;
  #pattern;
  #zoneName;
  #zoneAt;

  /** `halves` is for the toLocale methods, whose defaults differ. */
  constructor(locales, options = {}, halves = undefined) {
    const [locale, data] = negotiate(locales, DateTimeFormat.table);
    refuseOptions("DateTimeFormat", options, { era: data.eras ? WORDS : [], dayPeriod: [], calendar: ["gregory", "iso8601"], numberingSystem: ["latn"] });
    refuseOptions("DateTimeFormat", locale, { calendar: ["gregory", "iso8601"], numberingSystem: ["latn"] });
    const zone = options.timeZone !== "" && findZone(`${options.timeZone ?? ""}`);
    if (!zone) throw new RangeError(`Invalid time zone specified: ${options.timeZone}`);

    const [dateStyle, timeStyle] = [choice(options, "dateStyle", STYLES), choice(options, "timeStyle", STYLES)];
    const styled = dateStyle || timeStyle;
    if (styled && Object.keys(FIELDS).some((name) => options[name] !== undefined)) throw new TypeError("dateStyle and timeStyle cannot be used with single fields");
    const fields = styled ? styledFields(data, dateStyle, timeStyle) : askedFields(options, halves);
    const hourCycle = fields.hour && hourCycleOf(options, locale, data);
    const hour12 = hourCycle && hourCycle.startsWith("h1");
    const pattern = layOut(fields, data, hour12);

    super(locale, { calendar: "gregory", numberingSystem: "latn", timeZone: zone[0], hourCycle, hour12, ...(styled ? { dateStyle, timeStyle } : fields) });
    [this.#data, this.#fields, this.#hourCycle, this.#pattern] = [data, fields, hourCycle, pattern];
    [this.#zoneName, this.#zoneAt] = zone;
  }

  get format() { return (date) => textOf(this.formatToParts(date)); }

  formatToParts(date = Date.now()) {
    const time = new Date(Number(date)).getTime();
    if (Number.isNaN(time)) throw new RangeError("Invalid time value");
    const zone = this.#zoneAt(time);
    const wall = new Date(time + zone[0] * 1000);
    return fill(this.#pattern, (type) => ({ type, value: type === "timeZoneName" ? this.#zone(...zone) : this.#field(type, wall) }));
  }

  formatRange() { throw require("internal/errors").unsupported("Intl.DateTimeFormat.formatRange"); }

  /** `wall` shows the zone's time in its UTC fields. */
  #field(type, wall) {
    const style = this.#fields[type];
    const digits = (number) => (style === "2-digit" ? pad(number % 100) : String(number));
    const [year, hour] = [wall.getUTCFullYear(), wall.getUTCHours()];
    switch (type) {
      case "weekday": return this.#data.weekdays[style][wall.getUTCDay()];
      case "era": return this.#data.eras[style][year > 0 ? 1 : 0];
      case "year": return digits(year > 0 ? year : 1 - year);
      case "month": return this.#data.months?.[style]?.[wall.getUTCMonth()] ?? digits(wall.getUTCMonth() + 1);
      case "day": return digits(wall.getUTCDate());
      case "hour": return digits({ h11: hour % 12, h12: hour % 12 || 12, h23: hour, h24: hour || 24 }[this.#hourCycle]);
      case "minute": return digits(wall.getUTCMinutes());
      case "second": return digits(wall.getUTCSeconds());
      case "dayPeriod": return this.#data.periods[hour < 12 ? 0 : 1];
      default: return pad(wall.getUTCMilliseconds(), 3).slice(0, this.#fields.fractionalSecondDigits);
    }
  }

  #zone(offset, abbreviation) {
    const style = this.#fields.timeZoneName;
    const { zoneNames, zoneRegions } = this.#data;
    const familiar = zoneNames.includes(abbreviation) && zoneRegions.some((region) => this.#zoneName.startsWith(region));
    if (style === "short" && (familiar || this.#zoneName === "UTC")) return abbreviation;

    const [hours, minutes] = [Math.floor(Math.abs(offset) / 3600), Math.floor(Math.abs(offset) / 60) % 60];
    const amount = style.startsWith("long") ? `${pad(hours)}:${pad(minutes)}` : hours + (minutes ? `:${pad(minutes)}` : "");
    return `GMT${offset < 0 ? "-" : "+"}${amount}`;
  }
}

module.exports = { DateTimeFormat };
