// The Intl namespace.
import * as data from "native:intl/data";
import { timeZones } from "native:intl/zone";
import { check, collationsOf, install, listOf, localeList, setTag } from "./common.js";
import { DateTimeFormat } from "./date.js";
import { DurationFormat } from "./duration.js";
import { Locale } from "./locale.js";
import { NumberFormat, PluralRules, RelativeTimeFormat, UNITS } from "./number.js";
import { Collator, DisplayNames, ListFormat, Segmenter } from "./text.js";

/** @type {Record<string, () => string[]>} */
const VALUES = {
  calendar: () => listOf(data.calendars),
  collation: () => collationsOf(),
  currency: () => listOf(data.currencies),
  numberingSystem: () => listOf(data.numberingSystems),
  timeZone: () => [...listOf(timeZones).filter(Boolean), "UTC"],
  unit: () => UNITS,
};

export const Intl = setTag({}, "Intl");

install(Intl, {
  getCanonicalLocales: (/** @type {unknown} */ locales) => localeList(locales),
  supportedValuesOf: (/** @type {unknown} */ key) => [...new Set(VALUES[check(key, "key", Object.keys(VALUES))]())].sort(),
  Collator,
  DateTimeFormat,
  DisplayNames,
  DurationFormat,
  ListFormat,
  Locale,
  NumberFormat,
  PluralRules,
  RelativeTimeFormat,
  Segmenter,
});
