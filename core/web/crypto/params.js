// WebIDL's conversions for Web Crypto's arguments and dictionaries.

export const HASHES = ["SHA-1", "SHA-256", "SHA-384", "SHA-512"];
const USAGES = ["encrypt", "decrypt", "sign", "verify", "deriveKey", "deriveBits", "wrapKey", "unwrapKey"];
const FORMATS = ["raw", "jwk", "spki", "pkcs8"];

/** @param {string} name @param {string} message @returns {never} */
export function fail(name, message) {
  throw new DOMException(message, name);
}

/** @param {unknown} value @returns {value is CryptoBytes} */
export const isBytes = (value) => ArrayBuffer.isView(value) || value instanceof ArrayBuffer;

/** @param {unknown} value @param {string} name */
export function bytes(value, name) {
  if (!isBytes(value)) throw new TypeError(`${name} must be an ArrayBuffer or a view of one`);
  return value;
}

/** @param {unknown} value @param {string} name */
export function string(value, name) {
  if (value === undefined) throw new TypeError(`${name} is required`);
  return `${value}`;
}

/** @param {number} max */
const upTo = (max) => (/** @type {any} */ value, /** @type {string} */ name) => {
  const number = Math.trunc(+value);
  if (!(number >= 0 && number <= max)) throw new TypeError(`${name} must be a number from 0 to ${max}`);
  return number;
};

export const uint8 = upTo(0xff);
export const uint16 = upTo(0xffff);
export const uint32 = upTo(0xffffffff);

/** @param {(value: any, name: string) => unknown} convert */
export const optional = (convert) => (/** @type {unknown} */ value, /** @type {string} */ name) =>
  value === undefined ? undefined : convert(value, name);

/** @param {unknown} value @returns {value is Record<string, any>} */
export const isObject = (value) => (typeof value === "object" && value !== null) || typeof value === "function";

/** The name of an algorithm that is given as a string or a dictionary. @param {unknown} algorithm */
export const nameOf = (algorithm) =>
  isObject(algorithm) ? string(algorithm.name, "the algorithm's name") : `${algorithm}`;

/** Upper-cases a name, unless other letters than ASCII's could thereby pass for those. @param {string} name */
export const upperCase = (name) => (/[^ -~]/.test(name) ? name : name.toUpperCase());

/** @param {unknown} value @param {string} name */
export function hash(value, name) {
  if (value === undefined) throw new TypeError(`${name} is required`);
  const given = nameOf(value);
  if (HASHES.includes(given)) return given;
  const upper = upperCase(given);
  return HASHES.includes(upper) ? upper : fail("NotSupportedError", `'${given}' is not one of ${HASHES.join(", ")}`);
}

/** @param {unknown} value @param {string[]} allowed @param {string} what */
function oneOf(value, allowed, what) {
  const text = `${value}`;
  if (!allowed.includes(text)) throw new TypeError(`'${text}' is not a key ${what}: use ${allowed.join(", ")}`);
  return text;
}

/** @param {unknown} value */
export const toFormat = (value) => oneOf(value, FORMATS, "format");

/** In the standard's order, without repeats. @param {any} value */
export function toUsages(value) {
  if (!isObject(value)) throw new TypeError("a key's usages must be an array");
  /** @type {string[]} */
  const given = [];
  for (const usage of /** @type {unknown[]} */ (value)) given.push(oneOf(usage, USAGES, "usage"));
  return given.length < 2 ? given : USAGES.filter((usage) => given.includes(usage));
}
