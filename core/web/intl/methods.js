// localeCompare() and the toLocale...() methods. Each takes `this` as its first argument.
import { changeCase } from "native:intl/case";
import { compare as compareWith } from "native:intl/collate";
import { formatDate } from "native:intl/date";
import { formatNumber } from "native:intl/format";
import { cached, DEFAULT_LOCALE, localeList } from "./common.js";
import { dateTimeFormat } from "./date.js";
import { numberFormat, toDecimal } from "./number.js";
import { collator } from "./text.js";

/**
 * With at most one tag and no options, nothing can observe the constructor's steps, so they are skipped.
 * @param {string} name @param {(locales: unknown, options: unknown) => { handle: IntlHandle }} make
 * @param {unknown} locales @param {unknown} options
 */
function handleFor(name, make, locales = DEFAULT_LOCALE, options = undefined) {
  if (options !== undefined || typeof locales !== "string") return make(locales, options).handle;
  return cached(`method|${name}|${locales}`, () => make(locales, undefined).handle);
}

/** @param {unknown} self */
function thisString(self) {
  if (self === undefined || self === null) throw new TypeError(`a string method was called on ${self}`);
  return `${self}`;
}

/** @param {unknown} self @param {unknown} other @param {unknown} locales @param {unknown} options */
export function compare(self, other, locales, options) {
  const a = thisString(self);
  const b = `${other}`;
  return compareWith(handleFor("compare", collator, locales, options), a, b);
}

/** Only these languages have case rules of their own. @param {boolean} upper */
const caseMethod = (upper) => (/** @type {unknown} */ self, /** @type {unknown} */ locales) => {
  const text = thisString(self);
  const language = /^(?:az|el|hy|lt|tr)\b/.exec(localeList(locales)[0] ?? "");
  if (language) return changeCase(language[0], text, upper);
  return upper ? text.toUpperCase() : text.toLowerCase();
};

export const lowerCase = caseMethod(false);
export const upperCase = caseMethod(true);

/** @param {() => unknown} valueOf */
const numberMethod = (valueOf) => (/** @type {unknown} */ self, /** @type {unknown} */ locales, /** @type {unknown} */ options) => {
  const value = toDecimal(valueOf.call(self));
  return formatNumber(handleFor("number", numberFormat, locales, options), value);
};

export const number = numberMethod(Number.prototype.valueOf);
export const bigint = numberMethod(BigInt.prototype.valueOf);

const { getTime } = Date.prototype;

/** @param {"any" | "date" | "time"} required @param {string} defaults */
function dateMethod(required, defaults) {
  const make = (/** @type {unknown} */ locales, /** @type {unknown} */ options) => dateTimeFormat(locales, options, required, defaults);
  return (/** @type {unknown} */ self, /** @type {unknown} */ locales, /** @type {unknown} */ options) => {
    const time = getTime.call(self);
    return Number.isNaN(time) ? "Invalid Date" : formatDate(handleFor(required, make, locales, options), time);
  };
}

export const dateTime = dateMethod("any", "yMdjms");
export const date = dateMethod("date", "yMd");
export const time = dateMethod("time", "jms");
