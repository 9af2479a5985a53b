// util.format(): printf-like substitution.
import { unproxy } from "native:console";
import { isProxy } from "native:node-util";
import { defaultOptions, inspect } from "./inspect-options.js";

/** @typedef {Record<string, any>} Options */

/** What these make of an object says less than util.inspect() does. */
const PLAIN = [Object, Array, Error, Date, RegExp, Number, String, Boolean, Symbol, BigInt].map(({ prototype }) => prototype);

/** Whether its author gave it a way to become a string. @param {object} value */
function hasOwnText(value) {
  let object;
  try {
    object = unproxy(value);
  } catch {
    return false;
  }
  const keys = ["toString", Symbol.toPrimitive].filter((key) => typeof object[key] === "function");
  for (let each = object; each && !isProxy(each); each = Object.getPrototypeOf(each)) {
    if (keys.some((key) => Object.hasOwn(each, key))) return !PLAIN.includes(each);
  }
  return false;
}

/** @param {number | bigint} value @param {Options} options @returns {string} */
function numeric(value, options) {
  if (options.numericSeparator ?? defaultOptions.numericSeparator) return inspect(value, { numericSeparator: true, colors: false });
  return typeof value === "bigint" ? `${value}n` : Object.is(value, -0) ? "-0" : `${value}`;
}

/** @param {unknown} value */
function json(value) {
  try {
    return `${JSON.stringify(value)}`;
  } catch (error) {
    if (error instanceof TypeError && error.message.includes("circular")) return "[Circular]";
    throw error;
  }
}

/** @param {string} letter @param {any} value @param {Options} options */
function substitute(letter, value, options) {
  const type = typeof value;
  switch (letter) {
    case "s":
      if (type === "number" || type === "bigint") return numeric(value, options);
      if (type !== "object" || value === null || hasOwnText(value)) return String(value);
      return inspect(value, { ...options, depth: 0, colors: false, compact: 3 });
    case "d":
      return numeric(type === "bigint" ? value : type === "symbol" ? NaN : Number(value), options);
    case "i":
      return numeric(type === "bigint" ? value : type === "symbol" ? NaN : parseInt(value), options);
    case "f":
      return numeric(type === "symbol" ? NaN : parseFloat(value), options);
    case "j":
      return json(value);
    case "o":
      return inspect(value, { ...options, showHidden: true, showProxy: true, depth: 4 });
    case "O":
      return inspect(value, options);
    default:
      return "";
  }
}

/** @param {Options} options for util.inspect() @param {unknown[]} values */
export function formatValues(options, values) {
  const parts = [];
  let next = 0;
  if (typeof values[0] === "string" && values.length > 1) {
    next = 1;
    parts.push(values[0].replace(/%[sdifjoOc%]/g, (specifier) => {
      if (specifier === "%%") return "%";
      return next < values.length ? substitute(specifier[1], values[next++], options) : specifier;
    }));
  }
  for (const value of values.slice(next)) parts.push(typeof value === "string" ? value : inspect(value, options));
  return parts.join(" ");
}
