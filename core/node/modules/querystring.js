// node:querystring. unenv's needs the global Buffer, which a function may not have.
import { requireBuiltin } from "native:module";
import { coded } from "../errors.js";

const DEFAULT_MAX_KEYS = 1000;

/** Node takes whatever follows a surrogate for its other half. @param {string} units */
function forcePair(units) {
  if (units.length < 2) throw coded(URIError, "ERR_INVALID_URI", "URI malformed");
  return String.fromCharCode(0xd800 | (units.charCodeAt(0) & 0x3ff), 0xdc00 | (units.charCodeAt(1) & 0x3ff));
}

/** @param {any} value */
export function escape(value) {
  const text = typeof value === "object" ? String(value) : `${value}`;
  return encodeURIComponent(text.isWellFormed() ? text : text.replace(/[\ud800-\udfff].?/gs, forcePair));
}

/** @param {string} text @param {boolean} [spaces] "+" stands for one @returns {Uint8Array} */
export function unescapeBuffer(text, spaces) {
  const bytes = (spaces ? text.replaceAll("+", " ") : text)
    .replace(/%([\da-f]{2})/gi, (_, digits) => String.fromCharCode(parseInt(digits, 16)));
  return requireBuiltin("node/buffer/buffer.js").default.from(bytes, "latin1");
}

/** What is not a valid escape stays, and bytes that are not UTF-8 become U+FFFD. @param {string} text @param {boolean} [spaces] */
export function unescape(text, spaces) {
  try {
    return decodeURIComponent(text);
  } catch {
    return unescapeBuffer(text, spaces).toString();
  }
}

/** @param {unknown} value */
const textOf = (value) => (["string", "bigint", "boolean"].includes(typeof value) || Number.isFinite(value) ? `${value}` : "");

/** @param {any} object @param {string} [separator] @param {string} [equals] @param {{ encodeURIComponent?: Function }} [options] */
export function stringify(object, separator, equals, options) {
  if (typeof object !== "object" || object === null) return "";
  const encode = typeof options?.encodeURIComponent === "function" ? options.encodeURIComponent : querystring.escape;
  const pairs = [];
  for (const key of Object.keys(object)) {
    const start = `${encode(key)}${equals || "="}`;
    const value = object[key];
    for (const each of Array.isArray(value) ? value : [value]) pairs.push(start + encode(textOf(each)));
  }
  return pairs.join(separator || "&");
}

/** @param {string} text @param {Function} decode */
function decodePart(text, decode) {
  if (decode === unescape) {
    const spaced = text.replaceAll("+", " ");
    return text.includes("%") && /%[\da-f]{2}/i.test(text) ? unescape(spaced) : spaced;
  }
  const escaped = text.replaceAll("+", "%20");
  try {
    return escaped && decode(escaped);
  } catch {
    return querystring.unescape(escaped, true);
  }
}

/**
 * @param {unknown} text @param {string} [separator] @param {string} [equals]
 * @param {{ maxKeys?: number, decodeURIComponent?: Function }} [options]
 * @returns {Record<string, string | string[]>}
 */
export function parse(text, separator, equals, options) {
  const result = Object.create(null);
  if (typeof text !== "string" || !text) return result;
  const decode = typeof options?.decodeURIComponent === "function" ? options.decodeURIComponent : querystring.unescape;
  const limit = typeof options?.maxKeys === "number" ? options.maxKeys : DEFAULT_MAX_KEYS;
  const [between, within] = [String(separator || "&"), String(equals || "=")];
  for (const pair of between ? text.split(between, limit > 0 && limit < 2 ** 32 ? limit : undefined) : [text]) {
    if (!pair) continue;
    const at = pair.indexOf(within);
    const key = decodePart(at < 0 ? pair : pair.slice(0, at), decode);
    const value = at < 0 ? "" : decodePart(pair.slice(at + within.length), decode);
    const earlier = result[key];
    if (Array.isArray(earlier)) earlier.push(value);
    else result[key] = earlier === undefined ? value : [earlier, value];
  }
  return result;
}

export { parse as decode, stringify as encode };

/** Its escape() and unescape() are there to be replaced. */
const querystring = { unescapeBuffer, unescape, escape, stringify, encode: stringify, parse, decode: parse };

export default querystring;
