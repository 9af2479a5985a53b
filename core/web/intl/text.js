// Intl.Collator, Intl.ListFormat, Intl.Segmenter and Intl.DisplayNames.
import { compare, openCollator } from "native:intl/collate";
import { formatList, openList } from "native:intl/format";
import { displayName } from "native:intl/names";
import { openSegmenter, segment } from "native:intl/segment";
import { anonymous, check, coerceOptions, flag, localeList, open, option, readMatcher, resolveLocale, service, setTag, strictOptions, toParts, typeOption, WIDTHS } from "./common.js";
import { baseName, canonicalize, parse, REGION, SCRIPT, titleCase, TYPE } from "./tags.js";

/** @type {Record<string, string>} */
const STRENGTHS = { base: "ks-level1", accent: "ks-level2", case: "kc-ks-level1", variant: "ks-level3" };

/** @param {unknown} locales @param {unknown} given */
export function collator(locales, given) {
  const requested = localeList(locales);
  const options = coerceOptions(given);
  const usage = option(options, "usage", ["sort", "search"], "sort");
  readMatcher(options);
  const co = typeOption(options, "collation");
  const kn = flag(options, "numeric")?.toString();
  const kf = option(options, "caseFirst", ["upper", "lower", "false"]);
  const { locale, base, values } = resolveLocale(requested, { co: usage === "sort" ? co : null, kf, kn });
  const sensitivity = option(options, "sensitivity", Object.keys(STRENGTHS), "variant");
  // CLDR's defaults differ from the root's in these three languages.
  const ignorePunctuation = flag(options, "ignorePunctuation") ?? /^th\b/.test(base);
  const caseFirst = values.kf ?? (/^(?:da|mt)\b/.test(base) ? "upper" : "false");
  const numeric = values.kn === "";
  const type = usage === "sort" ? values.co : usage;
  const tag = `${base}-u${type ? `-co-${type}` : ""}-ka-${ignorePunctuation ? "shifted" : "noignore"}-kf-${caseFirst}-kn-${numeric}-${STRENGTHS[sensitivity]}`;
  return {
    resolved: { locale, usage, sensitivity, ignorePunctuation, collation: values.co ?? "default", numeric, caseFirst },
    handle: open(openCollator, tag),
  };
}

export const Collator = service(
  "Collator",
  collator,
  (stateOf) => ({
    get compare() {
      const state = stateOf(this);
      const { handle } = state;
      return (state.bound ??= anonymous((/** @type {unknown} */ a, /** @type {unknown} */ b) => compare(handle, a, b)));
    },
  }),
  { callable: true },
);

/** @param {unknown} locales @param {unknown} given */
function negotiate(locales, given) {
  const requested = localeList(locales);
  const options = strictOptions(given);
  readMatcher(options);
  return { options, locale: resolveLocale(requested).locale };
}

const LIST_TYPES = ["conjunction", "disjunction", "unit"];
const LIST_ELEMENT_FIELD = 1;

const MAX_LIST_ITEMS = 10000;
const MAX_LIST_TEXT = 2 ** 20;

/** @param {Iterable<unknown>} list */
function toItems(list = []) {
  const items = [];
  let length = 0;
  for (const item of list) {
    if (typeof item !== "string") throw new TypeError("a list's items must be strings");
    if (items.push(item) > MAX_LIST_ITEMS) throw new RangeError(`Intl formats lists of at most ${MAX_LIST_ITEMS} items`);
    length += item.length;
  }
  if (length > MAX_LIST_TEXT) throw new RangeError(`Intl takes texts of at most ${MAX_LIST_TEXT} characters`);
  return { items, isShort: items.length <= 256 && length <= 8192 };
}

/** @param {IntlHandle} handle @param {string[]} items @param {boolean} parts */
const joinShort = (handle, items, parts) => formatList(handle, items.join(""), Int32Array.from(items, (item) => item.length), parts);

/** @param {IntlHandle} handle @param {string[]} items */
const shortParts = (handle, items) => toParts(joinShort(handle, items, true), (_, id) => (id === LIST_ELEMENT_FIELD ? "element" : "literal"));

/**
 * A time slice cannot end inside ICU. So it joins only a sample of a long list, which shows the
 * words at the start, in the middle and at the end. Spanish and Hebrew choose the last by how its
 * item begins, and both take an alef as they take an empty item.
 * @param {IntlHandle} handle @param {string[]} items
 */
function longParts(handle, items) {
  const sample = items.slice(-4).map((item) => item.slice(0, 8) || "\u05d0");
  const words = [""];
  for (const { type, value } of shortParts(handle, sample)) {
    if (type === "element") words.push("");
    else words[words.length - 1] = value;
  }
  const literal = (/** @type {string} */ value) => (value ? [{ type: "literal", value }] : []);
  const wordBefore = (/** @type {number} */ i) => words[i < 2 ? i : Math.max(2, i + sample.length - items.length)];
  return [...items.flatMap((value, i) => [...literal(wordBefore(i)), { type: "element", value }]), ...literal(words[sample.length])];
}

/** @param {IntlHandle} handle @param {Iterable<unknown>} list @returns {IntlOptions[]} */
export function listParts(handle, list) {
  const { items, isShort } = toItems(list);
  return (isShort ? shortParts : longParts)(handle, items);
}

/** @param {string} locale @param {string} type @param {string} style */
export const listFormat = (locale, type, style) => open(openList, locale, "", "", 3 * LIST_TYPES.indexOf(type) + WIDTHS.indexOf(style));

