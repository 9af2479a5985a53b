// The names of Node's encodings, and the numbers by which buffer_internal.h knows them.
import { ERR_UNKNOWN_ENCODING } from "../errors.js";

export const UTF8 = 0, LATIN1 = 1, ASCII = 2, UTF16LE = 3, HEX = 4, BASE64 = 5, BASE64URL = 6;

export const ENCODING_NAMES = ["utf8", "latin1", "ascii", "utf16le", "hex", "base64", "base64url"];

/** Hot methods look here first, which saves them a call. @type {Record<any, number | undefined>} */
export const ENCODINGS = Object.setPrototypeOf({
  "utf8": UTF8, "utf-8": UTF8, "latin1": LATIN1, "binary": LATIN1, "ascii": ASCII, "hex": HEX, "base64": BASE64,
  "base64url": BASE64URL, "utf16le": UTF16LE, "utf-16le": UTF16LE, "ucs2": UTF16LE, "ucs-2": UTF16LE,
}, null);

/** @param {any} name in any letter case */
export const findEncoding = (name) => ENCODINGS[name] ?? ENCODINGS[String(name).toLowerCase()];

/** @param {unknown} name */
export function needEncoding(name) {
  const encoding = findEncoding(name);
  if (encoding === undefined) throw ERR_UNKNOWN_ENCODING(typeof name === "object" ? String(name) : name);
  return encoding;
}

/** The usual name of an encoding, which is UTF-8 unless one is given; undefined if it is unknown. @param {unknown} name */
export function normalizeEncoding(name) {
  if (name === undefined || name === null || name === "") return "utf8";
  return typeof name === "string" ? /** @type {string | undefined} */ (ENCODING_NAMES[findEncoding(name) ?? -1]) : undefined;
}
