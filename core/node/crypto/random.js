// Random bytes, numbers and primes, and the members that come from Web Crypto.
import { randomFill as fillPiece } from "native:crypto";
import * as native from "native:node/crypto/numbers";
import { ERR_INVALID_ARG_TYPE, ERR_OUT_OF_RANGE, validateBoolean, validateInt32, validateNumber, validateObject } from "../errors.js";
import { Buffer } from "../modules/buffer.js";
import { BINARY, callBack, fromBigInt, isBytes, toBigInt, view } from "./common.js";
import { fail } from "./errors.js";

const PIECE = 65536;
const MAX_SIZE = 2 ** 31 - 1;
const INT_RANGE = 2 ** 48;
const MAX_PRIME_BYTES = 1024;

export const webcrypto = globalThis.crypto;
export const { subtle } = webcrypto;

/** @param {any} array */
export const getRandomValues = (array) => webcrypto.getRandomValues(array);

/** @param {any} [options] */
export function randomUUID(options = {}) {
  validateObject(options, "options");
  if (options.disableEntropyCache !== undefined) validateBoolean(options.disableEntropyCache, "options.disableEntropyCache");
  return webcrypto.randomUUID();
}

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

/** @param {unknown} value @param {string} name @returns {CryptoBytes} */
function toNumberBytes(value, name) {
  if (isBytes(value)) return value;
  if (typeof value !== "bigint") throw ERR_INVALID_ARG_TYPE(name, [...BINARY, "bigint"], value);
  if (value < 0n) throw ERR_OUT_OF_RANGE(name, ">= 0", value);
  return fromBigInt(value);
}

/** @param {unknown} value @param {string} name */
function toSmallNumber(value, name) {
  if (value === undefined) return undefined;
  const bytes = toNumberBytes(value, name);
  return bytes.byteLength > MAX_PRIME_BYTES ? Infinity : Number(toBigInt(bytes));
}

/** @param {unknown} size @param {any} options */
function preparePrime(size, options = {}) {
  validateInt32(size, "size", 1);
  validateObject(options, "options");
  const { safe = false, bigint = false } = options;
  validateBoolean(safe, "options.safe");
  validateBoolean(bigint, "options.bigint");
  const add = toSmallNumber(options.add, "options.add");
  const rem = toSmallNumber(options.rem, "options.rem");
  return {
    /** @param {boolean} later @returns {any} */
    start(later) {
      if (add !== undefined && !([12, 24, 60].includes(add) && rem === add - 1)) {
        fail("ERR_OUT_OF_RANGE", "options.add and options.rem must be 12 and 11, 24 and 23, or 60 and 59");
      }
      if (add && add >= 2 ** size) fail("ERR_OUT_OF_RANGE", "invalid options.add");
      return native.generatePrime(later, size, +safe, add ?? 0);
    },
    finish: (/** @type {ArrayBuffer} */ prime) => (bigint ? toBigInt(prime) : prime),
  };
}

/** @param {unknown} size @param {unknown} options @param {unknown} [callback] */
export function generatePrime(size, options, callback) {
  if (typeof options === "function") [options, callback] = [undefined, options];
  const { start, finish } = preparePrime(size, options);
  callBack(callback, () => start(true), (prime) => [finish(prime)]);
}

/** @param {unknown} size @param {unknown} [options] */
export function generatePrimeSync(size, options) {
  const { start, finish } = preparePrime(size, options);
  return finish(start(false));
}

/** OpenSSL 3 chooses the number of checks itself. @param {unknown} candidate @param {any} options */
function toCandidate(candidate, options = {}) {
  const bytes = toNumberBytes(candidate, "candidate");
  validateObject(options, "options");
  if (options.checks !== undefined) validateInt32(options.checks, "options.checks", 0);
  if (bytes.byteLength > MAX_PRIME_BYTES + 1) fail("ERR_OUT_OF_RANGE", "The number is over 8192 bits");
  return view(bytes);
}

/** @param {unknown} candidate @param {unknown} options @param {unknown} [callback] */
export function checkPrime(candidate, options, callback) {
  if (typeof options === "function") [options, callback] = [undefined, options];
  const bytes = toCandidate(candidate, options);
  callBack(callback, () => native.checkPrime(true, bytes));
}

/** @param {unknown} candidate @param {unknown} [options] */
export const checkPrimeSync = (candidate, options) => native.checkPrime(false, toCandidate(candidate, options));
