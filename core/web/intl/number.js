// Intl.NumberFormat, Intl.PluralRules and Intl.RelativeTimeFormat, on ICU's number skeletons.
import { currencyDigits } from "native:intl/data";
import * as icu from "native:intl/format";
import { anonymous, bounded, check, coerceOptions, isObject, localeList, needEnds, numberingOf, open, option, readMatcher, resolveLocale, service, toParts, typeOption, WIDTHS } from "./common.js";

export const UNITS = (
  "acre bit byte celsius centimeter day degree fahrenheit fluid-ounce foot gallon gigabit gigabyte gram hectare hour " +
  "inch kilobit kilobyte kilogram kilometer liter megabit megabyte meter microsecond mile mile-scandinavian milliliter " +
  "millimeter millisecond minute month nanosecond ounce percent petabyte pound second stone terabit terabyte week yard year"
).split(" ");

const INCREMENTS = "1 2 5 10 20 25 50 100 200 250 500 1000 2000 2500 5000".split(" ");
const NOTATIONS = ["standard", "scientific", "engineering", "compact"];
/** Each of these maps an option's values to ICU's words. @type {Record<string, string>} */
const ROUNDING = { ceil: "ceiling", floor: "floor", expand: "up", trunc: "down", halfCeil: "half-ceiling", halfFloor: "half-floor", halfExpand: "half-up", halfTrunc: "half-down", halfEven: "half-even" };
/** @type {Record<string, string>} */
const SIGNS = { auto: "auto", never: "never", always: "always", exceptZero: "except-zero", negative: "negative" };
/** @type {Record<string, string>} */
const CURRENCY_WIDTHS = { code: "iso-code", symbol: "short", narrowSymbol: "narrow", name: "full-name" };
/** @type {Record<string, string>} */
const GROUPING = { min2: "min2", auto: "auto", always: "on-aligned", false: "off" };

/** ECMA-402's SetNumberFormatDigitOptions. @param {IntlOptions} options @param {number} least @param {number} most @param {string} notation */
function readDigits(options, least, most, notation) {
  const minimumIntegerDigits = bounded(options.minimumIntegerDigits, "minimumIntegerDigits", 1, 21, 1);
  let { minimumFractionDigits: minFraction, maximumFractionDigits: maxFraction, minimumSignificantDigits: minSignificant, maximumSignificantDigits: maxSignificant } = options;
  const roundingIncrement = bounded(options.roundingIncrement, "roundingIncrement", 1, 5000, 1);
  check(roundingIncrement, "roundingIncrement", INCREMENTS);
  const roundingMode = option(options, "roundingMode", Object.keys(ROUNDING), "halfExpand");
  let roundingPriority = option(options, "roundingPriority", ["auto", "morePrecision", "lessPrecision"], "auto");
  const trailingZeroDisplay = option(options, "trailingZeroDisplay", ["auto", "stripIfInteger"], "auto");
  if (roundingIncrement !== 1) most = least;
  const hasSignificant = minSignificant !== undefined || maxSignificant !== undefined;
  const hasFraction = minFraction !== undefined || maxFraction !== undefined;
  const both = roundingPriority !== "auto";

  if (both || hasSignificant) {
    minSignificant = bounded(minSignificant, "minimumSignificantDigits", 1, 21, 1);
    maxSignificant = bounded(maxSignificant, "maximumSignificantDigits", minSignificant, 21, 21);
  }
  if (both || (!hasSignificant && (hasFraction || notation !== "compact"))) {
    minFraction = bounded(minFraction, "minimumFractionDigits", 0, 100);
    maxFraction = bounded(maxFraction, "maximumFractionDigits", minFraction ?? 0, 100, Math.max(most, minFraction ?? 0));
    minFraction ??= Math.min(least, maxFraction);
  } else if (hasSignificant) {
    minFraction = maxFraction = undefined;
  } else {
    [minFraction, maxFraction, minSignificant, maxSignificant, roundingPriority] = [0, 0, 1, 2, "morePrecision"];
  }
  if (roundingIncrement !== 1 && minSignificant) throw new TypeError("roundingIncrement works with fraction digits alone");
  if (roundingIncrement !== 1 && minFraction !== maxFraction) throw new RangeError("roundingIncrement needs a fixed number of fraction digits");

  const fraction = maxFraction ? `.${"0".repeat(minFraction).padEnd(maxFraction, "#")}` : ".";
  const significant = "@".repeat(minSignificant).padEnd(maxSignificant, "#");
  let precision = significant || fraction;
  if (roundingPriority !== "auto") precision = `${fraction}/${significant}${roundingPriority === "morePrecision" ? "r" : "s"}`;
  if (roundingIncrement !== 1) {
    const digits = `${roundingIncrement}`.padStart(maxFraction + 1, "0");
    precision = `precision-increment/${maxFraction ? `${digits.slice(0, -maxFraction)}.${digits.slice(-maxFraction)}` : digits}`;
  }
  if (trailingZeroDisplay !== "auto") precision += "/w";
  return {
    digits: { minimumIntegerDigits, minimumFractionDigits: minFraction, maximumFractionDigits: maxFraction, minimumSignificantDigits: minSignificant, maximumSignificantDigits: maxSignificant },
    rounding: { roundingIncrement, roundingMode, roundingPriority, trailingZeroDisplay },
    skeleton: `${precision} rounding-mode-${ROUNDING[roundingMode]} integer-width/*${"0".repeat(minimumIntegerDigits)}`,
  };
}

