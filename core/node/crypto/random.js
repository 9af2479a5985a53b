// Random bytes and integers, and timingSafeEqual().
import { randomFill as fillPiece } from "native:crypto";
import Buffer from "../buffer/buffer.js";
import { ERR_INVALID_ARG_TYPE, ERR_OUT_OF_RANGE, validateNumber } from "../errors.js";
import { BINARY, callBack, isBytes, view } from "./common.js";
import { fail } from "./errors.js";
import { subtle } from "./web.js";

const PIECE = 65536;
const MAX_SIZE = 2 ** 31 - 1;
const INT_RANGE = 2 ** 48;

/** @param {unknown} a @param {unknown} b @returns {boolean} */
export function timingSafeEqual(a, b) {
  if (!isBytes(a)) throw ERR_INVALID_ARG_TYPE("buf1", BINARY, a);
  if (!isBytes(b)) throw ERR_INVALID_ARG_TYPE("buf2", BINARY, b);
  if (a.byteLength !== b.byteLength) fail("ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH", "Input buffers must have the same byte length");
  return /** @type {any} */ (subtle).timingSafeEqual(a, b);
}

/** @template {Uint8Array} Bytes @param {Bytes} bytes */
export function fill(bytes) {
  if (bytes.length <= PIECE) fillPiece(bytes);
  else for (let at = 0; at < bytes.length; at += PIECE) fillPiece(bytes.subarray(at, at + PIECE));
  return bytes;
}

/** @param {unknown} count @param {string} name @param {number} unit @param {number} most bytes */
function toByteCount(count, name, unit, most) {
  validateNumber(count, name);
  if (!(count >= 0 && count * unit <= most)) throw ERR_OUT_OF_RANGE(name, `>= 0 && <= ${most}`, count * unit);
  return Math.floor(count * unit);
}

/** @param {unknown} size @param {unknown} [callback] */
export function randomBytes(size, callback) {
  const bytes = Buffer.alloc(toByteCount(size, "size", 1, MAX_SIZE));
  return callback === undefined ? fill(bytes) : callBack(callback, () => fill(bytes));
}

/** The offset and the size count the array's elements. @param {unknown} buffer @param {unknown} offset @param {unknown} size */
function partToFill(buffer, offset = 0, size = undefined) {
  if (!isBytes(buffer)) throw ERR_INVALID_ARG_TYPE("buf", ["ArrayBuffer", "ArrayBufferView"], buffer);
  const unit = Reflect.get(buffer, "BYTES_PER_ELEMENT") ?? 1;
  const start = toByteCount(offset, "offset", unit, Math.min(buffer.byteLength, MAX_SIZE));
  const end = size === undefined ? buffer.byteLength : start + toByteCount(size, "size", unit, MAX_SIZE);
  if (end > buffer.byteLength) throw ERR_OUT_OF_RANGE("size + offset", `<= ${buffer.byteLength}`, end);
  return view(buffer).subarray(start, end);
}

/** @param {unknown} buffer @param {unknown} [offset] @param {unknown} [size] */
export function randomFillSync(buffer, offset, size) {
  fill(partToFill(buffer, offset, size));
  return buffer;
}

/** @param {unknown} buffer @param {unknown[]} rest any offset and size, and the callback */
export function randomFill(buffer, ...rest) {
  const callback = rest.pop();
  const part = partToFill(buffer, rest[0], rest[1]);
  callBack(callback, () => fill(part), () => [buffer]);
}

/** @param {any} min @param {any} [max] @param {unknown} [callback] */
export function randomInt(min, max, callback) {
  const fromZero = max === undefined || typeof max === "function";
  if (fromZero) [min, max, callback] = [0, min, max];
  if (!Number.isSafeInteger(min)) throw ERR_INVALID_ARG_TYPE("min", "a safe integer", min);
  if (!Number.isSafeInteger(max)) throw ERR_INVALID_ARG_TYPE("max", "a safe integer", max);
  if (max <= min) throw ERR_OUT_OF_RANGE("max", `greater than the value of "min" (${min})`, max);
  const range = max - min;
  if (range >= INT_RANGE) throw ERR_OUT_OF_RANGE(fromZero ? "max" : "max - min", `<= ${INT_RANGE - 1}`, range);

  // Draws past the last whole multiple of the range would favour the low numbers.
  const fair = INT_RANGE - (INT_RANGE % range);
  const bytes = new Uint8Array(6);
  let draw;
  do draw = fill(bytes).reduce((sum, byte) => sum * 256 + byte);
  while (draw >= fair);
  const result = min + (draw % range);
  return callback === undefined ? result : callBack(callback, () => result);
}