export const ListFormat = service(
  "ListFormat",
  (locales, given) => {
    const { options, locale } = negotiate(locales, given);
    const type = option(options, "type", LIST_TYPES, "conjunction");
    const style = option(options, "style", WIDTHS, "long");
    return { resolved: { locale, type, style }, handle: listFormat(locale, type, style) };
  },
  (stateOf) => ({
    format(/** @type {Iterable<unknown>} */ list) {
      const { handle } = stateOf(this);
      const { items, isShort } = toItems(list);
      return isShort ? joinShort(handle, items, false) : longParts(handle, items).map(({ value }) => value).join("");
    },
    formatToParts(/** @type {Iterable<unknown>} */ list) {
      return listParts(stateOf(this).handle, list);
    },
  }),
);

const GRANULARITIES = ["grapheme", "word", "sentence"];

/** `ends` is as segment() gives it. @typedef {{ input: string, ends: Int32Array, words: boolean }} Segmented */

/** @param {Segmented} segmented @param {number} i */
function segmentAt({ input, ends, words }, i) {
  const index = i ? ends[i - 1] >> 1 : 0;
  const data = { segment: input.slice(index, ends[i] >> 1), index, input };
  return words ? { ...data, isWordLike: !!(ends[i] & 1) } : data;
}

class SegmentIterator {
  #segmented;
  #next = 0;

  constructor(/** @type {Segmented} */ segmented) {
    this.#segmented = segmented;
  }

  next() {
    const done = this.#next >= this.#segmented.ends.length;
    return { value: done ? undefined : segmentAt(this.#segmented, this.#next++), done };
  }
}

Object.setPrototypeOf(SegmentIterator.prototype, Object.getPrototypeOf(Object.getPrototypeOf([].keys())));
setTag(SegmentIterator.prototype, "Segmenter String Iterator");

class Segments {
  #segmented;

  constructor(/** @type {Segmented} */ segmented) {
    this.#segmented = segmented;
  }

  containing(/** @type {number} */ position) {
    const { input, ends } = this.#segmented;
    const index = Math.trunc(+position) || 0;
    if (index < 0 || index >= input.length) return undefined;
    let low = 0;
    for (let high = ends.length - 1; low < high; ) {
      const middle = (low + high) >> 1;
      if (ends[middle] >> 1 > index) high = middle;
      else low = middle + 1;
    }
    return segmentAt(this.#segmented, low);
  }

  [Symbol.iterator]() {
    return new SegmentIterator(this.#segmented);
  }
}

for (const { prototype } of [SegmentIterator, Segments]) Reflect.deleteProperty(prototype, "constructor");

export const Segmenter = service(
  "Segmenter",
  (locales, given) => {
    const { options, locale } = negotiate(locales, given);
    const granularity = option(options, "granularity", GRANULARITIES, "grapheme");
    return { resolved: { locale, granularity }, handle: open(openSegmenter, locale, "", "", GRANULARITIES.indexOf(granularity)) };
  },
  (stateOf) => ({
    segment(/** @type {unknown} */ text) {
      const { handle, resolved } = stateOf(this);
      const input = `${text}`;
      const words = resolved.granularity === "word";
      return new Segments({ input, ends: new Int32Array(segment(handle, input, words)), words });
    },
  }),
);

/** By UDateTimePatternField. @type {Record<string, number>} */
const FIELDS = { era: 0, year: 1, quarter: 2, month: 3, weekOfYear: 4, weekday: 6, day: 9, dayPeriod: 10, hour: 11, minute: 12, second: 13, timeZoneName: 15 };

/** Each type's canonical code, in the order of displayName()'s types. @type {Record<string, (code: string) => string>} */
const CODES = {
  language: (code) => baseName(canonicalize(parse(check(code, "language", /^(?!.*-.-)/)))),
  region: (code) => check(code, "region", REGION).toUpperCase(),
  script: (code) => titleCase(check(code, "script", SCRIPT)),
  currency: (code) => check(code, "currency", /^[a-z]{3}$/i).toUpperCase(),
  calendar: (code) => check(code, "calendar", TYPE).toLowerCase(),
  dateTimeField: (code) => check(code, "dateTimeField", Object.keys(FIELDS)),
};
const NAME_TYPES = Object.keys(CODES);

export const DisplayNames = service(
  "DisplayNames",
  (locales, given) => {
    const { options, locale } = negotiate(locales, given);
    const style = option(options, "style", WIDTHS, "long");
    const type = option(options, "type", NAME_TYPES);
    if (!type) throw new TypeError("Intl.DisplayNames needs a type");
    const fallback = option(options, "fallback", ["code", "none"], "code");
    const display = option(options, "languageDisplay", ["dialect", "standard"], "dialect");
    return { resolved: { locale, style, type, fallback, languageDisplay: type === "language" ? display : undefined } };
  },
  (stateOf) => ({
    of(/** @type {unknown} */ given) {
      const { locale, style, type, fallback, languageDisplay } = stateOf(this).resolved;
      const code = CODES[type](`${given}`);
      const kind = languageDisplay === "standard" ? NAME_TYPES.length : NAME_TYPES.indexOf(type);
      const name = displayName(locale, kind, WIDTHS.indexOf(style), type === "dateTimeField" ? FIELDS[code] : code);
      return name || (fallback === "code" ? code : undefined);
    },
  }),
  { length: 2 },
);
