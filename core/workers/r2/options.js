// The arguments of R2's methods: reading and checking them as workerd does, and applying conditions and ranges.
import { encode } from "native:text-encoder";
import { Refusal } from "./errors.js";
import { isBuffer, viewOf } from "./value.js";

/** @typedef {import("./store.js").Metadata} Metadata */

export const MAX_KEY = 1024;
const MAX_METADATA = 8192;
const STORAGE_CLASSES = ["Standard", "InfrequentAccess"];

/** The members of httpMetadata, and their headers. */
export const HTTP_FIELDS = [
  ["contentType", "content-type"],
  ["contentLanguage", "content-language"],
  ["contentDisposition", "content-disposition"],
  ["contentEncoding", "content-encoding"],
  ["cacheControl", "cache-control"],
  ["cacheExpiry", "expires"],
];

/** @type {[algorithm: string, label: string, size: number][]} */
export const CHECKSUMS = [
  ["md5", "MD5", 16],
  ["sha1", "SHA-1", 20],
  ["sha256", "SHA-256", 32],
  ["sha384", "SHA-384", 48],
  ["sha512", "SHA-512", 64],
];

/** @param {string} method @param {string} on @param {number} index @param {string} type */
export const wrongParameter = (method, on, index, type) => `Failed to execute '${method}' on '${on}': parameter ${index} is not of type '${type}'.`;

/** @param {string} field @param {string} of @param {string} type */
export const wrongField = (field, of, type) => new TypeError(`Incorrect type for the '${field}' field on '${of}': the provided value is not of type '${type}'.`);

/** @param {unknown} value */
export const toText = (value) => `${value}`.toWellFormed();

/** @param {string} text @param {number} limit in bytes of UTF-8 */
export const fits = (text, limit) => text.length * 3 <= limit || (text.length <= limit && encode(text).length <= limit);

/** @param {string} key */
export function checkKey(key) {
  if (!fits(key, MAX_KEY)) throw new Refusal("InvalidObjectName");
  return key;
}

/** @param {any} options @param {string} field @param {string} of @param {string} type @returns {any} */
function objectField(options, field, of, type) {
  const value = options[field] ?? undefined;
  if (value !== undefined && Object(value) !== value) throw wrongField(field, of, type);
  return value;
}

/** @param {any} options @param {string} field @param {string} of */
export function stringField(options, field, of) {
  const value = options[field];
  if (value !== undefined && typeof value !== "string") throw wrongField(field, of, "string");
  return /** @type {string | undefined} */ (value?.toWellFormed());
}

/** @param {number} time */
function checkTime(time) {
  if (!Number.isFinite(time)) throw new TypeError("The value cannot be converted because it is not a valid Date.");
  return Math.trunc(time);
}

/** @param {any} options @param {string} field @param {string} of */
function timeField(options, field, of) {
  const value = options[field];
  if (value !== undefined && typeof value !== "number" && !(value instanceof Date)) throw wrongField(field, of, "date");
  return value === undefined ? value : checkTime(Number(value));
}

/** A date that cannot be read counts as absent, as HTTP has it. @param {Headers} headers @param {string} name */
function timeHeader(headers, name) {
  const time = Date.parse(headers.get(name) ?? "");
  return Number.isNaN(time) ? undefined : time;
}

/** @param {any} options */
export function refuseEncryption(options) {
  if (options.ssecKey !== undefined && options.ssecKey !== null) {
    throw new TypeError("ssecKey is not supported; encrypt the value with crypto.subtle before it is stored");
  }
}

// Conditions.

/** @typedef {{ value: string, weak?: boolean, any?: boolean }} Tag */

