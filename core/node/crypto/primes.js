// generatePrime() and checkPrime().
import * as native from "native:node/crypto/numbers";
import { ERR_INVALID_ARG_TYPE, ERR_OUT_OF_RANGE, validateBoolean, validateInt32, validateObject } from "../errors.js";
import { BINARY, callBack, fromBigInt, isBytes, toBigInt, view } from "./common.js";
import { fail } from "./errors.js";

const MAX_PRIME_BYTES = 1024;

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
