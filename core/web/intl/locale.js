// Implements Intl.Locale.
import * as data from "native:intl/data";
import { timeZones } from "native:intl/zone";
import { check, coerceOptions, collationsOf, flag, isObject, listOf, localeTags, numberingOf, option, resolveLocale, setTag } from "./common.js";
import { defaultCycle } from "./date.js";
import { baseName, canonicalize, LANGUAGE, maximize, parse, REGION, SCRIPT, serialize, titleCase, TYPE, VARIANT } from "./tags.js";

const WEEKDAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/** @param {import("./tags.js").Tag} tag @param {IntlOptions} options */
function applyOptions(tag, options) {
  tag.language = option(options, "language", LANGUAGE, tag.language).toLowerCase();
  tag.script = option(options, "script", SCRIPT, tag.script)?.toLowerCase();
  tag.region = option(options, "region", REGION, tag.region)?.toLowerCase();
  tag.variants = option(options, "variants", TYPE)?.toLowerCase().split("-") ?? tag.variants;
  for (const variant of tag.variants) check(variant, "variant", VARIANT);
  if (new Set(tag.variants).size < tag.variants.length) throw new RangeError("a variant is repeated");
  const keywords = {
    ca: option(options, "calendar", TYPE),
    co: option(options, "collation", TYPE),
    fw: option(options, "firstDayOfWeek", new RegExp(`^[0-7]$|${TYPE.source}`, "i"))?.replace(/^\d$/, (/** @type {number} */ day) => WEEKDAYS[day]),
    hc: option(options, "hourCycle", ["h11", "h12", "h23", "h24"]),
    kf: option(options, "caseFirst", ["upper", "lower", "false"]),
    kn: flag(options, "numeric")?.toString(),
    nu: option(options, "numberingSystem", TYPE),
  };
  for (const [key, value] of Object.entries(keywords)) if (value !== undefined) tag.keywords.set(key, value);
  return canonicalize(tag);
}

export class Locale {
  #tag;

  /** @param {any} tag @param {unknown} options */
  constructor(tag, options = undefined) {
    if (typeof tag !== "string" && !isObject(tag)) throw new TypeError("a locale must be a string or an Intl.Locale");
    const text = localeTags.get(/** @type {object} */ (tag)) ?? `${tag}`;
    const given = coerceOptions(options);
    this.#tag = applyOptions(canonicalize(parse(text)), given);
    localeTags.set(this, serialize(this.#tag));
  }

  /** @param {import("./tags.js").Base} base */
  #with({ language, script, region }) {
    return new Locale(serialize({ ...this.#tag, language, script, region }));
  }

  /** The keyword's value alone, if the tag has one. @param {string} key @param {(base: string) => string[]} otherwise */
  #preferred(key, otherwise) {
    const value = this.#tag.keywords.get(key);
    return value === undefined ? [...otherwise(resolveLocale([baseName(this.#tag)]).base)] : [value];
  }

  #conventions() {
    return data.conventions(baseName(maximize(this.#tag)));
  }

  maximize() {
    return this.#with(maximize(this.#tag));
  }

  minimize() {
    const full = maximize(this.#tag);
    const bare = { language: full.language, variants: [] };
    const trials = [bare, { ...bare, region: full.region }, { ...bare, script: full.script }];
    return this.#with(trials.find((trial) => baseName(maximize(trial)) === baseName(full)) ?? full);
  }

  toString() {
    return serialize(this.#tag);
  }

  get baseName() {
    return baseName(this.#tag);
  }

  get language() {
    return this.#tag.language;
  }

  get script() {
    return this.#tag.script && titleCase(this.#tag.script);
  }

  get region() {
    return this.#tag.region?.toUpperCase();
  }

  get variants() {
    return this.#tag.variants.join("-") || undefined;
  }

  get calendar() {
    return this.#tag.keywords.get("ca");
  }

  get caseFirst() {
    return this.#tag.keywords.get("kf");
  }

  get collation() {
    return this.#tag.keywords.get("co");
  }

  get firstDayOfWeek() {
    return this.#tag.keywords.get("fw");
  }

  get hourCycle() {
    return this.#tag.keywords.get("hc");
  }

  get numberingSystem() {
    return this.#tag.keywords.get("nu");
  }

  get numeric() {
    return this.#tag.keywords.get("kn") === "";
  }

  getCalendars() {
    return this.#preferred("ca", (base) => listOf(data.preferredCalendars, base));
  }

  getCollations() {
    return this.#preferred("co", (base) => collationsOf(base).sort());
  }

  getHourCycles() {
    return this.#preferred("hc", (base) => [defaultCycle(base)]);
  }

  getNumberingSystems() {
    return this.#preferred("nu", (base) => [numberingOf(resolveLocale([base]))]);
  }

  getTimeZones() {
    const { region } = this.#tag;
    return region && timeZones(region).split(",").filter(Boolean).sort();
  }

  getTextInfo() {
    return { direction: this.#conventions()[0] ? "rtl" : "ltr" };
  }

  getWeekInfo() {
    const [, firstDay, ...weekend] = this.#conventions();
    const chosen = WEEKDAYS.lastIndexOf(this.#tag.keywords.get("fw") ?? "");
    return { firstDay: chosen < 0 ? firstDay : chosen, weekend: [1, 2, 3, 4, 5, 6, 7].filter((day) => weekend[day - 1]) };
  }
}

setTag(Locale.prototype, "Intl.Locale");