/** @param {IntlOptions} options @returns {[IntlOptions, string]} the resolved options and their skeleton */
function readStyle(options) {
  const style = option(options, "style", ["decimal", "percent", "currency", "unit"], "decimal");
  const currency = option(options, "currency", /^[a-z]{3}$/i)?.toUpperCase();
  if (style === "currency" && !currency) throw new TypeError("the currency style needs a currency");
  const currencyDisplay = option(options, "currencyDisplay", Object.keys(CURRENCY_WIDTHS), "symbol");
  const currencySign = option(options, "currencySign", ["standard", "accounting"], "standard");
  const unit = option(options, "unit", /^(?!.*-per-.*-per-)/);
  if (style === "unit" && unit === undefined) throw new TypeError("the unit style needs a unit");
  for (const simple of unit?.split("-per-") ?? []) check(simple, "unit", UNITS);
  const unitDisplay = option(options, "unitDisplay", WIDTHS, "short");
  if (style === "currency")
    return [{ style, currency, currencyDisplay, currencySign }, `currency/${currency} unit-width-${CURRENCY_WIDTHS[currencyDisplay]}`];
  if (style === "unit") return [{ style, unit, unitDisplay }, `unit/${unit} unit-width-${unitDisplay === "long" ? "full-name" : unitDisplay}`];
  return [{ style }, style === "percent" ? "percent scale/100" : ""];
}

/** @param {IntlOptions} options @param {string} fallback */
function readGrouping({ useGrouping }, fallback) {
  if (useGrouping === undefined) return fallback;
  if (useGrouping === true || !useGrouping) return useGrouping ? "always" : false;
  const value = check(useGrouping, "useGrouping", ["min2", "auto", "always", "true", "false"]);
  return value === "true" || value === "false" ? fallback : value;
}

/** @param {string} notation @param {string} display */
const notationSkeleton = (notation, display) => (notation === "compact" ? `compact-${display}` : notation === "standard" ? "" : notation);

/** @param {unknown} locales @param {unknown} given */
export function negotiate(locales, given, toOptions = coerceOptions) {
  const requested = localeList(locales);
  const options = toOptions(given);
  readMatcher(options);
  const match = resolveLocale(requested, { nu: typeOption(options, "numberingSystem") });
  const numberingSystem = numberingOf(match);
  return { options, locale: match.locale, numberingSystem, tag: `${match.base}-u-nu-${numberingSystem}` };
}

