// Intl.DateTimeFormat, on ICU's date patterns.
import * as data from "native:intl/data";
import * as icu from "native:intl/date";
import { formatNumber, openNumber } from "native:intl/format";
import { canonicalZone, findZone } from "native:intl/zone";
import { anonymous, bounded, cached, coerceOptions, flag, listOf, localeList, needEnds, numberingOf, open, option, readMatcher, resolveLocale, service, toParts, typeOption } from "./common.js";

const MAX_TIME = 8.64e15;
const STYLES = ["full", "long", "medium", "short"];
/** @type {Record<string, string>} */
const HOUR_LETTERS = { h11: "K", h12: "h", h23: "H", h24: "k" };

/** @param {string} letter */
const numeric = (letter) => ({ numeric: letter, "2-digit": letter.repeat(2) });
/** @param {string} letter */
const named = (letter) => ({ short: letter.repeat(3), long: letter.repeat(4), narrow: letter.repeat(5) });

/** Each option, the pattern letters that show it, and a skeleton for each value. @type {[string, RegExp, Record<string, string>][]} */
const COMPONENTS = [
  ["weekday", /[Ece]+/, named("E")],
  ["era", /G+/, named("G")],
  ["year", /[yUr]+/, numeric("y")],
  ["month", /[ML]+/, { ...numeric("M"), ...named("M") }],
  ["day", /d+/, numeric("d")],
  ["dayPeriod", /[Bb]+/, named("B")],
  ["hour", /[hHkK]+/, numeric("j")],
  ["minute", /m+/, numeric("m")],
  ["second", /s+/, numeric("s")],
  ["fractionalSecondDigits", /S+/, { 1: "S", 2: "SS", 3: "SSS" }],
  ["timeZoneName", /[zOv]+/, { short: "z", long: "zzzz", shortOffset: "O", longOffset: "OOOO", shortGeneric: "v", longGeneric: "vvvv" }],
];

/** @param {string} pattern */
const withoutLiterals = (pattern) => pattern.replace(/'[^']*'/g, " ");

/** @param {string} pattern */
function cycleIn(pattern) {
  const letters = withoutLiterals(pattern);
  return Object.keys(HOUR_LETTERS).find((cycle) => letters.includes(HOUR_LETTERS[cycle]));
}

/** @param {string} tag */
export const defaultCycle = (tag) => cached(`hc|${tag}`, () => cycleIn(icu.skeletonPattern(tag, "j")) ?? "h23");

/**
 * A style's pattern in another hour cycle, which may gain or lose AM and PM. ICU 72
 * ignores the tag's cycle in styles.
 * @param {string} tag @param {string} pattern @param {string} cycle "" for the locale's own
 */
function withCycle(tag, pattern, cycle) {
  if (!cycle || (cycleIn(pattern) ?? cycle) === cycle) return pattern;
  const fields = withoutLiterals(pattern).replace(/[^A-Za-z]|[abB]/g, "");
  return icu.skeletonPattern(tag, fields.replace(/[hHkK]/g, HOUR_LETTERS[cycle]));
}

/** The options that a pattern shows. @param {string} pattern */
function componentsIn(pattern) {
  const letters = withoutLiterals(pattern);
  return Object.fromEntries(
    COMPONENTS.map(([name, shownBy, values]) => {
      const run = shownBy.exec(letters)?.[0];
      if (!run || name === "fractionalSecondDigits") return [name, run?.length];
      const keys = Object.keys(values);
      const matches = (/** @type {string} */ key) => (name === "timeZoneName" ? values[key] === run : values[key].length === run.length);
      return [name, keys.find(matches) ?? keys[0]];
    }),
  );
}

/** @param {string} name */
function toOffset(name) {
  const offset = /^([+-])([01]\d|2[0-3])(?::?([0-5]\d))?$/.exec(name);
  return offset && `${offset[1]}${offset[2]}:${offset[3] ?? "00"}`.replace("-00:00", "+00:00");
}

/** A zone's name for resolvedOptions(), and for openDate(). @param {unknown} given */
function toTimeZone(given) {
  const name = given === undefined ? undefined : `${given}`;
  return cached(`zone|${name?.length}|${name}`, () => {
    // The name of the local zone is always accepted, even if it is Etc/Unknown.
    const zone = name === undefined ? findZone() : (toOffset(name) ?? findZone(name) ?? (name === findZone() && name));
    if (!zone) throw new RangeError(`'${name?.slice(0, 64)}' is not a time zone`);
    if (/^[+-]/.test(zone)) return { timeZone: zone, zone: `GMT${zone}` };
    return { timeZone: zone === "UTC" ? zone : canonicalZone(zone), zone };
  });
}