/** @param {Headers} headers @param {string} name @returns {Tag[] | undefined} */
function tagsHeader(headers, name) {
  const text = headers.get(name);
  if (text === null) return undefined;
  const tags = [];
  const token = /([ \t,]*)(?:(\*)|(W\/)?"([^"]*)("?)|(W))/y;
  for (let match; (match = token.exec(text)); ) {
    const [, gap, any, weak, value, closing, stray] = match;
    if (tags.length && !gap.includes(",")) throw new Error("Comma was expected to separate etags.");
    if (any) return [{ value: "", any: true }];
    if (stray) throw new Error("Weak etags must start with W/ and their value must be quoted");
    if (!closing) throw new Error("Unclosed double quote for Etag");
    tags.push({ value, weak: Boolean(weak) });
  }
  if (!tags.length) throw new Error(`Invalid ETag in ${name} header`);
  return tags;
}

/** @param {any} onlyIf @param {string} field @returns {Tag[] | undefined} */
function tagsField(onlyIf, field) {
  const value = stringField(onlyIf, field, "Conditional");
  if (value?.startsWith('"') && value.endsWith('"')) throw new TypeError(`Conditional ETag should not be wrapped in quotes (${value}).`);
  return value === undefined ? value : [{ value, any: value === "*" }];
}

/**
 * As in HTTP, a condition on the etag takes the place of the matching one on the time.
 * @param {any} options @param {string} of @returns {import("./store.js").Condition | undefined}
 */
export function toCondition(options, of) {
  const onlyIf = objectField(options, "onlyIf", of, "Conditional or Headers");
  if (!onlyIf) return undefined;
  const inHeaders = onlyIf instanceof Headers;
  const matches = inHeaders ? tagsHeader(onlyIf, "if-match") : tagsField(onlyIf, "etagMatches");
  const differs = inHeaders ? tagsHeader(onlyIf, "if-none-match") : tagsField(onlyIf, "etagDoesNotMatch");
  const before = inHeaders ? timeHeader(onlyIf, "if-unmodified-since") : timeField(onlyIf, "uploadedBefore", "Conditional");
  const after = inHeaders ? timeHeader(onlyIf, "if-modified-since") : timeField(onlyIf, "uploadedAfter", "Conditional");
  if (!matches && !differs && before === undefined && after === undefined) return undefined;
  const unit = inHeaders || onlyIf.secondsGranularity ? 1000 : 1;
  const round = (/** @type {number} */ time) => Math.floor(time / unit);

  return (current) => {
    if (!current) return !matches && after === undefined;
    const { etag, uploaded } = current;
    const unchanged = matches ? matches.some((tag) => tag.any || (tag.value === etag && !tag.weak)) : before === undefined || round(uploaded) < round(before);
    const changed = differs ? !differs.some((tag) => tag.any || tag.value === etag) : after === undefined || round(uploaded) > round(after);
    return unchanged && changed;
  };
}

// Ranges.

/**
 * As Store.get() takes it. One from a header is `lenient`: if it has no bytes, the whole object is given.
 * @typedef {{ offset: number, length: number, lenient?: boolean }} Range
 */

const ALL = Number.MAX_SAFE_INTEGER;
/** @type {Range} */
export const WHOLE = { offset: 0, length: ALL };

/** @param {string | null} text @returns {Range} */
function parseRange(text) {
  const [, first, last] = /^bytes *= *(\d*) *- *(\d*)$/i.exec(text ?? "") ?? [];
  if (!first) return Number(last) ? { offset: -Math.min(Number(last), ALL), length: ALL, lenient: true } : WHOLE;
  const offset = Math.min(Number(first), ALL);
  const length = last ? Math.min(Number(last) - offset + 1, ALL) : ALL;
  return length > 0 ? { offset, length, lenient: true } : WHOLE;
}

/** @param {unknown} given @param {string} label @param {string} [noun] */
function toCount(given, label, noun = "range") {
  if (given === undefined) return given;
  const count = Number(given);
  if (!(count >= 0)) throw new RangeError(`Invalid ${noun}. ${label} (${count}) must be greater than or equal to 0.`);
  if (Math.floor(count) !== count) throw new RangeError(`Invalid range. ${label} (${count}) must be an integer, not floating point.`);
  return Math.min(count, ALL);
}

