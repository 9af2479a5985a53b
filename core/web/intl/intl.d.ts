/** An ICU object. */
type IntlHandle = object;
type IntlOpener = (locale: string, pattern: string, zone: string, number: number) => IntlHandle;
/** Options as a script gives them, or as they were resolved. */
type IntlOptions = Record<string, any>;
/** A text, and for each field its category, number, start and end, as int32s. */
type IntlFields = [string, ArrayBuffer];

declare module "native:intl/data" {
  export function isAvailable(tag: string): boolean;
  /** An ICU identifier, such as en_Latn_US. */
  export function likelySubtags(tag: string): string;
  export function aliasOf(table: "language" | "script" | "territory" | "variant", subtag: string): string;
  export function keywordValue(key: string, value: string): string;
  /** Each list is joined by commas. */
  type List = (tag?: string) => string;
  export const calendars: List, preferredCalendars: List, collations: List;
  export const currencies: List, numberingSystems: List;
  export function numberingSystem(tag: string): string;
  export function currencyDigits(code: string): number;
  export function conventions(tag: string): Uint8Array;
}

/** With `parts`, a formatter gives IntlFields rather than a string. */
declare module "native:intl/format" {
  type Decimal = number | string;
  export const openNumber: IntlOpener, openNumberRange: IntlOpener, openPlural: IntlOpener;
  export const openRelative: IntlOpener, openList: IntlOpener;
  export function formatNumber(format: IntlHandle, value: Decimal, parts?: boolean): any;
  export function formatNumberRange(format: IntlHandle, from: Decimal, to: Decimal, parts?: boolean): any;
  export function selectPlural(rules: IntlHandle, format: IntlHandle, value: Decimal): string;
  export function selectPluralRange(rules: IntlHandle, format: IntlHandle, from: Decimal, to: Decimal): string;
  export function pluralCategories(rules: IntlHandle): string;
  export function formatRelative(format: IntlHandle, offset: number, unit: number, numeric: boolean, parts: boolean): any;
  export function formatList(format: IntlHandle, joined: string, lengths: Int32Array, parts: boolean): any;
}

declare module "native:intl/date" {
  export const openDate: IntlOpener, openDateRange: IntlOpener;
  export function skeletonPattern(locale: string, skeleton: string): string;
  export function stylePattern(locale: string, date: number, time: number): string;
  export function formatDate(format: IntlHandle, time: number, parts?: boolean): any;
  export function formatDateRange(format: IntlHandle, range: IntlHandle, from: number, to: number): [...IntlFields, boolean];
}

declare module "native:intl/zone" {
  export function findZone(name?: string): string | undefined;
  export function canonicalZone(name: string): string;
  export function timeZones(country?: string): string;
}

declare module "native:intl/collate" {
  export const openCollator: IntlOpener;
  export function compare(collator: IntlHandle, a: unknown, b: unknown): number;
}

declare module "native:intl/case" {
  export function changeCase(language: string, text: string, upper: boolean): string;
}

declare module "native:intl/segment" {
  export const openSegmenter: IntlOpener;
  export function segment(segmenter: IntlHandle, text: string, words: boolean): ArrayBuffer;
}

declare module "native:intl/names" {
  export function displayName(locale: string, type: number, style: number, code: string | number): string;
}