/**
 * Canadian English writes numeric dates as 2025-06-17. CLDR 42, which ICU 72 has, is alone in writing
 * 6/17/2025, though later releases still do so with an era, and in a range of dates alone.
 * @param {string} tag
 */
const isYearFirst = (tag) => tag.startsWith("en-CA-u-ca-gregory-");

/** @param {string} pattern */
const withYearFirst = (pattern) =>
  pattern.includes("G") ? pattern : pattern.replace(/\bMM?(\/dd?)?(?:\/(y+))?\b/, (all, day, year) => (day || year ? [year, "MM", day && "dd"].filter(Boolean).join("-") : all));

/** @param {IntlOptions} options */
function readSkeleton(options) {
  let skeleton = "";
  for (const [name, , values] of COMPONENTS) {
    const value = name === "fractionalSecondDigits" ? bounded(options[name], name, 1, 3) : option(options, name, Object.keys(values));
    if (value !== undefined) skeleton += values[value];
  }
  return skeleton;
}

/**
 * ECMA-402's CreateDateTimeFormat.
 * @param {unknown} locales @param {unknown} given @param {"any" | "date" | "time"} required
 * @param {string} defaults the skeleton for when none of the required fields is asked for
 */
export function dateTimeFormat(locales, given, required = "any", defaults = "yMd") {
  const requested = localeList(locales);
  const options = coerceOptions(given);
  readMatcher(options);
  const ca = typeOption(options, "calendar");
  const nu = typeOption(options, "numberingSystem");
  const hour12 = flag(options, "hour12");
  const hc = option(options, "hourCycle", Object.keys(HOUR_LETTERS));
  const match = resolveLocale(requested, { ca, hc: hour12 === undefined ? hc : null, nu });
  const { locale, base, values } = match;
  const { timeZone, zone } = toTimeZone(options.timeZone);
  let skeleton = readSkeleton(options);
  option(options, "formatMatcher", ["basic", "best fit"]);
  const dateStyle = option(options, "dateStyle", STYLES);
  const timeStyle = option(options, "timeStyle", STYLES);
  const styled = dateStyle || timeStyle;
  if (styled && skeleton) throw new TypeError("dateStyle and timeStyle cannot be used with options for single fields");
  if (required === "date" ? timeStyle : required === "time" && dateStyle) throw new TypeError(`this method shows only a ${required}`);
  if (!{ any: /[EyMdBjmsS]/, date: /[EyMd]/, time: /[BjmsS]/ }[required].test(skeleton)) skeleton += defaults;

  const calendar = values.ca ?? listOf(data.preferredCalendars, base)[0];
  const numberingSystem = numberingOf(match);
  let cycle = values.hc;
  if (hour12 !== undefined) cycle = !hour12 ? "h23" : /^ja\b/.test(base) ? "h11" : "h12";
  // Asking for the usual cycle by name would make ICU rebuild the locale's own time patterns.
  if (cycle === undefined || cycle === defaultCycle(base)) cycle = "";
  const tag = `${base}-u-ca-${calendar === "iso8601" ? "gregory" : calendar}${cycle && `-hc-${cycle}`}-nu-${numberingSystem}`;
  const { pattern, rangePattern, hourCycle, components } = cached(`pattern|${tag}|${skeleton}|${dateStyle}|${timeStyle}`, () => {
    const letter = HOUR_LETTERS[cycle];
    // "j" brings the locale's AM and PM with it, which would displace a day period.
    const hour = letter ?? (skeleton.includes("B") ? HOUR_LETTERS[defaultCycle(base)] : "j");
    const found = styled
      ? withCycle(tag, icu.stylePattern(tag, STYLES.indexOf(dateStyle), STYLES.indexOf(timeStyle)), cycle)
      : icu.skeletonPattern(tag, skeleton.replaceAll("j", hour));
    // As in V8, CLDR's narrow space before AM becomes a plain one, which deployed code parses.
    let rangePattern = found.replace(/'[^']*'|[hHkK]/g, (each) => (each[0] === "'" ? each : (letter ?? each))).replaceAll("\u202f", " ");
    if (styled && isYearFirst(tag)) rangePattern = rangePattern.replace("/yy", "/y");
    const pattern = isYearFirst(tag) ? withYearFirst(rangePattern) : rangePattern;
    return { pattern, rangePattern, hourCycle: cycleIn(pattern), components: styled ? {} : componentsIn(pattern) };
  });
  return {
    resolved: { locale, calendar, numberingSystem, timeZone, hourCycle, hour12: hourCycle && hourCycle < "h2", ...components, dateStyle, timeStyle },
    tag,
    rangePattern,
    zone,
    handle: open(icu.openDate, tag, pattern, zone, STYLES.indexOf(dateStyle) + 1),
  };
}

