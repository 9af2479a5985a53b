// The errors of a Buffer's methods that read and write numbers, for numbers.c to throw.
import { ERR_BUFFER_OUT_OF_BOUNDS, ERR_INVALID_ARG_TYPE, ERR_OUT_OF_RANGE } from "../errors.js";

/** @param {string} name @param {unknown} value @param {number} min @param {number} max */
function badInteger(name, value, min, max) {
  if (typeof value !== "number" || Math.floor(value) !== value) return ERR_OUT_OF_RANGE(name, "an integer", value);
  return max < 0 ? ERR_BUFFER_OUT_OF_BOUNDS() : ERR_OUT_OF_RANGE(name, `>= ${min} and <= ${max}`, value);
}

/** @param {unknown} offset @param {number} max is negative if the number fits nowhere */
export function badOffset(offset, max) {
  return typeof offset === "number" ? badInteger("offset", offset, 0, max) : ERR_INVALID_ARG_TYPE("offset", "number", offset);
}

/** @param {unknown} size @param {number} max */
export const badSize = (size, max) => badInteger("byteLength", size, 1, max);

/** @param {unknown} value @param {number} size in bytes @param {number} signed */
export function badValue(value, size, signed) {
  if (size === 8 && typeof value !== "bigint") return ERR_INVALID_ARG_TYPE("value", "bigint", value);
  const bits = size * 8 - (signed ? 1 : 0);
  if (size <= 4) return ERR_OUT_OF_RANGE("value", `>= ${signed ? -(2 ** bits) : 0} and <= ${2 ** bits - 1}`, value);
  const n = size === 8 ? "n" : "";
  const limit = `2${n} ** ${bits}${n}`;
  return ERR_OUT_OF_RANGE("value", `>= ${signed ? `-(${limit})` : `0${n}`} and < ${limit}`, value);
}
