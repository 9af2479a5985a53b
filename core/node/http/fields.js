// Checking header names and values, and turning Headers into Node's forms of them.
import { coded } from "../errors.js";

// The grammar is that of RFC 9110.
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const NOT_IN_A_VALUE = /[^\t -~\x80-\xff]/;

/** @param {unknown} text */
export const isToken = (text) => typeof text === "string" && TOKEN.test(text);

/** @param {any} value */
export const hasInvalidChar = (value) => NOT_IN_A_VALUE.test(value);

/** @param {unknown} name @param {string} [label] */
export function validateHeaderName(name, label = "Header name") {
  if (!isToken(name)) {
    throw coded(TypeError, "ERR_INVALID_HTTP_TOKEN", `${label} must be a valid HTTP token ["${String(name)}"]`);
  }
}

/** @param {string} name @param {any} value */
export function validateHeaderValue(name, value) {
  if (value === undefined) {
    throw coded(TypeError, "ERR_HTTP_INVALID_HEADER_VALUE", `Invalid value "undefined" for header "${name}"`);
  }
  if (hasInvalidChar(value)) throw coded(TypeError, "ERR_INVALID_CHAR", `Invalid character in header content ["${name}"]`);
}

/** @param {string} text */
export function validateReason(text) {
  if (hasInvalidChar(text)) throw coded(TypeError, "ERR_INVALID_CHAR", "Invalid character in statusMessage");
}

/**
 * The names and values of an object, a flat array or an array of pairs.
 * @param {any} fields @returns {[string, any][]}
 */
export function toPairs(fields) {
  if (!Array.isArray(fields)) return Object.entries(fields);
  if (Array.isArray(fields[0])) return fields;
  if (fields.length % 2) throw coded(TypeError, "ERR_INVALID_ARG_VALUE", "The argument 'headers' must have a value for each name");
  return Array.from({ length: fields.length / 2 }, (_, i) => [fields[2 * i], fields[2 * i + 1]]);
}

/**
 * Headers has joined the values of a name already, but for those of Set-Cookie.
 * @param {string[]} raw names and values in turn @param {boolean} distinct every value is an array
 */
export function gather(raw, distinct) {
  /** @type {Record<string, any>} */
  const fields = distinct ? Object.create(null) : {};
  for (let i = 0; i < raw.length; i += 2) {
    const name = raw[i].toLowerCase();
    if (distinct || name === "set-cookie") (fields[name] ??= []).push(raw[i + 1]);
    else fields[name] = raw[i + 1];
  }
  return fields;
}
