// Intl.DurationFormat, which is made of number formats and a list format.
import { skeletonPattern } from "native:intl/date";
import { bounded, cached, isObject, option, service, strictOptions, WIDTHS } from "./common.js";
import { negotiate, numberFormat, numberParts } from "./number.js";
import { listFormat, listParts } from "./text.js";

const UNITS = ["years", "months", "weeks", "days", "hours", "minutes", "seconds", "milliseconds", "microseconds", "nanoseconds"];
const [DAYS, HOURS, MINUTES, SECONDS] = [3, 4, 5, 6];
/** The nanoseconds in each unit from days on. */
const LENGTHS = [86400e9, 3600e9, 60e9, 1e9, 1e6, 1e3, 1].map(BigInt);

/** A unit whose style is "fractional" is shown as decimals of the one before. @typedef {{ style: string, display: string }} UnitOptions */

/** @param {string | undefined} style */
const isDigital = (style) => style === "numeric" || style === "2-digit";

/** ECMA-402's GetDurationUnitOptions. @param {IntlOptions} options @param {number} index @param {string} base @param {string} [previous] @returns {UnitOptions} */
function readUnit(options, index, base, previous) {
  const unit = UNITS[index];
  const digits = index < HOURS ? [] : index <= SECONDS ? ["numeric", "2-digit"] : ["numeric"];
  const afterDigits = isDigital(previous) || previous === "fractional";
  const followsColon = index === MINUTES || index === SECONDS;
  let style = option(options, unit, [...WIDTHS, ...digits]);
  let shown = style !== undefined || (base === "digital" && index === HOURS) || (afterDigits && followsColon);
  style ??= afterDigits ? "numeric" : base !== "digital" ? base : index < HOURS ? "short" : "numeric";
  if (style === "numeric" && index > SECONDS) [style, shown] = ["fractional", false];
  const display = option(options, `${unit}Display`, ["auto", "always"], shown ? "always" : "auto");
  if (style === "fractional" && display === "always") throw new RangeError(`numeric ${unit} are decimals, and cannot always be displayed`);
  if (afterDigits && WIDTHS.includes(style)) throw new RangeError(`${unit} must be numeric, as the unit before is`);
  return { style: afterDigits && followsColon ? "2-digit" : style, display };
}

/** @param {unknown} locales @param {unknown} given */
function durationFormat(locales, given) {
  const { options, locale, numberingSystem, tag } = negotiate(locales, given, strictOptions);
  const style = option(options, "style", [...WIDTHS, "digital"], "short");
  /** @type {IntlOptions} */
  const resolved = { locale, numberingSystem, style };
  /** @type {UnitOptions[]} */
  const units = [];
  for (const [index, name] of UNITS.entries()) {
    const unit = readUnit(options, index, style, units.at(-1)?.style);
    units.push(unit);
    resolved[name] = unit.style === "fractional" ? "numeric" : unit.style;
    resolved[`${name}Display`] = unit.display;
  }
  resolved.fractionalDigits = bounded(options.fractionalDigits, "fractionalDigits", 0, 9);
  const separator = cached(`separator|${tag}`, () => /m([.:])s/.exec(skeletonPattern(tag, "Hms"))?.[1] ?? ":");
  return { resolved, tag, units, separator, list: listFormat(tag, "unit", style === "digital" ? "short" : style) };
}

/** The nanoseconds in the units from `index` on. @param {bigint[]} values @param {number} index */
const total = (values, index) => values.reduce((sum, value, i) => (i < index ? sum : sum + value * LENGTHS[i - DAYS]), 0n);

/** ECMA-402's ToDurationRecord. @param {unknown} duration */
function toDuration(duration) {
  if (!isObject(duration)) throw new (typeof duration === "string" ? RangeError : TypeError)("a duration must be an object");
  /** @type {Map<string, number>} */
  const fields = new Map();
  for (const name of UNITS.toSorted()) {
    const value = duration[name];
    if (value === undefined) continue;
    fields.set(name, +value);
    if (!Number.isInteger(fields.get(name))) throw new RangeError(`a duration's ${name} must be an integer`);
  }
  if (!fields.size) throw new TypeError(`a duration needs one of ${UNITS.join(", ")}`);
  const signed = UNITS.map((name) => BigInt(fields.get(name) ?? 0));
  const negative = signed.some((value) => value < 0);
  if (negative && signed.some((value) => value > 0)) throw new RangeError("a duration's fields must have one sign");
  const values = signed.map((value) => (negative ? -value : value));
  if (values.slice(0, DAYS).some((value) => value >= 2 ** 32) || total(values, DAYS) / LENGTHS[SECONDS - DAYS] >= 2 ** 53)
    throw new RangeError("the duration is too long");
  return { negative, values };
}

/** The exact size of a unit, with the smaller ones as its decimals. @param {bigint[]} values @param {number} index */
function withDecimals(values, index) {
  const [nanoseconds, length] = [total(values, index), LENGTHS[index - DAYS]];
  return `${nanoseconds / length}.${`${length + (nanoseconds % length)}`.slice(1)}`;
}

/** ECMA-402's PartitionDurationFormatPattern. @param {ReturnType<typeof durationFormat>} state @param {unknown} duration */
function durationParts({ resolved: { fractionalDigits }, tag, units, separator, list }, duration) {
  const { negative, values } = toDuration(duration);
  const hasDecimals = (/** @type {number} */ index) => units[index + 1]?.style === "fractional";
  const wanted = (/** @type {number} */ index) => units[index].display === "always" || !!(hasDecimals(index) ? total(values, index) : values[index]);
  /** @type {IntlOptions[][]} */
  const items = [];
  let inClock = false;

  for (const [index, { style }] of units.entries()) {
    if (style === "fractional") break;
    if (!wanted(index) && !(index === MINUTES && inClock && wanted(SECONDS))) continue;
    const unit = UNITS[index].slice(0, -1);
    const format = numberFormat(tag, {
      ...(isDigital(style) ? { useGrouping: false, minimumIntegerDigits: style === "2-digit" ? 2 : 1 } : { style: "unit", unit, unitDisplay: style }),
      ...(hasDecimals(index) && { minimumFractionDigits: fractionalDigits ?? 0, maximumFractionDigits: fractionalDigits ?? 9, roundingMode: "trunc" }),
    });
    // Only the first number has the sign, even if it is zero.
    const decimal = (negative && !items.length ? "-" : "") + (hasDecimals(index) ? withDecimals(values, index) : values[index]);
    const parts = numberParts(format, decimal).map((part) => ({ ...part, unit }));
    if (inClock) items[items.length - 1].push({ type: "literal", value: separator }, ...parts);
    else items.push(parts);
    inClock = isDigital(style);
  }
  let next = 0;
  return listParts(list, items.map(textOf)).flatMap((part) => (part.type === "element" ? items[next++] : part));
}

/** @param {IntlOptions[]} parts */
const textOf = (parts) => parts.map(({ value }) => value).join("");

export const DurationFormat = service("DurationFormat", durationFormat, (stateOf) => ({
  format(/** @type {unknown} */ duration) {
    return textOf(durationParts(stateOf(this), duration));
  },
  formatToParts(/** @type {unknown} */ duration) {
    return durationParts(stateOf(this), duration);
  },
}));
