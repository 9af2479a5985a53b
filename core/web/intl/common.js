// What Intl's services share: options, locale negotiation, caches, parts, and their constructors.
import * as data from "native:intl/data";
import { baseName, canonicalize, canonicalValue, parse, serialize, TYPE } from "./tags.js";

export const DEFAULT_LOCALE = "en-US";
export const WIDTHS = ["long", "short", "narrow"];
const MAX_CACHED = 128;
const NO_OPTIONS = Object.freeze(Object.create(null));

/** @type {Map<string, any>} */
const cache = new Map();

/** @template T @param {string} key @param {() => T} make @returns {T} */
export function cached(key, make) {
  let value = cache.get(key);
  if (value === undefined) {
    value = make();
    if (cache.size >= MAX_CACHED) cache.clear();
    cache.set(key, value);
  }
  return value;
}

/** Services with the same settings share an ICU object. @param {IntlOpener} opener @param {string} locale */
export const open = (opener, locale, pattern = "", zone = "", number = 0) =>
  cached(`${opener.name}|${locale}|${pattern}|${zone}|${number}`, () => opener(locale, pattern, zone, number));

/** @param {(tag?: string) => string} list @param {string[]} tag */
export const listOf = (list, ...tag) => cached(`${list.name}|${tag}`, () => list(...tag).split(","));

/** @param {string[]} tag */
export const collationsOf = (...tag) => listOf(data.collations, ...tag).filter((each) => each !== "standard" && each !== "search");

/** @param {unknown} value @returns {value is IntlOptions} */
export const isObject = (value) => (typeof value === "object" && value !== null) || typeof value === "function";

/** @param {unknown} options @returns {IntlOptions} */
export function coerceOptions(options) {
  if (options === null) throw new TypeError("options must not be null");
  return options === undefined ? NO_OPTIONS : Object(options);
}

/** @param {unknown} options */
export function strictOptions(options) {
  if (options !== undefined && !isObject(options)) throw new TypeError("options must be an object");
  return coerceOptions(options);
}

/** @param {unknown} value @param {string} name @param {string[] | RegExp} allowed */
export function check(value, name, allowed) {
  const text = `${value}`;
  const listed = Array.isArray(allowed);
  if (listed ? allowed.includes(text) : allowed.test(text)) return text;
  throw new RangeError(`'${text}' is not a valid ${name}${listed ? `: use ${allowed.join(", ")}` : ""}`);
}

/** @param {IntlOptions} options @param {string} name @param {string[] | RegExp} allowed @param {string} [fallback] @returns {any} */
export function option(options, name, allowed, fallback) {
  const value = options[name];
  return value === undefined ? fallback : check(value, name, allowed);
}

/** @param {IntlOptions} options @param {string} name */
export function flag(options, name) {
  const value = options[name];
  return value === undefined ? undefined : !!value;
}

/** @param {any} value @param {string} name @param {number} min @param {number} max @param {number} [fallback] @returns {any} */
export function bounded(value, name, min, max, fallback) {
  if (value === undefined) return fallback;
  const number = +value;
  if (!(number >= min && number <= max)) throw new RangeError(`${name} must be from ${min} to ${max}`);
  return Math.floor(number);
}

/** @param {IntlOptions} options */
export const readMatcher = (options) => option(options, "localeMatcher", ["lookup", "best fit"]);

/** @param {IntlOptions} options @param {string} name */
export const typeOption = (options, name) => option(options, name, TYPE);

/** Each Intl.Locale's tag. @type {WeakMap<object, string>} */
export const localeTags = new WeakMap();

/** @param {any} item */
function canonicalTag(item) {
  if (typeof item !== "string" && !isObject(item)) throw new TypeError("a locale must be a string or an Intl.Locale");
  const text = localeTags.get(/** @type {object} */ (item)) ?? `${item}`;
  return cached(`tag|${text}`, () => serialize(canonicalize(parse(text))));
}

/** @param {any} locales @returns {string[]} */
export function localeList(locales) {
  if (locales === undefined) return [];
  if (typeof locales === "string" || localeTags.has(locales)) return [canonicalTag(locales)];
  if (locales === null) throw new TypeError("locales must not be null");
  const list = Object(locales);
  const length = Math.trunc(+list.length);
  const tags = new Set();
  for (let i = 0; i < length; i++) if (i in list) tags.add(canonicalTag(list[i]));
  return [...tags];
}

/** The nearest locale that ICU has, or "", with the tag's keywords. @param {string} text */
const lookUp = (text) =>
  cached(`match|${text}`, () => {
    const tag = parse(text);
    let base = baseName({ ...tag, variants: tag.variants.slice(0, 1) });
    while (base && !data.isAvailable(base)) base = base.slice(0, Math.max(base.lastIndexOf("-"), 0));
    return { base, keywords: tag.keywords };
  });

/** @type {Record<string, (base: string) => string[]>} */
const KEYWORD_VALUES = {
  ca: (base) => listOf(data.calendars, base),
  co: (base) => collationsOf(base),
  hc: () => ["h11", "h12", "h23", "h24"],
  kf: () => ["upper", "lower", "false"],
  kn: () => ["", "false"],
  nu: () => listOf(data.numberingSystems),
};