/** @param {unknown} locales @param {unknown} given */
export function numberFormat(locales, given) {
  const { options, locale, numberingSystem, tag } = negotiate(locales, given);
  const [style, styleSkeleton] = readStyle(options);
  const notation = option(options, "notation", NOTATIONS, "standard");
  const cents = style.currency && notation === "standard" ? currencyDigits(style.currency) : undefined;
  const { digits, rounding, skeleton: digitSkeleton } = readDigits(options, cents ?? 0, cents ?? (style.style === "percent" ? 0 : 3), notation);
  const display = option(options, "compactDisplay", ["short", "long"], "short");
  const useGrouping = readGrouping(options, notation === "compact" ? "min2" : "auto");
  const signDisplay = option(options, "signDisplay", Object.keys(SIGNS), "auto");
  let sign = SIGNS[signDisplay];
  if (style.currencySign === "accounting" && sign !== "never") sign = sign === "auto" ? "accounting" : `accounting-${sign}`;
  const skeleton = `${styleSkeleton} ${digitSkeleton} ${notationSkeleton(notation, display)} group-${GROUPING[`${useGrouping}`]} sign-${sign}`;
  const compactDisplay = notation === "compact" ? display : undefined;
  return {
    resolved: { locale, numberingSystem, ...style, ...digits, useGrouping, notation, compactDisplay, signDisplay, ...rounding },
    tag,
    skeleton,
    handle: open(icu.openNumber, tag, skeleton),
  };
}

/** ToPrimitive, with the hint "number". @param {any} value */
function toPrimitive(value) {
  if (!isObject(value)) return value;
  const exotic = /** @type {any} */ (value)[Symbol.toPrimitive];
  const result = exotic === undefined || exotic === null ? Date.prototype[Symbol.toPrimitive].call(value, "number") : exotic.call(value, "number");
  if (isObject(result)) throw new TypeError("cannot convert an object to a number");
  return result;
}

/** A number, or a string if that keeps more digits. @param {unknown} value @returns {number | string} */
export function toDecimal(value) {
  const primitive = toPrimitive(value);
  if (typeof primitive === "bigint") return `${primitive}`;
  const number = +primitive;
  if (typeof primitive !== "string" || !number || !Number.isFinite(number)) return number;
  return /^\s*0[box]/i.test(primitive) ? `${BigInt(primitive)}` : primitive.trim();
}

const NUMBER_CATEGORY = 2;
/** By UNumberFormatFields. */
const PARTS = ["integer", "fraction", "decimal", "exponentSeparator", "exponentMinusSign", "exponentInteger", "group", "currency", "percentSign", "literal", "sign", "unit", "compact", "approximatelySign"];

/** @param {IntlOptions} resolved @param {number | string} value @returns {Parameters<typeof toParts>[1]} */
const partNamer = (resolved, value) => (category, id, text) => {
  const type = category === NUMBER_CATEGORY ? PARTS[id] : undefined;
  if (type === "sign") return text.includes("+") ? "plusSign" : "minusSign";
  if (type === "integer") return Number.isNaN(value) ? "nan" : text === "∞" ? "infinity" : type;
  return type === "percentSign" && resolved.style === "unit" ? "unit" : type;
};

/** @param {ReturnType<typeof numberFormat>} state @param {number | string} decimal */
export const numberParts = ({ handle, resolved }, decimal) => toParts(icu.formatNumber(handle, decimal, true), partNamer(resolved, decimal));

/** @param {unknown} start @param {unknown} end */
function toEnds(start, end) {
  needEnds(start, end);
  const ends = [toDecimal(start), toDecimal(end)];
  if (ends.some(Number.isNaN)) throw new RangeError("a range cannot start or end at NaN");
  return ends;
}

/** @param {{ tag: string, skeleton: string }} state */
const rangeOf = ({ tag, skeleton }) => open(icu.openNumberRange, tag, skeleton);