/** @param {any} options @returns {Range} */
export function toRange(options) {
  const range = objectField(options, "range", "GetOptions", "Range or Headers");
  if (!range) return WHOLE;
  if (range instanceof Headers) return parseRange(range.get("range"));
  const [offset, length] = [toCount(range.offset, "Starting offset"), toCount(range.length, "Length")];
  if (range.suffix === undefined) return offset === undefined && length === undefined ? WHOLE : { offset: offset ?? 0, length: length ?? ALL };
  if (offset !== undefined) throw new TypeError("Suffix is incompatible with offset.");
  if (length !== undefined) throw new TypeError("Suffix is incompatible with length.");
  const suffix = /** @type {number} */ (toCount(range.suffix, "Suffix", "suffix"));
  return { offset: -suffix, length: suffix };
}

/** The bytes of an object of `size` that a range covers. @param {Range} range @param {number} size */
export function clampRange(range, size) {
  const offset = range.offset < 0 ? Math.max(size + range.offset, 0) : Math.min(range.offset, size);
  return { offset, length: Math.min(range.length, size - offset) };
}

// Metadata.

/** As R2 counts: a byte for each character, or two if any is beyond Latin-1. @param {string} text */
const weigh = (text) => text.length * (/[^\0-\xff]/.test(text) ? 2 : 1);

/** @param {Record<string, string | number>} fields */
function checkWeight(fields) {
  const weight = Object.entries(fields).reduce((sum, [name, value]) => sum + weigh(name) + weigh(`${value}`), 0);
  if (weight > MAX_METADATA) throw new Refusal("MetadataTooLarge");
  return weight ? fields : undefined;
}

/** @param {any} given */
function toHttpFields(given) {
  /** @type {Record<string, string | number>} */
  const fields = {};
  const inHeaders = given instanceof Headers;
  for (const [field, header] of HTTP_FIELDS) {
    let value;
    if (field === "cacheExpiry") value = inHeaders ? timeHeader(given, header) : timeField(given, field, "HttpMetadata");
    else value = inHeaders ? (given.get(header) ?? undefined) : given[field];
    if (value !== undefined && value !== "") fields[field] = field === "cacheExpiry" ? value : toText(value);
  }
  return fields;
}

/** @param {any} options @param {string} of @returns {Metadata} */
export function toMetadata(options, of) {
  const http = objectField(options, "httpMetadata", of, "HttpMetadata or Headers");
  const custom = objectField(options, "customMetadata", of, "object");
  const storageClass = options.storageClass === undefined ? "" : toText(options.storageClass);
  if (storageClass && !STORAGE_CLASSES.includes(storageClass)) {
    throw new Refusal("InvalidArgument", `The storage class must be ${STORAGE_CLASSES.join(" or ")}.`);
  }
  refuseEncryption(options);
  return {
    http: http && checkWeight(toHttpFields(http)),
    custom: custom && checkWeight(Object.fromEntries(Object.entries(custom).map(([name, value]) => [toText(name), toText(value)]))),
    storageClass: storageClass || undefined,
  };
}

/** @param {any} options @returns {import("./value.js").Checksum | undefined} */
export function toChecksum(options) {
  let checksum;
  for (const [algorithm, label, size] of CHECKSUMS) {
    const given = options[algorithm];
    if (given === undefined) continue;
    if (checksum) throw new TypeError("You cannot specify multiple hashing algorithms.");
    if (isBuffer(given)) {
      if (given.byteLength !== size) throw new TypeError(`${label} is ${size} bytes, not ${given.byteLength}`);
    } else if (typeof given !== "string") {
      throw wrongField(algorithm, "PutOptions", "JsBufferSource or string");
    } else if (given.length !== size * 2) {
      throw new TypeError(`${label} is ${size * 2} hex characters, not ${given.length}`);
    } else if (/[^\da-f]/i.test(given)) {
      throw new TypeError(`Provided ${label} wasn't a valid hex string`);
    }
    checksum = { algorithm, label, hex: typeof given === "string" ? given.toLowerCase() : viewOf(given).toHex() };
  }
  return checksum;
}