/**
 * ECMA-402's ResolveLocale. `values` has only the keywords that were asked for and are supported.
 * @param {string[]} requested @param {Record<string, string | null | undefined>} wanted in key order
 */
export function resolveLocale(requested, wanted = {}) {
  const { base, keywords } = lookUp(requested.find((tag) => lookUp(tag).base) ?? DEFAULT_LOCALE);
  /** @type {Record<string, string | undefined>} */
  const values = Object.create(null);
  let kept = "";
  for (const key of Object.keys(wanted)) {
    const supported = (/** @type {string | undefined} */ value) =>
      value !== undefined && KEYWORD_VALUES[key](base).includes(value) ? value : undefined;
    const given = wanted[key];
    if (given === null) continue;
    const inTag = supported(keywords.get(key));
    values[key] = supported(given && canonicalValue(key, given)) ?? inTag;
    if (inTag !== undefined && values[key] === inTag) kept += inTag ? `-${key}-${inTag}` : `-${key}`;
  }
  return { locale: kept ? `${base}-u${kept}` : base, base, values };
}

/** @param {ReturnType<typeof resolveLocale>} resolved */
export const numberingOf = ({ base, values }) => values.nu ?? cached(`nu|${base}`, () => data.numberingSystem(base));

const FIRST_SPAN_CATEGORY = 0x1000;

/**
 * Cuts a text into parts, each of the innermost field that covers it.
 * @param {IntlFields} result @param {(category: number, id: number, text: string) => string | undefined} typeOf
 * @param {boolean} [isRange]
 * @returns {IntlOptions[]}
 */
export function toParts([text, buffer], typeOf, isRange) {
  const numbers = new Int32Array(buffer);
  const fields = Array.from({ length: numbers.length / 4 }, (_, i) => numbers.subarray(4 * i, 4 * i + 4));
  const owners = new Int32Array(text.length).fill(-1);
  const sides = new Uint8Array(text.length);
  fields.sort((a, b) => b[3] - b[2] - (a[3] - a[2]));
  fields.forEach(([category, id, start, end], index) => {
    if (category < FIRST_SPAN_CATEGORY) owners.fill(index, start, end);
    else if (isRange) sides.fill(id + 1, start, end);
  });
  const starts = [...owners.keys()].filter((i) => !i || owners[i] !== owners[i - 1] || sides[i] !== sides[i - 1]);
  return starts.map((start, i) => {
    const value = text.slice(start, starts[i + 1]);
    const field = fields[owners[start]];
    const type = (field && typeOf(field[0], field[1], value)) ?? "literal";
    return isRange ? { type, value, source: ["shared", "startRange", "endRange"][sides[start]] } : { type, value };
  });
}

/** Defines `members` as a class would. @param {object} target @param {object} members */
export function install(target, members) {
  for (const [key, descriptor] of Object.entries(Object.getOwnPropertyDescriptors(members)))
    Object.defineProperty(target, key, { ...descriptor, enumerable: false });
}

/** @param {object} target @param {string} value */
export const setTag = (target, value) => Object.defineProperty(target, Symbol.toStringTag, { value, configurable: true });

/**
 * Makes a service's constructor.
 * @template {{ resolved: IntlOptions }} State
 * @param {string} name @param {(locales: unknown, options: unknown) => State} initialize
 * @param {(stateOf: (self: object) => State & { bound?: Function }) => object} members
 * @param {{ callable?: boolean, length?: number }} traits `callable` ones need no `new`
 */
export function service(name, initialize, members, { callable = false, length = 0 } = {}) {
  /** @type {WeakMap<object, State>} */
  const states = new WeakMap();
  const stateOf = (/** @type {object} */ self) => {
    const state = states.get(self);
    if (!state) throw new TypeError(`this is not an Intl.${name}`);
    return state;
  };
  /** @this {object} @param {unknown} locales @param {unknown} options */
  function Service(locales, options) {
    if (!new.target && !callable) throw new TypeError(`Intl.${name} must be called with new`);
    const self = new.target ? this : Object.create(Service.prototype);
    states.set(self, initialize(locales, options));
    return self;
  }
  Object.defineProperties(Service, { name: { value: name }, length: { value: length }, prototype: { writable: false } });
  install(Service, {
    supportedLocalesOf(/** @type {unknown} */ locales, options = undefined) {
      const requested = localeList(locales);
      readMatcher(coerceOptions(options));
      return requested.filter((tag) => lookUp(tag).base);
    },
  });
  install(Service.prototype, {
    resolvedOptions() {
      const entries = Object.entries(stateOf(this).resolved).filter((entry) => entry[1] !== undefined);
      return Object.fromEntries(entries.map(([key, value]) => [key, Array.isArray(value) ? [...value] : value]));
    },
  });
  install(Service.prototype, members(stateOf));
  setTag(Service.prototype, `Intl.${name}`);
  return Service;
}

/** A bound `format` or `compare` has no name. @param {Function} bound */
export const anonymous = (bound) => bound;

/** @param {unknown} start @param {unknown} end */
export function needEnds(start, end) {
  if (start === undefined || end === undefined) throw new TypeError("a range needs a start and an end");
}