export const NumberFormat = service(
  "NumberFormat",
  numberFormat,
  (stateOf) => ({
    get format() {
      const state = stateOf(this);
      const { handle } = state;
      return (state.bound ??= anonymous((/** @type {unknown} */ value) => icu.formatNumber(handle, toDecimal(value))));
    },
    formatToParts(/** @type {unknown} */ value) {
      return numberParts(stateOf(this), toDecimal(value));
    },
    formatRange(/** @type {unknown} */ start, /** @type {unknown} */ end) {
      const state = stateOf(this);
      const [from, to] = toEnds(start, end);
      return icu.formatNumberRange(rangeOf(state), from, to);
    },
    formatRangeToParts(/** @type {unknown} */ start, /** @type {unknown} */ end) {
      const state = stateOf(this);
      const [from, to] = toEnds(start, end);
      return toParts(icu.formatNumberRange(rangeOf(state), from, to, true), partNamer(state.resolved, from), true);
    },
  }),
  { callable: true },
);

export const PluralRules = service(
  "PluralRules",
  (locales, given) => {
    const requested = localeList(locales);
    const options = coerceOptions(given);
    readMatcher(options);
    const type = option(options, "type", ["cardinal", "ordinal"], "cardinal");
    const notation = option(options, "notation", NOTATIONS, "standard");
    const display = option(options, "compactDisplay", ["short", "long"], "short");
    const { digits, rounding, skeleton } = readDigits(options, 0, 3, notation);
    const { locale } = resolveLocale(requested);
    const rules = open(icu.openPlural, locale, "", "", +(type === "ordinal"));
    const present = icu.pluralCategories(rules);
    const pluralCategories = ["zero", "one", "two", "few", "many", "other"].filter((each) => present.includes(each));
    const compactDisplay = notation === "compact" ? display : undefined;
    return {
      resolved: { locale, type, notation, compactDisplay, ...digits, pluralCategories, ...rounding },
      tag: locale,
      skeleton: `${skeleton} ${notationSkeleton(notation, display)}`,
      rules,
    };
  },
  (stateOf) => ({
    select(/** @type {unknown} */ value) {
      const { rules, tag, skeleton } = stateOf(this);
      return icu.selectPlural(rules, open(icu.openNumber, tag, skeleton), toDecimal(value));
    },
    selectRange(/** @type {unknown} */ start, /** @type {unknown} */ end) {
      const state = stateOf(this);
      const [from, to] = toEnds(start, end);
      return icu.selectPluralRange(state.rules, rangeOf(state), from, to);
    },
  }),
);

/** By URelativeDateTimeUnit. */
const TIME_UNITS = ["year", "quarter", "month", "week", "day", "hour", "minute", "second"];

/** @param {{ handle: IntlHandle, resolved: IntlOptions }} state @param {any} value @param {unknown} given @param {boolean} parts */
function formatRelative({ handle, resolved }, value, given, parts) {
  const offset = +value;
  const unit = check(`${given}`.replace(/s$/, ""), "unit", TIME_UNITS);
  if (!Number.isFinite(offset)) throw new RangeError("a relative time must be finite");
  // ICU would call an offset within 0.01 of a day "today".
  const numeric = resolved.numeric === "always" || !Number.isInteger(offset);
  const result = icu.formatRelative(handle, offset, TIME_UNITS.indexOf(unit), numeric, parts);
  if (!parts) return result;
  // The field of the whole number covers the same text as its digits, and must not hide them.
  const fields = new Int32Array(result[1]);
  for (let i = 0; i < fields.length; i += 4) if (fields[i] !== NUMBER_CATEGORY) fields[i + 3] = fields[i + 2];
  return toParts(result, partNamer(resolved, offset)).map((part) => (part.type === "literal" ? part : { ...part, unit }));
}

export const RelativeTimeFormat = service(
  "RelativeTimeFormat",
  (locales, given) => {
    const { options, locale, numberingSystem, tag } = negotiate(locales, given);
    const style = option(options, "style", WIDTHS, "long");
    const numeric = option(options, "numeric", ["always", "auto"], "always");
    return { resolved: { locale, style, numeric, numberingSystem }, handle: open(icu.openRelative, tag, "", "", WIDTHS.indexOf(style)) };
  },
  (stateOf) => ({
    format(/** @type {unknown} */ value, /** @type {unknown} */ unit) {
      return formatRelative(stateOf(this), value, unit, false);
    },
    formatToParts(/** @type {unknown} */ value, /** @type {unknown} */ unit) {
      return formatRelative(stateOf(this), value, unit, true);
    },
  }),
);