/** @param {any} value */
function toTime(value) {
  const time = value === undefined ? Date.now() : +value;
  if (!(Math.abs(time) <= MAX_TIME)) throw new RangeError("Invalid time value");
  return Math.trunc(time) + 0;
}

/** By UDateFormatField. */
const PARTS = new Map(
  Object.entries({
    era: [0],
    year: [1, 18, 20],
    month: [2, 26],
    day: [3],
    hour: [4, 5, 15, 16],
    minute: [6],
    second: [7],
    fractionalSecond: [8],
    weekday: [9, 19, 25],
    dayPeriod: [14, 35, 36],
    timeZoneName: [17, 23, 24, 29, 31, 32, 33],
    yearName: [30],
    relatedYear: [34],
  }).flatMap(([type, ids]) => ids.map((id) => [id, type])),
);

/** @param {number} _ @param {number} id */
const partName = (_, id) => PARTS.get(id) ?? "unknown";

/** withYearFirst(), for the dates that ICU puts in a range of times. @param {IntlOptions[]} parts @param {string} tag */
function putYearsFirst(parts, tag) {
  const zero = formatNumber(open(openNumber, tag), 0);
  const padded = (/** @type {IntlOptions} */ part) => ([...part.value].length > 1 ? part : { ...part, value: zero + part.value });
  for (let i = 0; i < parts.length; i++) {
    if (parts[i].type !== "month" || parts[i + 1]?.value !== "/") continue;
    const [month, slash, ...rest] = parts.slice(i, i + (parts[i + 3]?.value === "/" ? 5 : 3));
    const fields = [rest.find(({ type }) => type === "year"), month, rest.find(({ type }) => type === "day")];
    const date = fields.flatMap((field) => (field ? [{ ...slash, value: "-" }, field.type === "year" ? field : padded(field)] : [])).slice(1);
    parts.splice(i, date.length, ...date);
  }
}

/** Gives each name of the zone the text that it has in its own end. @param {IntlOptions[]} parts @param {IntlHandle} handle @param {number[]} ends */
function renameZones(parts, handle, ends) {
  let end = 0;
  for (const part of parts) {
    if (part.source !== "shared") end = +(part.source === "endRange");
    if (part.type === "timeZoneName") part.value = toParts(icu.formatDate(handle, ends[end], true), partName).find(({ type }) => type === part.type)?.value;
  }
}

/** @param {ReturnType<typeof dateTimeFormat>} state @param {any} start @param {any} end */
function rangeParts({ handle, tag, rangePattern, zone, resolved }, start, end) {
  needEnds(start, end);
  const [from, to] = [+start, +end].map(toTime);
  const [text, fields, named] = icu.formatDateRange(handle, open(icu.openDateRange, tag, rangePattern, zone), from, to);
  // As in V8, CLDR's thin and narrow spaces become plain ones.
  const parts = toParts([text.replace(/[\u2009\u202f]/g, " "), fields], partName, true);
  // Ends that look the same are shown as format() shows one.
  if (parts.every(({ source }) => source === "shared")) return toParts(icu.formatDate(handle, from, true), partName, true);
  if (!named) renameZones(parts, handle, [from, to]);
  if (resolved.hourCycle && isYearFirst(tag) && !rangePattern.includes("G")) putYearsFirst(parts, tag);
  return parts;
}

export const DateTimeFormat = service(
  "DateTimeFormat",
  dateTimeFormat,
  (stateOf) => ({
    get format() {
      const state = stateOf(this);
      const { handle } = state;
      return (state.bound ??= anonymous((/** @type {unknown} */ date) => icu.formatDate(handle, toTime(date))));
    },
    formatToParts(/** @type {unknown} */ date) {
      return toParts(icu.formatDate(stateOf(this).handle, toTime(date), true), partName);
    },
    formatRange(/** @type {unknown} */ start, /** @type {unknown} */ end) {
      return rangeParts(stateOf(this), start, end).reduce((text, { value }) => text + value, "");
    },
    formatRangeToParts(/** @type {unknown} */ start, /** @type {unknown} */ end) {
      return rangeParts(stateOf(this), start, end);
    },
  }),
  { callable: true },
);
