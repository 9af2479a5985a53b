// Language tags: UTS 35's syntax and canonical form.
import { aliasOf, keywordValue, likelySubtags } from "native:intl/data";

const MAX_LENGTH = 1024;
export const LANGUAGE = /^(?:[a-z]{2,3}|[a-z]{5,8})$/i;
export const SCRIPT = /^[a-z]{4}$/i;
export const REGION = /^(?:[a-z]{2}|\d{3})$/i;
export const VARIANT = /^(?:[a-z\d]{5,8}|\d[a-z\d]{3})$/i;
export const TYPE = /^[a-z\d]{3,8}(?:-[a-z\d]{3,8})*$/i;

/** @typedef {{ language: string, script?: string, region?: string, variants: string[] }} Base */
/** All in lower case. `others` are whole extensions, and `privateUse` has its "x". @typedef {Base & { attributes: string[], keywords: Map<string, string>, others: string[], privateUse?: string }} Tag */

/** @param {string[]} subtags @param {RegExp} pattern */
const take = (subtags, pattern) => (subtags.length && pattern.test(subtags[0]) ? subtags.shift() : undefined);

/** @param {string[]} subtags @param {RegExp} pattern */
function takeAll(subtags, pattern) {
  const end = subtags.findIndex((subtag) => !pattern.test(subtag));
  return subtags.splice(0, end < 0 ? subtags.length : end);
}

/** @param {string[]} subtags @returns {Base | undefined} */
function takeBase(subtags) {
  const language = take(subtags, LANGUAGE);
  if (!language) return undefined;
  const base = { language, script: take(subtags, SCRIPT), region: take(subtags, REGION), variants: takeAll(subtags, VARIANT) };
  return new Set(base.variants).size === base.variants.length ? base : undefined;
}

/** The first of a repeated key wins. @param {string[]} subtags @param {RegExp} pattern */
function takeKeywords(subtags, pattern) {
  /** @type {Map<string, string>} */
  const keywords = new Map();
  for (let key; (key = take(subtags, pattern)); ) {
    const value = takeAll(subtags, TYPE).join("-");
    if (!keywords.has(key)) keywords.set(key, value);
  }
  return keywords;
}

/** @param {Map<string, string>} keywords */
const sortedPairs = (keywords) => [...keywords.keys()].sort().map((key) => (keywords.get(key) ? `${key}-${keywords.get(key)}` : key));

/** The canonical form of a -t- extension, if it is valid. @param {string[]} subtags */
function transformed(subtags) {
  const hasBase = LANGUAGE.test(subtags[0]);
  const base = takeBase(subtags);
  const fields = takeKeywords(subtags, /^[a-z]\d$/);
  if (subtags.length || (hasBase && !base) || [...fields.values()].includes("")) return undefined;
  return ["t", ...(base ? [baseName(replaceAliases(base)).toLowerCase()] : []), ...sortedPairs(fields)].join("-");
}

/** @param {string} text @returns {Tag | undefined} */
function tryParse(text) {
  if (text.length > MAX_LENGTH || !/^[a-z\d]{1,8}(?:-[a-z\d]{1,8})*$/i.test(text)) return undefined;
  const subtags = text.toLowerCase().split("-");
  const base = takeBase(subtags);
  if (!base) return undefined;
  /** @type {Tag} */
  const tag = { ...base, attributes: [], keywords: new Map(), others: [], privateUse: undefined };
  for (let seen = "", singleton; (singleton = take(subtags, /^[^x]$/)); seen += singleton) {
    const body = takeAll(subtags, /../);
    if (!body.length || seen.includes(singleton)) return undefined;
    if (singleton === "u") {
      tag.attributes = [...new Set(takeAll(body, TYPE))];
      tag.keywords = takeKeywords(body, /^.[a-z]$/);
      if (body.length) return undefined;
    } else {
      const extension = singleton === "t" ? transformed(body) : `${singleton}-${body.join("-")}`;
      if (!extension) return undefined;
      tag.others = [...tag.others, extension];
    }
  }
  if (subtags.length > 1 && subtags[0] === "x") tag.privateUse = subtags.splice(0).join("-");
  return subtags.length ? undefined : tag;
}

/** @param {string} text */
export function parse(text) {
  const tag = tryParse(text);
  if (!tag) throw new RangeError(`'${text.slice(0, 64)}' is not a valid language tag`);
  return tag;
}

/** @param {string} script */
export const titleCase = (script) => script[0].toUpperCase() + script.slice(1).toLowerCase();

/** @param {Base} base */
export const baseName = ({ language, script, region, variants }) =>
  [language, script && titleCase(script), region?.toUpperCase(), ...variants].filter(Boolean).join("-");

/** @param {string} id ICU's */
const fromId = (id) => takeBase(id.toLowerCase().split("_"));

/** @param {Base} base @returns {Base} with no variants */
export function maximize({ language, script, region }) {
  const base = { language, script, region, variants: [] };
  return fromId(likelySubtags(baseName(base))) ?? base;
}

/** @template {Base} T @param {T} base */
function replaceAliases(base) {
  const replace = (/** @type {string} */ from, /** @type {() => void} */ consume) => {
    const to = fromId(aliasOf("language", from));
    if (!to) return;
    consume();
    if (to.language !== "und") base.language = to.language;
    base.script ??= to.script;
    base.region ??= to.region;
    base.variants = [...base.variants, ...to.variants];
  };
  for (const variant of base.variants)
    for (const language of [base.language, "und"])
      replace(`${language}_${variant}`, () => (base.variants = base.variants.filter((each) => each !== variant)));
  if (base.region) replace(`${base.language}_${base.region.toUpperCase()}`, () => (base.region = undefined));
  replace(base.language, () => {});
  if (base.script) base.script = aliasOf("script", titleCase(base.script)).toLowerCase() || base.script;
  const regions = base.region && aliasOf("territory", base.region.toUpperCase()).toLowerCase();
  if (regions) {
    const likely = maximize({ ...base, region: undefined }).region;
    base.region = regions.split(" ").find((each) => each === likely) ?? regions.split(" ")[0];
  }
  base.variants = [...new Set(base.variants.map((each) => aliasOf("variant", each) || each))].sort();
  return base;
}

/** @param {string} key @param {string} value */
export function canonicalValue(key, value) {
  const preferred = value && keywordValue(key, value.toLowerCase());
  return preferred === "true" ? "" : preferred;
}

/** @param {Tag} tag */
export function canonicalize(tag) {
  for (const [key, value] of tag.keywords) tag.keywords.set(key, canonicalValue(key, value));
  return replaceAliases(tag);
}

/** @param {Tag} tag */
export function serialize(tag) {
  const unicode = [...tag.attributes.toSorted(), ...sortedPairs(tag.keywords)].join("-");
  const extensions = [...tag.others, unicode && `u-${unicode}`].sort();
  return [baseName(tag), ...extensions, tag.privateUse].filter(Boolean).join("-");
}
